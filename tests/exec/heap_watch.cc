#include "tests/exec/heap_watch.h"

#include <cstddef>
#include <cstdint>

#include "absl/base/config.h"
#include "core/memory/host_memory_counts.h"
#include "tests/support/live_heap.h"

namespace {

constinit thread_local int64_t allocations = 0;

}  // namespace

// NOLINTBEGIN(*-reserved-identifier,cert-dcl*,*-identifier-naming): the names
// are the C library's and the sanitizer's.
#ifdef ABSL_HAVE_ADDRESS_SANITIZER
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

int64_t HeapBytesInUse() { return MallocBytesInUse() + LargeBlockBytes(); }

}  // namespace unified
