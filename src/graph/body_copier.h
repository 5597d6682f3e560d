// Copying a function's nodes into another graph: the frame of every pass.

#ifndef UNIFIED_API_SRC_GRAPH_BODY_COPIER_H_
#define UNIFIED_API_SRC_GRAPH_BODY_COPIER_H_

#include <string>
#include <vector>

#include "graph/graph.h"
#include "graph/graph_function.h"

namespace unified {

// Tracks what the nodes of `source` have become in `target`. Nodes must be
// copied or replaced after their inputs; a loop's back edges may come later,
// and are connected by Finish.
class BodyCopier {
 public:
  BodyCopier(const Graph& source, Graph& target);

  // What stands for a port or a node that has been copied or replaced.
  Port Map(Port port) const {
    return ports_[first_port_[port.node->id()] + port.index];
  }
  Node* Map(const Node& node) const { return nodes_[node.id()]; }

  // The spec of `node` with its inputs mapped.
  NodeSpec MapSpec(const Node& node) const;

  // Adds `spec`, under a free name like its own, as the copy of `node`.
  Node* Copy(const Node& node, NodeSpec spec);
  Node* Copy(const Node& node) { return Copy(node, MapSpec(node)); }

  // Lets a node with the same outputs stand for `node`.
  void Replace(const Node& node, Node& replacement);
  // Lets `replacement` stand for one output.
  void Replace(Port port, Port replacement) {
    ports_[first_port_[port.node->id()] + port.index] = replacement;
  }
  // Lets control edges from `node` start at `replacement`, or vanish with null.
  void ReplaceControl(const Node& node, Node* replacement) {
    nodes_[node.id()] = replacement;
  }

  // Connects the back edges.
  void Finish();

  // Gives `target` the name and the mapped interface of `source`, whose graph
  // is this copier's source, and connects the back edges.
  void FinishAs(const FunctionBody& source, FunctionBody& target);

 private:
  Graph& target_;
  std::vector<int> first_port_;
  std::vector<Port> ports_;
  std::vector<Node*> nodes_;
  // Pairs of an original and its copy, which lacks an input.
  std::vector<std::pair<const Node*, Node*>> unconnected_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_BODY_COPIER_H_
