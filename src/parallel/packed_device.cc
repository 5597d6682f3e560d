#include "parallel/packed_device.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "core/device_name.h"
#include "core/op_record.h"
#include "core/status.h"
#include "parallel/parallel_tensor.h"
#include "unified_api/custom_device.h"

namespace unified {
namespace {

constexpr std::string_view kType = "COMPOSITE";
constexpr std::string_view kName =
    "/job:localhost/replica:0/task:0/device:COMPOSITE:0";

const ParallelTensor* ToStack(const Handle& input) {
  return input->dtype() == kResource ? nullptr
                                     : ParallelTensor::On(kName, *input);
}

class PackedDevice final : public CustomDevice {
 public:
  absl::StatusOr<Handle> CopyToDevice(const Handle& /*tensor*/) override {
    return InvalidArgument("a tensor gets to ", kName, " only by packing");
  }

  absl::StatusOr<Handle> CopyFromDevice(const Handle& tensor,
                                        std::string_view device) override {
    if (const auto* packed = ParallelTensor::On(kName, *tensor)) {
      for (const Handle& component : packed->components()) {
        if (component->device_name() == device) return component;
      }
    }
    return InvalidArgument("the packed tensor has no component on ", device);
  }

  // Other ops get their components from CopyFromDevice.
  std::optional<bool> Claims(const AbstractOperation& operation) override {
    return operation.callee() == nullptr &&
           !operation.record()->takes_functions &&
           std::ranges::any_of(operation.inputs(), ToStack);
  }

  absl::StatusOr<HandleList> Execute(
      const AbstractOperation& operation) override {
    if (operation.device() != nullptr && operation.device()->type == kType) {
      return InvalidArgument("no op runs on ", kName,
                             "; name the device of a component");
    }
    HandleList inputs = operation.inputs();
    for (Handle& input : inputs) {
      const ParallelTensor* packed = ToStack(input);
      if (packed == nullptr) continue;
      const auto stack = operation.context().CreateOperation();
      UNIFIED_RETURN_IF_ERROR(stack->Reset("Pack"));
      UNIFIED_RETURN_IF_ERROR(stack->AddInputList(packed->components()));
      UNIFIED_RETURN_IF_ERROR(stack->Execute({&input, 1}));
    }
    return ReplayOn(operation.device_name(), operation, inputs);
  }
};

}  // namespace

absl::StatusOr<Handle> PackByDevice(EagerContext& context,
                                    HandleList components) {
  UNIFIED_ASSIGN_OR_RETURN(
      Handle packed, ParallelTensor::Create(kName, std::move(components)));
  absl::Status status =
      context.RegisterCustomDevice(kName, std::make_shared<PackedDevice>());
  if (!status.ok() && !absl::IsAlreadyExists(status)) return status;
  return packed;
}

}  // namespace unified
