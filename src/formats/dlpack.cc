#include "unified_api/dlpack.h"

#include <dlpack/dlpack.h>

#include <climits>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <utility>

#include "core/shapes.h"
#include "core/status.h"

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

// Owns all that its DLManagedTensor points to.
struct Export {
  Array array;
  Dims shape;
  Dims strides;
  DLManagedTensor managed;
};

}  // namespace

void DLPackDeleter::operator()(DLManagedTensor* tensor) const {
  if (tensor->deleter != nullptr) tensor->deleter(tensor);
}

absl::StatusOr<DLPackPtr> ToDLPack(const Array& array) {
  const std::optional<DLDataType> type = ToDLType(array.dtype());
  if (!type) return InvalidArgument("DLPack has no type for ", array.dtype());
  auto* const owner = new Export{
      array, array.shape().dims(), RowMajorStrides(array.shape()), {}};
  owner->managed.dl_tensor = {.data = owner->array.mutable_data(),
                              .device = {kDLCPU, 0},
                              .ndim = array.shape().rank(),
                              .dtype = *type,
                              .shape = owner->shape.data(),
                              .strides = owner->strides.data(),
                              .byte_offset = 0};
  owner->managed.manager_ctx = owner;
  owner->managed.deleter = [](DLManagedTensor* self) {
    delete static_cast<Export*>(self->manager_ctx);
  };
  return DLPackPtr(&owner->managed);
}

absl::StatusOr<Array> FromDLPack(DLPackPtr&& tensor) {
  if (tensor == nullptr) return InvalidArgument("the DLPack tensor is null");
  const DLTensor& source = tensor->dl_tensor;
  // Read as a number: the producer may know kinds that our header does not.
  int32_t device = 0;
  std::memcpy(&device, &source.device.device_type, sizeof device);
  if (device != kDLCPU && device != kDLCUDAHost && device != kDLROCMHost) {
    return InvalidArgument("the DLPack tensor is on a device of type ", device,
                           ", not in host memory");
  }
  UNIFIED_ASSIGN_OR_RETURN(const DType dtype, FromDLType(source.dtype));
  UNIFIED_ASSIGN_OR_RETURN(const Shape shape, DenseShapeOf(source));
  char* const data = source.data == nullptr
                         ? nullptr
                         : static_cast<char*>(source.data) + source.byte_offset;
  // Borrow releases even when it fails, so the tensor changes hands after it.
  const auto owner = std::make_shared<DLPackPtr>();
  absl::StatusOr<Array> array =
      Array::Borrow(dtype, shape, data,
                    shape.num_elements() * ElementSize(dtype), [owner] {});
  if (array.ok()) *owner = std::move(tensor);
  return array;
}

}  // namespace unified
