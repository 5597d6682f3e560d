// Making a function independent of the state that it captures.

#ifndef UNIFIED_API_SRC_FORMATS_SAVED_MODEL_FREEZE_H_
#define UNIFIED_API_SRC_FORMATS_SAVED_MODEL_FREEZE_H_

#include "absl/status/statusor.h"
#include "unified_api/function.h"

namespace unified {

// A copy that fits in a GraphDef. Calls are inlined, and each variable that it
// only reads becomes a constant, also for its branches and loops. One that it
// may change stays captured. Tables are made and filled by the graph itself.
// Inputs keep their names, as far as a node may bear them.
absl::StatusOr<Function> Freeze(const Function& function);

// A copy of what Freeze gave, with a constant for each asset that a ReadFile
// reads. Fails if it needs an asset's path for anything else.
absl::StatusOr<Function> EmbedAssets(const Function& frozen);

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_SAVED_MODEL_FREEZE_H_
