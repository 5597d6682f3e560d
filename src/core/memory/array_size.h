// The memory that an array takes.

#ifndef UNIFIED_API_SRC_CORE_MEMORY_ARRAY_SIZE_H_
#define UNIFIED_API_SRC_CORE_MEMORY_ARRAY_SIZE_H_

#include <cstddef>

#include "absl/status/statusor.h"
#include "unified_api/dtype.h"
#include "unified_api/shape.h"

namespace unified {

// Fails if no array can have this dtype and shape.
absl::StatusOr<size_t> ByteSizeOfArray(DType dtype, const Shape& shape);

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_MEMORY_ARRAY_SIZE_H_
