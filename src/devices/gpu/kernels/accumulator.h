// What reductions and scans share: their running results, and their teams.

#ifndef UNIFIED_API_SRC_DEVICES_GPU_KERNELS_ACCUMULATOR_H_
#define UNIFIED_API_SRC_DEVICES_GPU_KERNELS_ACCUMULATOR_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "core/program/primitives.h"
#include "unified_api/dtype.h"

namespace unified::gpu {

constexpr bool FindsPosition(ReduceOp op) {
  return op == ReduceOp::kArgMax || op == ReduceOp::kArgMin;
}

// `dtype`, but unsigned for sums and products, which wrap around alike.
DType AccumulatedType(ReduceOp op, DType dtype);

// These definitions follow those of an IndexType:
//   T                                     The element's type.
//   IDENTITY                              An element that changes nothing.
//   Partial, Start()                      The result of some elements, or none.
//   Take(Partial, T, idx position)        With a later element.
//   Join(Partial, Partial)
//   T ValueOf(Partial)                    But for the arg ops.
// For the arg ops, a Partial has a `value` and a `position`. As on the CPU,
// they pass over NaN, and stay at 0 unless an element beats the last finite
// number.
std::string DefineAccumulator(ReduceOp op, DType dtype);

// The same for a product of floats or doubles whose Partial cannot overflow or
// underflow, so that a stretch of large factors does not spoil a small product.
std::string DefineScaledProduct(DType dtype);

inline constexpr size_t kMaxPartialBytes = 16;

// How many threads of a group share one line: a power of two. The line has work
// for `wanted`, and `across` other threads would read beside each of them.
int TeamSize(int64_t wanted, int64_t across);

}  // namespace unified::gpu

#endif  // UNIFIED_API_SRC_DEVICES_GPU_KERNELS_ACCUMULATOR_H_
