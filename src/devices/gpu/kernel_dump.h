// Writes out kernels, for people and for scripts/check-gpu-kernels.

#ifndef UNIFIED_API_SRC_DEVICES_GPU_KERNEL_DUMP_H_
#define UNIFIED_API_SRC_DEVICES_GPU_KERNEL_DUMP_H_

#include "absl/status/status.h"
#include "devices/gpu/dialect.h"

namespace unified::gpu {

// If the environment variable UNIFIED_GPU_DUMP names a folder, writes the CUDA
// text of `source` to a file there, whichever driver is in use. Equal texts
// share a file.
absl::Status DumpKernel(const KernelSource& source);

}  // namespace unified::gpu

#endif  // UNIFIED_API_SRC_DEVICES_GPU_KERNEL_DUMP_H_
