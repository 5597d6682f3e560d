// Copying a function with its nodes in another order and under other names.

#ifndef UNIFIED_API_SRC_GRAPH_RENAME_H_
#define UNIFIED_API_SRC_GRAPH_RENAME_H_

#include <string>
#include <string_view>

#include "absl/types/span.h"
#include "graph/graph_function.h"

namespace unified {

// `order` has every node once, after its inputs; `names` go by a node's id.
// Colocation attributes follow the new names, and lose those of absent nodes.
FunctionBody Renamed(const FunctionBody& body, absl::Span<Node* const> order,
                     absl::Span<const std::string> names);

// Whether an input in a file can refer to a node of this name, and no other.
bool CanBeSpelled(std::string_view name);

// Gives the other nodes such names. A signature's key or a result's name, such
// as "x:0", can become that of a node.
FunctionBody WithSpellableNames(FunctionBody body);

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_RENAME_H_
