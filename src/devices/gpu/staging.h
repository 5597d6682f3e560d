// Uploads that do not wait for the GPU. The bytes are copied into a ring of
// slabs, from which the queue fetches them when it gets there.

#ifndef UNIFIED_API_SRC_DEVICES_GPU_STAGING_H_
#define UNIFIED_API_SRC_DEVICES_GPU_STAGING_H_

#include <array>
#include <cstddef>
#include <mutex>

#include "absl/status/status.h"

namespace unified::gpu {

// Thread-safe. A driver derives from it, and frees the slabs once it is idle.
class Staging {
 public:
  static constexpr size_t kSlabSize = size_t{2} << 20;
  static constexpr size_t kNumSlabs = 8;

  virtual ~Staging() = default;

  // Waits only when the queue is a whole ring behind.
  absl::Status Upload(void* to, const void* from, size_t size);

 protected:
  struct Slab {
    // Null until it is first needed.
    char* bytes = nullptr;
    // The driver's event.
    void* fence = nullptr;
  };

  const std::array<Slab, kNumSlabs>& slabs() const { return slabs_; }

 private:
  // Gives the slab kSlabSize bytes.
  virtual absl::Status Create(Slab& slab) = 0;
  virtual absl::Status EnqueueCopy(void* to, const void* from, size_t size) = 0;
  virtual absl::Status EnqueueFence(Slab& slab) = 0;
  virtual absl::Status AwaitFence(Slab& slab) = 0;

  absl::Status NextSlab();

  std::mutex mutex_;
  std::array<Slab, kNumSlabs> slabs_;
  // It begins as if at the end of a round.
  size_t current_ = kNumSlabs - 1;
  size_t used_ = kSlabSize;
};

}  // namespace unified::gpu

#endif  // UNIFIED_API_SRC_DEVICES_GPU_STAGING_H_
