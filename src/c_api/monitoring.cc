// The TFE_Monitoring functions. Their structs are never defined: a pointer to
// one points to the library's own metric or cell.

#include "unified_api/monitoring.h"

#include <cstdint>
#include <initializer_list>
#include <limits>
#include <string>
#include <string_view>
#include <type_traits>

#include "absl/container/inlined_vector.h"
#include "c_api/buffer.h"
#include "c_api/status.h"
#include "tensorflow/c/eager/tfe_monitoring.h"
#include "unified/proto/run_metadata.pb.h"
#include "unified_api/c_monitoring.h"
#include "unified_api/error.h"

struct TFE_MonitoringBuckets {
  absl::StatusOr<unified::monitoring::Buckets> buckets;
};

namespace unified::c_api {
namespace {

using monitoring::Counter;
using monitoring::Metric;
using monitoring::Sampler;
using IntGauge = monitoring::Gauge<int64_t>;
using BoolGauge = monitoring::Gauge<bool>;
using StringGauge = monitoring::Gauge<std::string>;

using CLabels = std::initializer_list<const char*>;
using Labels = absl::InlinedVector<std::string_view, 4>;

absl::StatusOr<Labels> ToLabels(CLabels given) {
  Labels labels;
  for (const char* label : given) {
    UNIFIED_REQUIRE_NON_NULL(label);
    labels.emplace_back(label);
  }
  return labels;
}

template <typename Cell>
[[gnu::noinline]] void* NewMetric(const char* name, const char* description,
                                  CLabels given,
                                  const TFE_MonitoringBuckets* buckets,
                                  TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<void*> {
    UNIFIED_REQUIRE_NON_NULL(name, description);
    UNIFIED_ASSIGN_OR_RETURN(const Labels labels, ToLabels(given));
    if constexpr (std::is_same_v<Cell, Sampler>) {
      UNIFIED_REQUIRE_NON_NULL(buckets);
      UNIFIED_RETURN_IF_ERROR(buckets->buckets.status());
      return new Metric<Cell>(name, description, *buckets->buckets, labels);
    } else {
      return new Metric<Cell>(name, description, labels);
    }
  });
}

template <typename Cell>
[[gnu::noinline]] void* FindCell(void* metric, CLabels given) {
  return Guard(nullptr, [&]() -> absl::StatusOr<void*> {
    UNIFIED_REQUIRE_NON_NULL(metric);
    UNIFIED_ASSIGN_OR_RETURN(const Labels labels, ToLabels(given));
    return &static_cast<Metric<Cell>*>(metric)->at(labels);
  });
}

// Calls `use(cell)`. These functions have no status to report a failure in.
template <typename Cell, typename Use>
void WithCell(void* cell, Use use) {
  Guard(nullptr, [&] {
    if (cell != nullptr) use(*static_cast<Cell*>(cell));
    return absl::OkStatus();
  });
}

template <typename Cell>
auto ValueOf(const void* cell) {
  return cell != nullptr ? static_cast<const Cell*>(cell)->value()
                         : Cell().value();
}

proto::HistogramProto ToProto(const monitoring::Histogram& histogram) {
  proto::HistogramProto message;
  message.set_min(histogram.min);
  message.set_max(histogram.max);
  message.set_num(static_cast<double>(histogram.count));
  message.set_sum(histogram.sum);
  message.set_sum_squares(histogram.sum_of_squares);
  // TensorFlow's limits belong to the bucket above, and its last is finite.
  int64_t from_below = 0;
  for (const auto& bucket : histogram.buckets) {
    const bool is_last = &bucket == &histogram.buckets.back();
    const int64_t to_above = is_last ? 0 : bucket.count_at_limit;
    message.add_bucket_limit(is_last ? std::numeric_limits<double>::max()
                                     : bucket.limit);
    message.add_bucket(
        static_cast<double>(from_below + bucket.count - to_above));
    from_below = to_above;
  }
  return message;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): these spell types and declarations.
#define UNIFIED_LABELS_0(type)
#define UNIFIED_LABELS_1(type) type label1
#define UNIFIED_LABELS_2(type) UNIFIED_LABELS_1(type), type label2
#define UNIFIED_LABELS_3(type) UNIFIED_LABELS_2(type), type label3
#define UNIFIED_LABELS_4(type) UNIFIED_LABELS_3(type), type label4
#define UNIFIED_COMMA_BEFORE(...) __VA_OPT__(, ) __VA_ARGS__
#define UNIFIED_LABEL_PARAMETERS(n) \
  UNIFIED_COMMA_BEFORE(UNIFIED_LABELS_##n(const char*))

// The three functions of a metric with `n` labels. The last arguments are the
// parameters of New between the name and the description.
#define UNIFIED_DEFINE_METRIC_WITH(Kind, n, buckets, ...)               \
  TFE_Monitoring##Kind##n* TFE_MonitoringNew##Kind##n(                  \
      const char* name, __VA_ARGS__,                                    \
      const char* description UNIFIED_LABEL_PARAMETERS(n)) {            \
    return static_cast<TFE_Monitoring##Kind##n*>(NewMetric<Kind>(       \
        name, description, {UNIFIED_LABELS_##n()}, buckets, status));   \
  }                                                                     \
  void TFE_MonitoringDelete##Kind##n(TFE_Monitoring##Kind##n* metric) { \
    delete reinterpret_cast<Metric<Kind>*>(metric);                     \
  }                                                                     \
  TFE_Monitoring##Kind##Cell* TFE_MonitoringGetCell##Kind##n(           \
      TFE_Monitoring##Kind##n* metric UNIFIED_LABEL_PARAMETERS(n)) {    \
    return static_cast<TFE_Monitoring##Kind##Cell*>(                    \
        FindCell<Kind>(metric, {UNIFIED_LABELS_##n()}));                \
  }
#define UNIFIED_DEFINE_METRIC(Kind, n) \
  UNIFIED_DEFINE_METRIC_WITH(Kind, n, nullptr, TF_Status* status)
#define UNIFIED_DEFINE_SAMPLER(n) \
  UNIFIED_DEFINE_METRIC_WITH(     \
      Sampler, n, buckets, TFE_MonitoringBuckets* buckets, TF_Status* status)
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {

UNIFIED_DEFINE_METRIC(Counter, 0)
UNIFIED_DEFINE_METRIC(Counter, 1)
UNIFIED_DEFINE_METRIC(Counter, 2)
UNIFIED_DEFINE_METRIC(IntGauge, 0)
UNIFIED_DEFINE_METRIC(IntGauge, 1)
UNIFIED_DEFINE_METRIC(IntGauge, 2)
UNIFIED_DEFINE_METRIC(BoolGauge, 0)
UNIFIED_DEFINE_METRIC(BoolGauge, 1)
UNIFIED_DEFINE_METRIC(BoolGauge, 2)
UNIFIED_DEFINE_METRIC(StringGauge, 0)
UNIFIED_DEFINE_METRIC(StringGauge, 1)
UNIFIED_DEFINE_METRIC(StringGauge, 2)
UNIFIED_DEFINE_METRIC(StringGauge, 3)
UNIFIED_DEFINE_METRIC(StringGauge, 4)
UNIFIED_DEFINE_SAMPLER(0)
UNIFIED_DEFINE_SAMPLER(1)
UNIFIED_DEFINE_SAMPLER(2)

void TFE_MonitoringCounterCellIncrementBy(TFE_MonitoringCounterCell* cell,
                                          int64_t value) {
  WithCell<Counter>(cell, [&](Counter& counter) { counter.Add(value); });
}

int64_t TFE_MonitoringCounterCellValue(TFE_MonitoringCounterCell* cell) {
  return ValueOf<Counter>(cell);
}

void TFE_MonitoringIntGaugeCellSet(TFE_MonitoringIntGaugeCell* cell,
                                   int64_t value) {
  WithCell<IntGauge>(cell, [&](IntGauge& gauge) { gauge.Set(value); });
}

int64_t TFE_MonitoringIntGaugeCellValue(TFE_MonitoringIntGaugeCell* cell) {
  return ValueOf<IntGauge>(cell);
}

void TFE_MonitoringBoolGaugeCellSet(TFE_MonitoringBoolGaugeCell* cell,
                                    bool value) {
  WithCell<BoolGauge>(cell, [&](BoolGauge& gauge) { gauge.Set(value); });
}

bool TFE_MonitoringBoolGaugeCellValue(TFE_MonitoringBoolGaugeCell* cell) {
  return ValueOf<BoolGauge>(cell);
}

void TFE_MonitoringStringGaugeCellSet(TFE_MonitoringStringGaugeCell* cell,
                                      const char* value) {
  if (value == nullptr) return;
  WithCell<StringGauge>(cell, [&](StringGauge& gauge) { gauge.Set(value); });
}

void TFE_MonitoringStringGaugeCellValue(TFE_MonitoringStringGaugeCell* cell,
                                        TF_Buffer* buffer) {
  WithCell<StringGauge>(cell, [&](const StringGauge& gauge) {
    FillBuffer(gauge.value(), buffer).IgnoreError();
  });
}

TFE_MonitoringBuckets* TFE_MonitoringNewExponentialBuckets(double scale,
                                                           double growth_factor,
                                                           int bucket_count) {
  return Guard(nullptr, [&]() -> absl::StatusOr<TFE_MonitoringBuckets*> {
    return new TFE_MonitoringBuckets{Try([&] {
      return monitoring::Buckets::Exponential(scale, growth_factor,
                                              bucket_count);
    })};
  });
}

void TFE_MonitoringDeleteBuckets(TFE_MonitoringBuckets* buckets) {
  delete buckets;
}

void TFE_MonitoringSamplerCellAdd(TFE_MonitoringSamplerCell* cell,
                                  double value) {
  WithCell<Sampler>(cell, [&](Sampler& sampler) { sampler.Add(value); });
}

void TFE_MonitoringSamplerCellValue(TFE_MonitoringSamplerCell* cell,
                                    TF_Buffer* buffer) {
  WithCell<Sampler>(cell, [&](const Sampler& sampler) {
    FillBuffer(ToProto(sampler.value()).SerializeAsString(), buffer)
        .IgnoreError();
  });
}

void TFU_MonitoringToPrometheusText(TF_Buffer* buffer, TF_Status* status) {
  Guard(status,
        [&] { return FillBuffer(monitoring::ToPrometheusText(), buffer); });
}

}  // extern "C"
}  // namespace unified::c_api
