#include "core/run_time.h"

#include <algorithm>
#include <chrono>
#include <string_view>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "core/limits.h"
#include "core/status.h"
#include "unified_api/cancellation.h"

namespace unified {
namespace {

struct TimedRun {
  const Limits* limits;
  Cancellation deadline;
};

constinit thread_local const TimedRun* timed_run = nullptr;

}  // namespace

bool IsTimed() {
  return timed_run != nullptr && timed_run->limits == &LimitsScope::InForce();
}

absl::Status RunTimed(absl::FunctionRef<absl::Status()> run) {
  // More would overflow the clock's nanoseconds.
  constexpr std::chrono::milliseconds kLongest = std::chrono::years(100);
  const Limits& limits = LimitsScope::InForce();
  const TimedRun timed = {
      &limits, Cancellation::After(std::min(limits.run_time, kLongest))};
  const absl::Cleanup restore = [older = std::exchange(timed_run, &timed)] {
    timed_run = older;
  };
  const CancellationScope scope(timed.deadline);
  absl::Status status = run();
  if (!absl::IsDeadlineExceeded(status) || !timed.deadline.is_cancelled()) {
    return status;
  }
  return PastLimit(Limit::kRunTime, Cat(status.message(), ": it ran too long"));
}

absl::Status CheckRunTime() {
  return timed_run == nullptr ? absl::OkStatus() : timed_run->deadline.status();
}

absl::Status CheckTimeFor(double operations, std::string_view what) {
  constexpr double kMostPerSecond = 2e11;
  const std::chrono::duration<double> least(operations / kMostPerSecond);
  if (least <= LimitsScope::InForce().run_time) return absl::OkStatus();
  return PastLimit(Limit::kRunTime, Cat(what, " would take ", least.count(),
                                        " seconds or more"));
}

}  // namespace unified
