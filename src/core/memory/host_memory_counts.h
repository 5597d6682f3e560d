// The host memory that malloc's own statistics do not see.

#ifndef UNIFIED_API_SRC_CORE_MEMORY_HOST_MEMORY_COUNTS_H_
#define UNIFIED_API_SRC_CORE_MEMORY_HOST_MEMORY_COUNTS_H_

#include <cstdint>

namespace unified {

// Of the large blocks that are in use, in the whole process.
int64_t LargeBlockBytes();

// How many blocks this thread has been given without a call of malloc.
int64_t BlocksWithoutMalloc();

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_MEMORY_HOST_MEMORY_COUNTS_H_
