// The functions in a MetaGraph: its signatures, and the steps that start it.
// They still find their variables and tables by name.

#ifndef UNIFIED_API_SRC_FORMATS_SAVED_MODEL_CUTTING_H_
#define UNIFIED_API_SRC_FORMATS_SAVED_MODEL_CUTTING_H_

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "formats/saved_model/meta_graph.h"
#include "graph/graph_function.h"
#include "unified_api/abstract_context.h"

namespace unified {

// Parameters and results are named by the keys; assets have their paths.
absl::StatusOr<GraphFunctionPtr> CutSignature(const MetaGraph& meta,
                                              const SignatureInfo& signature);

// The signature with these tensors, and their names for keys.
absl::StatusOr<SignatureInfo> SignatureFor(const MetaGraph& meta,
                                           const ImportOptions& options);

// Restores the checkpoint, if there is one, and then runs the init op. `adapt`
// gives the function to run for each of the two. Says whether it restored.
absl::StatusOr<bool> RestoreAndInitialize(
    const MetaGraph& meta, AbstractContext& context,
    absl::FunctionRef<absl::StatusOr<GraphFunctionPtr>(GraphFunctionPtr)>
        adapt);

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_SAVED_MODEL_CUTTING_H_
