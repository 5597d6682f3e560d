// The innermost two loops of a copy.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_COPY_LOOPS_H_
#define UNIFIED_API_SRC_DEVICES_CPU_COPY_LOOPS_H_

#include <cstddef>
#include <cstdint>

#include "devices/cpu/simd.h"

namespace unified {

// One loop of a copy. The strides are in bytes.
struct CopyAxis {
  int64_t size = 1;
  int64_t from_stride = 0;
  int64_t to_stride = 0;
};

struct CopyTile {
  CopyAxis rows;
  CopyAxis columns;
};

using CopyLoop = void (*)(const std::byte* from, std::byte* to,
                          const CopyTile& tile);

inline constexpr int64_t kMaxCopiedElementSize = 16;
// The most that a tile holds, unless its rows are contiguous on both sides. Its
// source and destination then fit in the first-level cache together.
inline constexpr int64_t kCopyTileBytes = int64_t{16} << 10;

// The fastest loop for tiles with the strides of `tile`. `element_size` is a
// power of two up to kMaxCopiedElementSize; no alignment is needed.
CopyLoop ChooseCopyLoop(const CopyTile& tile, int64_t element_size,
                        SimdTarget target);

// The loop for elements that are std::string. It may throw std::bad_alloc.
void CopyStrings(const std::byte* from, std::byte* to, const CopyTile& tile);

}  // namespace unified

#endif  // UNIFIED_API_SRC_DEVICES_CPU_COPY_LOOPS_H_
