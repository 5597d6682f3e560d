// Copying a function with its nodes in another order and under other names.

#ifndef UNIFIED_API_SRC_GRAPH_RENAME_H_
#define UNIFIED_API_SRC_GRAPH_RENAME_H_

#include <string>

#include "absl/types/span.h"
#include "graph/graph_function.h"

namespace unified {

// `order` has every node once, after its inputs; `names` go by a node's id.
// Colocation attributes follow the new names, and lose those of absent nodes.
FunctionBody Renamed(const FunctionBody& body, absl::Span<Node* const> order,
                     absl::Span<const std::string> names);

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_RENAME_H_
