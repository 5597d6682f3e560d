// Freed blocks of a GPU's memory, kept for the next request of their size. With
// one queue, a block can be handed out while earlier work still uses it.

#ifndef UNIFIED_API_SRC_DEVICES_GPU_BLOCK_CACHE_H_
#define UNIFIED_API_SRC_DEVICES_GPU_BLOCK_CACHE_H_

#include <cstddef>
#include <vector>

#include "absl/container/flat_hash_map.h"

namespace unified::gpu {

// Not thread-safe.
class BlockCache {
 public:
  // Null if there is none.
  void* Take(size_t size);
  void Put(void* address, size_t size);
  std::vector<void*> TakeAll();

  // Whether it holds more than `bytes`, or very many blocks or sizes.
  bool Exceeds(size_t bytes) const;

 private:
  absl::flat_hash_map<size_t, std::vector<void*>> by_size_;
  size_t bytes_ = 0;
  size_t count_ = 0;
};

}  // namespace unified::gpu

#endif  // UNIFIED_API_SRC_DEVICES_GPU_BLOCK_CACHE_H_
