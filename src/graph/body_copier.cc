#include "graph/body_copier.h"

#include <algorithm>
#include <utility>

namespace unified {

BodyCopier::BodyCopier(const Graph& source, Graph& target)
    : target_(target), nodes_(source.size()) {
  first_port_.reserve(source.size());
  int count = 0;
  for (const auto& node : source.nodes()) {
    first_port_.push_back(count);
    count += node->num_outputs();
  }
  ports_.resize(count);
}

NodeSpec BodyCopier::MapSpec(const Node& node) const {
  NodeSpec spec = node.spec();
  for (Port& input : spec.inputs) input = Map(input);
  for (Node*& input : spec.control_inputs) input = Map(*input);
  std::erase(spec.control_inputs, nullptr);
  return spec;
}

Node* BodyCopier::Copy(const Node& node, NodeSpec spec) {
  spec.name = target_.UniqueName(spec.name);
  Node* copy = target_.AddChecked(std::move(spec), node.outputs());
  Replace(node, *copy);
  if (std::ranges::any_of(copy->inputs(), [](const Port& input) {
        return input.node == nullptr;
      })) {
    unconnected_.emplace_back(&node, copy);
  }
  return copy;
}

void BodyCopier::Replace(const Node& node, Node& replacement) {
  nodes_[node.id()] = &replacement;
  for (int i = 0; i < node.num_outputs(); ++i)
    ports_[first_port_[node.id()] + i] = {&replacement, i};
}

void BodyCopier::Finish() {
  for (const auto& [original, copy] : unconnected_) {
    for (size_t i = 0; Port & input : copy->mutable_inputs()) {
      if (input.node == nullptr) input = Map(original->inputs()[i]);
      ++i;
    }
  }
  unconnected_.clear();
}

void BodyCopier::FinishAs(const FunctionBody& source, FunctionBody& target) {
  Finish();
  target.name = source.name;
  for (const Node* parameter : source.parameters)
    target.parameters.push_back(Map(*parameter));
  for (const auto& [name, port] : source.results)
    target.results.push_back({name, Map(port)});
  for (const auto& [name, node] : source.control_results) {
    if (Node* mapped = Map(*node))
      target.control_results.push_back({name, mapped});
  }
  target.captures = source.captures;
  target.attrs = source.attrs;
  target.declared_signature = source.declared_signature;
  target.other_fields = source.other_fields;
}

}  // namespace unified
