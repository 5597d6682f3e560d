#include "unified_api/dlpack.h"

#include <dlpack/dlpack.h>

#include <algorithm>
#include <climits>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <utility>

#include "core/device_name.h"
#include "core/exceptions.h"
#include "core/memory/array_size.h"
#include "core/memory/device_memory.h"
#include "core/shapes.h"
#include "core/status.h"
#include "devices/gpu/driver.h"
#include "exec/device_set.h"
#include "formats/conversion.h"
#include "unified_api/eager_context.h"

namespace unified {
namespace {

// kDLBool, which DLPack's header has from version 0.8 on.
constexpr uint8_t kBoolCode = 6;

std::optional<DLDataType> ToDLType(DType dtype) {
  const auto bits = static_cast<uint8_t>(ElementSize(dtype) * CHAR_BIT);
  if (dtype == kBool) return DLDataType{kBoolCode, bits, 1};
  if (dtype == kBFloat16) return DLDataType{kDLBfloat, bits, 1};
  if (IsFloating(dtype)) return DLDataType{kDLFloat, bits, 1};
  if (IsComplex(dtype)) return DLDataType{kDLComplex, bits, 1};
  if (IsSignedInteger(dtype)) return DLDataType{kDLInt, bits, 1};
  if (IsUnsignedInteger(dtype)) return DLDataType{kDLUInt, bits, 1};
  return std::nullopt;
}

absl::StatusOr<DType> FromDLType(DLDataType type) {
  for (int32_t i = 1; i <= static_cast<int32_t>(kUInt64); ++i) {
    const std::optional<DLDataType> ours = ToDLType(static_cast<DType>(i));
    if (ours && ours->code == type.code && ours->bits == type.bits &&
        ours->lanes == type.lanes) {
      return static_cast<DType>(i);
    }
  }
  return InvalidArgument("no dtype matches DLPack's type code ", +type.code,
                         " with ", Count(type.lanes, "lane"), " of ",
                         Count(type.bits, "bit"));
}

Dims RowMajorStrides(const Shape& shape) {
  Dims strides(shape.rank());
  int64_t stride = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return strides;
}

absl::StatusOr<Shape> DenseShapeOf(const DLTensor& tensor) {
  if (tensor.ndim < 0 || tensor.ndim > kMaxRank ||
      (tensor.ndim > 0 && tensor.shape == nullptr)) {
    return InvalidArgument("the DLPack tensor of rank ", tensor.ndim,
                           " has no valid shape");
  }
  Shape shape(absl::MakeConstSpan(tensor.shape, tensor.ndim));
  UNIFIED_RETURN_IF_ERROR(CheckShape(shape));
  // Array::Borrow refuses a shape that is not full.
  if (tensor.strides == nullptr || shape.num_elements() <= 0) return shape;
  const Dims dense = RowMajorStrides(shape);
  for (int axis = 0; axis < tensor.ndim; ++axis) {
    if (shape[axis] > 1 && tensor.strides[axis] != dense[axis]) {
      return InvalidArgument(
          "the DLPack tensor of shape ", shape, " has the strides [",
          Join(absl::MakeConstSpan(tensor.strides, tensor.ndim), ","),
          "], but only dense row-major memory can be shared");
    }
  }
  return shape;
}

// Read as a number: the producer may know kinds that our header does not.
int32_t DeviceTypeOf(const DLTensor& tensor) {
  int32_t type = 0;
  std::memcpy(&type, &tensor.device.device_type, sizeof type);
  return type;
}

char* FirstElementOf(const DLTensor& tensor) {
  return tensor.data == nullptr
             ? nullptr
             : static_cast<char*>(tensor.data) + tensor.byte_offset;
}

// Null unless `memory` is that of a CUDA device whose runtime is alive.
std::shared_ptr<gpu::Driver> CudaDriverOf(const DeviceMemory& memory) {
  auto driver = std::dynamic_pointer_cast<gpu::Driver>(memory.driver());
  return driver && driver->info().api == gpu::Api::kCuda ? driver : nullptr;
}

absl::StatusOr<DeviceMemory*> FindCudaMemory(EagerContext& context,
                                             int ordinal) {
  DeviceSet& devices = context.devices();
  int count = 0;
  for (const DeviceInfo& device : devices.List()) {
    if (device.type == kGpuType) ++count;
  }
  // Our numbers are CUDA's, less the devices that were passed over.
  for (int id = std::min(ordinal, count - 1); id >= 0; --id) {
    UNIFIED_ASSIGN_OR_RETURN(
        const DeviceName name,
        DeviceName::Parse(DeviceName::OfLocal(kGpuType, id)));
    UNIFIED_ASSIGN_OR_RETURN(const Executor* executor,
                             devices.Find(name, devices.home()));
    DeviceMemory* const memory = executor->device().memory();
    const auto driver = CudaDriverOf(*memory);
    if (driver && driver->info().ordinal == ordinal) return memory;
  }
  return InvalidArgument("the DLPack tensor is on CUDA device ", ordinal,
                         ", which this context does not have");
}

// The producer may have any bits for true.
absl::StatusOr<Array> CopyIfOddBools(absl::StatusOr<Array> borrowed) {
  if (!borrowed.ok() || borrowed->dtype() != kBool) return borrowed;
  UNIFIED_ASSIGN_OR_RETURN(const Array bytes, borrowed->OnHost());
  UNIFIED_ASSIGN_OR_RETURN(Array proper, WithProperBools(bytes));
  if (proper.data() == bytes.data()) return borrowed;
  return proper;
}

// Owns all that its DLManagedTensor points to.
struct Export {
  // Keeps a GPU's memory beyond the end of its runtime.
  std::shared_ptr<void> loan;
  Array array;
  Dims shape;
  Dims strides;
  DLManagedTensor managed;
};

// Sets the array, its address and its device.
absl::Status Share(const Array& array, Export& shared) {
  DLTensor& tensor = shared.managed.dl_tensor;
  const DeviceBuffer* const buffer = DeviceBuffer::Of(array);
  const auto driver = buffer ? CudaDriverOf(buffer->memory()) : nullptr;
  if (driver == nullptr) {
    UNIFIED_ASSIGN_OR_RETURN(shared.array, array.OnHost());
    tensor.data = shared.array.mutable_data();
    tensor.device = {kDLCPU, 0};
    return absl::OkStatus();
  }
  shared.array = array;
  // Borrowed memory goes back to its owner when the runtime ends.
  if (buffer->is_borrowed()) {
    UNIFIED_ASSIGN_OR_RETURN(const Array value, array.OnHost());
    UNIFIED_ASSIGN_OR_RETURN(shared.array, buffer->memory().Import(value));
  }
  tensor.data = DeviceBuffer::Of(shared.array)->address();
  tensor.device = {kDLCUDA, driver->info().ordinal};
  UNIFIED_ASSIGN_OR_RETURN(shared.loan, driver->Lend(tensor.data));
  return absl::OkStatus();
}

}  // namespace

void DLPackDeleter::operator()(DLManagedTensor* tensor) const {
  if (tensor->deleter != nullptr) tensor->deleter(tensor);
}

absl::StatusOr<DLPackPtr> ToDLPack(const Array& array) try {
  const std::optional<DLDataType> type = ToDLType(array.dtype());
  if (!type) return InvalidArgument("DLPack has no type for ", array.dtype());
  auto owner = std::make_unique<Export>();
  UNIFIED_RETURN_IF_ERROR(Share(array, *owner));
  owner->shape = array.shape().dims();
  owner->strides = RowMajorStrides(array.shape());
  DLManagedTensor& managed = owner->managed;
  managed.dl_tensor.ndim = array.shape().rank();
  managed.dl_tensor.dtype = *type;
  managed.dl_tensor.shape = owner->shape.data();
  managed.dl_tensor.strides = owner->strides.data();
  managed.manager_ctx = owner.release();
  managed.deleter = [](DLManagedTensor* self) {
    delete static_cast<Export*>(self->manager_ctx);
  };
  return DLPackPtr(&managed);
} catch (...) {
  return StatusOfCurrentException();
}

absl::StatusOr<Array> FromDLPack(DLPackPtr&& tensor) try {
  if (tensor == nullptr) return InvalidArgument("the DLPack tensor is null");
  const DLTensor& source = tensor->dl_tensor;
  const int32_t device = DeviceTypeOf(source);
  if (device != kDLCPU && device != kDLCUDAHost && device != kDLROCMHost) {
    return InvalidArgument(
        "the DLPack tensor is on a device of type ", device,
        ", not in host memory",
        device == kDLCUDA ? "; CUDA memory needs a context" : "");
  }
  UNIFIED_ASSIGN_OR_RETURN(const DType dtype, FromDLType(source.dtype));
  UNIFIED_ASSIGN_OR_RETURN(const Shape shape, DenseShapeOf(source));
  // Borrow releases even when it fails, so the tensor changes hands after it.
  const auto owner = std::make_shared<DLPackPtr>();
  absl::StatusOr<Array> array = CopyIfOddBools(
      Array::Borrow(dtype, shape, FirstElementOf(source),
                    shape.num_elements() * ElementSize(dtype), [owner] {}));
  if (array.ok()) *owner = std::move(tensor);
  return array;
} catch (...) {
  return StatusOfCurrentException();
}

absl::StatusOr<Array> FromDLPack(DLPackPtr&& tensor,
                                 EagerContext& context) try {
  if (tensor == nullptr || DeviceTypeOf(tensor->dl_tensor) != kDLCUDA) {
    return FromDLPack(std::move(tensor));
  }
  const DLTensor& source = tensor->dl_tensor;
  UNIFIED_ASSIGN_OR_RETURN(const DType dtype, FromDLType(source.dtype));
  UNIFIED_ASSIGN_OR_RETURN(const Shape shape, DenseShapeOf(source));
  UNIFIED_ASSIGN_OR_RETURN(const size_t size, ByteSizeOfArray(dtype, shape));
  UNIFIED_ASSIGN_OR_RETURN(DeviceMemory* const memory,
                           FindCudaMemory(context, source.device.device_id));
  const auto owner = std::make_shared<DLPackPtr>();
  void* const address = FirstElementOf(source);
  if (size > 0) {
    if (reinterpret_cast<uintptr_t>(address) % ElementSize(dtype) != 0) {
      return InvalidArgument("the DLPack tensor at ", address,
                             " is not aligned for ", dtype);
    }
    UNIFIED_RETURN_IF_ERROR(CudaDriverOf(*memory)->Accept(address, size));
  }
  // An empty tensor need have no address, but an array on a GPU has one.
  absl::StatusOr<Array> array =
      size > 0
          ? CopyIfOddBools(memory->Borrow(dtype, shape, address, [owner] {}))
          : memory->Allocate(dtype, shape);
  if (array.ok()) *owner = std::move(tensor);
  return array;
} catch (...) {
  return StatusOfCurrentException();
}

}  // namespace unified
