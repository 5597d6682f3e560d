// The limit run_time.

#ifndef UNIFIED_API_SRC_CORE_RUN_TIME_H_
#define UNIFIED_API_SRC_CORE_RUN_TIME_H_

#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace unified {

// Whether this thread's op is already timed under the limits in force.
bool IsTimed();

// Calls `run` in a CancellationScope that ends when the limit in force does.
absl::Status RunTimed(absl::FunctionRef<absl::Status()> run);

// Fails once that has happened. For long work, such as planning, that ignores
// other cancellations because what it makes is kept.
absl::Status CheckRunTime();

// For work that cannot be stopped: fails if no core could do so many arithmetic
// operations within the limit. `what` is a noun.
absl::Status CheckTimeFor(double operations, std::string_view what);

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_RUN_TIME_H_
