// TensorFlow's packed tensors: one handle for a tensor on each of some devices.

#ifndef UNIFIED_API_SRC_PARALLEL_PACKED_DEVICE_H_
#define UNIFIED_API_SRC_PARALLEL_PACKED_DEVICE_H_

#include "absl/status/statusor.h"
#include "unified_api/abstract_tensor_handle.h"
#include "unified_api/eager_context.h"

namespace unified {

// A tensor of the device COMPOSITE:0, which is registered on first use. An op
// that takes it gets the stack of `components`. A call, a copy, or an op that
// takes a packed resource gets the first one that is on its own device.
absl::StatusOr<Handle> PackByDevice(EagerContext& context,
                                    HandleList components);

}  // namespace unified

#endif  // UNIFIED_API_SRC_PARALLEL_PACKED_DEVICE_H_
