#include <algorithm>
#include <vector>

#include "graph/body_copier.h"
#include "graph/passes.h"

namespace unified {

namespace {

std::vector<bool> NeededNodes(const FunctionBody& body) {
  std::vector<bool> needed(body.graph.size());
  std::vector<const Node*> pending;
  const auto need = [&](const Node* node) {
    if (needed[node->id()]) return;
    needed[node->id()] = true;
    pending.push_back(node);
  };
  for (const Node* parameter : body.parameters) need(parameter);
  for (const auto& result : body.results) need(result.port.node);
  for (const auto& result : body.control_results) need(result.node);
  for (const auto& node : body.graph.nodes()) {
    if (node->is_stateful()) need(node.get());
  }
  while (!pending.empty()) {
    const Node* node = pending.back();
    pending.pop_back();
    for (const Port& input : node->inputs()) need(input.node);
    for (const Node* input : node->control_inputs()) need(input);
  }

  return needed;
}

}  // namespace

bool HasUnusedNodes(const FunctionBody& body) {
  const std::vector<bool> needed = NeededNodes(body);
  return std::find(needed.begin(), needed.end(), false) != needed.end();
}

FunctionBody Prune(const FunctionBody& body) {
  const std::vector<bool> needed = NeededNodes(body);
  FunctionBody pruned;
  BodyCopier copier(body.graph, pruned.graph);
  for (const auto& node : body.graph.nodes()) {
    if (needed[node->id()]) copier.Copy(*node);
  }
  copier.FinishAs(body, pruned);
  return pruned;
}

}  // namespace unified
