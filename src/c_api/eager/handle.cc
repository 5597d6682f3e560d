#include "c_api/eager/handle.h"

#include <utility>

#include "c_api/eager/context.h"
#include "c_api/eager/custom_tensor.h"
#include "c_api/status.h"
#include "c_api/tensor.h"
#include "core/device_name.h"
#include "core/status.h"
#include "exec/placement.h"
#include "formats/conversion.h"
#include "tensorflow/c/c_api_experimental.h"
#include "tensorflow/c/eager/c_api_experimental.h"
#include "unified_api/casting.h"
#include "unified_api/error.h"

namespace unified::c_api {
namespace {

// The body of a function that gives `read(tensor)` for the handle's tensor.
template <typename T, typename Reader>
T Read(TFE_TensorHandle* handle, TF_Status* status, T fallback, Reader read) {
  const auto body = [&]() -> absl::StatusOr<T> {
    UNIFIED_REQUIRE_NON_NULL(handle);
    return read(*Unwrap(handle));
  };
  return Guard(status, body, fallback);
}

using Tensor = AbstractTensorHandle;

absl::StatusOr<DeviceName> DeviceOf(const Tensor& tensor) {
  return DeviceName::Parse(tensor.device_name());
}

}  // namespace

AbstractTensorHandle* AwaitValue(const AbstractTensorHandle& pending) {
  return OrThrow(cast<PendingTensor>(pending).Await()).get();
}

absl::StatusOr<Array> ValueOf(TFE_TensorHandle* handle) {
  UNIFIED_REQUIRE_NON_NULL(handle);
  if (const auto* eager = dyn_cast<EagerTensor>(Unwrap(handle)))
    return eager->array();
  return InvalidArgument("the tensor is on the custom device ",
                         Quoted(Unwrap(handle)->device_name()),
                         "; copy it to a built-in one first");
}

absl::StatusOr<TFE_TensorHandle*> NewHandle(absl::StatusOr<Array> value) {
  if (!value.ok()) return value.status();
  return WrapEager(MakeRef<EagerTensor>(*std::move(value)).Detach());
}

extern "C" {

TFE_TensorHandle* TFE_NewTensorHandle(const TF_Tensor* tensor,
                                      TF_Status* status) {
  return Guard(status, [&] { return NewHandle(ShareValue(tensor)); });
}

TFE_TensorHandle* TFE_NewTensorHandleFromTensor(TFE_Context* /*context*/,
                                                TF_Tensor* tensor,
                                                TF_Status* status) {
  return TFE_NewTensorHandle(tensor, status);
}

TFE_TensorHandle* TFE_NewTensorHandleFromScalar(TF_DataType dtype, void* data,
                                                size_t length,
                                                TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<TFE_TensorHandle*> {
    UNIFIED_REQUIRE_NON_NULL(data);
    if (length == 0 || length != TF_DataTypeSize(dtype)) {
      return InvalidArgument("one number of ", ToDType(dtype), " cannot take ",
                             Count(length, "byte"));
    }
    UNIFIED_ASSIGN_OR_RETURN(const Array value,
                             Array::CopyOf(ToDType(dtype), data, 1, {}));
    return NewHandle(WithProperBools(value));
  });
}

void TFE_DeleteTensorHandle(TFE_TensorHandle* handle) {
  Handle::Adopt(UnwrapAsIs(handle));
}

TFE_TensorHandle* TFE_TensorHandleCopySharingTensor(TFE_TensorHandle* handle,
                                                    TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<TFE_TensorHandle*> {
    UNIFIED_REQUIRE_NON_NULL(handle);
    return WrapEager(Handle::Share(UnwrapAsIs(handle)).Detach());
  });
}

TFE_TensorHandle* TFE_TensorHandleCopyToDevice(TFE_TensorHandle* handle,
                                               TFE_Context* context,
                                               const char* device_name,
                                               TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<TFE_TensorHandle*> {
    UNIFIED_REQUIRE_NON_NULL(handle, context, device_name);
    UNIFIED_ASSIGN_OR_RETURN(
        Handle copy,
        context->eager().CopyToDevice(ShareHandle(handle), device_name));
    return WrapEager(std::move(copy).Detach());
  });
}

TF_Tensor* TFE_TensorHandleResolve(TFE_TensorHandle* handle,
                                   TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<TF_Tensor*> {
    UNIFIED_REQUIRE_NON_NULL(handle);
    UNIFIED_ASSIGN_OR_RETURN(const Handle readable,
                             Readable(ShareHandle(handle)));
    UNIFIED_ASSIGN_OR_RETURN(Array value, ValueOf(WrapEager(readable.get())));
    return NewTensor(std::move(value));
  });
}

TF_DataType TFE_TensorHandleDataType(TFE_TensorHandle* handle) {
  return FromDType(handle == nullptr ? DType::kInvalid
                                     : UnwrapAsIs(handle)->dtype());
}

int TFE_TensorHandleNumDims(TFE_TensorHandle* handle, TF_Status* status) {
  return Read(handle, status, -1,
              [](const Tensor& tensor) -> absl::StatusOr<int> {
                UNIFIED_RETURN_IF_ERROR(CheckShapeKnown(tensor));
                return tensor.shape().rank();
              });
}

int64_t TFE_TensorHandleDim(TFE_TensorHandle* handle, int axis,
                            TF_Status* status) {
  return Read<int64_t>(
      handle, status, -1, [&](const Tensor& tensor) -> absl::StatusOr<int64_t> {
        UNIFIED_RETURN_IF_ERROR(CheckShapeKnown(tensor));
        const Shape& shape = tensor.shape();
        if (axis >= 0 && axis < shape.rank()) return shape[axis];
        return InvalidArgument("the shape ", shape, " has no axis ", axis);
      });
}

int64_t TFE_TensorHandleNumElements(TFE_TensorHandle* handle,
                                    TF_Status* status) {
  return Read<int64_t>(handle, status, -1,
                       [](const Tensor& tensor) -> absl::StatusOr<int64_t> {
                         UNIFIED_RETURN_IF_ERROR(CheckShapeKnown(tensor));
                         return tensor.shape().num_elements();
                       });
}

const char* TFE_TensorHandleDeviceName(TFE_TensorHandle* handle,
                                       TF_Status* status) {
  return Read<const char*>(handle, status, nullptr, [](const Tensor& tensor) {
    return DeviceName::Kept(tensor.device_name());
  });
}

const char* TFE_TensorHandleBackingDeviceName(TFE_TensorHandle* handle,
                                              TF_Status* status) {
  return Read<const char*>(handle, status, nullptr, [](const Tensor& tensor) {
    return DeviceName::Kept(BackingDeviceOf(tensor));
  });
}

const char* TFE_TensorHandleDeviceType(TFE_TensorHandle* handle,
                                       TF_Status* status) {
  return Read<const char*>(
      handle, status, nullptr,
      [](const Tensor& tensor) -> absl::StatusOr<const char*> {
        UNIFIED_ASSIGN_OR_RETURN(const DeviceName name, DeviceOf(tensor));
        return DeviceName::Kept(name.type.value_or(kCpuType));
      });
}

int TFE_TensorHandleDeviceID(TFE_TensorHandle* handle, TF_Status* status) {
  return Read(
      handle, status, -1, [](const Tensor& tensor) -> absl::StatusOr<int> {
        UNIFIED_ASSIGN_OR_RETURN(const DeviceName name, DeviceOf(tensor));
        return name.id.value_or(0);
      });
}

void TFE_TensorHandleGetStatus(TFE_TensorHandle* handle, TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(handle);
    const auto* pending = dyn_cast<PendingTensor>(UnwrapAsIs(handle));
    return pending != nullptr ? pending->Await().status() : absl::OkStatus();
  });
}

}  // extern "C"
}  // namespace unified::c_api
