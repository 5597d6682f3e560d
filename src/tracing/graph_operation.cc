#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/calls.h"
#include "core/describe.h"
#include "core/device_name.h"
#include "core/exceptions.h"
#include "core/file_access.h"
#include "core/status.h"
#include "graph/graph_function.h"
#include "tracing/graph_recorder.h"
#include "unified_api/graph_context.h"

namespace unified {
namespace {

// Makes `spec` a node that owns the callee. Unlike a node that has a function's
// name as its op, this lets two functions with one name share a graph.
absl::Status DescribeCall(const AbstractOperation& call, NodeSpec& spec) {
  const FunctionPtr& function = call.callee();
  const OpSignature& signature = call.record()->signature;
  FunctionAttr attr{function->name(), function};
  AttrMap own_attrs;
  if (HasOwnAttrs(*function)) {
    UNIFIED_ASSIGN_OR_RETURN(own_attrs, call.CompletedAttrs());
    attr.attrs = std::make_shared<const AttrMap>(own_attrs);
  }
  UNIFIED_ASSIGN_OR_RETURN(const DTypeList results,
                           ArgTypes(signature.outputs, own_attrs));
  spec.name = CheckNodeName(function->name()).ok() ? function->name() : "call";
  spec.record = OpRegistry::Global().Find(
      signature.is_stateful ? "StatefulPartitionedCall" : "PartitionedCall");
  spec.attrs = {{"Tout", std::vector<DType>(results.begin(), results.end())},
                {"f", std::move(attr)}};
  return absl::OkStatus();
}

// A graph outlives the memory that a caller lent.
absl::Status SnapshotTensors(AttrMap& attrs) {
  for (const auto& [name, value] : attrs) {
    if (const auto* array = value.get_if<Array>()) {
      UNIFIED_ASSIGN_OR_RETURN(*attrs.Find(name), array->Snapshot());
    } else if (const auto* list = value.get_if<std::vector<Array>>()) {
      std::vector<Array> arrays = *list;
      for (Array& item : arrays) {
        UNIFIED_ASSIGN_OR_RETURN(item, item.Snapshot());
      }
      *attrs.Find(name) = std::move(arrays);
    }
  }
  return absl::OkStatus();
}

bool HoldsEffects(const AttrMap& attrs) {
  for (const auto& [name, value] : attrs) {
    for (const FunctionAttr& attr : value.functions()) {
      const OpRecord* callee = attr.function->call_record();
      if (callee != nullptr && callee->signature.is_stateful) return true;
    }
  }
  return false;
}

// StatefulPartitionedCall for PartitionedCall, If for StatelessIf, and so on.
const OpRecord& StatefulTwinOf(const OpRecord& record) {
  constexpr std::string_view kStateless = "Stateless";
  const std::string& name = record.name();
  const OpRecord* twin = OpRegistry::Global().Find(
      name.starts_with(kStateless) ? name.substr(kStateless.size())
                                   : "Stateful" + name);
  return twin != nullptr ? *twin : record;
}

absl::Status DescribeOperation(const AbstractOperation& op, NodeSpec& spec) {
  spec.name = op.record()->name();
  spec.record = op.record();
  if (op.attrs().empty()) return absl::OkStatus();
  spec.attrs.Reserve(op.record()->signature.attrs.size());
  spec.attrs = op.attrs();
  if (std::ranges::any_of(op.attrs(), [](const auto& attr) {
        return !attr.second.functions().empty();
      })) {
    UNIFIED_ASSIGN_OR_RETURN(spec.attrs, op.CompletedAttrs());
  }
  if (op.record()->takes_functions && HoldsEffects(spec.attrs)) {
    // Whatever the caller spelt, a node with effects must count as one.
    spec.record = &StatefulTwinOf(*op.record());
  }
  return SnapshotTensors(spec.attrs);
}

// Finds whether a function, or what it calls, has an op from a file that
// touches files. It remembers the answers, or each function of a chain would
// search all the others.
class LoadedFileOps {
 public:
  bool AreIn(const FunctionPtr& function) {
    if (answers_.size() >= next_sweep_) {
      std::erase_if(answers_, [](const auto& entry) {
        return entry.second.function.expired();
      });
      next_sweep_ = 2 * answers_.size() + 16;
    }
    const bool found = Search(function.get());
    answers_[function.get()] = {function, found};
    return found;
  }

 private:
  struct Answer {
    // Once it has died, another function may have its address.
    std::weak_ptr<const AbstractFunction> function;
    bool found = false;
  };

  bool Search(const AbstractFunction* function) const {
    std::vector<const AbstractFunction*> pending = {function};
    absl::flat_hash_set<const AbstractFunction*> seen = {nullptr};
    while (!pending.empty()) {
      const AbstractFunction* next = pending.back();
      pending.pop_back();
      if (!seen.insert(next).second || !GraphFunction::classof(next)) continue;
      if (const auto known = answers_.find(next);
          known != answers_.end() && !known->second.function.expired()) {
        if (known->second.found) return true;
        continue;
      }
      const Graph& graph = static_cast<const GraphFunction*>(next)->graph();
      for (const auto& node : graph.nodes()) {
        if (node->attrs().Find(kLoadedFromAttr) != nullptr) return true;
        pending.push_back(node->extras().callee.get());
        for (const auto& [name, value] : node->attrs()) {
          for (const FunctionAttr& attr : value.functions()) {
            pending.push_back(attr.function.get());
          }
        }
      }
    }
    return false;
  }

  std::map<const AbstractFunction*, Answer> answers_;
  size_t next_sweep_ = 0;
};

bool HasLoadedFileOp(const FunctionPtr& function) {
  thread_local LoadedFileOps ops;
  return ops.AreIn(function);
}

// See kFeedsPathsAttr.
absl::Status FeedPaths(const NodeSpec& call, absl::Span<const Handle> arguments,
                       GraphRecorder& recorder) {
  std::vector<Handle> inputs;
  for (const Handle& argument : arguments) {
    if (argument->dtype() == kString) inputs.push_back(argument);
  }
  const auto* callee = call.attrs.FindAs<FunctionAttr>("f");
  if (inputs.empty() || callee == nullptr ||
      !HasLoadedFileOp(callee->function)) {
    return absl::OkStatus();
  }
  std::erase_if(inputs, std::not_fn(FedPaths::Include));
  if (inputs.empty()) return absl::OkStatus();
  UNIFIED_ASSIGN_OR_RETURN(Array yes, Array::CopyOf<bool>({true}, {}));
  inputs.insert(inputs.begin(), MakeRef<EagerTensor>(std::move(yes)));
  HandleList none;
  return recorder.AddNode({.name = "fed_paths",
                           .record = OpRegistry::Global().Find("Assert"),
                           .attrs = {{std::string(kFeedsPathsAttr), true}},
                           .location = call.location},
                          inputs, {}, none);
}

}  // namespace

absl::Status GraphOperation::SetOpName(std::string_view name) try {
  if (!has_context()) {
    return FailedPrecondition("the operation's trace has been destroyed");
  }
  UNIFIED_RETURN_IF_ERROR(recorder_.CheckOpen());
  if (record() == nullptr) {
    return FailedPrecondition(
        "the operation has no op type; give it one before its name");
  }
  UNIFIED_RETURN_IF_ERROR(CheckNodeName(name));
  name_ = name;
  return absl::OkStatus();
} catch (...) {
  return StatusOfCurrentException();
}

absl::Status GraphOperation::CheckInput(
    const AbstractTensorHandle& input) const {
  return recorder_.CheckUsable(input);
}

absl::Status GraphOperation::Run(HandleList& outputs) {
  NodeSpec spec{.location = location()};
  UNIFIED_RETURN_IF_ERROR(callee() == nullptr ? DescribeOperation(*this, spec)
                                              : DescribeCall(*this, spec));
  if (!name_.empty()) spec.name = name_;
  if (device() != nullptr) {
    spec.extras = std::make_shared<const NodeExtras>(
        NodeExtras{.device = std::string(device_name()),
                   .needs_device = !device()->is_wish});
  }
  if (spec.record->takes_functions && IsCallOp(*spec.record)) {
    UNIFIED_RETURN_IF_ERROR(FeedPaths(spec, inputs(), recorder_));
  }
  if (callee() == nullptr)
    return recorder_.AddNode(std::move(spec), inputs(), input_groups(),
                             outputs);

  HandleList arguments = inputs();
  for (const Handle& capture : callee()->captures()) {
    UNIFIED_RETURN_IF_ERROR(Annotate(
        recorder_.CheckUsable(*capture),
        "a capture of " + Quoted(type()) + DescribeLocation(location())));
    arguments.push_back(capture);
  }
  return recorder_.AddNode(std::move(spec), arguments, {}, outputs);
}

}  // namespace unified
