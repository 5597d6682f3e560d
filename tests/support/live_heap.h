// Whether work that is repeated keeps memory.

#ifndef UNIFIED_API_TESTS_SUPPORT_LIVE_HEAP_H_
#define UNIFIED_API_TESTS_SUPPORT_LIVE_HEAP_H_

#include <malloc.h>

#include <cstddef>
#include <cstdint>

#include "absl/base/config.h"

#if defined(ABSL_HAVE_ADDRESS_SANITIZER) || defined(ABSL_HAVE_THREAD_SANITIZER)
#define UNIFIED_TEST_SANITIZED_HEAP
// NOLINTNEXTLINE(*-reserved-identifier,cert-dcl*,*-identifier-naming)
extern "C" size_t __sanitizer_get_current_allocated_bytes();
#endif

namespace unified {

// What malloc has handed out, on all threads.
inline int64_t MallocBytesInUse() {
#ifdef UNIFIED_TEST_SANITIZED_HEAP
  return static_cast<int64_t>(__sanitizer_get_current_allocated_bytes());
#else
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<int64_t>(heap.uordblks + heap.hblkhd);
#endif
}

// `count`, or under a sanitizer, which is many times slower, `fewer`.
constexpr int UnlessSanitized([[maybe_unused]] int count,
                              [[maybe_unused]] int fewer) {
#ifdef UNIFIED_TEST_SANITIZED_HEAP
  return fewer;
#else
  return count;
#endif
}

// The bytes that `count` calls of `turn` keep, after `warm_up` calls have
// filled the caches. It is passed 0, 1, 2 and so on.
template <typename Turn>
int64_t BytesKeptBy(int warm_up, int count, Turn turn) {
  for (int i = 0; i < warm_up; ++i) turn(i);
  const int64_t before = MallocBytesInUse();
  for (int i = warm_up; i < warm_up + count; ++i) turn(i);
  return MallocBytesInUse() - before;
}

}  // namespace unified

#endif  // UNIFIED_API_TESTS_SUPPORT_LIVE_HEAP_H_
