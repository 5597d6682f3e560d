// The backward pass over a graph's nodes, as a function that reads the graph's
// tensors. Everything here throws Error.

#ifndef UNIFIED_API_SRC_AUTODIFF_GRAPH_TRACE_H_
#define UNIFIED_API_SRC_AUTODIFF_GRAPH_TRACE_H_

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "autodiff/graph_gradients.h"
#include "graph/graph_function.h"

namespace unified {

struct GradientTrace {
  // A call, a branch or a loop keeps inside what its gradient needs, so the
  // function runs it anew: in the nodes between an IdentityN of its inputs and
  // one of its outputs.
  struct Rerun {
    Node* original;
    Node* inputs;
    Node* outputs;
  };

  GraphFunctionPtr function;
  // The graph's tensors for which nodes of the function stand.
  absl::flat_hash_map<const Node*, Port> originals = {};
  std::vector<Rerun> reruns = {};
  // In the function, for each source. Null if it has none.
  std::vector<Node*> gradients = {};
};

// `nodes` are all that the targets depend on, each after its inputs.
GradientTrace TraceGradients(const EditableGraph& graph,
                             const GradientRequest& request,
                             absl::Span<Node* const> nodes);

}  // namespace unified

#endif  // UNIFIED_API_SRC_AUTODIFF_GRAPH_TRACE_H_
