// Making a While node of graphs that a user has built, as TF_FinishWhile does.

#ifndef UNIFIED_API_SRC_GRAPH_LOOP_REQUEST_H_
#define UNIFIED_API_SRC_GRAPH_LOOP_REQUEST_H_

#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/editable_graph.h"

namespace unified {

// A loop's condition or body. Only the nodes that `outputs` need count.
struct LoopPart {
  EditableGraph& graph;
  // Placeholders for the loop's values.
  std::vector<Port> inputs;
  std::vector<Port> outputs;
};

// The node for `parent`, under a free name in the scope `name`. It owns its
// functions, and they own those of their graphs' libraries that they call. May
// add a node to the condition's graph.
absl::StatusOr<NodeRequest> LoopRequest(const Graph& parent,
                                        std::string_view name,
                                        const std::vector<Port>& initial,
                                        LoopPart condition,
                                        const LoopPart& body);

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_LOOP_REQUEST_H_
