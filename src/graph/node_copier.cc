#include "graph/node_copier.h"

#include <utility>
#include <vector>

#include "core/status.h"
#include "graph/extract.h"

namespace unified {

absl::Status CheckPort(const Port& port) {
  const Node& node = *port.node;
  if (port.index >= 0 && port.index < node.num_outputs()) {
    return absl::OkStatus();
  }
  if (port.index >= 0 && node.record() == nullptr) {
    const absl::Status& reason = node.extras().opaque_reason;
    return Annotate(
        reason.ok() ? OpRegistry::Global().UnknownOp(node.op()) : reason,
        Cat("the outputs of node ", Quoted(node.name()), " are not known"));
  }
  return absl::OutOfRangeError(Cat("node ", Quoted(node.name()), " has ",
                                   Count(node.num_outputs(), "output"),
                                   ", and none with the index ", port.index));
}

void NodeCopier::Replace(const Port& port, const Port& replacement) {
  replacements_[port] = replacement;
}

Node* NodeCopier::CopyOf(const Node* node) const {
  const auto copy = copies_.find(node);
  return copy == copies_.end() ? nullptr : copy->second;
}

absl::StatusOr<Port> NodeCopier::Translate(const Port& port) const {
  if (const auto found = replacements_.find(port);
      found != replacements_.end()) {
    return found->second;
  }
  const Port copy{CopyOf(port.node), port.index};
  if (copy.node == nullptr) {
    return InvalidArgument(
        Quoted(port.index == kControlIndex ? "^" + port.node->name()
                                           : port.name()),
        " is needed, but is neither included nor given as an input");
  }
  if (copy.index != kControlIndex) UNIFIED_RETURN_IF_ERROR(CheckPort(copy));
  return copy;
}

absl::StatusOr<Node*> NodeCopier::Copy(const Node& node, NodeSpec spec) {
  const auto in_node = [&](const absl::Status& status) {
    return Annotate(status, Cat("node ", Quoted(node.name())));
  };
  bool changed = spec.record != node.record();
  std::vector<int> back_edges;
  for (int i = 0; Port & input : spec.inputs) {
    const bool replaced = replacements_.contains(input);
    changed = changed || replaced || changed_.contains(input.node);
    if (!replaced && IsBackEdge(*input.node, node)) {
      back_edges.push_back(i);
    } else {
      const absl::StatusOr<Port> port = Translate(input);
      if (!port.ok()) return in_node(port.status());
      input = *port;
    }
    ++i;
  }
  std::vector<Node*> back_controls;
  for (Node* control : std::exchange(spec.control_inputs, {})) {
    if (IsBackEdge(*control, node)) {
      back_controls.push_back(control);
      continue;
    }
    const absl::StatusOr<Port> port = Translate({control, kControlIndex});
    if (!port.ok()) return in_node(port.status());
    spec.control_inputs.push_back(port->node);
  }

  Node* copy = nullptr;
  if (changed && spec.record != nullptr) {
    UNIFIED_ASSIGN_OR_RETURN(copy, destination_.Add(std::move(spec)));
    changed_.insert(&node);
  } else {
    copy = destination_.AddChecked(std::move(spec), node.outputs());
  }
  for (const int input : back_edges) back_edges_.emplace_back(copy, input);
  for (Node* control : back_controls)
    back_controls_.emplace_back(copy, control);
  copies_[&node] = copy;
  return copy;
}

absl::Status NodeCopier::CloseLoops() {
  for (const auto& [copy, index] : std::exchange(back_edges_, {})) {
    Port& input = copy->mutable_inputs()[index];
    UNIFIED_ASSIGN_OR_RETURN(input, Translate(input));
  }
  for (const auto& [copy, original] : std::exchange(back_controls_, {})) {
    UNIFIED_ASSIGN_OR_RETURN(const Port control,
                             Translate({original, kControlIndex}));
    copy->mutable_control_inputs().push_back(control.node);
  }
  return absl::OkStatus();
}

}  // namespace unified
