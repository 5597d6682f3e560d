// Finds the devices of all OpenCL platforms.

#ifndef UNIFIED_API_SRC_DEVICES_GPU_OPENCL_DEVICES_H_
#define UNIFIED_API_SRC_DEVICES_GPU_OPENCL_DEVICES_H_

#include <cstdint>

#include "devices/gpu/discovery.h"

namespace unified::gpu::opencl {

enum class Kind : uint8_t { kGpu, kCpu };

// Adds those of one kind that can run the kernels, and why others cannot.
void FindDevices(Kind kind, Discovery& found);

}  // namespace unified::gpu::opencl

#endif  // UNIFIED_API_SRC_DEVICES_GPU_OPENCL_DEVICES_H_
