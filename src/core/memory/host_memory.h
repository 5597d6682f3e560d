// Aligned host memory for arrays and for the scratch space of plans.

#ifndef UNIFIED_API_SRC_CORE_MEMORY_HOST_MEMORY_H_
#define UNIFIED_API_SRC_CORE_MEMORY_HOST_MEMORY_H_

#include <cstddef>

namespace unified {

// A block aligned to Buffer::kAlignment, or null if memory has run out.
void* AllocateHostMemory(size_t size);

// `size` must be what was asked for. Large blocks are kept for reuse, up to a
// bound, since touching fresh pages costs more than most kernels do.
void FreeHostMemory(void* block, size_t size);

// Returns the kept blocks to the system.
void TrimHostMemory();

// Owns a block for the length of a scope. `data()` is null if memory ran out.
class HostBlock {
 public:
  explicit HostBlock(size_t size)
      : data_(AllocateHostMemory(size)), size_(size) {}
  HostBlock(const HostBlock&) = delete;
  HostBlock& operator=(const HostBlock&) = delete;
  ~HostBlock() { FreeHostMemory(data_, size_); }

  void* data() const { return data_; }

 private:
  void* data_;
  size_t size_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_MEMORY_HOST_MEMORY_H_
