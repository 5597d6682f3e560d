#include "core/operation_copy.h"

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "core/calls.h"
#include "core/op_record.h"
#include "core/status.h"

namespace unified {
namespace {

absl::Status CopyAsItIs(const AbstractOperation& original,
                        absl::Span<const Handle> inputs,
                        AbstractOperation& copy) {
  UNIFIED_RETURN_IF_ERROR(original.callee() != nullptr
                              ? copy.ResetToCall(original.callee())
                              : copy.Reset(original.type()));
  for (const int group : original.input_groups()) {
    UNIFIED_RETURN_IF_ERROR(group < 0 ? copy.AddInput(inputs.front())
                                      : copy.AddInputList(inputs.first(group)));
    inputs.remove_prefix(group < 0 ? 1 : group);
  }
  for (const auto& [name, value] : original.attrs()) {
    UNIFIED_RETURN_IF_ERROR(copy.SetAttr(name, value));
  }
  return absl::OkStatus();
}

absl::Status CopyAsCallOp(const AbstractOperation& call,
                          absl::Span<const Handle> inputs,
                          AbstractOperation& copy) {
  const FunctionPtr& function = call.callee();
  UNIFIED_RETURN_IF_ERROR(CheckArgumentCount(*function, inputs.size()));
  FunctionAttr attr{function->name(), function};
  AttrMap own_attrs;
  if (HasOwnAttrs(*function)) {
    UNIFIED_ASSIGN_OR_RETURN(own_attrs, call.CompletedAttrs());
    attr.attrs = std::make_shared<const AttrMap>(own_attrs);
  }
  UNIFIED_ASSIGN_OR_RETURN(
      const DTypeList results,
      ArgTypes(call.record()->signature.outputs, own_attrs));
  UNIFIED_RETURN_IF_ERROR(copy.Reset("StatefulPartitionedCall"));
  UNIFIED_RETURN_IF_ERROR(copy.AddInputList(inputs));
  UNIFIED_RETURN_IF_ERROR(copy.SetAttr("f", std::move(attr)));
  return copy.SetAttr("Tout",
                      std::vector<DType>(results.begin(), results.end()));
}

}  // namespace

absl::Status CopyOperation(const AbstractOperation& original,
                           absl::Span<const Handle> inputs,
                           AbstractOperation& copy) {
  if (original.record() == nullptr) {
    return FailedPrecondition("the operation to replay has no op type");
  }
  const size_t captures =
      original.callee() == nullptr ? 0 : original.callee()->captures().size();
  if (const size_t wanted = original.inputs().size() + captures;
      inputs.size() != wanted) {
    return InvalidArgument("a replay of ", original.type(), " takes ",
                           Count(wanted, "input"),
                           ", captures included, but got ", inputs.size());
  }
  UNIFIED_RETURN_IF_ERROR(captures == 0 ? CopyAsItIs(original, inputs, copy)
                                        : CopyAsCallOp(original, inputs, copy));
  copy.set_location(original.location());
  copy.set_device(original.device());
  return absl::OkStatus();
}

}  // namespace unified
