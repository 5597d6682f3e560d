// The inner loops of pools and their gradients. Vectors run along channels.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_POOL_LOOPS_H_
#define UNIFIED_API_SRC_DEVICES_CPU_POOL_LOOPS_H_

#include <cstdint>

#include "core/program/primitives.h"
#include "devices/cpu/simd.h"
#include "unified_api/dtype.h"

namespace unified {

// Computes `count` pixels of the result, each from a box of the source's
// pixels. Pixels are numbered within one image, where the pointers point.
struct PoolBoxes {
  const void* source;
  // For the gradients of maxima: their positions or values, laid out as the
  // source is.
  const void* maxima;
  // For kTiesGradient, laid out as the result is.
  const void* image;
  void* result;

  // The elements of a pixel, and how many to compute from its first one on.
  int64_t pixel_size;
  int64_t channels;
  // The pixels of a row and of a plane of the source.
  int64_t row_size;
  int64_t plane_size;

  // The sizes of every box.
  int64_t depth;
  int64_t height;
  int64_t width;

  // The first pixel of the first box and of the result, and how far each moves.
  int64_t count;
  int64_t source_start;
  int64_t source_step;
  int64_t result_start;
  int64_t result_step;
};

using PoolLoop = void (*)(const PoolBoxes&);

// Null if PoolPrimitive does not take the dtype for this op.
PoolLoop PoolLoopFor(PoolOp op, DType dtype, SimdTarget target);

}  // namespace unified

#endif  // UNIFIED_API_SRC_DEVICES_CPU_POOL_LOOPS_H_
