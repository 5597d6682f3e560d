// The bits of integers. Operands have one dtype and broadcast as in NumPy.

#ifndef UNIFIED_API_OPS_BITWISE_H_
#define UNIFIED_API_OPS_BITWISE_H_

#include "unified_api/operand.h"
#include "unified_api/tensor.h"

namespace unified {

// Flips every bit.
Tensor Invert(const Operand& x);
// x & y, x | y and x ^ y, bit by bit.
Tensor BitwiseAnd(const Operand& x, const Operand& y);
Tensor BitwiseOr(const Operand& x, const Operand& y);
Tensor BitwiseXor(const Operand& x, const Operand& y);

// `distance` is clamped to the range from 0 to one less than the dtype's bits.
// RightShift keeps the sign of a signed integer.
Tensor LeftShift(const Operand& x, const Operand& distance);
Tensor RightShift(const Operand& x, const Operand& distance);

}  // namespace unified

#endif  // UNIFIED_API_OPS_BITWISE_H_
