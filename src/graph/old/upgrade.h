// Rewriting the forms of TensorFlow 1 into those that the executor knows.

#ifndef UNIFIED_API_SRC_GRAPH_OLD_UPGRADE_H_
#define UNIFIED_API_SRC_GRAPH_OLD_UPGRADE_H_

#include "absl/status/statusor.h"
#include "graph/graph_function.h"

namespace unified {

// Turns reference variables into resource variables, TensorArrays into lists
// where that is sound, and frames into If, Case and While. The parameters and
// results keep their names. A body with none of these comes back as it is, and
// the functions that a body calls are left to Specialize.
//
// A variable's node becomes a VarHandleOp of the same name, whose shared_name
// is the node's name unless it had one.
absl::StatusOr<FunctionBody> UpgradeOldForms(FunctionBody body);

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_OLD_UPGRADE_H_
