// The inner loops of reductions. Each reduces one block on one thread.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_REDUCE_LOOPS_H_
#define UNIFIED_API_SRC_DEVICES_CPU_REDUCE_LOOPS_H_

#include <cstdint>
#include <limits>

#include "core/program/primitives.h"
#include "devices/cpu/simd.h"
#include "unified_api/dtype.h"

namespace unified {

// Gives `count` results, each of `n` elements.
struct ReduceBlock {
  const void* input;
  int64_t count;
  int64_t n;
  // The elements from one row of the input to the next.
  int64_t stride;
  void* results;
  // For the arg ops, where each result is among its `n` elements.
  int64_t* positions;
};

using ReduceLoop = void (*)(const ReduceBlock& block);

// The order in which a result's elements are combined depends on `n` alone. The
// arg ops pass over NaN, and give position 0 if no element beats the dtype's
// most extreme finite value, as TensorFlow's do.
struct ReduceLoops {
  // The input has `count` rows of `n` elements.
  ReduceLoop rows = nullptr;
  // The input has `n` rows of `count` elements.
  ReduceLoop columns = nullptr;
};

// For float and double.
ReduceLoops VectorReduceLoops(ReduceOp op, DType dtype, SimdTarget target);
// For bool, integers and complex products; null for anything else.
ReduceLoops PlainReduceLoops(ReduceOp op, DType dtype);

constexpr bool FindsPosition(ReduceOp op) {
  return op == ReduceOp::kArgMax || op == ReduceOp::kArgMin;
}

constexpr bool SeeksGreatest(ReduceOp op) {
  return op == ReduceOp::kMax || op == ReduceOp::kArgMax;
}

// What a reduction starts from.
template <ReduceOp kOp, typename T>
constexpr T ReduceIdentity() {
  using Limits = std::numeric_limits<T>;
  if constexpr (kOp == ReduceOp::kSum || kOp == ReduceOp::kProd) {
    return kOp == ReduceOp::kSum ? T{0} : T{1};
  } else if constexpr (Limits::has_infinity &&
                       (kOp == ReduceOp::kMax || kOp == ReduceOp::kMin)) {
    return kOp == ReduceOp::kMax ? -Limits::infinity() : Limits::infinity();
  } else {
    return SeeksGreatest(kOp) ? Limits::lowest() : Limits::max();
  }
}

}  // namespace unified

#endif  // UNIFIED_API_SRC_DEVICES_CPU_REDUCE_LOOPS_H_
