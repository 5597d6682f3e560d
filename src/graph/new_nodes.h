// Adding the nodes that a rewrite makes up.

#ifndef UNIFIED_API_SRC_GRAPH_NEW_NODES_H_
#define UNIFIED_API_SRC_GRAPH_NEW_NODES_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "graph/graph.h"

namespace unified {

// Adds a node of `op`, under a free name like that of `spec`.
absl::StatusOr<Node*> AddOp(Graph& graph, std::string_view op, NodeSpec spec);

// Adds a Placeholder without checks, under a free name like that of `spec`.
Node* AddParameter(Graph& graph, const Spec& spec);

// `name` with "_" for what a node's name may not have, and after `prefix` if it
// could not start one.
std::string AsNodeName(std::string name, std::string_view prefix = "node");

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_NEW_NODES_H_
