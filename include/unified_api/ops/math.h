// Functions of one number, applied to each element. Outside its domain a real
// function gives NaN. docs/accuracy.md has their largest errors.

#ifndef UNIFIED_API_OPS_MATH_H_
#define UNIFIED_API_OPS_MATH_H_

#include "unified_api/operand.h"
#include "unified_api/tensor.h"

namespace unified {

// For any signed number.
Tensor Neg(const Operand& x);
// For signed real numbers.
Tensor Abs(const Operand& x);
// For any number.
Tensor Square(const Operand& x);

// For floating-point and complex numbers.
Tensor Sqrt(const Operand& x);
// 1 / Sqrt(x).
Tensor Rsqrt(const Operand& x);
// 1 / x.
Tensor Reciprocal(const Operand& x);
Tensor Exp(const Operand& x);
// To the base e.
Tensor Log(const Operand& x);
Tensor Sin(const Operand& x);
Tensor Cos(const Operand& x);
Tensor Tanh(const Operand& x);
// 1 / (1 + Exp(-x)).
Tensor Sigmoid(const Operand& x);

// For floating-point numbers.
Tensor Erf(const Operand& x);
Tensor Floor(const Operand& x);

}  // namespace unified

#endif  // UNIFIED_API_OPS_MATH_H_
