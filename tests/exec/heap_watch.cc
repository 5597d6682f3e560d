#include "tests/exec/heap_watch.h"

#include <malloc.h>

#include <cstddef>
#include <cstdint>

#include "absl/base/config.h"
#include "core/host_memory_counts.h"

namespace {

constinit thread_local int64_t allocations = 0;

}  // namespace

// NOLINTBEGIN(*-reserved-identifier,cert-dcl*,*-identifier-naming): the names
// are the C library's and the sanitizer's.
#ifdef ABSL_HAVE_ADDRESS_SANITIZER
extern "C" size_t __sanitizer_get_current_allocated_bytes();
extern "C" void __sanitizer_malloc_hook(const volatile void* /*block*/,
                                        size_t /*size*/) {
  ++allocations;
}
#else
extern "C" void* __libc_malloc(size_t size);
extern "C" void* malloc(size_t size) noexcept {
  ++allocations;
  return __libc_malloc(size);
}
#endif
// NOLINTEND(*-reserved-identifier,cert-dcl*,*-identifier-naming)

namespace unified {

int64_t AllocationsIn(absl::FunctionRef<void()> work) {
  const int64_t before = allocations + BlocksWithoutMalloc();
  work();
  return allocations + BlocksWithoutMalloc() - before;
}

int64_t HeapBytesInUse() {
#ifdef ABSL_HAVE_ADDRESS_SANITIZER
  return static_cast<int64_t>(__sanitizer_get_current_allocated_bytes());
#else
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<int64_t>(heap.uordblks + heap.hblkhd) + LargeBlockBytes();
#endif
}

}  // namespace unified
