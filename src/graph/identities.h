// Looking through chains of Identity ops.

#ifndef UNIFIED_API_SRC_GRAPH_IDENTITIES_H_
#define UNIFIED_API_SRC_GRAPH_IDENTITIES_H_

#include <vector>

#include "graph/graph.h"

namespace unified {

// Walks each chain once, however many ask about it.
class IdentitySources {
 public:
  explicit IdentitySources(const Graph& graph) : sources_(graph.size()) {
    for (const auto& node : graph.nodes()) {
      if (node->record() != nullptr && node->op() == "Identity") {
        sources_[node->id()] = Of(node->inputs()[0]);
      }
    }
  }

  // What `port`, which the graph had by then, is before any Identity ops.
  Port Of(const Port& port) const {
    const Port& source = sources_[port.node->id()];
    return source.node != nullptr ? source : port;
  }

 private:
  std::vector<Port> sources_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_IDENTITIES_H_
