#include "graph/graph_export.h"

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/calls.h"
#include "core/op_record.h"
#include "core/status.h"
#include "graph/function_def.h"
#include "graph/loose_ends.h"
#include "graph/new_nodes.h"
#include "graph/passes.h"
#include "graph/proto/library_proto.h"
#include "graph/recursion.h"
#include "graph/rename.h"
#include "graph/variables.h"

namespace unified {
namespace {

absl::Status CheckNoCaptures(const GraphFunction& function) {
  if (function.captures().empty()) return absl::OkStatus();
  return FailedPrecondition("function ", Quoted(function.name()),
                            " does not fit in a FunctionDef: it captures ",
                            function.captures().size(),
                            " variables or tensors of an enclosing trace; "
                            "export a GraphDef, or pass them as parameters");
}

// A FunctionDef names the outputs of an unknown op, and a GraphDef numbers
// them. Without the op's signature, neither follows from the other.
bool OnlyFitsFunctionDef(const FunctionBody& body) {
  return std::ranges::any_of(body.graph.nodes(), [](const auto& node) {
    return !node->extras().output_labels.empty();
  });
}

// All that has to run besides the results.
std::vector<Node*> EffectsOf(const FunctionBody& body) {
  std::vector<Node*> effects = LooseEffects(body);
  for (const auto& result : body.control_results)
    effects.push_back(result.node);
  return effects;
}

// Gives each result a node of its own. An imported function has them already,
// and keeping those stops round trips from growing the graph.
absl::Status AddOutputNodes(FunctionBody& body) {
  std::vector<int> uses = CountUses(body.graph);
  for (const Node* effect : EffectsOf(body)) ++uses[effect->id()];
  for (const Node* parameter : body.parameters) ++uses[parameter->id()];
  for (const auto& result : body.results) ++uses[result.port.node->id()];
  for (auto& [name, port] : body.results) {
    const bool is_typed = port.info().dtype != DType::kInvalid;
    if (uses[port.node->id()] == 1 && port.index == 0 &&
        port.node->name() == name &&
        (port.node->op() == "Identity" || !is_typed)) {
      continue;
    }
    if (!is_typed) {
      return Unimplemented("output ", Quoted(name), " cannot be exported: the",
                           " dtype that its op ", Quoted(port.node->op()),
                           " gives is not known");
    }
    UNIFIED_ASSIGN_OR_RETURN(
        Node* const identity,
        AddOp(body.graph, "Identity", {.name = "_output", .inputs = {port}}));
    port = {identity, 0};
  }
  return absl::OkStatus();
}

void WaitFor(const std::vector<Node*>& effects, Node& node) {
  std::vector<Node*>& inputs = node.mutable_control_inputs();
  absl::flat_hash_set<const Node*> awaited(inputs.begin(), inputs.end());
  for (const Port& input : node.inputs()) awaited.insert(input.node);
  for (Node* effect : effects) {
    if (awaited.insert(effect).second) inputs.push_back(effect);
  }
}

// Names the output nodes after their results; other nodes make way. Parameters
// go first and outputs last, both in the signature's order.
FunctionBody Arranged(FunctionBody body) {
  absl::flat_hash_set<std::string> taken;
  absl::flat_hash_map<std::string, int> suffixes;
  const auto take = [&](const std::string& wanted) {
    std::string name = wanted;
    while (taken.contains(name) || (name != wanted && body.graph.Find(name))) {
      name = Cat(wanted, '_', ++suffixes[wanted]);
    }
    return *taken.insert(name).first;
  };
  std::vector<std::string> names(body.graph.size());
  for (const auto& [name, port] : body.results) {
    names[port.node->id()] = take(AsNodeName(name, "output"));
  }
  std::vector<Node*> order;
  const auto place = [&](Node& node) {
    if (!names[node.id()].empty()) return;
    names[node.id()] =
        taken.contains(node.name()) ? take(node.name()) : node.name();
    order.push_back(&node);
  };
  for (Node* parameter : body.parameters) {
    place(*parameter);
    if (names[parameter->id()] == parameter->name()) continue;
    parameter->mutable_attrs().Set(kParameterNameAttr, parameter->name());
  }
  for (const auto& node : body.graph.nodes()) place(*node);
  for (const auto& result : body.results) order.push_back(result.port.node);
  return Renamed(body, order, names);
}

absl::StatusOr<GraphFile> WithOutputs(FunctionBody body) {
  UNIFIED_RETURN_IF_ERROR(AddOutputNodes(body));
  std::vector<Node*> effects = EffectsOf(body);
  // Many results would each need an edge from each of many effects.
  constexpr size_t kFew = 16;
  if (body.results.empty() ||
      std::min(body.results.size(), effects.size()) > kFew) {
    Node* end =
        body.graph.AddChecked({.name = body.graph.UniqueName("effects"),
                               .record = OpRegistry::Global().Find("NoOp")},
                              {});
    WaitFor(effects, *end);
    effects = {end};
  }
  for (const auto& result : body.results) WaitFor(effects, *result.port.node);
  return GraphFile{.graph = Arranged(std::move(body)).graph};
}

// A call of a function with attributes is inlined once they have their values.
absl::StatusOr<FunctionBody> Inlined(GraphFunctionPtr function,
                                     bool even_if_open) {
  if (!function->is_closed() && !HasOwnAttrs(*function)) {
    UNIFIED_ASSIGN_OR_RETURN(function, Specialize(*function, {}, {}));
  }
  return InlineCalls(function->body(), even_if_open);
}

absl::StatusOr<FunctionBody> BodyToExport(const GraphFunctionPtr& function,
                                          bool inline_calls) {
  if (OnlyFitsFunctionDef(function->body()) || LeadsToCycle(function.get())) {
    return CallerOf(function);
  }
  if (!inline_calls) return Prune(function->body());
  UNIFIED_ASSIGN_OR_RETURN(const FunctionBody inlined,
                           Inlined(function, /*even_if_open=*/false));
  return Prune(inlined);
}

}  // namespace

absl::StatusOr<FunctionBody> CallerOf(const GraphFunctionPtr& function) {
  FunctionBody body{.name = function->name(),
                    .captures = function->body().captures};
  NodeSpec call{
      .record = function->call_record(),
      .extras = std::make_shared<NodeExtras>(NodeExtras{.callee = function})};
  for (const Node* parameter : function->body().parameters) {
    body.parameters.push_back(
        body.graph.AddChecked(parameter->spec(), parameter->outputs()));
    call.inputs.push_back({body.parameters.back()});
  }
  call.name = body.graph.UniqueName("call");
  UNIFIED_ASSIGN_OR_RETURN(Node* const node, body.graph.Add(std::move(call)));
  for (int i = 0; const auto& result : function->body().results) {
    body.results.push_back({result.name, {node, i++}});
  }
  if (body.results.empty()) body.control_results.push_back({"call", node});
  return body;
}

absl::StatusOr<GraphFile> ExportGraph(const GraphFunctionPtr& function,
                                      bool inline_calls) {
  if (HasOwnAttrs(*function)) {
    const OpSignature& signature = *function->body().declared_signature;
    return FailedPrecondition("function ", Quoted(function->name()),
                              " cannot become a GraphDef: its attribute ",
                              Quoted(signature.attrs[0].name), " has no value");
  }
  UNIFIED_ASSIGN_OR_RETURN(FunctionBody body,
                           BodyToExport(function, inline_calls));
  UNIFIED_ASSIGN_OR_RETURN(body, EmbedVariables(std::move(body)));
  return WithOutputs(WithSpellableNames(std::move(body)));
}

absl::StatusOr<std::string> ExportGraphDef(const GraphFunctionPtr& function,
                                           const ExportOptions& options) {
  UNIFIED_ASSIGN_OR_RETURN(const GraphFile file,
                           ExportGraph(function, options.inline_calls));
  return SerializeGraphDef(file, options.encoding);
}

absl::StatusOr<std::string> ExportFunctionDef(const GraphFunctionPtr& function,
                                              Encoding encoding) {
  UNIFIED_RETURN_IF_ERROR(CheckNoCaptures(*function));
  UNIFIED_ASSIGN_OR_RETURN(FunctionBody body,
                           Inlined(function, /*even_if_open=*/true));
  FunctionClasses left;
  UNIFIED_RETURN_IF_ERROR(left.AddCalleesOf(body.graph));
  if (!left.representatives().empty()) {
    return FailedPrecondition(
        "function ", Quoted(body.name), " does not fit in one FunctionDef: it",
        " needs function ", Quoted(left.representatives().back()->name()),
        ", which cannot be inlined; export a GraphDef");
  }
  return SerializeFunctionDef(WithSpellableNames(std::move(body)), encoding);
}

}  // namespace unified
