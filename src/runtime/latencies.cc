#include "runtime/latencies.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace unified {

Latencies Latencies::Measure(absl::FunctionRef<void()> call, Seconds length) {
  using Clock = std::chrono::steady_clock;
  constexpr size_t kMostCalls = 10'000'000;
  std::vector<Seconds> times;
  const Clock::time_point began = Clock::now();
  Clock::time_point end;
  do {
    const Clock::time_point start = Clock::now();
    call();
    end = Clock::now();
    times.emplace_back(end - start);
  } while (end - began < length && times.size() < kMostCalls);
  return Latencies(std::move(times));
}

Latencies::Latencies(std::vector<Seconds> times) : sorted_(std::move(times)) {
  std::ranges::sort(sorted_);
}

Seconds Latencies::Percentile(double percent) const {
  const auto calls = static_cast<size_t>(
      std::ceil(percent * static_cast<double>(count()) / 100));
  return sorted_[std::clamp<size_t>(calls, 1, count()) - 1];
}

}  // namespace unified
