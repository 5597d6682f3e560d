// Devices of your own, which take ops before the library does.

#ifndef UNIFIED_API_CUSTOM_DEVICE_H_
#define UNIFIED_API_CUSTOM_DEVICE_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "unified_api/abstract_operation.h"
#include "unified_api/abstract_tensor_handle.h"

namespace unified {

// Register one with EagerContext::RegisterCustomDevice. It gets the eager ops
// and calls that name it or take one of its resources, and those that name no
// device and take one of its tensors. Several threads may call it at once.
class CustomDevice {
 public:
  virtual ~CustomDevice() = default;

  // One of its own tensors with the value of `tensor`, which is not its own.
  virtual absl::StatusOr<Handle> CopyToDevice(const Handle& tensor) = 0;
  // The value of one of its own tensors on the device with this full name.
  virtual absl::StatusOr<Handle> CopyFromDevice(const Handle& tensor,
                                                std::string_view device) = 0;
  // Gives all outputs of `operation`, whose inputs may be on any device.
  virtual absl::StatusOr<HandleList> Execute(
      const AbstractOperation& operation) = 0;
};

// The base of a custom device's handles. Their `device_name()` is the full name
// under which the device is registered.
class CustomDeviceTensor : public AbstractTensorHandle {
 public:
  std::string_view device_name() const override = 0;

  static bool classof(const AbstractTensorHandle* handle) {
    return handle->kind() == Kind::kCustomDevice;
  }

 protected:
  CustomDeviceTensor() : AbstractTensorHandle(Kind::kCustomDevice) {}
};

}  // namespace unified

#endif  // UNIFIED_API_CUSTOM_DEVICE_H_
