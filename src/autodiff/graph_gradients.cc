#include "autodiff/graph_gradients.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "autodiff/graph_trace.h"
#include "core/status.h"
#include "graph/extract.h"
#include "unified_api/error.h"

namespace unified {
namespace {

std::string DefaultScope(const Graph& graph) {
  constexpr std::string_view kStem = "gradients";
  absl::flat_hash_set<std::string> taken;
  for (const auto& node : graph.nodes()) {
    const std::string& name = node->name();
    if (name.starts_with(kStem)) taken.insert(name.substr(0, name.find('/')));
  }
  std::string scope(kStem);
  for (int i = 1; taken.contains(scope); ++i) scope = Cat(kStem, "_", i);
  return scope;
}

absl::Status CheckScopeIsFree(const Graph& graph, const std::string& scope) {
  UNIFIED_RETURN_IF_ERROR(Annotate(CheckNodeName(scope), "the prefix"));
  const std::string start = scope + "/";
  for (const auto& node : graph.nodes()) {
    if (node->name() == scope || node->name().starts_with(start)) {
      return InvalidArgument("the prefix ", Quoted(scope),
                             " is taken by the node ", Quoted(node->name()));
    }
  }
  return absl::OkStatus();
}

// Checks the request, and gives the nodes that its targets depend on.
absl::StatusOr<std::vector<Node*>> ForwardNodes(
    const Graph& graph, const GradientRequest& request) {
  for (const auto* ports :
       {&request.targets, &request.sources, &request.seeds}) {
    for (const Port& port : *ports) {
      if (port.node != nullptr) UNIFIED_RETURN_IF_ERROR(CheckPort(port));
    }
  }
  std::vector<Node*> roots;
  roots.reserve(request.targets.size());
  for (const Port& target : request.targets) roots.push_back(target.node);
  UNIFIED_ASSIGN_OR_RETURN(std::vector<Node*> nodes,
                           SortedDependencies(graph, roots));
  const absl::flat_hash_set<Node*> reached(nodes.begin(), nodes.end());
  for (const Port& source : request.sources) {
    if (reached.contains(source.node)) continue;
    return InvalidArgument("there is no gradient with respect to ",
                           Quoted(source.name()),
                           ": it is unreachable from the outputs");
  }
  return nodes;
}

// Copies into the graph the nodes of a trace that its gradients need.
//
// The trace has chained all its effects. In a graph only what is fetched runs,
// so just those within a rerun keep their order.
class Splicer {
 public:
  explicit Splicer(const GradientTrace& trace)
      : trace_(trace),
        nodes_(trace.function->graph()),
        is_needed_(nodes_.size()),
        copies_(nodes_.size()) {
    for (const Node* gradient : trace.gradients) {
      if (gradient != nullptr) is_needed_[gradient->id()] = true;
    }
    NeedInputs();
    for (const GradientTrace::Rerun& rerun : trace.reruns)
      TakeOverIfNeeded(rerun);
    NeedInputs();
  }

  absl::StatusOr<std::vector<Port>> AddTo(EditableGraph& graph,
                                          const std::string& scope) && {
    UNIFIED_RETURN_IF_ERROR(graph.Extend(
        [&](Graph& destination) { return Copy(scope, destination); }));
    for (const GradientTrace::Rerun& rerun : taking_over_)
      graph.Redirect(*rerun.original, *copies_[rerun.outputs->id()]);
    std::vector<Port> gradients;
    gradients.reserve(trace_.gradients.size());
    for (const Node* node : trace_.gradients)
      gradients.push_back({node == nullptr ? nullptr : copies_[node->id()]});
    return gradients;
  }

 private:
  void NeedInputs() {
    for (int id = nodes_.size(); id-- > 0;) {
      if (!is_needed_[id]) continue;
      for (const Port& input : nodes_.node(id)->inputs())
        is_needed_[input.node->id()] = true;
    }
  }

  // An effect must not happen twice, so a rerun that is needed for one replaces
  // the original.
  void TakeOverIfNeeded(const GradientTrace::Rerun& rerun) {
    std::vector<const Node*> chain;
    for (int id = rerun.inputs->id(); id < rerun.outputs->id(); ++id) {
      if (nodes_.node(id)->is_stateful()) chain.push_back(nodes_.node(id));
    }
    if (std::ranges::none_of(
            chain, [&](const Node* node) { return is_needed_[node->id()]; })) {
      return;
    }
    chain.push_back(rerun.outputs);
    const Node* before = rerun.inputs;
    is_needed_[before->id()] = true;
    old_controls_[before] = rerun.original->control_inputs();
    for (const Node* node : chain) {
      is_needed_[node->id()] = true;
      predecessors_[node] = std::exchange(before, node);
    }
    taking_over_.push_back(rerun);
  }

  absl::Status Copy(const std::string& scope, Graph& destination) {
    for (const auto& node : nodes_.nodes()) {
      if (!is_needed_[node->id()] || trace_.originals.contains(node.get()))
        continue;
      NodeSpec spec = node->spec();
      spec.name = Cat(scope, "/", spec.name);
      for (Port& input : spec.inputs) {
        const auto original = trace_.originals.find(input.node);
        input = original != trace_.originals.end()
                    ? original->second
                    : Port{copies_[input.node->id()], input.index};
      }
      spec.control_inputs = ControlsOf(node.get());
      UNIFIED_ASSIGN_OR_RETURN(copies_[node->id()],
                               destination.Add(std::move(spec)));
    }
    return absl::OkStatus();
  }

  std::vector<Node*> ControlsOf(const Node* node) const {
    if (const auto before = predecessors_.find(node);
        before != predecessors_.end()) {
      return {copies_[before->second->id()]};
    }
    const auto old = old_controls_.find(node);
    return old == old_controls_.end() ? std::vector<Node*>() : old->second;
  }

  const GradientTrace& trace_;
  const Graph& nodes_;
  // These two are by the ids of `nodes_`.
  std::vector<bool> is_needed_;
  std::vector<Node*> copies_;
  std::vector<GradientTrace::Rerun> taking_over_;
  // What a node is to wait for: a node of the trace, or nodes of the graph.
  absl::flat_hash_map<const Node*, const Node*> predecessors_;
  absl::flat_hash_map<const Node*, std::vector<Node*>> old_controls_;
};

}  // namespace

absl::StatusOr<std::vector<Port>> AddGradients(EditableGraph& graph,
                                               const GradientRequest& request) {
  const std::string scope =
      request.scope ? *request.scope : DefaultScope(graph.graph());
  UNIFIED_RETURN_IF_ERROR(CheckScopeIsFree(graph.graph(), scope));
  UNIFIED_ASSIGN_OR_RETURN(const std::vector<Node*> nodes,
                           ForwardNodes(graph.graph(), request));
  UNIFIED_ASSIGN_OR_RETURN(const GradientTrace trace, Try([&] {
                             return TraceGradients(graph, request, nodes);
                           }));
  return Splicer(trace).AddTo(graph, scope);
}

}  // namespace unified
