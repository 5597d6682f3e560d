// For kernels: joining arrays along their first axis and dividing them again,
// by the ops that do so. The arguments must be valid for those.

#ifndef UNIFIED_API_SRC_OPS_VARIANTS_ROWS_H_
#define UNIFIED_API_SRC_OPS_VARIANTS_ROWS_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/kernel_host.h"
#include "unified_api/array.h"

namespace unified {

// What joining no parts gives. Fails unless `row` is full.
absl::StatusOr<Array> NoRows(DType dtype, const Shape& row);

// There must be at least one part.
absl::StatusOr<Array> StackRows(KernelHost& host, absl::Span<const Array> rows);
absl::StatusOr<Array> ConcatRows(KernelHost& host,
                                 absl::Span<const Array> parts);

// None of the results is borrowed.
absl::StatusOr<std::vector<Array>> UnstackRows(KernelHost& host,
                                               const Array& whole);
absl::StatusOr<std::vector<Array>> SplitRows(KernelHost& host,
                                             const Array& whole,
                                             absl::Span<const int64_t> lengths);

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_VARIANTS_ROWS_H_
