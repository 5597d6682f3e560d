// Changes of dtype. Tensors never change theirs implicitly.

#ifndef UNIFIED_API_OPS_CAST_H_
#define UNIFIED_API_OPS_CAST_H_

#include "unified_api/dtype.h"
#include "unified_api/operand.h"
#include "unified_api/tensor.h"

namespace unified {

// Converts numbers and bools. Floating-point results are rounded to nearest.
// Floats become integers by rounding towards zero, and saturate; NaN gives 0.
// Integers wrap around. A complex number loses its imaginary part.
Tensor Cast(const Operand& x, DType dtype);

// Reads the same bytes as numbers of `dtype`. If those are smaller, the result
// has one more axis at the end; if larger, the last axis of `x` must make up
// exactly one of them, and is dropped.
Tensor Bitcast(const Operand& x, DType dtype);

}  // namespace unified

#endif  // UNIFIED_API_OPS_CAST_H_
