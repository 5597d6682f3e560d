// Users' metrics, and the list of those that live.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/monitoring/prometheus.h"
#include "core/monitoring/tallies.h"
#include "core/status.h"
#include "core/system/float_mode.h"
#include "unified_api/error.h"
#include "unified_api/monitoring.h"

namespace unified::monitoring {
namespace {

using Type = Reading::Type;
using Texts = absl::Span<const std::string_view>;

template <typename Cell>
constexpr Type kTypeOf = Type::kGauge;
template <>
constexpr Type kTypeOf<Counter> = Type::kCounter;
template <>
constexpr Type kTypeOf<Gauge<std::string>> = Type::kText;
template <>
constexpr Type kTypeOf<Sampler> = Type::kHistogram;

// A metric's cells, whatever their type.
class Family {
 public:
  using Value = decltype(Reading::Series::value);
  struct AnyCell {
    virtual ~AnyCell() = default;
    virtual Value Read() const = 0;
  };
  using Maker = std::function<std::unique_ptr<AnyCell>()>;

  Family(std::string_view name, std::string_view description, Type type,
         Texts labels, Maker make);
  Family(const Family&) = delete;
  Family& operator=(const Family&) = delete;
  ~Family();

  AnyCell& Find(Texts values);

  // Appends the newest family of each name, in the order of the names.
  static void ReadAll(std::vector<Reading>& readings);

 private:
  struct Registry {
    // Never destroyed, as a metric may be a static of another file.
    static Registry& Global() {
      static auto* const registry = new Registry;
      return *registry;
    }

    std::mutex mutex;
    // Those of one name stand in the order in which they were made.
    std::multimap<std::string_view, Family*> families;
  };

  struct ByTexts {
    using is_transparent = void;
    template <typename A, typename B>
    bool operator()(const A& a, const B& b) const {
      return std::lexicographical_compare(a.begin(), a.end(), b.begin(),
                                          b.end());
    }
  };

  // Without series.
  const Reading heading_;
  const Maker make_;
  std::mutex mutex_;
  std::map<std::vector<std::string>, std::unique_ptr<AnyCell>, ByTexts> cells_;
  std::multimap<std::string_view, Family*>::iterator entry_;
};

Family::Family(std::string_view name, std::string_view description, Type type,
               Texts labels, Maker make)
    : heading_{std::string(name), std::string(description), type,
               std::vector<std::string>(labels.begin(), labels.end())},
      make_(std::move(make)) {
  // So that a count shows as 0 before its first event.
  if (labels.empty()) Find({});
  Registry& registry = Registry::Global();
  const std::lock_guard lock(registry.mutex);
  entry_ = registry.families.emplace(heading_.name, this);
}

Family::~Family() {
  Registry& registry = Registry::Global();
  const std::lock_guard lock(registry.mutex);
  registry.families.erase(entry_);
}

Family::AnyCell& Family::Find(Texts values) {
  if (values.size() != heading_.labels.size()) {
    throw Error(InvalidArgument("the metric ", Quoted(heading_.name), " has ",
                                Count(heading_.labels.size(), "label"),
                                ", but was given ",
                                Count(values.size(), "value")));
  }
  const std::lock_guard lock(mutex_);
  auto found = cells_.find(values);
  if (found == cells_.end()) {
    std::vector<std::string> key(values.begin(), values.end());
    found = cells_.emplace(std::move(key), make_()).first;
  }
  return *found->second;
}

void Family::ReadAll(std::vector<Reading>& readings) {
  auto& [mutex, families] = Registry::Global();
  const std::lock_guard lock(mutex);
  for (auto next = families.begin(); next != families.end();) {
    const auto& [name, family] = *next++;
    if (next != families.end() && next->first == name) continue;
    Reading& reading = readings.emplace_back(family->heading_);
    const std::lock_guard cells_lock(family->mutex_);
    for (const auto& [labels, cell] : family->cells_) {
      reading.series.push_back({labels, cell->Read()});
    }
  }
}

// Threads that update different cells then share no cache line.
template <typename Cell>
struct alignas(kCacheLineSize) Held final : Family::AnyCell {
  template <typename... Args>
  explicit Held(const Args&... args) : cell(args...) {}

  Family::Value Read() const override {
    if constexpr (std::is_same_v<Cell, Gauge<bool>>) {
      return int64_t{cell.value()};
    } else {
      return cell.value();
    }
  }

  Cell cell;
};

absl::Status CheckNumLimits(int64_t count) {
  if (count >= 1 && count <= Buckets::kMaxLimits) return absl::OkStatus();
  return InvalidArgument("a histogram needs from 1 to ", Buckets::kMaxLimits,
                         " limits, but was given ", count);
}

}  // namespace

void Counter::Add(int64_t amount) {
  if (amount < 0) {
    throw Error(InvalidArgument("a counter only grows, so it cannot add ",
                                amount, "; use a gauge"));
  }
  value_.fetch_add(amount, std::memory_order_relaxed);
}

void Gauge<std::string>::Set(std::string_view value) {
  const std::lock_guard lock(mutex_);
  value_ = value;
}

std::string Gauge<std::string>::value() const {
  const std::lock_guard lock(mutex_);
  return value_;
}

Buckets::Buckets(std::vector<double> limits) : limits_(std::move(limits)) {
  const DefaultFloatMode float_mode;
  OrThrow(CheckNumLimits(std::ssize(limits_)));
  for (size_t i = 0; i < limits_.size(); ++i) {
    if (std::isfinite(limits_[i]) && (i == 0 || limits_[i] > limits_[i - 1])) {
      continue;
    }
    throw Error(InvalidArgument(
        "a histogram's limits must be finite and increasing, but limit ", i,
        " is ", limits_[i], i == 0 ? "" : Cat(", after ", limits_[i - 1])));
  }
}

Buckets Buckets::Exponential(double first, double factor, int count) {
  const DefaultFloatMode float_mode;
  OrThrow(CheckNumLimits(count));
  std::vector<double> limits = {first};
  while (std::ssize(limits) < count) limits.push_back(limits.back() * factor);
  return Buckets(std::move(limits));
}

Sampler::Sampler(const Buckets& buckets) {
  for (const double limit : buckets.limits()) {
    histogram_.buckets.push_back({limit});
  }
  histogram_.buckets.push_back({std::numeric_limits<double>::infinity()});
}

void Sampler::Add(double sample) {
  const DefaultFloatMode float_mode;
  sample = InThisFloatMode(sample);
  const std::lock_guard lock(mutex_);
  Histogram::Bucket& bucket = *std::ranges::partition_point(
      histogram_.buckets.begin(), histogram_.buckets.end() - 1,
      [&](const Histogram::Bucket& one) { return !(sample <= one.limit); });
  ++bucket.count;
  if (sample == bucket.limit) ++bucket.count_at_limit;
  ++histogram_.count;
  histogram_.sum += sample;
  histogram_.sum_of_squares += sample * sample;
  histogram_.min = std::min(histogram_.min, sample);
  histogram_.max = std::max(histogram_.max, sample);
}

Histogram Sampler::value() const {
  const std::lock_guard lock(mutex_);
  return histogram_;
}

template <typename Cell>
class Metric<Cell>::Cells : public Family {
 public:
  using Family::Family;
};

template <typename Cell>
Metric<Cell>::Metric(std::string_view name, std::string_view description,
                     absl::Span<const std::string_view> labels)
  requires(!std::is_same_v<Cell, Sampler>)
    : cells_(std::make_unique<Cells>(
          name, description, kTypeOf<Cell>, labels,
          [] { return std::make_unique<Held<Cell>>(); })) {}

template <typename Cell>
Metric<Cell>::Metric(std::string_view name, std::string_view description,
                     const Buckets& buckets,
                     absl::Span<const std::string_view> labels)
  requires std::is_same_v<Cell, Sampler>
    : cells_(std::make_unique<Cells>(
          name, description, kTypeOf<Cell>, labels,
          [buckets] { return std::make_unique<Held<Cell>>(buckets); })) {}

template <typename Cell>
Metric<Cell>::~Metric() = default;

template <typename Cell>
Cell& Metric<Cell>::at(absl::Span<const std::string_view> values) {
  return static_cast<Held<Cell>&>(cells_->Find(values)).cell;
}

template class Metric<Counter>;
template class Metric<Gauge<int64_t>>;
template class Metric<Gauge<bool>>;
template class Metric<Gauge<std::string>>;
template class Metric<Sampler>;

RuntimeMetrics ReadRuntimeMetrics() {
  const int64_t live_bytes = Tallies::LiveBytes();
  return {.ops = Tallies::Total(Tallies::kOps),
          .traces = Tallies::Total(Tallies::kTraces),
          .plan_hits = Tallies::Total(Tallies::kPlanHits),
          .plan_misses = Tallies::Total(Tallies::kPlanMisses),
          .live_bytes = live_bytes,
          .peak_bytes = std::max(live_bytes, Tallies::PeakBytes())};
}

std::string ToPrometheusText() {
  std::vector<Reading> readings;
  const auto add = [&](const char* name, const char* description, Type type,
                       int64_t value) {
    readings.push_back({name, description, type, {}, {{{}, value}}});
  };
  const RuntimeMetrics own = ReadRuntimeMetrics();
  add("unified_ops_total", "Eager ops and calls.", Type::kCounter, own.ops);
  add("unified_traces_total", "Functions traced.", Type::kCounter, own.traces);
  add("unified_plan_hits_total", "Plans found in a cache.", Type::kCounter,
      own.plan_hits);
  add("unified_plan_misses_total", "Plans that had to be made.", Type::kCounter,
      own.plan_misses);
  add("unified_live_bytes", "Host memory in use.", Type::kGauge,
      own.live_bytes);
  add("unified_peak_bytes", "The most host memory that was in use.",
      Type::kGauge, own.peak_bytes);
  Family::ReadAll(readings);
  return FormatForPrometheus(readings);
}

}  // namespace unified::monitoring
