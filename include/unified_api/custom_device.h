// Devices of your own, which take ops before the library does.

#ifndef UNIFIED_API_CUSTOM_DEVICE_H_
#define UNIFIED_API_CUSTOM_DEVICE_H_

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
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

  // Decides about an op that names no custom device, and whose first input from
  // one is its own. If it says no, the op gets copies from CopyFromDevice.
  // Without an answer it gets the op, unless that names another device and
  // takes none of its resources.
  virtual std::optional<bool> Claims(const AbstractOperation& /*operation*/) {
    return std::nullopt;
  }
};

// The base of a custom device's handles. Their `device_name()` is the full name
// under which the device is registered.
class CustomDeviceTensor : public AbstractTensorHandle {
 public:
  std::string_view device_name() const override = 0;

  // The tensors of other devices that it wraps, if any; each is a whole value,
  // not a piece of one. A trace learns from them what a variable holds. Where
  // the library needs one value on the host, as for a checkpoint or an eager
  // Cond, they must agree. Without any, it calls CopyFromDevice.
  virtual absl::Span<const Handle> components() const { return {}; }

  // What printing it shows: by default its components, and its device.
  virtual std::string Summary() const;

  static bool classof(const AbstractTensorHandle* handle) {
    return handle->kind() == Kind::kCustomDevice;
  }

 protected:
  CustomDeviceTensor() : AbstractTensorHandle(Kind::kCustomDevice) {}
};

// The inputs of `operation`, and then the captures of the function that it
// calls, if it calls one. Any of them may be a custom device's.
HandleList AllInputsOf(const AbstractOperation& operation);

// Executes what `operation` would, in its context, but on the named device and
// with `inputs` in place of AllInputsOf(operation). Threads may replay one
// operation at once.
absl::StatusOr<HandleList> ReplayOn(std::string_view device,
                                    const AbstractOperation& operation,
                                    absl::Span<const Handle> inputs);

}  // namespace unified

#endif  // UNIFIED_API_CUSTOM_DEVICE_H_
