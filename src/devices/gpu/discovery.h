// Finds the GPUs of this machine, by loading their drivers.

#ifndef UNIFIED_API_SRC_DEVICES_GPU_DISCOVERY_H_
#define UNIFIED_API_SRC_DEVICES_GPU_DISCOVERY_H_

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "devices/gpu/driver.h"
#include "unified_api/eager_context.h"

namespace unified::gpu {

struct FoundGpu {
  DriverInfo info;
  // Makes a queue and a pool of its own.
  std::function<absl::StatusOr<std::shared_ptr<Driver>>()> open;
};

struct Discovery {
  // All of one driver, in its order.
  std::vector<FoundGpu> gpus;
  // A sentence for each driver that was tried in vain, or for "off".
  std::vector<std::string> reasons;
};

// Fails if RuntimeOptions::gpu, or else UNIFIED_GPU, is none of its values. It
// loads nothing.
absl::Status CheckGpuOption(const RuntimeOptions& options);

// Follows RuntimeOptions::gpu and allow_tf32, which have been checked.
Discovery FindGpus(const RuntimeOptions& options);

}  // namespace unified::gpu

#endif  // UNIFIED_API_SRC_DEVICES_GPU_DISCOVERY_H_
