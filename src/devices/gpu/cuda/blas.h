// Matrix products through cuBLAS.

#ifndef UNIFIED_API_SRC_DEVICES_GPU_CUDA_BLAS_H_
#define UNIFIED_API_SRC_DEVICES_GPU_CUDA_BLAS_H_

#include <mutex>
#include <optional>

#include "absl/status/status.h"
#include "devices/gpu/cuda/libraries.h"
#include "devices/gpu/cuda/pool.h"
#include "devices/gpu/driver.h"

namespace unified::gpu::cuda {

// Loads the library when it is first needed. Thread-safe.
class Blas {
 public:
  // `major` is the driver's version. The stream and the pool must outlive it.
  Blas(Opaque context, Opaque stream, Pool& pool, int major, bool allow_tf32)
      : context_(context),
        stream_(stream),
        pool_(pool),
        major_(major),
        allow_tf32_(allow_tf32) {}
  ~Blas();

  bool IsInstalled();
  // As Driver::Gemm, for float and double.
  absl::Status Gemm(const GemmCall& call);

 private:
  // Needs the lock and the context.
  absl::Status Start();

  Opaque context_;
  Opaque stream_;
  Pool& pool_;
  const int major_;
  const bool allow_tf32_;
  std::once_flag searched_;
  std::optional<Cublas> library_;
  std::mutex mutex_;
  Opaque handle_ = nullptr;
  void* workspace_ = nullptr;
};

}  // namespace unified::gpu::cuda

#endif  // UNIFIED_API_SRC_DEVICES_GPU_CUDA_BLAS_H_
