#include "graph/loop_request.h"

#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include "core/status.h"
#include "graph/argument_names.h"
#include "graph/extract.h"
#include "graph/to_function.h"

namespace unified {
namespace {

std::string FreeName(const Graph& graph, std::string_view scope,
                     std::string_view leaf) {
  std::string name = Cat(scope, "/", leaf);
  for (int suffix = 1; graph.Find(name) != nullptr; ++suffix) {
    name = Cat(scope, "_", suffix, "/", leaf);
  }
  return name;
}

// The While op would take any tensor with elements as true, and never end.
absl::StatusOr<Port> AsBoolScalar(EditableGraph& graph, const Port& verdict) {
  UNIFIED_RETURN_IF_ERROR(CheckPort(verdict));
  const TensorInfo& info = verdict.info();
  if (info.dtype != kBool || !info.shape.IsCompatibleWith({})) {
    return InvalidArgument("the condition must be a scalar of bool, but is ",
                           info.dtype, info.shape);
  }
  UNIFIED_ASSIGN_OR_RETURN(
      Node * check,
      graph.Add({.name = FreeName(graph.graph(), "condition", "scalar"),
                 .op = "EnsureShape",
                 .inputs = {verdict},
                 .attrs = {{"shape", Shape()}}}));
  return Port{check, 0};
}

absl::Status CheckKeepsDTypes(const LoopPart& body) {
  for (size_t i = 0; i < body.outputs.size(); ++i) {
    UNIFIED_RETURN_IF_ERROR(CheckPort(body.outputs[i]));
    const DType before = body.inputs[i].info().dtype;
    const DType after = body.outputs[i].info().dtype;
    if (before == after) continue;
    return InvalidArgument("the body gives ", after, " as value ", i,
                           ", which must stay ", before);
  }
  return absl::OkStatus();
}

absl::StatusOr<GraphFunctionPtr> FunctionOf(const LoopPart& part,
                                            std::string name) {
  Selection selection{.name = std::move(name), .inputs = part.inputs};
  std::vector<Node*> roots;
  for (const Port& output : part.outputs) {
    selection.results.push_back({"", output});
    if (std::ranges::count(part.inputs, output) == 0) {
      roots.push_back(output.node);
    }
  }
  const Graph& graph = part.graph.graph();
  UNIFIED_ASSIGN_OR_RETURN(selection.body,
                           SortedDependencies(graph, roots, part.inputs));
  UNIFIED_ASSIGN_OR_RETURN(FunctionBody body, SelectFunction(graph, selection));
  return part.graph.functions().Close(
      std::make_shared<const GraphFunction>(std::move(body)), {});
}

}  // namespace

absl::StatusOr<NodeRequest> LoopRequest(const Graph& parent,
                                        std::string_view name,
                                        const std::vector<Port>& initial,
                                        LoopPart condition,
                                        const LoopPart& body) {
  UNIFIED_RETURN_IF_ERROR(CheckNodeName(name));
  UNIFIED_RETURN_IF_ERROR(CheckKeepsDTypes(body));
  UNIFIED_ASSIGN_OR_RETURN(condition.outputs[0],
                           AsBoolScalar(condition.graph, condition.outputs[0]));
  const std::string stem = LegalArgumentName(name);
  UNIFIED_ASSIGN_OR_RETURN(const GraphFunctionPtr holds,
                           FunctionOf(condition, stem + "_cond"));
  UNIFIED_ASSIGN_OR_RETURN(const GraphFunctionPtr turn,
                           FunctionOf(body, stem + "_body"));
  return NodeRequest{.name = FreeName(parent, name, "while"),
                     .op = holds->may_have_effects() || turn->may_have_effects()
                               ? "While"
                               : "StatelessWhile",
                     .inputs = Ports(initial.begin(), initial.end()),
                     .attrs = {{"cond", FunctionAttr{holds->name(), holds}},
                               {"body", FunctionAttr{turn->name(), turn}}}};
}

}  // namespace unified
