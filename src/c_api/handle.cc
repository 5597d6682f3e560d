#include "c_api/handle.h"

#include <utility>

#include "c_api/devices.h"
#include "c_api/status.h"
#include "c_api/tensor.h"
#include "core/status.h"
#include "tensorflow/c/c_api_experimental.h"
#include "tensorflow/c/eager/c_api_experimental.h"

namespace unified::c_api {
namespace {

// The body of a function that gives `read(array)` for the handle's value.
template <typename T, typename Reader>
T Read(TFE_TensorHandle* handle, TF_Status* status, T fallback, Reader read) {
  const auto body = [&]() -> absl::StatusOr<T> {
    UNIFIED_REQUIRE_NON_NULL(handle);
    return read(Unwrap(handle)->array());
  };
  return Guard(status, body, fallback);
}

}  // namespace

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
    return NewHandle(Array::CopyOf(ToDType(dtype), data, 1, {}));
  });
}

void TFE_DeleteTensorHandle(TFE_TensorHandle* handle) {
  Handle::Adopt(Unwrap(handle));
}

TFE_TensorHandle* TFE_TensorHandleCopySharingTensor(TFE_TensorHandle* handle,
                                                    TF_Status* status) {
  return Read<TFE_TensorHandle*>(handle, status, nullptr, [&](const Array&) {
    return WrapEager(ShareHandle(handle).Detach());
  });
}

TFE_TensorHandle* TFE_TensorHandleCopyToDevice(TFE_TensorHandle* handle,
                                               TFE_Context* context,
                                               const char* device_name,
                                               TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<TFE_TensorHandle*> {
    UNIFIED_REQUIRE_NON_NULL(handle, context, device_name);
    UNIFIED_ASSIGN_OR_RETURN(const auto device, DeviceName::Parse(device_name));
    UNIFIED_RETURN_IF_ERROR(device.CheckPlaceable(/*soft_placement=*/false));
    return WrapEager(ShareHandle(handle).Detach());
  });
}

TF_Tensor* TFE_TensorHandleResolve(TFE_TensorHandle* handle,
                                   TF_Status* status) {
  return Read<TF_Tensor*>(handle, status, nullptr, NewTensor);
}

TF_DataType TFE_TensorHandleDataType(TFE_TensorHandle* handle) {
  return FromDType(handle == nullptr ? DType::kInvalid
                                     : Unwrap(handle)->dtype());
}

int TFE_TensorHandleNumDims(TFE_TensorHandle* handle, TF_Status* status) {
  return Read(handle, status, -1,
              [](const Array& array) { return array.shape().rank(); });
}

int64_t TFE_TensorHandleDim(TFE_TensorHandle* handle, int axis,
                            TF_Status* status) {
  return Read<int64_t>(
      handle, status, -1, [&](const Array& array) -> absl::StatusOr<int64_t> {
        const Shape& shape = array.shape();
        if (axis >= 0 && axis < shape.rank()) return shape[axis];
        return InvalidArgument("the shape ", shape, " has no axis ", axis);
      });
}

int64_t TFE_TensorHandleNumElements(TFE_TensorHandle* handle,
                                    TF_Status* status) {
  return Read<int64_t>(handle, status, -1,
                       [](const Array& array) { return array.num_elements(); });
}

const char* TFE_TensorHandleDeviceName(TFE_TensorHandle* handle,
                                       TF_Status* status) {
  return Read<const char*>(handle, status, nullptr,
                           [](const Array&) { return kCpuName; });
}

const char* TFE_TensorHandleBackingDeviceName(TFE_TensorHandle* handle,
                                              TF_Status* status) {
  return TFE_TensorHandleDeviceName(handle, status);
}

const char* TFE_TensorHandleDeviceType(TFE_TensorHandle* handle,
                                       TF_Status* status) {
  return Read<const char*>(handle, status, nullptr,
                           [](const Array&) { return kCpuType; });
}

int TFE_TensorHandleDeviceID(TFE_TensorHandle* handle, TF_Status* status) {
  return Read(handle, status, -1, [](const Array&) { return 0; });
}

void TFE_TensorHandleGetStatus(TFE_TensorHandle* handle, TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(handle);
    return absl::OkStatus();
  });
}

}  // extern "C"
}  // namespace unified::c_api
