// How every device reports a bad index of a gather or a scatter.

#ifndef UNIFIED_API_SRC_CORE_PROGRAM_INDEX_ERROR_H_
#define UNIFIED_API_SRC_CORE_PROGRAM_INDEX_ERROR_H_

#include <cstdint>

#include "absl/status/status.h"
#include "absl/types/span.h"

namespace unified {

// `index` has a number for each of `sizes`. `position` counts the tuples before
// it, through all the batches.
absl::Status IndexError(absl::Span<const int64_t> index, int64_t position,
                        absl::Span<const int64_t> sizes);

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_PROGRAM_INDEX_ERROR_H_
