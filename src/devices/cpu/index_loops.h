// The innermost loops of Gather and Scatter.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_INDEX_LOOPS_H_
#define UNIFIED_API_SRC_DEVICES_CPU_INDEX_LOOPS_H_

#include <cstddef>
#include <cstdint>
#include <limits>

#include "core/program/primitives.h"
#include "unified_api/dtype.h"

namespace unified {

// The offset of a slice whose index is skipped.
inline constexpr int64_t kSkippedSlice = std::numeric_limits<int64_t>::min();

// Pairs of equally long runs of memory: slice i, at `tensor + offsets[i]`, and
// row i, at `rows + i * row_stride`. All distances are in bytes.
struct SlicePairs {
  std::byte* tensor;
  const int64_t* offsets;
  std::byte* rows;
  int64_t row_stride;
  int64_t count;
  int64_t row_bytes;
};

// Goes through the pairs in order. On strings it may throw std::bad_alloc.
using SliceLoop = void (*)(SlicePairs pairs);

// Copies slices to rows.
SliceLoop ChooseGatherLoop(DType dtype, int64_t row_bytes);

// Applies rows to slices. Null if `op` has no meaning for `dtype`.
SliceLoop ChooseScatterLoop(ScatterOp op, DType dtype, int64_t row_bytes);

}  // namespace unified

#endif  // UNIFIED_API_SRC_DEVICES_CPU_INDEX_LOOPS_H_
