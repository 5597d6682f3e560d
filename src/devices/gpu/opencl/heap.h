// Addresses for OpenCL's buffers, which have none that the host could know.

#ifndef UNIFIED_API_SRC_DEVICES_GPU_OPENCL_HEAP_H_
#define UNIFIED_API_SRC_DEVICES_GPU_OPENCL_HEAP_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>

#include "absl/status/statusor.h"
#include "devices/gpu/block_cache.h"
#include "devices/gpu/opencl/library.h"
#include "devices/gpu/opencl/target.h"

namespace unified::gpu::opencl {

struct Place {
  cl_mem buffer;
  size_t offset;
};

// Each block is a buffer with a made-up range of addresses. Thread-safe.
class Heap {
 public:
  // Both must outlive it.
  Heap(const Target& target, cl_command_queue queue)
      : target_(target), queue_(queue) {}
  ~Heap();

  absl::StatusOr<void*> Allocate(size_t size);
  void Free(void* address);
  // Releases the freed blocks, and waits for the queue so that they are gone.
  void Trim();

  // Fails unless the `size` bytes lie in one block.
  absl::StatusOr<Place> Locate(const void* address, size_t size) const;

 private:
  struct Block {
    cl_mem buffer;
    size_t size;
  };

  // These two need the lock. Null if the memory has run out.
  absl::StatusOr<void*> NewBlock(size_t size);
  void ReleaseFreed();

  const Target& target_;
  cl_command_queue queue_;
  mutable std::mutex mutex_;
  // By address, the freed ones included.
  std::map<uintptr_t, Block> blocks_;
  BlockCache freed_;
  size_t bytes_held_ = 0;
  size_t bytes_in_use_ = 0;
  size_t peak_in_use_ = 0;
  // No host pointer is this high, so that mixing the two up fails at once.
  uintptr_t next_address_ = uintptr_t{1} << 62;
};

}  // namespace unified::gpu::opencl

#endif  // UNIFIED_API_SRC_DEVICES_GPU_OPENCL_HEAP_H_
