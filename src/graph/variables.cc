#include "graph/variables.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/op_context.h"
#include "core/status.h"
#include "core/variable_state.h"
#include "graph/body_copier.h"
#include "graph/loose_ends.h"
#include "graph/new_nodes.h"
#include "graph/passes.h"
#include "unified_api/casting.h"
#include "unified_api/custom_device.h"

namespace unified {
namespace {

// Marks the If that EmbedVariables adds. Its inputs are a VarIsInitializedOp,
// and then a handle and a Const for each variable.
constexpr std::string_view kInitializerNote = "_initializes_variables";

bool IsHandle(const NodePtr& node) {
  return node->record() != nullptr && node->op() == "VarHandleOp";
}

// A function of handles and values, in pairs, that assigns them or does
// nothing.
absl::StatusOr<FunctionPtr> InitializerBranch(const Ports& pairs,
                                              bool assigns) {
  FunctionBody body{.name =
                        assigns ? "initialize_variables" : "keep_variables"};
  for (const Port& port : pairs) {
    UNIFIED_ASSIGN_OR_RETURN(
        body.parameters.emplace_back(),
        body.graph.AddPlaceholder(body.graph.UniqueName("input"),
                                  port.info().dtype, port.info().shape));
  }
  for (size_t i = 0; assigns && i < pairs.size(); i += 2) {
    UNIFIED_ASSIGN_OR_RETURN(
        Node * assign,
        AddOp(body.graph, "AssignVariableOp",
              {.name = "assign",
               .inputs = {{body.parameters[i]}, {body.parameters[i + 1]}}}));
    body.control_results.push_back({assign->name(), assign});
  }
  return std::make_shared<const GraphFunction>(std::move(body));
}

absl::StatusOr<Node*> AddInitializer(Graph& graph, Ports pairs) {
  UNIFIED_ASSIGN_OR_RETURN(FunctionPtr keep, InitializerBranch(pairs, false));
  UNIFIED_ASSIGN_OR_RETURN(FunctionPtr assign, InitializerBranch(pairs, true));
  UNIFIED_ASSIGN_OR_RETURN(
      Node * is_done, AddOp(graph, "VarIsInitializedOp",
                            {.name = "is_initialized", .inputs = {pairs[0]}}));
  pairs.insert(pairs.begin(), {is_done});
  return AddOp(graph, "If",
               {.name = "initialize",
                .inputs = std::move(pairs),
                .attrs = {{"Tout", std::vector<DType>()},
                          {"then_branch", std::move(keep)},
                          {"else_branch", std::move(assign)},
                          {std::string(kInitializerNote), true}}});
}

// The shared names that the handles in `graph` have.
absl::flat_hash_set<std::string> SharedNames(const Graph& graph) {
  absl::flat_hash_set<std::string> names = {std::string(kAnonymousName)};
  for (const auto& node : graph.nodes()) {
    if (IsHandle(node)) {
      names.insert(OpContext(node->attrs()).attr<std::string>("shared_name"));
    }
  }
  return names;
}

// Adds the handle to `graph`, under a shared name that is not `taken`, and to
// `pairs` with its value if it has one.
absl::StatusOr<Node*> AddVariable(const VariableState& variable, Graph& graph,
                                  absl::flat_hash_set<std::string>& taken,
                                  Ports& pairs) {
  const Spec& spec = variable.declared();
  const std::string name =
      graph.UniqueName(CheckNodeName(spec.name).ok() ? spec.name : "variable");
  std::string shared_name = name;
  while (!taken.insert(shared_name).second) shared_name += '_';
  UNIFIED_ASSIGN_OR_RETURN(Node * handle,
                           AddOp(graph, "VarHandleOp",
                                 {.name = name,
                                  .attrs = {{"shared_name", shared_name},
                                            {"dtype", spec.dtype},
                                            {"shape", spec.shape}}}));
  if (absl::StatusOr<Array> value = variable.Read(); value.ok()) {
    if (IsObjectType(value->dtype())) {
      return Unimplemented("the ", variable.Describe(), " cannot be exported");
    }
    pairs.push_back({handle});
    pairs.push_back({graph.AddConst(graph.UniqueName(name + "/initial_value"),
                                    *std::move(value))});
  }
  return handle;
}

// Whether `node` has the note, and the inputs that go with it.
bool IsInitializer(const Node& node) {
  const Ports& inputs = node.inputs();
  if (node.attrs().Find(kInitializerNote) == nullptr ||
      node.num_outputs() > 0 || inputs.size() % 2 == 0) {
    return false;
  }
  for (size_t i = 1; i < inputs.size(); i += 2) {
    const Node& handle = *inputs[i].node;
    const TensorInfo& value = inputs[i + 1].info();
    if (handle.record() == nullptr || handle.op() != "VarHandleOp" ||
        value.value == nullptr ||
        value.dtype != *handle.attrs().FindAs<DType>("dtype")) {
      return false;
    }
  }
  return true;
}

// A container and a shared name.
using VariableName = std::pair<std::string, std::string>;

VariableName NameOf(const Node& handle) {
  const OpContext attrs(handle.attrs());
  return {attrs.attr<std::string>("container"),
          attrs.attr<std::string>("shared_name")};
}

// The variables that the functions called by `graph` find by name, at any
// depth.
std::set<VariableName> NamedByCallees(const Graph& graph) {
  std::set<VariableName> names;
  absl::flat_hash_set<const GraphFunction*> seen;
  std::vector<const Graph*> pending = {&graph};
  const auto enter = [&](const FunctionPtr& function) {
    const auto* callee = dyn_cast_or_null<GraphFunction>(function.get());
    if (callee != nullptr && seen.insert(callee).second)
      pending.push_back(&callee->graph());
  };
  while (!pending.empty()) {
    const Graph* next = pending.back();
    pending.pop_back();
    for (const auto& node : next->nodes()) {
      if (next != &graph && IsHandle(node)) names.insert(NameOf(*node));
      enter(node->extras().callee);
      for (const auto& [name, value] : node->attrs()) {
        for (const FunctionAttr& attr : value.functions()) enter(attr.function);
      }
    }
  }
  return names;
}

class VariableCapturer {
 public:
  explicit VariableCapturer(const FunctionBody& source)
      : source_(source),
        copier_(source.graph, result_.graph),
        named_by_callees_(NamedByCallees(source.graph)) {}

  FunctionBody Run() && {
    for (const auto& node : source_.graph.nodes()) {
      if (IsInitializer(*node)) TakeValuesFrom(*node);
    }
    for (const auto& node : source_.graph.nodes()) {
      if (initializers_.contains(node.get())) continue;
      if (!IsHandle(node) || !Capture(*node)) copier_.Copy(*node);
    }
    copier_.FinishAs(source_, result_);
    for (auto& [parameter, handle] : captures_) {
      result_.parameters.push_back(parameter);
      result_.captures.push_back(std::move(handle));
    }
    return Prune(result_);
  }

 private:
  void TakeValuesFrom(const Node& initializer) {
    initializers_.insert(&initializer);
    const Ports& inputs = initializer.inputs();
    for (size_t i = 1; i < inputs.size(); i += 2) {
      values_[inputs[i].node] = *inputs[i + 1].info().value;
    }
    if (CountUsesOf(*inputs[0].node) == 1) initializers_.insert(inputs[0].node);
  }

  int CountUsesOf(const Node& node) {
    if (uses_.empty()) {
      uses_ = CountUses(source_.graph);
      for (const auto& result : source_.results) {
        ++uses_[result.port.node->id()];
      }
      for (const Node* parameter : source_.parameters) ++uses_[parameter->id()];
    }
    return uses_[node.id()];
  }

  // False for a handle that makes a new variable on each run, and for one that
  // a callee must be able to find in the context.
  bool Capture(const Node& handle) {
    const OpContext attrs(handle.attrs());
    const VariableName name = NameOf(handle);
    if (name.second == kAnonymousName ||
        (named_by_callees_.contains(name) && !values_.contains(&handle))) {
      return false;
    }
    Node*& parameter = by_name_[name];
    if (parameter == nullptr) {
      parameter = copier_.Copy(
          handle, {.name = handle.name(),
                   .record = OpRegistry::Global().Find("Placeholder"),
                   .attrs = {{"dtype", kResource}, {"shape", Shape()}}});
      const Spec spec{attrs.attr<DType>("dtype"), attrs.attr<Shape>("shape"),
                      handle.name()};
      captures_.emplace_back(
          parameter,
          MakeRef<EagerTensor>(
              MakeRef<VariableState>(spec, values_[&handle])->AsArray()));
    }
    copier_.Replace(handle, *parameter);
    copier_.ReplaceControl(handle, nullptr);
    return true;
  }

  const FunctionBody& source_;
  FunctionBody result_;
  BodyCopier copier_;
  const std::set<VariableName> named_by_callees_;
  std::vector<int> uses_;
  absl::flat_hash_set<const Node*> initializers_;
  absl::flat_hash_map<const Node*, Array> values_;
  std::map<VariableName, Node*> by_name_;
  std::vector<std::pair<Node*, Handle>> captures_;
};

}  // namespace

absl::StatusOr<FunctionBody> EmbedVariables(FunctionBody body) {
  if (body.captures.empty()) return body;
  FunctionBody result;
  BodyCopier copier(body.graph, result.graph);
  const size_t num_declared = body.parameters.size() - body.captures.size();
  for (size_t i = 0; i < num_declared; ++i) copier.Copy(*body.parameters[i]);

  Ports pairs;
  absl::flat_hash_set<std::string> taken = SharedNames(body.graph);
  for (size_t i = 0; i < body.captures.size(); ++i) {
    if (isa<CustomDeviceTensor>(*body.captures[i])) {
      return FailedPrecondition(
          "function ", Quoted(body.name),
          " cannot be exported: it captures a tensor of the custom device ",
          body.captures[i]->device_name(), "; pass it as a parameter");
    }
    const auto* eager = dyn_cast<EagerTensor>(body.captures[i].get());
    const auto* variable =
        eager == nullptr ? nullptr : Object::In<VariableState>(eager->array());
    if (eager != nullptr && !IsObjectType(eager->dtype())) {
      // A tape followed it while the function was traced.
      UNIFIED_ASSIGN_OR_RETURN(Array value, eager->array().Snapshot());
      copier.Replace(*body.parameters[num_declared + i],
                     *result.graph.AddConst(result.graph.UniqueName("captured"),
                                            std::move(value)));
      continue;
    }
    if (variable == nullptr) {
      return FailedPrecondition(
          "function ", Quoted(body.name), " cannot be exported: it captures ",
          eager == nullptr
              ? "a tensor of an enclosing trace; export that trace, or"
              : "a list or an optional that was made outside it; make it "
                "inside, or",
          " pass it as a parameter");
    }
    UNIFIED_ASSIGN_OR_RETURN(
        Node * handle, AddVariable(*variable, result.graph, taken, pairs));
    copier.Replace(*body.parameters[num_declared + i], *handle);
  }
  Node* initializer = nullptr;
  if (!pairs.empty()) {
    UNIFIED_ASSIGN_OR_RETURN(initializer,
                             AddInitializer(result.graph, std::move(pairs)));
  }

  for (const auto& node : body.graph.nodes()) {
    if (copier.Map(*node) != nullptr) continue;
    NodeSpec spec = copier.MapSpec(*node);
    if (initializer != nullptr && node->is_stateful() &&
        std::ranges::none_of(node->control_inputs(), &Node::is_stateful)) {
      spec.control_inputs.push_back(initializer);
    }
    copier.Copy(*node, std::move(spec));
  }
  copier.FinishAs(body, result);
  result.parameters.resize(num_declared);
  result.captures.clear();
  return result;
}

FunctionBody CaptureVariables(FunctionBody body) {
  if (std::ranges::none_of(body.graph.nodes(), IsHandle)) return body;
  return VariableCapturer(body).Run();
}

FunctionBody HoistVariableHandles(FunctionBody body) {
  if (std::ranges::none_of(body.graph.nodes(), IsHandle)) return body;
  FunctionBody result;
  BodyCopier copier(body.graph, result.graph);
  for (const Node* parameter : body.parameters) copier.Copy(*parameter);
  for (const auto& node : body.graph.nodes()) {
    if (IsHandle(node)) copier.Copy(*node);
  }
  for (const auto& node : body.graph.nodes()) {
    if (copier.Map(*node) == nullptr) copier.Copy(*node);
  }
  copier.FinishAs(body, result);
  return result;
}

}  // namespace unified
