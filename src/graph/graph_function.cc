#include "graph/graph_function.h"

#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "core/calls.h"
#include "core/status.h"
#include "graph/recursion.h"
#include "ops/old_ops.h"
#include "unified_api/casting.h"
#include "unified_api/error.h"

namespace unified {
namespace {

std::vector<ArgSpec> ArgsOf(const std::vector<Spec>& specs) {
  std::vector<ArgSpec> args;
  args.reserve(specs.size());
  for (const Spec& spec : specs)
    args.push_back({.name = spec.name, .dtype = spec.dtype});
  return args;
}

bool IsClosed(const FunctionPtr& function) {
  const auto* graph_function = dyn_cast_or_null<GraphFunction>(function.get());
  return graph_function != nullptr && graph_function->is_closed();
}

bool IsClosed(const Node& node) {
  if (node.record() == nullptr || IsOldOp(*node.record())) return false;
  if (node.extras().callee != nullptr && !IsClosed(node.extras().callee))
    return false;
  // Going by the signature spares most nodes a visit to their attributes.
  for (const AttrSpec& spec : node.record()->signature.attrs) {
    if (spec.kind != AttrValue::Kind::kFunction &&
        spec.kind != AttrValue::Kind::kFunctionList)
      continue;
    const AttrValue* value = node.attrs().Find(spec.name);
    if (value == nullptr) return false;
    for (const FunctionAttr& held : value->functions()) {
      if (!IsClosed(held.function)) return false;
    }
  }
  return true;
}

}  // namespace

GraphFunction::GraphFunction(FunctionBody body)
    : AbstractFunction(Kind::kGraph),
      body_(std::move(body)),
      extent_(ExtentOf(body_)) {
  for (const Node* parameter : body_.parameters) {
    const TensorInfo& info = parameter->outputs()[0];
    inputs_.push_back({info.dtype, info.shape, parameter->name()});
  }
  for (const auto& [name, port] : body_.results) {
    outputs_.push_back({port.info().dtype, port.info().shape, name});
  }

  OpSignature& signature = call_record_.signature;
  signature =
      body_.declared_signature
          ? *body_.declared_signature
          : OpSignature{.inputs = ArgsOf(inputs_), .outputs = ArgsOf(outputs_)};
  signature.name = body_.name;
  is_closed_ = signature.attrs.empty();
  if (is_closed_) {
    call_record_.shape_rule = [this](ShapeContext& context) {
      return InferCall(*this, context);
    };
  }
  for (const auto& node : body_.graph.nodes()) {
    signature.is_stateful |= node->is_stateful();
    is_closed_ = is_closed_ && IsClosed(*node);
  }
}

GraphFunction::~GraphFunction() {
  delete attachment_.load();
  // A graph owns its callees, and calls may nest deeper than the stack allows.
  // So the outermost destructor on this thread destroys all their graphs.
  thread_local std::vector<Graph>* pending = nullptr;
  if (pending != nullptr) {
    // Without memory for that, it is destroyed here after all.
    Try([&] { pending->push_back(std::move(body_.graph)); }).IgnoreError();
    return;
  }
  std::vector<Graph> graphs;
  pending = &graphs;
  body_.graph = Graph();
  while (!graphs.empty()) {
    const Graph last = std::move(graphs.back());
    graphs.pop_back();
  }
  pending = nullptr;
}

GraphFunction::Attachment& GraphFunction::attachment(
    absl::FunctionRef<std::unique_ptr<Attachment>()> make) const {
  if (Attachment* attachment = attachment_.load(std::memory_order_acquire))
    return *attachment;
  const std::lock_guard lock(attachment_mutex_);
  if (attachment_.load() == nullptr) attachment_.store(make().release());
  return *attachment_.load();
}

absl::StatusOr<GraphFunctionPtr> AsGraphFunction(FunctionPtr function) {
  if (function == nullptr) return InvalidArgument("the function is null");
  if (!isa<GraphFunction>(*function)) {
    if (dynamic_cast<const RecursiveCallee*>(function.get()) != nullptr)
      return CallsItself(*function);
    return Unimplemented(
        "the function ", Quoted(function->name()),
        " comes from another tracing engine, and has no graph");
  }
  return std::static_pointer_cast<const GraphFunction>(std::move(function));
}

}  // namespace unified
