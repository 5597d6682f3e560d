// The inner loops of scans. Vectors run across neighbouring scans.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_SCAN_LOOPS_H_
#define UNIFIED_API_SRC_DEVICES_CPU_SCAN_LOOPS_H_

#include <cstdint>

#include "core/program/primitives.h"
#include "devices/cpu/simd.h"
#include "unified_api/dtype.h"

namespace unified {

inline constexpr int64_t kMaxStripBytes = 4096;

// Scans down `n` rows of `columns` elements, which take up to kMaxStripBytes.
struct ScanStrip {
  const void* input;
  void* output;
  int64_t n;
  int64_t columns;
  // The elements from one row to the next; negative for a reverse scan.
  int64_t stride;
  bool exclusive;
};

using ScanLoop = void (*)(const ScanStrip&);

// Null unless `dtype` is an integer, float or double, or for kProd complex.
ScanLoop ScanLoopFor(ReduceOp op, DType dtype, SimdTarget target);

}  // namespace unified

#endif  // UNIFIED_API_SRC_DEVICES_CPU_SCAN_LOOPS_H_
