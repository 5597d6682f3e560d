// The memory of one CUDA stream.

#ifndef UNIFIED_API_SRC_DEVICES_GPU_CUDA_POOL_H_
#define UNIFIED_API_SRC_DEVICES_GPU_CUDA_POOL_H_

#include <cstddef>
#include <mutex>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "devices/gpu/block_cache.h"
#include "devices/gpu/cuda/libraries.h"

namespace unified::gpu::cuda {

// CUDA's stream-ordered pool, behind a cache of small blocks that spares an
// eager op two calls of the driver. Thread-safe.
class Pool {
 public:
  // Takes over `pool`. The stream must outlive it.
  Pool(Opaque context, Opaque stream, Opaque pool)
      : context_(context), stream_(stream), pool_(pool) {}
  ~Pool();

  absl::StatusOr<void*> Allocate(size_t size);
  void Free(void* address, size_t size);
  // Waits for the stream, and gives all freed blocks back to the system.
  void Trim();

  // A block that is freed while it is lent stays until it has been returned as
  // often as it was lent.
  void Lend(void* address);
  void Return(void* address);

 private:
  struct Loan {
    int count = 0;
    // Of the block, once it has been freed.
    size_t freed_size = 0;
  };

  // These two need the lock.
  void Recycle(void* address, size_t size);
  void EmptyCache();

  Opaque context_;
  Opaque stream_;
  Opaque pool_;
  std::mutex mutex_;
  BlockCache cache_;
  absl::flat_hash_map<void*, Loan> loans_;
};

}  // namespace unified::gpu::cuda

#endif  // UNIFIED_API_SRC_DEVICES_GPU_CUDA_POOL_H_
