// Gradients of a graph that has been built already.

#ifndef UNIFIED_API_SRC_AUTODIFF_GRAPH_GRADIENTS_H_
#define UNIFIED_API_SRC_AUTODIFF_GRAPH_GRADIENTS_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/editable_graph.h"

namespace unified {

struct GradientRequest {
  std::vector<Port> targets;
  std::vector<Port> sources;
  // None, or one for each target. A port without a node stands for ones.
  std::vector<Port> seeds = {};
  // The scope of the new nodes, which must be free. By default it is the first
  // free one of "gradients", "gradients_1" and so on.
  std::optional<std::string> scope = {};
};

// Adds nodes that compute the gradient for each source from the graph's own
// tensors; see TF_AddGradients. An absent one is a port without a node.
absl::StatusOr<std::vector<Port>> AddGradients(EditableGraph& graph,
                                               const GradientRequest& request);

}  // namespace unified

#endif  // UNIFIED_API_SRC_AUTODIFF_GRAPH_GRADIENTS_H_
