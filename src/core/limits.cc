#include "core/limits.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <system_error>

#include "absl/types/span.h"
#include "core/shapes.h"
#include "core/status.h"
#include "core/system/float_mode.h"
#include "core/system/machine.h"

namespace unified {
namespace {

constexpr int64_t kNoLimit = std::numeric_limits<int64_t>::max();

constexpr std::array<std::string_view, kNumLimits> kLimitNames = {
    "rank",    "tensor_bytes", "memory_bytes", "nodes",
    "nesting", "call_depth",   "run_time"};

// The fields in that order, with the time in milliseconds.
using LimitValues = std::array<int64_t, kNumLimits>;

LimitValues ValuesOfLimits(const Limits& l) {
  return {l.rank,    l.tensor_bytes, l.memory_bytes,    l.nodes,
          l.nesting, l.call_depth,   l.run_time.count()};
}

Limits LimitsFromValues(const LimitValues& v) {
  return {v[0], v[1], v[2], v[3], v[4], v[5], std::chrono::milliseconds(v[6])};
}

int64_t ValueInForce(Limit limit) {
  return ValuesOfLimits(LimitsScope::InForce())[static_cast<int>(limit)];
}

// Nodes are numbered with ints.
int64_t HighestValueOf(Limit limit) {
  if (limit == Limit::kRank) return kMaxRank;
  return limit == Limit::kNodes ? int64_t{1} << 30 : kNoLimit;
}

struct LimitUnit {
  std::string_view suffix;
  int64_t size;
};

// From the largest down.
absl::Span<const LimitUnit> UnitsOf(Limit limit) {
  static constexpr LimitUnit kSizes[] = {{"T", int64_t{1} << 40},
                                         {"G", 1 << 30},
                                         {"M", 1 << 20},
                                         {"K", 1 << 10},
                                         {"", 1}};
  static constexpr LimitUnit kTimes[] = {
      {"h", 3'600'000}, {"m", 60'000}, {"s", 1000}, {"", 1000}, {"ms", 1}};
  if (limit == Limit::kRunTime) return kTimes;
  return kSizes;
}

std::string SpellLimit(Limit limit, int64_t value) {
  if (limit != Limit::kRunTime) return Cat(value);
  return value % 1000 == 0 ? Cat(value / 1000, "s") : Cat(value, "ms");
}

Limits BuiltInLimits() {
  return {.rank = kMaxRank,
          .tensor_bytes = int64_t{64} << 30,
          // The rest is for code, graphs, plans and the system.
          .memory_bytes = MachineMemoryBytes() / 8 * 7,
          .nodes = 1 << 24,
          .nesting = 100,
          .call_depth = 1 << 14,
          .run_time = std::chrono::milliseconds::max()};
}

absl::Status ParseLimitList(std::string_view list, Limits& limits) {
  while (!list.empty()) {
    const std::string_view item = list.substr(0, list.find(','));
    list.remove_prefix(std::min(item.size() + 1, list.size()));
    const size_t equals = item.find('=');
    const auto* const name =
        std::ranges::find(kLimitNames, item.substr(0, equals));
    if (equals == std::string_view::npos || name == kLimitNames.end()) {
      return InvalidArgument(Quoted(item), " is not NAME=VALUE with one of ",
                             Join(kLimitNames));
    }
    UNIFIED_RETURN_IF_ERROR(
        ParseLimit(static_cast<Limit>(name - kLimitNames.begin()),
                   item.substr(equals + 1), limits));
  }
  return absl::OkStatus();
}

// Sets the defaults, or as many of them as precede a mistake.
absl::Status ReadDefaultLimits(Limits& limits) {
  static const Limits built_in = BuiltInLimits();
  limits = built_in;
  const char* const list = std::getenv("UNIFIED_LIMITS");
  if (list == nullptr) return absl::OkStatus();
  return Annotate(ParseLimitList(list, limits), "UNIFIED_LIMITS");
}

const Limits* InternLimits(const LimitValues& values) {
  static constinit std::mutex mutex;
  static auto* const all = new std::map<LimitValues, Limits>;
  const std::lock_guard lock(mutex);
  return &all->try_emplace(values, LimitsFromValues(values)).first->second;
}

}  // namespace

const Limits& Limits::Current() { return LimitsScope::InForce(); }

absl::StatusOr<const Limits*> ResolveLimits(const Limits& wanted) {
  Limits defaults;
  UNIFIED_RETURN_IF_ERROR(ReadDefaultLimits(defaults));
  LimitValues values = ValuesOfLimits(wanted);
  for (int i = 0; i < kNumLimits; ++i) {
    if (values[i] < 0) {
      return InvalidArgument("the limit ", kLimitNames[i],
                             " must not be negative, but is ", values[i]);
    }
    if (values[i] == 0) values[i] = ValuesOfLimits(defaults)[i];
    values[i] = std::min(values[i], HighestValueOf(static_cast<Limit>(i)));
  }
  return InternLimits(values);
}

const Limits& LimitsScope::Defaults() {
  static const Limits* const defaults = [] {
    Limits limits;
    // Creating a context reports it.
    ReadDefaultLimits(limits).IgnoreError();
    return InternLimits(ValuesOfLimits(limits));
  }();
  return *defaults;
}

absl::Status PastLimit(Limit limit, std::string_view asked) {
  const int64_t value = ValueInForce(limit);
  const std::string_view name = NameOf(limit);
  const std::string remedy =
      value == HighestValueOf(limit)
          ? ", which is the most that it can be"
          : Cat("; raise it in RuntimeOptions::limits, in UNIFIED_LIMITS or "
                "with the tool's --",
                FlagOf(limit));
  return MakeStatus(limit == Limit::kRank ? absl::StatusCode::kInvalidArgument
                    : limit == Limit::kRunTime
                        ? absl::StatusCode::kDeadlineExceeded
                        : absl::StatusCode::kResourceExhausted,
                    {asked, ", over the limit ", name, "=",
                     SpellLimit(limit, value), remedy});
}

absl::Status CheckStackRoom(std::string_view what) {
  if (HasStackRoom()) return absl::OkStatus();
  return ResourceExhausted(what, " are nested too deeply for this thread's ",
                           "stack; use a thread with a larger one");
}

absl::Status CheckDepth(Limit limit, int64_t depth, std::string_view what) {
  const Limits& limits = LimitsScope::InForce();
  const int64_t most =
      limit == Limit::kNesting ? limits.nesting : limits.call_depth;
  if (depth > most) {
    return PastLimit(limit, Cat(what, " are nested ", depth, " deep"));
  }
  // Finding the main thread's stack takes as long as starting a runtime.
  constexpr int64_t kAlwaysFits = 4;
  if (depth <= kAlwaysFits || HasStackRoom()) return absl::OkStatus();
  return ResourceExhausted(what, " are nested ", depth,
                           " deep, which is within the limit ", NameOf(limit),
                           "=", most, " but all that this thread's stack has ",
                           "room for; use a thread with a larger one");
}

absl::Status CheckNodeCount(int64_t count, std::string_view what) {
  if (count <= LimitsScope::InForce().nodes) return absl::OkStatus();
  return PastLimit(Limit::kNodes, Cat(what, " has ", count, " nodes or more"));
}

std::string_view NameOf(Limit limit) {
  return kLimitNames[static_cast<int>(limit)];
}

std::string FlagOf(Limit limit) {
  std::string flag = Cat("max-", NameOf(limit));
  std::ranges::replace(flag, '_', '-');
  return flag;
}

absl::Status ParseLimit(Limit limit, std::string_view text, Limits& limits) {
  const DefaultFloatMode float_mode;
  int64_t value = HighestValueOf(limit);
  if (text != "none") {
    double number = 0;
    const char* const end = text.data() + text.size();
    const auto [rest, error] = std::from_chars(text.data(), end, number);
    const absl::Span<const LimitUnit> units = UnitsOf(limit);
    const auto* const unit = std::ranges::find(
        units, std::string_view(rest, end), &LimitUnit::suffix);
    if (unit != units.end()) {
      number = std::round(number * static_cast<double>(unit->size));
    }
    if (error != std::errc() || unit == units.end() || !(number >= 1)) {
      return InvalidArgument(
          "the limit ", NameOf(limit), " takes 'none' or a positive ",
          limit == Limit::kRunTime ? "time such as 500ms, 30s, 10m or 2h"
                                   : "number such as 100, 64K, 512M or 1.5G",
          ", not ", Quoted(text));
    }
    if (number < static_cast<double>(value)) {
      value = static_cast<int64_t>(number);
    }
  }
  LimitValues values = ValuesOfLimits(limits);
  values[static_cast<int>(limit)] = value;
  limits = LimitsFromValues(values);
  return absl::OkStatus();
}

}  // namespace unified
