// The driver for one CUDA device.

#ifndef UNIFIED_API_SRC_DEVICES_GPU_CUDA_CUDA_DRIVER_H_
#define UNIFIED_API_SRC_DEVICES_GPU_CUDA_CUDA_DRIVER_H_

#include <memory>

#include "absl/status/statusor.h"
#include "devices/gpu/cuda/compiler.h"
#include "devices/gpu/driver.h"

namespace unified::gpu::cuda {

struct Target {
  DriverInfo info;
  int device;
  // Of the CUDA version that NVIDIA's driver has.
  int major;
  CudaCompiler compiler;
  bool allow_tf32;
};

absl::StatusOr<std::shared_ptr<Driver>> OpenDriver(const Target& target);

}  // namespace unified::gpu::cuda

#endif  // UNIFIED_API_SRC_DEVICES_GPU_CUDA_CUDA_DRIVER_H_
