// TensorFlow's ways to describe functions to a debugger.

#ifndef UNIFIED_API_SRC_GRAPH_DEBUG_INFO_H_
#define UNIFIED_API_SRC_GRAPH_DEBUG_INFO_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "graph/graph_function.h"

namespace unified {

// A RunMetadata with the graph of each function, both as it is and with its
// calls inlined and equal nodes shared.
absl::StatusOr<std::string> SerializeRunMetadata(
    absl::Span<const FunctionPtr> functions);

// The types of the ops that the functions need, and the functions that those
// hold: sorted, each once, and joined by commas.
absl::StatusOr<std::string> ListOpTypes(
    absl::Span<const FunctionPtr> functions);

// A GraphDebugInfo with the place at which each node was traced, if it is
// known.
absl::StatusOr<std::string> SerializeLocations(const GraphFunction& function);

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_DEBUG_INFO_H_
