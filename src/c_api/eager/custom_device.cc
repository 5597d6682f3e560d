// Custom devices that are written in C, and packing.

#include "unified_api/custom_device.h"

#include <algorithm>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "c_api/eager/context.h"
#include "c_api/eager/custom_tensor.h"
#include "c_api/eager/handle.h"
#include "c_api/eager/op.h"
#include "c_api/status.h"
#include "core/device_name.h"
#include "core/operation_copy.h"
#include "core/status.h"
#include "exec/device_set.h"
#include "parallel/packed_device.h"
#include "tensorflow/c/eager/tfe_custom_devices.h"
#include "unified_api/casting.h"

namespace unified::c_api {
namespace {

// Owns what a callback gave, unless that has failed.
absl::StatusOr<Handle> Adopted(TFE_TensorHandle* given,
                               const TF_Status& status) {
  UNIFIED_RETURN_IF_ERROR(ReportedStatus(&status));
  if (given == nullptr) {
    return InvalidArgument(
        "the custom device gave neither a tensor nor an error");
  }
  const Handle callers = Handle::Adopt(UnwrapAsIs(given));
  return ShareHandle(given);
}

class CallersDevice final : public CustomDevice {
 public:
  CallersDevice(TFE_Context& context, const TFE_CustomDevice& functions,
                void* info)
      : context_(context), functions_(functions), info_(info) {}
  ~CallersDevice() override { functions_.delete_device(info_); }

  absl::StatusOr<Handle> CopyToDevice(const Handle& tensor) override {
    TF_Status status;
    return Adopted(functions_.copy_tensor_to_device(
                       &context_, WrapEager(tensor.get()), &status, info_),
                   status);
  }

  absl::StatusOr<Handle> CopyFromDevice(const Handle& tensor,
                                        std::string_view device) override {
    TF_Status status;
    return Adopted(functions_.copy_tensor_from_device(
                       &context_, WrapEager(tensor.get()),
                       std::string(device).c_str(), &status, info_),
                   status);
  }

  absl::StatusOr<HandleList> Execute(
      const AbstractOperation& operation) override {
    TFE_Op op(&context_);
    UNIFIED_RETURN_IF_ERROR(
        CopyOperation(operation, AllInputsOf(operation), *op.inner));
    UNIFIED_ASSIGN_OR_RETURN(int count, operation.NumOutputs());
    std::vector<TFE_TensorHandle*> given(count);
    TF_Status status;
    functions_.execute(&op, &count, given.data(), &status, info_);
    UNIFIED_RETURN_IF_ERROR(ReportedStatus(&status));
    // The context refuses a list that is short or has gaps.
    HandleList outputs;
    for (int i = 0; i < count && i < std::ssize(given); ++i) {
      outputs.push_back(Handle::Adopt(UnwrapAsIs(given[i])));
    }
    // Only once all are owned, since a pending one may throw.
    for (Handle& output : outputs)
      output = ShareHandle(WrapEager(output.get()));
    return outputs;
  }

  std::optional<bool> Claims(const AbstractOperation& operation) override {
    const HandleList inputs = AllInputsOf(operation);
    if (functions_.shall_pin_to_this_device != nullptr) {
      TFE_Op op(&context_);
      TF_Status status;
      if (CopyOperation(operation, inputs, *op.inner).ok()) {
        const bool pins = functions_.shall_pin_to_this_device(&op, &status);
        if (status.code == TF_OK) return pins;
      }
    }
    const auto resource = std::ranges::find_if(inputs, [](const Handle& input) {
      return input->dtype() == kResource;
    });
    if (resource != inputs.end() && isa<EagerTensor>(**resource)) return false;
    return std::nullopt;
  }

  absl::StatusOr<Handle> Pack(TFE_TensorHandle** handles, int count) {
    if (functions_.pack == nullptr) {
      return Unimplemented("the custom device cannot pack tensors");
    }
    TF_Status status;
    return Adopted(functions_.pack(&context_, handles, count, &status, info_),
                   status);
  }

 private:
  // It owns this device.
  TFE_Context& context_;
  const TFE_CustomDevice functions_;
  void* const info_;
};

absl::StatusOr<Handle> Pack(TFE_Context& context, TFE_TensorHandle** handles,
                            int count) {
  HandleList components;
  for (int i = 0; i < count; ++i) {
    UNIFIED_REQUIRE_NON_NULL(handles[i]);
    components.push_back(ShareHandle(handles[i]));
  }
  for (const Handle& component : components) {
    if (!isa<CustomDeviceTensor>(*component)) continue;
    auto* device = dynamic_cast<CallersDevice*>(
        FindCustomDevice(context, component->device_name()));
    if (device != nullptr) return device->Pack(handles, count);
    return InvalidArgument("a tensor on ", component->device_name(),
                           " cannot be packed in this context");
  }
  return PackByDevice(context.eager(), std::move(components));
}

}  // namespace

extern "C" {

void TFE_RegisterCustomDevice(TFE_Context* context, TFE_CustomDevice device,
                              const char* device_name, void* device_info,
                              TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    absl::Cleanup release = [&] {
      if (device.delete_device != nullptr) device.delete_device(device_info);
    };
    UNIFIED_REQUIRE_NON_NULL(context, device_name, device.copy_tensor_to_device,
                             device.copy_tensor_from_device, device.execute,
                             device.delete_device);
    UNIFIED_ASSIGN_OR_RETURN(const DeviceName name,
                             DeviceName::Parse(device_name));
    if (!IsFullName(name)) {
      return InvalidArgument("a custom device needs a full name, as ", kCpuName,
                             " is, not ", Quoted(device_name));
    }
    // With a reference here, a refused device is deleted outside of any lock.
    const auto callers =
        std::make_shared<CallersDevice>(*context, device, device_info);
    std::move(release).Cancel();
    return context->eager().RegisterCustomDevice(device_name, callers);
  });
}

bool TFE_IsCustomDevice(TFE_Context* context, const char* device_name) {
  return Guard(nullptr, [&]() -> absl::StatusOr<bool> {
    UNIFIED_REQUIRE_NON_NULL(context, device_name);
    return FindCustomDevice(*context, device_name) != nullptr;
  });
}

TFE_TensorHandle* TFE_CreatePackedTensorHandle(TFE_Context* context,
                                               TFE_TensorHandle** handles,
                                               int* num_handles,
                                               TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<TFE_TensorHandle*> {
    UNIFIED_REQUIRE_NON_NULL(context, num_handles);
    UNIFIED_REQUIRE_ARRAY(handles, *num_handles);
    UNIFIED_ASSIGN_OR_RETURN(Handle packed,
                             Pack(*context, handles, *num_handles));
    return WrapEager(std::move(packed).Detach());
  });
}

void TFE_SetLogicalCpuDevices(TFE_Context* context, int num_cpus,
                              const char* prefix, TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(context);
    if (prefix != nullptr && *prefix != '\0' &&
        Cat(prefix, "/device:CPU:0") != kCpuName) {
      return InvalidArgument("the prefix ", Quoted(prefix),
                             " is not that of this process's ", kCpuName);
    }
    return context->eager().devices().SetCpuCount(num_cpus);
  });
}

}  // extern "C"
}  // namespace unified::c_api
