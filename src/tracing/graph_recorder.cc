#include "tracing/graph_recorder.h"

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/describe.h"
#include "core/eager_region.h"
#include "core/monitoring/tallies.h"
#include "core/status.h"
#include "core/variable_state.h"
#include "expr/custom_tensors.h"
#include "ops/tables/table.h"
#include "tracing/shared_captures.h"
#include "unified_api/casting.h"
#include "unified_api/custom_device.h"

namespace unified {

GraphTensor::GraphTensor(std::shared_ptr<const TraceToken> trace, Node& node,
                         int index)
    : TracingTensorHandle(Kind::kGraph),
      trace_(std::move(trace)),
      node_(&node),
      index_(index),
      dtype_(node.outputs()[index].dtype),
      shape_(node.outputs()[index].shape),
      location_(node.spec().location),
      extras_(node.spec().extras) {}

std::string_view GraphTensor::device_name() const {
  return extras_ != nullptr ? extras_->device : std::string_view();
}

GraphRecorder::GraphRecorder(std::string_view function_name,
                             const GraphRecorder* outer,
                             const AbstractContext& context)
    : context_(context),
      token_(std::make_shared<TraceToken>()),
      body_{.name = std::string(function_name)} {
  token_->function_name = function_name;
  if (outer != nullptr) token_->outer = outer->token_;
}

GraphRecorder::~GraphRecorder() { token_->is_open = false; }

absl::Status GraphRecorder::CheckOpen() const {
  if (token_->is_open) return absl::OkStatus();
  return FailedPrecondition(
      "the trace of ", Quoted(token_->function_name),
      " has been finalized, so its context cannot be used any more");
}

absl::Status GraphRecorder::CheckUsable(
    const AbstractTensorHandle& tensor) const {
  UNIFIED_RETURN_IF_ERROR(CheckOpen());
  if (const auto* eager = dyn_cast<EagerTensor>(&tensor)) {
    return EagerRegion::CheckUsable(*eager);
  }
  if (isa<CustomDeviceTensor>(tensor)) return absl::OkStatus();
  const auto* traced = dyn_cast<GraphTensor>(&tensor);
  if (traced == nullptr)
    return InvalidArgument("the tensor belongs to another tracing engine");

  const TraceToken* owner = traced->trace_.get();
  const auto origin = [&] {
    return traced->location_.file == nullptr
               ? "the tensor"
               : "the tensor made" + DescribeLocation(traced->location_);
  };
  if (!owner->is_open) {
    return FailedPrecondition(
        origin(), " belongs to the trace of ", Quoted(owner->function_name),
        ", which has finished; return it from that function instead");
  }
  for (const TraceToken* trace = token_.get(); trace != nullptr;
       trace = trace->outer.get()) {
    if (trace == owner) return absl::OkStatus();
  }
  return InvalidArgument(origin(), " belongs to another trace, that of ",
                         Quoted(owner->function_name),
                         ", which does not enclose that of ",
                         Quoted(token_->function_name));
}

absl::StatusOr<Handle> GraphRecorder::AddParameter(const Spec& spec) {
  UNIFIED_RETURN_IF_ERROR(CheckOpen());
  std::string name =
      spec.name.empty() ? body_.graph.UniqueName("input") : spec.name;
  UNIFIED_RETURN_IF_ERROR(CheckNodeName(name));
  UNIFIED_ASSIGN_OR_RETURN(
      Node * node,
      body_.graph.AddPlaceholder(std::move(name), spec.dtype, spec.shape));
  body_.parameters.push_back(node);
  return HandleOf(*node, 0);
}

absl::Status GraphRecorder::AddNode(NodeSpec&& spec,
                                    absl::Span<const Handle> inputs,
                                    absl::Span<const int> groups,
                                    HandleList& outputs) {
  UNIFIED_RETURN_IF_ERROR(CheckOpen());
  for (const Handle& input : inputs) {
    UNIFIED_ASSIGN_OR_RETURN(const Port port, PortOf(input));
    spec.inputs.push_back(port);
  }
  spec.name = ScopedName(spec.name);
  // Each effect waits for the one before, so that TensorFlow keeps their order.
  const bool is_effect = spec.record->signature.is_stateful;
  if (is_effect && last_effect_ != nullptr)
    spec.control_inputs.push_back(last_effect_);

  UNIFIED_ASSIGN_OR_RETURN(Node * node,
                           body_.graph.Add(std::move(spec), groups));
  if (is_effect) last_effect_ = node;
  for (int i = 0; i < node->num_outputs(); ++i)
    outputs.push_back(HandleOf(*node, i));
  return absl::OkStatus();
}

absl::Status GraphRecorder::PushNameScope(std::string_view name) {
  UNIFIED_RETURN_IF_ERROR(CheckOpen());
  UNIFIED_RETURN_IF_ERROR(CheckNodeName(name));
  outer_scope_lengths_.push_back(scope_.size());
  scope_.append(name).push_back('/');
  return absl::OkStatus();
}

void GraphRecorder::PopNameScope() {
  if (outer_scope_lengths_.empty()) return;
  scope_.resize(outer_scope_lengths_.back());
  outer_scope_lengths_.pop_back();
}

absl::StatusOr<FunctionPtr> GraphRecorder::Finalize(const OutputList& outputs) {
  UNIFIED_RETURN_IF_ERROR(CheckOpen());
  UNIFIED_ASSIGN_OR_RETURN(std::vector<std::string> names,
                           ResultNames(outputs));
  std::vector<FunctionBody::Result> results;
  for (const Handle& output : outputs.outputs) {
    absl::StatusOr<Port> port =
        output ? PortOf(output) : InvalidArgument("the tensor is null");
    if (!port.ok()) {
      return Annotate(port.status(), Cat("output ", results.size(), " of ",
                                         Quoted(body_.name)));
    }
    results.push_back({std::move(names[results.size()]), *port});
  }

  Tallies::Count(Tallies::kTraces);
  token_->is_open = false;
  captured_.clear();
  body_.results = std::move(results);
  body_.parameters.insert(body_.parameters.end(), capture_parameters_.begin(),
                          capture_parameters_.end());
  if (last_effect_ != nullptr)
    body_.control_results.push_back({last_effect_->name(), last_effect_});
  return std::make_shared<const GraphFunction>(std::move(body_));
}

absl::StatusOr<Port> GraphRecorder::PortOf(const Handle& tensor) {
  const auto* traced = dyn_cast<GraphTensor>(tensor.get());
  if (traced != nullptr && traced->trace_ == token_)
    return Port{traced->node_, traced->index_};
  UNIFIED_RETURN_IF_ERROR(CheckUsable(*tensor));
  const bool is_by_reference = !isa<EagerTensor>(*tensor) ||
                               IsObjectType(tensor->dtype()) ||
                               context_.Tracks(*tensor);
  if (const auto known = captured_.find(IdentityOf(*tensor));
      known != captured_.end()) {
    const Port port{known->second.second, 0};
    // Borrowed memory may have been refilled since it was last used.
    if (is_by_reference ||
        SameBits(cast<EagerTensor>(*tensor).array(), *port.info().value))
      return port;
  }
  return is_by_reference ? CaptureReference(tensor) : CaptureValue(tensor);
}

absl::StatusOr<Port> GraphRecorder::CaptureValue(const Handle& tensor) {
  const Array& array = cast<EagerTensor>(*tensor).array();
  UNIFIED_ASSIGN_OR_RETURN(Array value, array.Snapshot());
  Node* node = body_.graph.AddConst(ScopedName("Const"), std::move(value));
  captured_.insert_or_assign(tensor.get(), std::pair(tensor, node));
  return Port{node, 0};
}

absl::StatusOr<Port> GraphRecorder::CaptureReference(const Handle& handle) {
  std::shared_ptr<const Spec> contents;
  if (const auto* traced = dyn_cast<GraphTensor>(handle.get())) {
    contents = traced->node_->outputs()[traced->index_].contents;
  } else if (const Array* value = FirstValueIn(*handle)) {
    if (const auto* variable = Object::In<VariableState>(*value)) {
      // What it holds now need not be what it holds when the function runs.
      contents = std::make_shared<const Spec>(variable->declared());
    } else if (const auto* table = Object::In<Table>(*value)) {
      contents = std::make_shared<const Spec>(table->contents());
    }
  }
  const bool has_label =
      contents != nullptr && CheckNodeName(contents->name).ok();
  UNIFIED_ASSIGN_OR_RETURN(
      Node * node,
      body_.graph.AddPlaceholder(
          body_.graph.UniqueName(has_label ? "captured/" + contents->name
                                           : "captured"),
          handle->dtype(), handle->shape()));
  node->mutable_outputs()[0].contents = std::move(contents);
  capture_parameters_.push_back(node);
  body_.captures.push_back(handle);
  captured_.emplace(IdentityOf(*handle), std::pair(handle, node));
  return Port{node, 0};
}

std::string GraphRecorder::ScopedName(std::string_view name) {
  if (scope_.empty()) return body_.graph.UniqueName(name);
  return body_.graph.UniqueName(scope_ + std::string(name));
}

Handle GraphRecorder::HandleOf(Node& node, int index) const {
  return Handle::Adopt(new GraphTensor(token_, node, index));
}

absl::StatusOr<std::vector<std::string>> GraphRecorder::ResultNames(
    const OutputList& outputs) const {
  const size_t count = outputs.outputs.size();
  std::vector<std::string> names = outputs.names;
  if (names.empty()) {
    for (size_t i = 0; i < count; ++i)
      names.push_back(count == 1 ? "output" : "output_" + std::to_string(i));
    return names;
  }
  if (names.size() != count) {
    return InvalidArgument(Quoted(body_.name), " has ", Count(count, "output"),
                           ", but was given ",
                           Count(names.size(), "output name"));
  }
  absl::flat_hash_set<std::string_view> seen;
  for (const std::string& name : names) {
    UNIFIED_RETURN_IF_ERROR(CheckNodeName(name));
    if (!seen.insert(name).second) {
      return InvalidArgument("two outputs of ", Quoted(body_.name),
                             " are named ", Quoted(name));
    }
  }
  return names;
}

}  // namespace unified
