// The values of a graph's tensors that need no run.

#ifndef UNIFIED_API_SRC_RUNTIME_CONSTANT_VALUE_H_
#define UNIFIED_API_SRC_RUNTIME_CONSTANT_VALUE_H_

#include <optional>

#include "absl/status/statusor.h"
#include "graph/editable_graph.h"
#include "unified_api/array.h"

namespace unified {

// The value of `port`, if constants and known shapes decide it, in memory of
// its own.
absl::StatusOr<std::optional<Array>> EvaluateConstant(
    const EditableGraph& graph, const Port& port);

}  // namespace unified

#endif  // UNIFIED_API_SRC_RUNTIME_CONSTANT_VALUE_H_
