#include "autodiff/replay.h"

#include <memory>
#include <utility>

#include "core/calls.h"
#include "core/limits.h"
#include "core/status.h"
#include "expr/current_device.h"
#include "graph/loose_ends.h"
#include "graph/node_device.h"
#include "graph/passes.h"
#include "graph/recursion.h"
#include "unified_api/ops/identity.h"
#include "unified_api/scopes.h"

namespace unified {
namespace {

HandleList Execute(const Node& node, HandleList inputs, AbstractOperation& op) {
  if (node.record() == nullptr) {
    OrThrow(node.extras().opaque_reason);
    internal::Throw(OpRegistry::Global().UnknownOp(node.op()));
  }
  if (node.op() == "Const")
    return {MakeRef<EagerTensor>(*node.attrs().FindAs<Array>("value"))};
  // One variable is to have one handle, as it has in eager code.
  if (node.op() == "Identity" && inputs[0]->dtype() == kResource) return inputs;
  OrThrow(op.Reset(node.op()));
  op.set_location(node.spec().location);
  op.set_device(DeviceOf(node, CurrentDevice()));
  for (Handle& input : inputs) OrThrow(op.AddInput(std::move(input)));
  for (const auto& [name, value] : node.attrs()) {
    // A file may hold attributes that are newer than this library.
    if (name.starts_with('_') ||
        node.record()->signature.FindAttr(name) != nullptr) {
      OrThrow(op.SetAttr(name, value));
    }
  }
  return OrThrow(op.Execute());
}

}  // namespace

GraphFunctionPtr Flattened(const FunctionAttr& function,
                           const AbstractContext& context) {
  GraphFunctionPtr graph = OrThrow(AsGraphFunction(function.function));
  if (!graph->is_closed()) {
    graph = OrThrow(SpecializeWithCycles(
        graph, function.attrs ? *function.attrs : AttrMap(),
        [&](std::string_view name) {
          return AsGraphFunction(context.FindFunction(name)).value_or(nullptr);
        },
        /*to_run=*/false));
  }
  // A gradient goes through every branch.
  OrThrow(CheckExtent(graph->body(), graph->extent(), graph->extent().whole));
  return std::make_shared<const GraphFunction>(
      Prune(OrThrow(InlineCalls(graph->body(), /*even_if_open=*/true))));
}

std::vector<Tensor> Replay(const GraphFunction& function,
                           const std::vector<Tensor>& arguments,
                           const NodeObserver& observer) {
  OrThrow(CheckArgumentCount(function, arguments.size()));
  if (function.extent().nesting > 0)
    OrThrow(CheckStackRoom("branches and loops"));
  const FunctionBody& body = function.body();
  std::vector<HandleList> values(body.graph.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Tensor& argument = arguments[i];
    OrThrow(CheckArgument(function, i, argument.dtype(), argument.shape()));
    const Shape& declared = function.inputs()[i].shape;
    const bool fits =
        argument.shape().Refines(declared) || argument.dtype() == kResource;
    values[body.parameters[i]->id()] = {
        (fits ? argument : EnsureShape(argument, declared)).handle()};
  }
  std::vector<int> uses_left = CountUses(body.graph);
  for (const auto& result : body.results) ++uses_left[result.port.node->id()];
  const std::unique_ptr<AbstractOperation> op =
      CurrentContext().CreateOperation();
  for (const auto& node : body.graph.nodes()) {
    if (!values[node->id()].empty()) continue;
    HandleList inputs;
    for (const Port& input : node->inputs()) {
      inputs.push_back(values[input.node->id()][input.index]);
      if (--uses_left[input.node->id()] == 0) values[input.node->id()].clear();
    }
    values[node->id()] = Execute(*node, std::move(inputs), *op);
    if (observer) observer(*node, values[node->id()]);
  }
  std::vector<Tensor> results;
  results.reserve(body.results.size());
  for (const auto& [name, port] : body.results)
    results.emplace_back(values[port.node->id()][port.index]);
  return results;
}

}  // namespace unified
