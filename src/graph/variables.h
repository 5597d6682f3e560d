// Moves variables between a function's captures and the nodes of a graph file.

#ifndef UNIFIED_API_SRC_GRAPH_VARIABLES_H_
#define UNIFIED_API_SRC_GRAPH_VARIABLES_H_

#include "absl/status/statusor.h"
#include "graph/graph_function.h"

namespace unified {

// Replaces each capture by a VarHandleOp with a name of its own. An If ahead of
// all effects assigns the present values unless that has been done, so the
// graph runs anywhere without an init op. Fails if a capture is not a variable.
absl::StatusOr<FunctionBody> EmbedVariables(FunctionBody body);

// The reverse: each variable that VarHandleOps name becomes a new one, which
// the function captures. So two files that use one name do not share a
// variable.
FunctionBody CaptureVariables(FunctionBody body);

// Puts the VarHandleOps first, since a plan has to end after each run of them.
// For execution only: the effects keep their order, but not their edges.
FunctionBody HoistVariableHandles(FunctionBody body);

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_VARIABLES_H_
