// Timing the calls of a function.

#ifndef UNIFIED_API_SRC_RUNTIME_LATENCIES_H_
#define UNIFIED_API_SRC_RUNTIME_LATENCIES_H_

#include <chrono>
#include <cstddef>
#include <vector>

#include "absl/functional/function_ref.h"

namespace unified {

using Seconds = std::chrono::duration<double>;

// The times of repeated calls.
class Latencies {
 public:
  // Calls for about `length`, and at least once.
  static Latencies Measure(absl::FunctionRef<void()> call, Seconds length);

  size_t count() const { return sorted_.size(); }
  // The least time within which `percent`, from 0 to 100, of the calls ended.
  Seconds Percentile(double percent) const;

  // There must be at least one.
  explicit Latencies(std::vector<Seconds> times);

 private:
  std::vector<Seconds> sorted_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_RUNTIME_LATENCIES_H_
