// Where an eager op runs, and how its inputs get there.

#ifndef UNIFIED_API_SRC_EXEC_PLACEMENT_H_
#define UNIFIED_API_SRC_EXEC_PLACEMENT_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "core/kernel_host.h"
#include "exec/device_set.h"
#include "exec/executor.h"
#include "unified_api/abstract_operation.h"
#include "unified_api/custom_device.h"

namespace unified {

// One of the two is set.
struct Placement {
  Executor* executor = nullptr;
  CustomDevice* custom = nullptr;
};

// The device that `operation` names, or else the custom device of its inputs,
// or else the context's own. A custom device's resource draws the op to it
// whatever it names.
absl::StatusOr<Placement> PlaceOperation(const AbstractOperation& operation,
                                         DeviceSet& devices);

// The inputs as `executor` is to be given them, if the copy policy allows.
absl::StatusOr<ArrayList> InputsOn(const AbstractOperation& operation,
                                   Executor& executor, DeviceSet& devices);

// See EagerContext::CopyToDevice.
absl::StatusOr<Handle> CopyTensorTo(const Handle& tensor, std::string_view name,
                                    DeviceSet& devices);

// The full name of the device whose memory holds `tensor`.
std::string_view BackingDeviceOf(const AbstractTensorHandle& tensor);

}  // namespace unified

#endif  // UNIFIED_API_SRC_EXEC_PLACEMENT_H_
