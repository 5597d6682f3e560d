// Implements Scopes::Finish.

#include <algorithm>
#include <memory>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/status.h"
#include "graph/argument_names.h"
#include "graph/body_copier.h"
#include "graph/old/rewrites.h"
#include "graph/old/scopes.h"
#include "graph/passes.h"

namespace unified {
namespace {

using Kind = Construct::Kind;

// True of a node that cannot run, whose error must not get lost.
bool MayHaveEffects(const Node& node) {
  return node.record() == nullptr || node.is_stateful();
}

FunctionAttr AttrOf(const GraphFunctionPtr& function) {
  return {function->name(), function};
}

std::vector<DType> DTypesOf(absl::Span<const Port> ports) {
  std::vector<DType> dtypes;
  for (const Port& port : ports) dtypes.push_back(port.info().dtype);
  return dtypes;
}

std::vector<DType> ResultTypes(const GraphFunction& function) {
  std::vector<DType> dtypes;
  for (const Spec& spec : function.outputs()) dtypes.push_back(spec.dtype);
  return dtypes;
}

absl::StatusOr<Node*> AddCall(Graph& graph, const GraphFunctionPtr& function,
                              Ports arguments) {
  return AppendOp(
      graph,
      function->may_have_effects() ? "StatefulPartitionedCall"
                                   : "PartitionedCall",
      {.name = "condition",
       .inputs = std::move(arguments),
       .attrs = {{"f", AttrOf(function)}, {"Tout", ResultTypes(*function)}}});
}

// Makes each effect wait for the one before, and drops what nothing needs.
FunctionBody Chained(FunctionBody body) {
  Node* last = nullptr;
  for (const auto& node : body.graph.nodes()) {
    if (!MayHaveEffects(*node)) continue;
    if (last != nullptr) node->mutable_control_inputs().push_back(last);
    last = node.get();
  }
  if (last != nullptr) {
    for (const auto& result : body.control_results) {
      result.node->mutable_control_inputs().push_back(last);
    }
    if (body.control_results.empty()) {
      body.control_results.push_back({last->name(), last});
    }
  }
  return HasUnusedNodes(body) ? Prune(body) : std::move(body);
}

class FunctionMaker {
 public:
  // Makes the functions of `construct`; those within them must have been made.
  absl::Status Add(Construct& construct) {
    Made made{&construct};
    if (construct.kind == Kind::kWhile) {
      UNIFIED_RETURN_IF_ERROR(AddLoop(construct, made));
    }
    for (size_t i = made.functions.size(); i < construct.arms.size(); ++i) {
      const std::string role = construct.kind == Kind::kCase
                                   ? Cat("branch", i)
                                   : std::string(i == 0 ? "else" : "then");
      UNIFIED_ASSIGN_OR_RETURN(made.functions.emplace_back(),
                               Make(construct.arms[i]->body, construct, role));
    }
    made_.emplace(construct.node, std::move(made));
    return absl::OkStatus();
  }

  // `draft` with its parameters first, and real nodes for the stand-ins.
  absl::StatusOr<FunctionBody> Complete(const FunctionBody& draft) {
    FunctionBody body;
    BodyCopier copier(draft.graph, body.graph);
    for (const Node* parameter : draft.parameters) copier.Copy(*parameter);
    for (const auto& node : draft.graph.nodes()) {
      if (copier.Map(*node) != nullptr) continue;
      const auto made = made_.find(node.get());
      if (made == made_.end()) {
        copier.Copy(*node);
        continue;
      }
      UNIFIED_ASSIGN_OR_RETURN(NodeSpec spec,
                               SpecOf(made->second, copier, body.graph));
      copier.Copy(*node, std::move(spec));
    }
    copier.FinishAs(draft, body);
    return Chained(std::move(body));
  }

 private:
  struct Made {
    const Construct* construct;
    std::vector<GraphFunctionPtr> functions = {};
    // For a rotated loop: what was its condition.
    GraphFunctionPtr test = nullptr;
  };

  absl::StatusOr<GraphFunctionPtr> Make(FunctionBody& draft,
                                        const Construct& construct,
                                        std::string_view role) {
    draft.name = LegalArgumentName(Cat(construct.name, "_", role));
    UNIFIED_ASSIGN_OR_RETURN(FunctionBody body, Complete(draft));
    return std::make_shared<const GraphFunction>(std::move(body));
  }

  absl::Status AddLoop(Construct& loop, Made& made) {
    FunctionBody& condition = loop.arms[Construct::kCondition]->body;
    FunctionBody& body = loop.arms[Construct::kBody]->body;
    if (std::ranges::count(loop.arguments, nullptr, &Port::node) > 0) {
      UNIFIED_ASSIGN_OR_RETURN(made.test, Rotate(loop, condition, body));
    }
    UNIFIED_ASSIGN_OR_RETURN(made.functions.emplace_back(),
                             Make(condition, loop, "cond"));
    UNIFIED_ASSIGN_OR_RETURN(made.functions.emplace_back(),
                             Make(body, loop, "body"));
    return absl::OkStatus();
  }

  // Others use what this condition computes, and it must not run twice. So it
  // is called before the loop and at the body's end. Its verdict joins the
  // state, and the new condition only passes that on.
  absl::StatusOr<GraphFunctionPtr> Rotate(Construct& loop,
                                          FunctionBody& condition,
                                          FunctionBody& body) {
    const TensorInfo verdict{kBool, Shape()};
    FunctionBody reader;
    Ports next;
    for (size_t i = 0; i < loop.arguments.size(); ++i) {
      AddParameter(reader, loop.in_condition[i].info());
      if (loop.arguments[i].node != nullptr) {
        next.push_back(body.results[i].port);
      } else {
        AddResult(condition, loop.in_condition[i]);
        condition.parameters[i] = nullptr;
      }
    }
    std::erase(condition.parameters, nullptr);
    UNIFIED_ASSIGN_OR_RETURN(GraphFunctionPtr test,
                             Make(condition, loop, "test"));
    UNIFIED_ASSIGN_OR_RETURN(Node * call,
                             AddCall(body.graph, test, std::move(next)));
    for (int i = 0, output = 1; i < std::ssize(loop.arguments); ++i) {
      if (loop.arguments[i].node == nullptr) {
        body.results[i].port = {call, output++};
      }
    }
    AddParameter(body, verdict);
    AddResult(body, {call});
    AddResult(reader, {AddParameter(reader, verdict)});
    loop.node->mutable_outputs().push_back(verdict);
    // The stand-ins in the old graph are still keys of `made_`.
    old_conditions_.push_back(std::exchange(condition, std::move(reader)));
    return test;
  }

  static absl::StatusOr<Ports> InitialState(const Made& made, Ports given,
                                            Graph& graph) {
    if (made.test == nullptr) return given;
    UNIFIED_ASSIGN_OR_RETURN(Node * call, AddCall(graph, made.test, given));
    Ports state;
    int next_given = 0;
    int next_output = 1;
    for (const Port& argument : made.construct->arguments) {
      state.push_back(argument.node != nullptr ? given[next_given++]
                                               : Port{call, next_output++});
    }
    state.push_back({call});
    return state;
  }

  // Unchecked, since the output of an unknown op has no known dtype.
  static absl::StatusOr<NodeSpec> SpecOf(const Made& made,
                                         const BodyCopier& copier,
                                         Graph& graph) {
    const Construct& construct = *made.construct;
    const std::vector<GraphFunctionPtr>& functions = made.functions;
    NodeSpec spec{.name = construct.node->name(),
                  .attrs = {{"output_shapes", std::vector<Shape>()}}};
    for (const Port& argument : construct.arguments) {
      if (argument.node != nullptr) spec.inputs.push_back(copier.Map(argument));
    }
    std::string_view op = "While";
    if (construct.kind == Kind::kWhile) {
      UNIFIED_ASSIGN_OR_RETURN(spec.inputs,
                               InitialState(made, spec.inputs, graph));
      spec.attrs.Set("T", DTypesOf(spec.inputs));
      spec.attrs.Set("cond", AttrOf(functions[Construct::kCondition]));
      spec.attrs.Set("body", AttrOf(functions[Construct::kBody]));
      spec.attrs.Set("parallel_iterations", 1);
    } else {
      spec.attrs.Set("Tin", DTypesOf(spec.inputs));
      spec.attrs.Set("Tout", ResultTypes(*functions[0]));
      spec.inputs.insert(spec.inputs.begin(), copier.Map(construct.selector));
      op = construct.kind == Kind::kIf ? "If" : "Case";
    }
    if (construct.kind == Kind::kIf) {
      spec.attrs.Set("Tcond", kBool);
      spec.attrs.Set("else_branch", AttrOf(functions[0]));
      spec.attrs.Set("then_branch", AttrOf(functions[1]));
    } else if (construct.kind == Kind::kCase) {
      std::vector<FunctionAttr> branches(functions.size());
      std::ranges::transform(functions, branches.begin(), AttrOf);
      spec.attrs.Set("branches", std::move(branches));
    }
    const bool has_effects =
        std::ranges::any_of(functions, &GraphFunction::may_have_effects);
    spec.record =
        OpRegistry::Global().Find(Cat(has_effects ? "" : "Stateless", op));
    return spec;
  }

  absl::flat_hash_map<const Node*, Made> made_;
  std::vector<FunctionBody> old_conditions_;
};

}  // namespace

absl::StatusOr<FunctionBody> Scopes::Finish() && {
  FunctionMaker maker;
  for (Construct& construct : std::views::reverse(constructs_)) {
    UNIFIED_RETURN_IF_ERROR(maker.Add(construct));
  }
  return maker.Complete(outermost().body);
}

}  // namespace unified
