#include "c_api/tensor.h"

#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <utility>

#include "c_api/status.h"
#include "c_api/strings.h"
#include "core/memory/host_memory.h"
#include "core/memory/memory_charge.h"
#include "core/object.h"
#include "core/shapes.h"
#include "core/status.h"
#include "formats/conversion.h"
#include "tensorflow/c/eager/c_api_experimental.h"

namespace unified::c_api {
namespace {

absl::StatusOr<Shape> ToFullShape(const int64_t* dims, int num_dims) {
  UNIFIED_ASSIGN_OR_RETURN(Shape shape, ToPartialShape(dims, num_dims));
  if (!shape.is_full()) {
    return InvalidArgument("a tensor cannot have the partial shape ", shape);
  }
  return shape;
}

size_t BytesNeeded(DType dtype, const Shape& shape) {
  return shape.num_elements() * TF_DataTypeSize(FromDType(dtype));
}

absl::StatusOr<Shape> ToShapeWithin(size_t length, DType dtype,
                                    const int64_t* dims, int num_dims) {
  UNIFIED_ASSIGN_OR_RETURN(Shape shape, ToFullShape(dims, num_dims));
  if (length > PTRDIFF_MAX || length < BytesNeeded(dtype, shape)) {
    return InvalidArgument(Count(length, "byte"), " cannot hold ", dtype,
                           shape);
  }
  return shape;
}

absl::StatusOr<Array> BorrowBytes(void* data, size_t length,
                                  std::function<void()> release) {
  return Array::Borrow(kUInt8, {static_cast<int64_t>(length)}, data, length,
                       std::move(release));
}

// The library's memory, but marked as borrowed: the caller may refill it.
absl::StatusOr<Array> AllocateBytes(size_t length) {
  UNIFIED_RETURN_IF_ERROR(CheckRoomFor(length, 1, "a tensor"));
  void* data = AllocateHostMemory(length);
  if (data == nullptr) return NoMemoryFor("a tensor", length);
  return BorrowBytes(data, length, [=] { FreeHostMemory(data, length); });
}

absl::StatusOr<TF_Tensor*> AllocateTensor(DType dtype, Shape shape,
                                          size_t length) {
  UNIFIED_ASSIGN_OR_RETURN(Array memory, dtype == kString
                                             ? AllocateStringCells(length)
                                             : AllocateBytes(length));
  // A handle that is made before they are filled must share them.
  if (dtype == kBool) std::memset(memory.mutable_data(), 0, length);
  return new TF_Tensor{dtype, std::move(shape), std::move(memory), false};
}

bool IsAligned(const void* data) {
  return reinterpret_cast<uintptr_t>(data) % Buffer::kAlignment == 0;
}

}  // namespace

absl::StatusOr<Shape> ToPartialShape(const int64_t* dims, int num_dims) {
  if (num_dims < 0) return Shape::Unknown();
  if (num_dims > kMaxRank) {
    return InvalidArgument("a shape has at most ", kMaxRank, " axes, not ",
                           num_dims);
  }
  UNIFIED_REQUIRE_ARRAY(dims, num_dims);
  Shape shape(absl::MakeConstSpan(dims, num_dims));
  UNIFIED_RETURN_IF_ERROR(CheckShape(shape));
  return shape;
}

absl::StatusOr<Array> ShareValue(const TF_Tensor* tensor) {
  UNIFIED_REQUIRE_NON_NULL(tensor);
  const auto& [dtype, shape, memory, is_foreign] = *tensor;
  if (dtype == kString) return DecodeStrings(memory, shape);
  if (IsObjectType(dtype)) {
    if (memory.dtype() == dtype && shape == memory.shape()) return memory;
    return InvalidArgument("a tensor of ", dtype, shape,
                           " must be a scalar that an op has made");
  }
  if (ElementSize(dtype) == 0) {
    return Unimplemented("no op takes a tensor of ", dtype);
  }
  const bool fits_as_it_is = memory.buffer() &&
                             memory.buffer()->is_borrowed() &&
                             memory.byte_size() == BytesNeeded(dtype, shape);
  absl::StatusOr<Array> value =
      fits_as_it_is
          ? memory.Reinterpreted(dtype, shape)
          : Array::Borrow(dtype, shape, TF_TensorData(tensor),
                          memory.byte_size(), [owner = memory.buffer()] {});
  // Any byte but 0 is true in C, and those above 1 are undefined in C++.
  if (dtype == kBool && value.ok()) return WithProperBools(*value);
  return value;
}

absl::StatusOr<Array> CopyValue(const TF_Tensor* tensor) {
  UNIFIED_ASSIGN_OR_RETURN(const Array value, ShareValue(tensor));
  if (IsObjectType(value.dtype())) {
    return Unimplemented("a tensor of ", value.dtype(),
                         " cannot be a constant");
  }
  return value.Snapshot();
}

absl::StatusOr<TF_Tensor> ToTensor(Array array) {
  if (array.dtype() == kString) {
    UNIFIED_ASSIGN_OR_RETURN(Array cells, EncodeStrings(array));
    return TF_Tensor{kString, array.shape(), std::move(cells), false};
  }
  UNIFIED_ASSIGN_OR_RETURN(array, array.OnHost());
  const bool is_foreign = array.buffer() && array.buffer()->is_borrowed();
  return TF_Tensor{array.dtype(), array.shape(), std::move(array), is_foreign};
}

absl::StatusOr<TF_Tensor*> NewTensor(Array array) {
  UNIFIED_ASSIGN_OR_RETURN(TF_Tensor tensor, ToTensor(std::move(array)));
  return new TF_Tensor(std::move(tensor));
}

extern "C" {

size_t TF_DataTypeSize(TF_DataType dtype) {
  switch (dtype) {
    case TF_STRING:
    case TF_RESOURCE:
    case TF_VARIANT:
      return 0;
    case TF_QINT8:
    case TF_QUINT8:
    case TF_FLOAT8_E5M2:
    case TF_FLOAT8_E4M3FN:
    case TF_FLOAT8_E4M3FNUZ:
    case TF_FLOAT8_E4M3B11FNUZ:
    case TF_FLOAT8_E5M2FNUZ:
    case TF_INT4:
    case TF_UINT4:
      return 1;
    case TF_QINT16:
    case TF_QUINT16:
      return 2;
    case TF_QINT32:
      return 4;
    default:
      return ElementSize(ToDType(dtype));
  }
}

TF_Tensor* TF_NewTensor(TF_DataType dtype, const int64_t* dims, int num_dims,
                        void* data, size_t length,
                        void (*deallocator)(void*, size_t, void*),
                        void* deallocator_arg) {
  return Guard(nullptr, [&]() -> absl::StatusOr<TF_Tensor*> {
    // Whichever way this function ends, the last owner returns the memory.
    const std::shared_ptr<void> owner(data, [=](void*) {
      if (deallocator != nullptr) deallocator(data, length, deallocator_arg);
    });
    UNIFIED_REQUIRE_ARRAY(data, length);
    if (TF_DataTypeSize(dtype) != 0 && !IsAligned(data)) {
      // TensorFlow copies here, and callers count on it to drop their memory.
      TF_Tensor* copy = TF_AllocateTensor(dtype, dims, num_dims, length);
      if (copy != nullptr) std::memcpy(TF_TensorData(copy), data, length);
      return copy;
    }
    UNIFIED_ASSIGN_OR_RETURN(
        Shape shape, ToShapeWithin(length, ToDType(dtype), dims, num_dims));
    UNIFIED_ASSIGN_OR_RETURN(Array memory,
                             BorrowBytes(data, length, [owner] {}));
    return new TF_Tensor{ToDType(dtype), std::move(shape), std::move(memory),
                         true};
  });
}

TF_Tensor* TF_AllocateTensor(TF_DataType dtype, const int64_t* dims,
                             int num_dims, size_t length) {
  return Guard(nullptr, [&]() -> absl::StatusOr<TF_Tensor*> {
    UNIFIED_ASSIGN_OR_RETURN(
        Shape shape, ToShapeWithin(length, ToDType(dtype), dims, num_dims));
    return AllocateTensor(ToDType(dtype), std::move(shape), length);
  });
}

TF_Tensor* TFE_AllocateHostTensor(TFE_Context* /*context*/, TF_DataType dtype,
                                  const int64_t* dims, int num_dims,
                                  TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<TF_Tensor*> {
    UNIFIED_ASSIGN_OR_RETURN(const Shape shape, ToFullShape(dims, num_dims));
    const size_t size =
        dtype == TF_STRING ? sizeof(TF_TString) : TF_DataTypeSize(dtype);
    if (size == 0) {
      return InvalidArgument("cannot allocate a tensor of ", ToDType(dtype));
    }
    return AllocateTensor(ToDType(dtype), shape, shape.num_elements() * size);
  });
}

void TF_DeleteTensor(TF_Tensor* tensor) { delete tensor; }

TF_Tensor* TF_TensorMaybeMove(TF_Tensor* tensor) {
  if (tensor == nullptr || tensor->is_foreign) return nullptr;
  const Ref<Buffer>& buffer = tensor->memory.buffer();
  return !buffer || buffer->is_unique() ? tensor : nullptr;
}

TF_DataType TF_TensorType(const TF_Tensor* tensor) {
  return FromDType(tensor == nullptr ? DType::kInvalid : tensor->dtype);
}

int TF_NumDims(const TF_Tensor* tensor) {
  return tensor == nullptr ? -1 : tensor->shape.rank();
}

int64_t TF_Dim(const TF_Tensor* tensor, int axis) {
  return axis >= 0 && axis < TF_NumDims(tensor) ? tensor->shape[axis] : -1;
}

int64_t TF_TensorElementCount(const TF_Tensor* tensor) {
  return tensor == nullptr ? 0 : tensor->shape.num_elements();
}

size_t TF_TensorByteSize(const TF_Tensor* tensor) {
  return tensor == nullptr ? 0 : tensor->memory.byte_size();
}

void* TF_TensorData(const TF_Tensor* tensor) {
  if (tensor == nullptr || IsObjectType(tensor->memory.dtype())) return nullptr;
  return const_cast<void*>(tensor->memory.data());
}

void TF_SetShape(TF_Tensor* tensor, const int64_t* dims, int num_dims) {
  Guard(nullptr, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(tensor);
    UNIFIED_ASSIGN_OR_RETURN(tensor->shape, ToFullShape(dims, num_dims));
    return absl::OkStatus();
  });
}

void TF_TensorBitcastFrom(const TF_Tensor* from, TF_DataType dtype,
                          TF_Tensor* to, const int64_t* dims, int num_dims,
                          TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(from, to);
    UNIFIED_ASSIGN_OR_RETURN(Shape shape, ToFullShape(dims, num_dims));
    if (TF_DataTypeSize(dtype) == 0 ||
        TF_DataTypeSize(TF_TensorType(from)) == 0 ||
        BytesNeeded(ToDType(dtype), shape) !=
            BytesNeeded(from->dtype, from->shape)) {
      return InvalidArgument("cannot read ", from->dtype, from->shape, " as ",
                             ToDType(dtype), shape,
                             ": both must be numbers that take as many bytes");
    }
    *to = {ToDType(dtype), std::move(shape), from->memory, from->is_foreign};
    return absl::OkStatus();
  });
}

size_t TF_TensorDefaultAlignment() { return Buffer::kAlignment; }

bool TF_TensorIsAligned(const TF_Tensor* tensor) {
  return tensor != nullptr && IsAligned(TF_TensorData(tensor));
}

}  // extern "C"
}  // namespace unified::c_api
