#include "exec/placement.h"

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "core/eager_region.h"
#include "core/memory/device_memory.h"
#include "core/status.h"
#include "core/system/log.h"
#include "exec/passes/place_steps.h"
#include "unified_api/casting.h"
#include "unified_api/error.h"

namespace unified {
namespace {

// What a custom device returns, or throws, as a handle.
template <typename Copy>
absl::StatusOr<Handle> Checked(Copy copy) {
  UNIFIED_ASSIGN_OR_RETURN(Handle tensor, Try([&] { return OrThrow(copy()); }));
  if (!tensor) return Internal("a custom device gave a null tensor as a copy");
  return tensor;
}

// `tensor`, or if it is a custom device's, its copy on the built-in `device`.
absl::StatusOr<Array> ValueFor(const Handle& tensor, std::string_view device,
                               const DeviceSet& devices) {
  Handle plain = tensor;
  if (const auto* custom = dyn_cast<CustomDeviceTensor>(tensor.get())) {
    UNIFIED_ASSIGN_OR_RETURN(CustomDevice * owner, devices.OwnerOf(*custom));
    UNIFIED_ASSIGN_OR_RETURN(
        plain, Checked([&] { return owner->CopyFromDevice(tensor, device); }));
  }
  const auto* eager = dyn_cast<EagerTensor>(plain.get());
  if (eager == nullptr) {
    return InvalidArgument("the tensor has no value to copy to ",
                           Quoted(device));
  }
  UNIFIED_RETURN_IF_ERROR(EagerRegion::CheckUsable(*eager));
  return eager->array();
}

absl::Status CheckCopyAllowed(const AbstractOperation& operation, size_t input,
                              const Array& value, const Executor& executor,
                              const DeviceSet& devices) {
  const AbstractTensorHandle& tensor = *operation.inputs()[input];
  const std::string_view from = tensor.device_name();
  if (from == executor.device_name() ||
      BackingDeviceOf(tensor) == executor.device_name() || StaysOnHost(value) ||
      (value.shape().rank() == 0 && !value.buffer()->is_on_device())) {
    return absl::OkStatus();
  }
  const CopyPolicy policy = devices.copy_policy();
  if (policy == CopyPolicy::kSilent) return absl::OkStatus();
  const std::string conflict =
      Cat("input ", input, " is on ", from, ", but the op runs on ",
          executor.device_name());
  if (policy == CopyPolicy::kExplicit) {
    return InvalidArgument(conflict,
                           "; copy it there, or change the copy policy");
  }
  Log(Cat("warning: ", operation.type(), ": ", conflict, ", so it is copied"));
  return absl::OkStatus();
}

absl::StatusOr<Placement> OnBuiltInDevice(const DeviceName* named,
                                          DeviceSet& devices) {
  if (named == nullptr) return Placement{.executor = &devices.home()};
  UNIFIED_ASSIGN_OR_RETURN(Executor * executor,
                           devices.Place(*named, devices.home()));
  return Placement{.executor = executor};
}

}  // namespace

absl::StatusOr<Placement> PlaceOperation(const AbstractOperation& operation,
                                         DeviceSet& devices) {
  const DeviceName* named = operation.device().get();
  if (named != nullptr) {
    if (CustomDevice* custom = devices.FindCustom(*named)) {
      return Placement{.custom = custom};
    }
  }
  const CustomDeviceTensor* chooser = nullptr;
  const CustomDeviceTensor* rival = nullptr;
  const FunctionPtr& callee = operation.callee();
  for (const absl::Span<const Handle> handles :
       {absl::MakeConstSpan(operation.inputs()),
        callee ? callee->captures() : absl::Span<const Handle>()}) {
    for (const Handle& handle : handles) {
      const auto* tensor = dyn_cast<CustomDeviceTensor>(handle.get());
      if (tensor == nullptr) continue;
      if (chooser == nullptr) {
        UNIFIED_ASSIGN_OR_RETURN(CustomDevice * owner,
                                 devices.OwnerOf(*tensor));
        UNIFIED_ASSIGN_OR_RETURN(const std::optional<bool> claims,
                                 Try([&] { return owner->Claims(operation); }));
        if (claims) {
          return *claims ? Placement{.custom = owner}
                         : OnBuiltInDevice(named, devices);
        }
      }
      if (tensor->dtype() == kResource) {
        UNIFIED_ASSIGN_OR_RETURN(CustomDevice * owner,
                                 devices.OwnerOf(*tensor));
        return Placement{.custom = owner};
      }
      if (chooser == nullptr) chooser = tensor;
      if (tensor->device_name() != chooser->device_name()) rival = tensor;
    }
  }
  if (chooser == nullptr || (named != nullptr && named->type)) {
    return OnBuiltInDevice(named, devices);
  }
  if (rival != nullptr) {
    return InvalidArgument("it names no device, and has inputs on both ",
                           Quoted(chooser->device_name()), " and ",
                           Quoted(rival->device_name()));
  }
  UNIFIED_ASSIGN_OR_RETURN(CustomDevice * owner, devices.OwnerOf(*chooser));
  return Placement{.custom = owner};
}

absl::StatusOr<ArrayList> InputsOn(const AbstractOperation& operation,
                                   Executor& executor, DeviceSet& devices) {
  // Identity is the way to ask for a copy in an expression.
  const bool is_copy = operation.type() == "Identity";
  ArrayList values;
  for (const Handle& input : operation.inputs()) {
    UNIFIED_ASSIGN_OR_RETURN(Array value,
                             ValueFor(input, executor.device_name(), devices));
    if (!is_copy) {
      UNIFIED_RETURN_IF_ERROR(
          CheckCopyAllowed(operation, values.size(), value, executor, devices));
    }
    // A GPU's plan knows which of its inputs the host reads, and a call may
    // hand its arguments on to one.
    const bool is_for_host =
        executor.device().memory() == nullptr && operation.callee() == nullptr;
    if (is_copy || is_for_host) {
      UNIFIED_ASSIGN_OR_RETURN(value, executor.Localize(value));
    }
    values.push_back(std::move(value));
  }
  return values;
}

absl::StatusOr<Handle> CopyTensorTo(const Handle& tensor, std::string_view name,
                                    DeviceSet& devices) {
  if (!tensor) return InvalidArgument("the tensor is null");
  UNIFIED_ASSIGN_OR_RETURN(const DeviceName target, DeviceName::Parse(name));
  if (CustomDevice* custom = devices.FindCustom(target)) {
    if (const auto* own = dyn_cast<CustomDeviceTensor>(tensor.get())) {
      if (devices.OwnerOf(*own).value_or(nullptr) == custom) return tensor;
    }
    return Checked([&] { return custom->CopyToDevice(tensor); });
  }
  UNIFIED_ASSIGN_OR_RETURN(Executor * executor,
                           devices.Find(target, devices.home()));
  UNIFIED_ASSIGN_OR_RETURN(Array value,
                           ValueFor(tensor, executor->device_name(), devices));
  // Unlike an op, it also moves what would stay on the host.
  DeviceMemory* memory = executor->device().memory();
  UNIFIED_ASSIGN_OR_RETURN(value,
                           memory != nullptr && IsPlainData(value.dtype())
                               ? memory->Import(value)
                               : value.OnHost());
  auto copy = MakeRef<EagerTensor>(std::move(value));
  DeviceSet::Stamp(*copy, *executor);
  return copy;
}

std::string_view BackingDeviceOf(const AbstractTensorHandle& tensor) {
  const std::string_view named = tensor.device_name();
  const auto* eager = dyn_cast<EagerTensor>(&tensor);
  if (eager == nullptr) return named;
  const DeviceBuffer* buffer = DeviceBuffer::Of(eager->array());
  if (buffer != nullptr && buffer->address() != nullptr) {
    return buffer->memory().device_name();
  }
  return named.find("/device:CPU:") != std::string_view::npos ? named
                                                              : kCpuName;
}

}  // namespace unified
