#include "unified_api/custom_device.h"

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/exceptions.h"
#include "core/operation_copy.h"
#include "core/status.h"
#include "unified_api/abstract_context.h"
#include "unified_api/casting.h"

namespace unified {
namespace {

std::string SummaryOf(const AbstractTensorHandle& tensor) {
  if (const auto* eager = dyn_cast<EagerTensor>(&tensor)) {
    return Cat(eager->array());
  }
  const auto* custom = dyn_cast<CustomDeviceTensor>(&tensor);
  return custom != nullptr ? custom->Summary()
                           : Cat(tensor.dtype(), tensor.shape());
}

}  // namespace

std::string CustomDeviceTensor::Summary() const {
  std::vector<std::string> parts;
  for (const Handle& component : components()) {
    parts.push_back(SummaryOf(*component));
  }
  const std::string_view name = device_name();
  // The rest of the name is the same for all devices of this process.
  constexpr std::string_view kBeforeType = "/device:";
  const size_t found = name.rfind(kBeforeType);
  return Cat(parts.empty() ? Cat(dtype(), shape()) : Cat("{", Join(parts), "}"),
             " on ",
             found == std::string_view::npos
                 ? name
                 : name.substr(found + kBeforeType.size()));
}

HandleList AllInputsOf(const AbstractOperation& operation) {
  HandleList all = operation.inputs();
  if (const FunctionPtr& callee = operation.callee()) {
    all.insert(all.end(), callee->captures().begin(), callee->captures().end());
  }
  return all;
}

absl::StatusOr<HandleList> ReplayOn(std::string_view device,
                                    const AbstractOperation& operation,
                                    absl::Span<const Handle> inputs) try {
  if (!operation.has_context()) {
    return FailedPrecondition("the operation to replay has lost its context");
  }
  const std::unique_ptr<AbstractOperation> copy =
      operation.context().CreateOperation();
  UNIFIED_RETURN_IF_ERROR(CopyOperation(operation, inputs, *copy));
  UNIFIED_RETURN_IF_ERROR(copy->SetDeviceName(device));
  return copy->Execute();
} catch (...) {
  return StatusOfCurrentException();
}

}  // namespace unified
