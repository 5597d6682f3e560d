// Finding the ops that a function needs and the library lacks.

#ifndef UNIFIED_API_SRC_GRAPH_MISSING_OPS_H_
#define UNIFIED_API_SRC_GRAPH_MISSING_OPS_H_

#include "absl/status/status.h"
#include "graph/function_def.h"
#include "graph/graph_function.h"

namespace unified {

// NotFound if every run of `body` would reach such an op, itself or through its
// calls. The message also lists those in branches and loops, which alone are no
// error until they are reached. `lookup` finds the functions known by name.
absl::Status CheckOpsAreKnown(const FunctionBody& body,
                              const FunctionLookup& lookup = {});

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_MISSING_OPS_H_
