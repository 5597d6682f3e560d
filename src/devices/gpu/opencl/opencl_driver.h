// The driver for one OpenCL device.

#ifndef UNIFIED_API_SRC_DEVICES_GPU_OPENCL_OPENCL_DRIVER_H_
#define UNIFIED_API_SRC_DEVICES_GPU_OPENCL_OPENCL_DRIVER_H_

#include <memory>

#include "absl/status/statusor.h"
#include "devices/gpu/driver.h"
#include "devices/gpu/opencl/target.h"

namespace unified::gpu::opencl {

absl::StatusOr<std::shared_ptr<Driver>> OpenDriver(const Target& target);

}  // namespace unified::gpu::opencl

#endif  // UNIFIED_API_SRC_DEVICES_GPU_OPENCL_OPENCL_DRIVER_H_
