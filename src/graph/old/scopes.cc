#include "graph/old/scopes.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/status.h"
#include "core/variable_state.h"
#include "graph/new_nodes.h"
#include "graph/old/rewrites.h"

namespace unified {
namespace {

using Kind = Construct::Kind;

// A constant is repeated where it is used, so that plans can rely on it.
bool IsConstant(const Port& port) {
  return port.node->record() != nullptr && port.node->op() == "Const";
}

bool IsWithin(const Scope* scope, const Scope& outer) {
  while (scope->depth > outer.depth) scope = scope->owner->parent;
  return scope == &outer;
}

absl::StatusOr<Node*> AddDummy(Graph& graph, DType dtype) {
  NodeSpec spec{.name = "unused"};
  if (dtype == kVariant) return AppendOp(graph, "OptionalNone", spec);
  spec.attrs = {{"dtype", dtype}, {"shape", Shape()}};
  if (dtype != kResource) return AppendOp(graph, "FakeParam", spec);
  spec.attrs.Set("dtype", kBool);
  spec.attrs.Set("shared_name", std::string(kAnonymousName));
  return AppendOp(graph, "VarHandleOp", spec);
}

Port AddOutput(Construct& construct, TensorInfo info) {
  construct.node->mutable_outputs().push_back(std::move(info));
  return {construct.node, construct.node->num_outputs() - 1};
}

absl::Status OutOfReach(const ScopedPort& value) {
  return InvalidArgument(Quoted(value.port.name()), " is used outside ",
                         Quoted(value.scope->owner->name),
                         ", where it never has a value");
}

bool AreBranchesOn(const Construct* construct, const Port& selector,
                   size_t count) {
  return construct != nullptr && construct->key == selector &&
         construct->arms.size() == count;
}

}  // namespace

Node* AddParameter(FunctionBody& body, const TensorInfo& info) {
  Node* parameter = AddParameter(body.graph, {info.dtype, info.shape, "input"});
  parameter->mutable_outputs()[0] = info;
  return body.parameters.emplace_back(parameter);
}

void AddResult(FunctionBody& body, const Port& port) {
  body.results.push_back({Cat("output_", body.results.size()), port});
}

absl::Status Scopes::Spend(size_t count) {
  constexpr size_t kMost = size_t{1} << 22;
  spent_ += count;
  if (spent_ <= kMost) return absl::OkStatus();
  return ResourceExhausted("the branches and loops need more than ", kMost,
                           " functions, parameters and results");
}

Construct& Scopes::NewConstruct(Kind kind, const std::string& name,
                                Scope& parent, int count) {
  CloseBranches(parent);
  Construct& construct =
      constructs_.emplace_back(Construct{kind, name, &parent});
  for (int i = 0; i < count; ++i) {
    construct.arms.push_back(
        &scopes_.emplace_back(Scope{&construct, parent.depth + 1}));
  }
  return construct;
}

void Scopes::Close(Construct& construct) {
  std::vector<Construct*> pending = {&construct};
  while (!pending.empty()) {
    Construct* next = pending.back();
    pending.pop_back();
    if (next == nullptr || next->node != nullptr) continue;
    Graph& graph = next->parent->body.graph;
    next->node = graph.AddChecked({.name = graph.UniqueName(next->name)}, {});
    for (const Port& port : next->in_condition) AddOutput(*next, port.info());
    for (const Scope* arm : next->arms) pending.push_back(arm->newest);
  }
}

void Scopes::CloseBranches(Scope& scope) {
  if (scope.newest != nullptr) Close(*scope.newest);
}

absl::StatusOr<Construct*> Scopes::OpenBranches(Scope& scope,
                                                const ScopedPort& selector,
                                                int count,
                                                const std::string& name) {
  if (AreBranchesOn(scope.newest, selector.port, count) &&
      scope.newest->node == nullptr) {
    return scope.newest;
  }
  if (std::ssize(scopes_) + count > most_scopes_) {
    return ResourceExhausted("with ", count, " more for ", Quoted(name),
                             ", the graph has too many branches for its size");
  }
  UNIFIED_RETURN_IF_ERROR(Spend(count));
  UNIFIED_ASSIGN_OR_RETURN(const Port local, BringScalar(selector, scope));
  Construct& branches =
      NewConstruct(local.info().dtype == kBool ? Kind::kIf : Kind::kCase, name,
                   scope, count);
  branches.key = selector.port;
  branches.selector = local;
  return scope.newest = &branches;
}

Construct& Scopes::OpenLoop(Scope& scope, const std::string& name) {
  return NewConstruct(Kind::kWhile, name, scope, 2);
}

int Scopes::AddLoopVariable(Construct& loop, Port initial,
                            const TensorInfo& info) {
  const int position = static_cast<int>(loop.arguments.size());
  loop.arguments.push_back(initial);
  FunctionBody& body = loop.arms[Construct::kBody]->body;
  AddResult(body, {AddParameter(body, info)});
  const Port parameter{
      AddParameter(loop.arms[Construct::kCondition]->body, info)};
  loop.in_condition.push_back(parameter);
  loop.positions[parameter] = position;
  if (loop.node != nullptr) AddOutput(loop, info);
  return position;
}

int Scopes::Carry(Construct& loop, const Port& port) {
  if (!loop.positions.contains(port)) {
    const int position = AddLoopVariable(loop, {}, port.info());
    loop.in_condition[position] = port;
    loop.positions[port] = position;
  }
  return loop.positions.at(port);
}

Port Scopes::PassIn(const Port& port, Scope& arm) {
  Construct& construct = *arm.owner;
  if (!construct.positions.contains(port)) {
    construct.positions[port] = static_cast<int>(construct.arguments.size());
    if (construct.kind == Kind::kWhile) {
      AddLoopVariable(construct, port, port.info());
    } else {
      construct.arguments.push_back(port);
      for (Scope* each : construct.arms) AddParameter(each->body, port.info());
    }
  }
  return {arm.body.parameters[construct.positions.at(port)]};
}

absl::StatusOr<ScopedPort> Scopes::PassOut(const ScopedPort& value) {
  Construct& construct = *value.scope->owner;
  if (construct.kind == Kind::kWhile) {
    if (construct.node == nullptr ||
        value.scope != construct.arms[Construct::kCondition]) {
      return OutOfReach(value);
    }
    return ScopedPort{construct.parent,
                      {construct.node, Carry(construct, value.port)}};
  }
  Close(construct);
  if (!construct.positions.contains(value.port)) {
    UNIFIED_RETURN_IF_ERROR(Spend(construct.arms.size()));
    const DType dtype = value.port.info().dtype;
    for (Scope* arm : construct.arms) {
      Port result = value.port;
      if (arm != value.scope) {
        UNIFIED_ASSIGN_OR_RETURN(Node * dummy,
                                 AddDummy(arm->body.graph, dtype));
        result = {dummy};
      }
      AddResult(arm->body, result);
    }
    construct.positions[value.port] = AddOutput(construct, {dtype}).index;
  }
  return ScopedPort{construct.parent,
                    {construct.node, construct.positions.at(value.port)}};
}

absl::StatusOr<Port> Scopes::Bring(ScopedPort value, Scope& scope) {
  if (value.scope == &scope) return value.port;
  const Port original = value.port;
  if (const auto known = scope.imports.find(original);
      known != scope.imports.end()) {
    return known->second;
  }
  if (IsConstant(original)) {
    NodeSpec spec = original.node->spec();
    spec.name = scope.body.graph.UniqueName(spec.name);
    return scope.imports[original] = {scope.body.graph.AddChecked(
               std::move(spec), original.node->outputs())};
  }
  std::vector<Scope*> path;
  for (Scope* outer = &scope; value.scope != outer;) {
    if (value.scope->depth > outer->depth) {
      UNIFIED_ASSIGN_OR_RETURN(value, PassOut(value));
    } else if (Construct* owner = outer->owner; owner != value.scope->owner) {
      path.push_back(std::exchange(outer, owner->parent));
    } else if (owner->kind == Kind::kWhile &&
               outer == owner->arms[Construct::kBody]) {
      const int position = Carry(*owner, value.port);
      value = {outer, {outer->body.parameters[position]}};
    } else {
      return OutOfReach(value);
    }
  }
  Port port = value.port;
  for (Scope* arm : std::views::reverse(path)) {
    const Construct& owner = *arm->owner;
    if (!owner.positions.contains(port))
      UNIFIED_RETURN_IF_ERROR(Spend(owner.arms.size()));
    port = PassIn(port, *arm);
  }
  return scope.imports[original] = port;
}

absl::StatusOr<Port> Scopes::BringScalar(const ScopedPort& value,
                                         Scope& scope) {
  UNIFIED_ASSIGN_OR_RETURN(const Port port, Bring(value, scope));
  if (port.info().shape.rank() == 0) return port;
  UNIFIED_ASSIGN_OR_RETURN(
      Node * check, AppendOp(scope.body.graph, "EnsureShape",
                             {.name = value.port.node->name() + "/scalar",
                              .inputs = {port},
                              .attrs = {{"shape", Shape()}}}));
  return Port{check};
}

absl::StatusOr<bool> Scopes::CanGive(Construct& branches,
                                     absl::Span<const ScopedPort> values) {
  for (size_t i = 0; i < values.size(); ++i) {
    if (IsConstant(values[i].port) ||
        IsWithin(values[i].scope, *branches.arms[i])) {
      continue;
    }
    UNIFIED_ASSIGN_OR_RETURN(const Port port,
                             Bring(values[i], *branches.parent));
    if (port.node->id() >= branches.node->id() &&
        IsWithin(values[i].scope, *branches.parent)) {
      return false;
    }
  }
  return true;
}

absl::StatusOr<ScopedPort> Scopes::Choose(Scope& scope,
                                          const ScopedPort& selector,
                                          absl::Span<const ScopedPort> values,
                                          const TensorInfo& info,
                                          const std::string& name) {
  CloseBranches(scope);
  Construct* branches = scope.newest;
  bool fits = AreBranchesOn(branches, selector.port, values.size());
  if (fits) {
    UNIFIED_ASSIGN_OR_RETURN(fits, CanGive(*branches, values));
  }
  if (!fits) {
    UNIFIED_ASSIGN_OR_RETURN(
        branches,
        OpenBranches(scope, selector, static_cast<int>(values.size()), name));
  }
  for (size_t i = 0; i < values.size(); ++i) {
    Scope& arm = *branches->arms[i];
    UNIFIED_ASSIGN_OR_RETURN(const Port result, Bring(values[i], arm));
    AddResult(arm.body, result);
  }
  Close(*branches);
  return ScopedPort{&scope, AddOutput(*branches, info)};
}

}  // namespace unified
