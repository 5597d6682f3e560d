#include "graph/loose_ends.h"

#include <algorithm>
#include <vector>

namespace unified {

std::vector<Node*> LooseEffects(const FunctionBody& function) {
  const Graph& graph = function.graph;
  std::vector<bool> runs(graph.size());
  for (const auto& result : function.control_results) {
    runs[result.node->id()] = true;
  }
  std::vector<Node*> loose;
  for (int id = graph.size() - 1; id >= 0; --id) {
    Node* node = graph.node(id);
    if (!runs[id]) {
      if (!node->is_stateful()) continue;
      loose.push_back(node);
    }
    for (const Port& input : node->inputs()) runs[input.node->id()] = true;
    for (const Node* input : node->control_inputs()) runs[input->id()] = true;
  }
  std::ranges::reverse(loose);
  return loose;
}

std::vector<int> CountUses(const Graph& graph) {
  std::vector<int> uses(graph.size());
  for (const auto& node : graph.nodes()) {
    for (const Port& input : node->inputs()) ++uses[input.node->id()];
    for (const Node* input : node->control_inputs()) ++uses[input->id()];
  }
  return uses;
}

std::vector<bool> InsideLoops(const Graph& graph) {
  std::vector<int> depths(graph.size());
  std::vector<bool> is_inside(graph.size());
  for (const auto& node : graph.nodes()) {
    int& depth = depths[node->id()];
    for (const Port& input : node->inputs())
      depth = std::max(depth, depths[input.node->id()]);
    for (const Node* input : node->control_inputs())
      depth = std::max(depth, depths[input->id()]);
    if (node->op() == "Enter" || node->op() == "RefEnter") ++depth;
    if (node->op() == "Exit" || node->op() == "RefExit") --depth;
    is_inside[node->id()] = depth > 0;
  }
  return is_inside;
}

}  // namespace unified
