// What a callee can do for a loop beyond single calls.

#ifndef UNIFIED_API_SRC_CORE_LOOP_BODY_H_
#define UNIFIED_API_SRC_CORE_LOOP_BODY_H_

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/kernel_host.h"

namespace unified {

class LoopBody : public Callee {
 public:
  // `values` point to the results of its last call. If all turns are now bound
  // to be alike, runs the rest of them more quickly than calls would, points
  // `values` to the last results, and gives true. `condition` is from the same
  // host, and gives one tensor.
  virtual absl::StatusOr<bool> TryToFinishLoop(
      Callee& condition, absl::Span<const Array*> values) = 0;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_LOOP_BODY_H_
