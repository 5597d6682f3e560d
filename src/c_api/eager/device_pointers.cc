// Handles to the caller's memory on a device, and the memory of handles.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <utility>

#include "c_api/eager/context.h"
#include "c_api/eager/custom_tensor.h"
#include "c_api/eager/handle.h"
#include "c_api/status.h"
#include "c_api/tensor.h"
#include "core/device_name.h"
#include "core/memory/device_memory.h"
#include "core/status.h"
#include "devices/gpu/gpu_device.h"
#include "exec/device_set.h"
#include "exec/passes/place_steps.h"
#include "formats/conversion.h"
#include "tensorflow/c/eager/tfe_custom_devices.h"
#include "unified_api/casting.h"

namespace unified::c_api {
namespace {

absl::Status CheckNumbers(DType dtype) {
  if (IsPlainData(dtype)) return absl::OkStatus();
  return InvalidArgument("a tensor of ", dtype,
                         " is not plain numbers in memory");
}

absl::StatusOr<Array> NumbersOf(TFE_TensorHandle* handle) {
  UNIFIED_ASSIGN_OR_RETURN(Array value, ValueOf(handle));
  UNIFIED_RETURN_IF_ERROR(CheckNumbers(value.dtype()));
  return value;
}

// `owner` releases the memory when it dies.
absl::StatusOr<Array> BorrowOn(const Executor& executor, DType dtype,
                               Shape shape, void* data, size_t length,
                               std::shared_ptr<void> owner) {
  UNIFIED_RETURN_IF_ERROR(CheckNumbers(dtype));
  std::function<void()> release = [owner = std::move(owner)]() mutable {
    owner.reset();
  };
  DeviceMemory* memory = executor.device().memory();
  if (memory == nullptr) {
    UNIFIED_ASSIGN_OR_RETURN(
        const Array value, Array::Borrow(dtype, std::move(shape), data, length,
                                         std::move(release)));
    return WithProperBools(value);
  }
  if (!shape.is_full() ||
      std::cmp_greater(shape.num_elements(), length / ElementSize(dtype))) {
    return InvalidArgument(Count(length, "byte"), " cannot hold ", dtype,
                           shape);
  }
  if (shape.num_elements() == 0)
    return memory->Allocate(dtype, std::move(shape));
  // A kernel that faulted on it would spoil the GPU's context for good.
  if (reinterpret_cast<uintptr_t>(data) % ElementSize(dtype) != 0) {
    return InvalidArgument("the memory at ", data, " is not aligned for ",
                           dtype);
  }
  UNIFIED_RETURN_IF_ERROR(
      gpu::GpuDevice::Of(executor.device())
          .driver()
          .Accept(data, shape.num_elements() * ElementSize(dtype)));
  return memory->Borrow(dtype, std::move(shape), data, std::move(release));
}

}  // namespace

extern "C" {

TFE_TensorHandle* TFE_NewTensorHandleFromDeviceMemory(
    TFE_Context* context, const char* device_name, TF_DataType dtype,
    const int64_t* dims, int num_dims, void* data, size_t length,
    void (*deallocator)(void* data, size_t length, void* arg),
    void* deallocator_arg, TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<TFE_TensorHandle*> {
    std::shared_ptr<void> owner(data, [=](void* address) {
      if (deallocator != nullptr) deallocator(address, length, deallocator_arg);
    });
    UNIFIED_REQUIRE_NON_NULL(context, device_name);
    UNIFIED_REQUIRE_ARRAY(data, length);
    UNIFIED_ASSIGN_OR_RETURN(const DeviceName name,
                             DeviceName::Parse(device_name));
    DeviceSet& devices = context->eager().devices();
    UNIFIED_ASSIGN_OR_RETURN(const Executor* executor,
                             devices.Find(name, devices.home()));
    UNIFIED_ASSIGN_OR_RETURN(Shape shape, ToPartialShape(dims, num_dims));
    UNIFIED_ASSIGN_OR_RETURN(
        Array value, BorrowOn(*executor, ToDType(dtype), std::move(shape), data,
                              length, std::move(owner)));
    auto tensor = MakeRef<EagerTensor>(std::move(value));
    DeviceSet::Stamp(*tensor, *executor);
    return WrapEager(std::move(tensor).Detach());
  });
}

void* TFE_TensorHandleDevicePointer(TFE_TensorHandle* handle,
                                    TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<void*> {
    UNIFIED_REQUIRE_NON_NULL(handle);
    if (isa<CustomDeviceTensor>(*Unwrap(handle))) {
      return CustomDataOf(*Unwrap(handle));
    }
    UNIFIED_ASSIGN_OR_RETURN(Array value, NumbersOf(handle));
    const DeviceBuffer* buffer = DeviceBuffer::Of(value);
    const auto driver = buffer == nullptr ? nullptr : buffer->memory().driver();
    if (driver == nullptr) return value.mutable_data();
    UNIFIED_RETURN_IF_ERROR(driver->Synchronize());
    return buffer->address();
  });
}

size_t TFE_TensorHandleDeviceMemorySize(TFE_TensorHandle* handle,
                                        TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<size_t> {
    UNIFIED_ASSIGN_OR_RETURN(const Array value, NumbersOf(handle));
    return value.byte_size();
  });
}

}  // extern "C"
}  // namespace unified::c_api
