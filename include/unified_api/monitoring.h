// Numbers about a running program: your own, and the library's.
//
//   monitoring::Metric<monitoring::Counter> requests(
//       "requests_total", "Requests served.", {"route"});
//   requests.at({"predict"}).Add();
//   std::cout << monitoring::ToPrometheusText();
//
// Any threads may use all of these at once.

#ifndef UNIFIED_API_MONITORING_H_
#define UNIFIED_API_MONITORING_H_

#include <atomic>
#include <cstdint>
#include <limits>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "absl/types/span.h"

namespace unified::monitoring {

// A number that only grows.
class Counter {
 public:
  // Throws if `amount` is negative.
  void Add(int64_t amount = 1);
  int64_t value() const { return value_; }

 private:
  std::atomic<int64_t> value_ = 0;
};

// The value that was set last: an int64_t, a bool or a std::string.
template <typename T>
class Gauge {
 public:
  void Set(T value) { value_ = value; }
  T value() const { return value_; }

 private:
  std::atomic<T> value_ = {};
};

template <>
class Gauge<std::string> {
 public:
  void Set(std::string_view value);
  std::string value() const;

 private:
  mutable std::mutex mutex_;
  std::string value_;
};

// The upper limits of a histogram's buckets. One more bucket has no limit.
class Buckets {
 public:
  static constexpr int kMaxLimits = 1 << 16;

  // Throws unless they are finite, increasing, and from 1 to kMaxLimits.
  explicit Buckets(std::vector<double> limits);
  // `count` limits, each `factor` times the one before.
  static Buckets Exponential(double first, double factor, int count);

  const std::vector<double>& limits() const { return limits_; }

 private:
  std::vector<double> limits_;
};

// What a Sampler has been given. `min` and `max` mean nothing without samples.
struct Histogram {
  struct Bucket {
    double limit;
    // Of the samples above the limit before, and not above this one.
    int64_t count = 0;
    // Of those among them that equal the limit. TensorFlow counts these in the
    // next bucket, and Prometheus in this one.
    int64_t count_at_limit = 0;
  };

  // The last one's limit is infinite, and it also takes NaNs.
  std::vector<Bucket> buckets;
  int64_t count = 0;
  double sum = 0;
  double sum_of_squares = 0;
  double min = std::numeric_limits<double>::max();
  double max = std::numeric_limits<double>::lowest();
};

// The distribution of samples, such as latencies.
class Sampler {
 public:
  explicit Sampler(const Buckets& buckets);

  void Add(double sample);
  Histogram value() const;

 private:
  mutable std::mutex mutex_;
  Histogram histogram_;
};

// A named family of Counters, Gauges or Samplers, with one cell for each
// combination of its labels' values. It is in the dump while it lives, unless a
// newer one has its name.
template <typename Cell>
class Metric {
 public:
  Metric(std::string_view name, std::string_view description,
         absl::Span<const std::string_view> labels = {})
    requires(!std::is_same_v<Cell, Sampler>);
  Metric(std::string_view name, std::string_view description,
         const Buckets& buckets, absl::Span<const std::string_view> labels = {})
    requires std::is_same_v<Cell, Sampler>;
  Metric(const Metric&) = delete;
  Metric& operator=(const Metric&) = delete;
  ~Metric();

  // The cell of these values, which is made on first use and lasts as long as
  // the metric. Finding it takes a lock, so keep it for a hot path. Throws
  // unless there is one value for each label.
  Cell& at(absl::Span<const std::string_view> values = {});

 private:
  class Cells;

  std::unique_ptr<Cells> cells_;
};

// The library's own numbers, over all contexts since the process began.
struct RuntimeMetrics {
  // Eager ops; a call of a function is one.
  int64_t ops = 0;
  // Functions traced, with branches and bodies.
  int64_t traces = 0;
  // Of the plans for ops and functions, those found and those that were made.
  int64_t plan_hits = 0;
  int64_t plan_misses = 0;
  // Host memory for tensors, scratch space and graphs.
  int64_t live_bytes = 0;
  // It may be off by 64 KiB for each thread.
  int64_t peak_bytes = 0;
};

RuntimeMetrics ReadRuntimeMetrics();

// Those and all metrics, in Prometheus's text format. Names are respelt as far
// as that requires: "/demo/requests" becomes demo_requests.
std::string ToPrometheusText();

}  // namespace unified::monitoring

#endif  // UNIFIED_API_MONITORING_H_
