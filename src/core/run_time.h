// The limit run_time.

#ifndef UNIFIED_API_SRC_CORE_RUN_TIME_H_
#define UNIFIED_API_SRC_CORE_RUN_TIME_H_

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

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_RUN_TIME_H_
