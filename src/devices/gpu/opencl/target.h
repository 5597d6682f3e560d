// An OpenCL device, and building kernels for it.

#ifndef UNIFIED_API_SRC_DEVICES_GPU_OPENCL_TARGET_H_
#define UNIFIED_API_SRC_DEVICES_GPU_OPENCL_TARGET_H_

#include <cstddef>
#include <string>

#include "absl/status/statusor.h"
#include "devices/gpu/driver.h"
#include "devices/gpu/kernel_cache.h"
#include "devices/gpu/opencl/library.h"

namespace unified::gpu::opencl {

struct Target {
  DriverInfo info;
  cl_device_id device;
  cl_context context = nullptr;
  bool is_cpu;
  // The size of the largest buffer.
  size_t max_block;
  std::string options;
  // The device and its compiler, with their versions.
  std::string identity;
};

// The kernel `name` of `text`, for the caller to release. Thread-safe.
absl::StatusOr<cl_kernel> BuildKernel(const Target& target,
                                      const KernelCache& cache,
                                      const std::string& name,
                                      const std::string& text);

}  // namespace unified::gpu::opencl

#endif  // UNIFIED_API_SRC_DEVICES_GPU_OPENCL_TARGET_H_
