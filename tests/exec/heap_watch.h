// What the test program has asked of the heap.

#ifndef UNIFIED_API_TESTS_EXEC_HEAP_WATCH_H_
#define UNIFIED_API_TESTS_EXEC_HEAP_WATCH_H_

#include <cstdint>

#include "absl/functional/function_ref.h"

namespace unified {

// How many blocks this thread allocates while `work` runs.
int64_t AllocationsIn(absl::FunctionRef<void()> work);

int64_t HeapBytesInUse();

}  // namespace unified

#endif  // UNIFIED_API_TESTS_EXEC_HEAP_WATCH_H_
