// Finds NVIDIA's GPUs.

#ifndef UNIFIED_API_SRC_DEVICES_GPU_CUDA_DEVICES_H_
#define UNIFIED_API_SRC_DEVICES_GPU_CUDA_DEVICES_H_

#include "devices/gpu/discovery.h"

namespace unified::gpu::cuda {

// Adds those that can run the kernels, and why others cannot.
void FindDevices(bool allow_tf32, Discovery& found);

}  // namespace unified::gpu::cuda

#endif  // UNIFIED_API_SRC_DEVICES_GPU_CUDA_DEVICES_H_
