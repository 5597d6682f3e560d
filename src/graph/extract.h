// Cutting a function out of a graph, for sessions and for imported GraphDefs.

#ifndef UNIFIED_API_SRC_GRAPH_EXTRACT_H_
#define UNIFIED_API_SRC_GRAPH_EXTRACT_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "graph/graph.h"
#include "graph/graph_function.h"

namespace unified {

// Whether the edge is the one that closes a TensorFlow 1 loop.
bool IsBackEdge(const Node& from, const Node& to);

// `roots` and all that they depend on, each node after its inputs (back edges
// aside), and otherwise in the graph's order. The search does not go through
// the ports in `cut`. Any other cycle is InvalidArgument, and is spelt out.
absl::StatusOr<std::vector<Node*>> SortedDependencies(
    const Graph& graph, absl::Span<Node* const> roots,
    absl::Span<const Port> cut = {});

struct Cut {
  std::string name;
  // Become the parameters, with the dtype and the shape inferred for them.
  std::vector<Port> feeds = {};
  std::vector<Port> fetches = {};
  // Nodes to run for their effects.
  std::vector<Node*> targets = {};
  // TensorFlow's sessions let a feed have any shape; with this, so do these.
  bool feeds_take_any_shape = false;
};

// A function that computes the fetches from the feeds, with only the nodes that
// this needs. Parameters and results are named after their ports, with "_" for
// ":" in a parameter's name. A Placeholder that is needed and not fed stays,
// and fails when it runs. TensorFlow 1's forms are rewritten by
// UpgradeOldForms.
absl::StatusOr<FunctionBody> ExtractFunction(const Graph& graph,
                                             const Cut& cut);

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_EXTRACT_H_
