// Copying nodes into a new graph, in another order and under other names.

#ifndef UNIFIED_API_SRC_GRAPH_RENAME_H_
#define UNIFIED_API_SRC_GRAPH_RENAME_H_

#include <string>
#include <vector>

#include "absl/types/span.h"
#include "graph/graph.h"

namespace unified {

// Appends copies of `nodes`, which must include all their inputs, to `graph`.
// `names` and the result go by the ids of the originals. Colocation attributes
// follow the new names, and lose the nodes that were left out.
std::vector<Node*> CopyRenamed(const Graph& source, absl::Span<Node* const> nodes,
                               absl::Span<const std::string> names,
                               Graph& graph);

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_RENAME_H_
