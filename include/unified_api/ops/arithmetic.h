// Arithmetic, element by element.
//
// The operands have one dtype, which a C++ number among them takes on, and
// broadcast together as in NumPy. Integers wrap around on overflow.

#ifndef UNIFIED_API_OPS_ARITHMETIC_H_
#define UNIFIED_API_OPS_ARITHMETIC_H_

#include "absl/types/span.h"
#include "unified_api/operand.h"
#include "unified_api/tensor.h"

namespace unified {

// x + y. Strings are joined.
Tensor Add(const Operand& x, const Operand& y);
// The sum of one or more tensors of the same shape, taken from first to last.
Tensor AddN(absl::Span<const Tensor> terms,
            SourceLocation location = SourceLocation::Current());
// x - y and x * y.
Tensor Sub(const Operand& x, const Operand& y);
Tensor Mul(const Operand& x, const Operand& y);

// Dividing an integer by zero throws.

// x / y; integers round towards zero.
Tensor Div(const Operand& x, const Operand& y);
// x / y for floating-point and complex numbers only.
Tensor RealDiv(const Operand& x, const Operand& y);
// x / y, rounded down.
Tensor FloorDiv(const Operand& x, const Operand& y);
// What FloorDiv leaves over; it has the sign of y.
Tensor FloorMod(const Operand& x, const Operand& y);

// x to the power y. Throws if an integer is raised to a negative power.
Tensor Pow(const Operand& x, const Operand& y);
// These two give NaN where either operand is NaN.
Tensor Maximum(const Operand& x, const Operand& y);
Tensor Minimum(const Operand& x, const Operand& y);
// The squared magnitude of x - y.
Tensor SquaredDifference(const Operand& x, const Operand& y);

}  // namespace unified

#endif  // UNIFIED_API_OPS_ARITHMETIC_H_
