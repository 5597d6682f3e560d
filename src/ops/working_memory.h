// Holding what kernels and lowerings build outside arrays to the limits. A few
// bytes of a graph can size these: an empty tensor has any other sizes.

#ifndef UNIFIED_API_SRC_OPS_WORKING_MEMORY_H_
#define UNIFIED_API_SRC_OPS_WORKING_MEMORY_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "core/memory/host_memory.h"

namespace unified {

// Throws Error if there is no room, which becomes the status of a host kernel.
void* AllocateWorkingMemory(size_t size);

template <typename T>
struct WorkingAllocator {
  using value_type = T;

  WorkingAllocator() = default;
  template <typename U>
  // NOLINTNEXTLINE(google-explicit-constructor): containers convert it.
  WorkingAllocator(const WorkingAllocator<U>& /*other*/) {}

  T* allocate(size_t count) {
    return static_cast<T*>(AllocateWorkingMemory(count * sizeof(T)));
  }
  void deallocate(T* items, size_t count) {
    FreeHostMemory(items, count * sizeof(T));
  }

  friend bool operator==(WorkingAllocator, WorkingAllocator) = default;
};

// For host kernels: a vector that counts as memory in use.
template <typename T>
using WorkingVector = std::vector<T, WorkingAllocator<T>>;

// Adds up the text of a result before it is written.
class TextMeter {
 public:
  // Fails unless there is room for `count` more pieces of `size` bytes.
  absl::Status Add(uint64_t count, uint64_t size);

 private:
  uint64_t bytes_ = 0;
};

// For a lowering that emits `steps` primitives for each of `turns`, where an
// input's size or value says how many those are.
absl::Status CheckRoomToUnroll(int64_t turns, int steps);

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_WORKING_MEMORY_H_
