// The handles that TFE_NewCustomDeviceTensorHandle makes.

#ifndef UNIFIED_API_SRC_C_API_EAGER_CUSTOM_TENSOR_H_
#define UNIFIED_API_SRC_C_API_EAGER_CUSTOM_TENSOR_H_

#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/device_name.h"
#include "tensorflow/c/eager/c_api.h"
#include "unified_api/abstract_tensor_handle.h"
#include "unified_api/custom_device.h"

namespace unified::c_api {

// Whether it has all five parts.
bool IsFullName(const DeviceName& name);

// The custom device with this full name, or null.
CustomDevice* FindCustomDevice(const TFE_Context& context,
                               std::string_view name);

// Fails if it is a custom device's, and that cannot tell its shape.
absl::Status CheckShapeKnown(const AbstractTensorHandle& tensor);

// `tensor`, or if it is one of those handles, its device's copy on the CPU.
absl::StatusOr<Handle> Readable(Handle tensor);

// The `data` of one of those handles.
absl::StatusOr<void*> CustomDataOf(const AbstractTensorHandle& tensor);

}  // namespace unified::c_api

#endif  // UNIFIED_API_SRC_C_API_EAGER_CUSTOM_TENSOR_H_
