// The functions of elements that math.h leaves out. Outside its domain a real
// function gives NaN. docs/accuracy.md says how each is computed.

#ifndef UNIFIED_API_OPS_SPECIAL_MATH_H_
#define UNIFIED_API_OPS_SPECIAL_MATH_H_

#include "unified_api/operand.h"
#include "unified_api/tensor.h"

namespace unified {

// For floating-point and complex numbers. Angles are in radians.

// Exp(x) - 1 and Log(1 + x), without their loss of digits near 0.
Tensor Expm1(const Operand& x);
Tensor Log1p(const Operand& x);
Tensor Tan(const Operand& x);
Tensor Asin(const Operand& x);
Tensor Acos(const Operand& x);
Tensor Atan(const Operand& x);
Tensor Sinh(const Operand& x);
Tensor Cosh(const Operand& x);
Tensor Asinh(const Operand& x);
Tensor Acosh(const Operand& x);
Tensor Atanh(const Operand& x);

// For floating-point numbers.

// The angle of the point (x, y), from -pi to pi. The operands broadcast.
Tensor Atan2(const Operand& y, const Operand& x);
// 1 - Erf(x), without its loss of digits for large x.
Tensor Erfc(const Operand& x);
// The y for which Erf(y) is x.
Tensor Erfinv(const Operand& x);
// The logarithm of the gamma function's magnitude.
Tensor Lgamma(const Operand& x);
// The derivative of Lgamma; NaN at 0 and the negative integers.
Tensor Digamma(const Operand& x);
// The derivative of Digamma of the whole `order`, which has the dtype of `x`.
Tensor Polygamma(const Operand& order, const Operand& x);

}  // namespace unified

#endif  // UNIFIED_API_OPS_SPECIAL_MATH_H_
