// Quick allocation for the objects that each op makes and deletes.

#ifndef UNIFIED_API_SRC_CORE_MEMORY_IN_HOST_MEMORY_H_
#define UNIFIED_API_SRC_CORE_MEMORY_IN_HOST_MEMORY_H_

#include <cstddef>
#include <new>

#include "core/memory/host_memory.h"

namespace unified {

// A base class. Each thread keeps some tiny blocks of host memory at hand.
struct InHostMemory {
  // NOLINTNEXTLINE(*-new-delete-*,cert-dcl54-cpp): its partner takes the size.
  static void* operator new(size_t size) {
    if (void* block = AllocateHostMemory(size)) return block;
    throw std::bad_alloc();
  }
  static void operator delete(void* block, size_t size) {
    FreeHostMemory(block, size);
  }
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_MEMORY_IN_HOST_MEMORY_H_
