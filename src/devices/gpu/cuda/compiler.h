// NVRTC, which turns a kernel's text into a cubin. It needs no GPU.

#ifndef UNIFIED_API_SRC_DEVICES_GPU_CUDA_COMPILER_H_
#define UNIFIED_API_SRC_DEVICES_GPU_CUDA_COMPILER_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "devices/gpu/cuda/libraries.h"

namespace unified::gpu::cuda {

// Thread-safe.
class CudaCompiler {
 public:
  // The newest one whose cubins a driver of CUDA `major` loads, and which knows
  // `architecture`, as 90 for sm_90.
  static absl::StatusOr<CudaCompiler> Find(int major, int architecture);

  // Its version and options.
  const std::string& identity() const { return identity_; }

  // `name` is for messages.
  absl::StatusOr<std::string> Compile(const std::string& name,
                                      const std::string& text) const;

 private:
  CudaCompiler(Nvrtc nvrtc, int architecture);

  Nvrtc nvrtc_;
  std::vector<std::string> options_;
  std::string identity_;
};

}  // namespace unified::gpu::cuda

#endif  // UNIFIED_API_SRC_DEVICES_GPU_CUDA_COMPILER_H_
