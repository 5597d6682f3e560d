// Rounding and clamping. Floor is in math.h, and FloorDiv in arithmetic.h.

#ifndef UNIFIED_API_OPS_ROUNDING_H_
#define UNIFIED_API_OPS_ROUNDING_H_

#include "unified_api/operand.h"
#include "unified_api/tensor.h"

namespace unified {

// Rounds floating-point numbers up.
Tensor Ceil(const Operand& x);
// The nearest whole number; of two, the even one. Signed integers stay as they
// are.
Tensor Round(const Operand& x);
// Round, for floating-point numbers only.
Tensor Rint(const Operand& x);
// -1, 0, 1 or NaN. Of a complex number other than 0, x over its magnitude.
Tensor Sign(const Operand& x);

// x / y, rounded towards zero, and what that leaves over, which has the sign of
// x. The operands broadcast. Dividing an integer by zero throws.
Tensor TruncateDiv(const Operand& x, const Operand& y);
Tensor TruncateMod(const Operand& x, const Operand& y);

// x, but at most `high` and then at least `low`. Each bound is a scalar or has
// the shape of x. NaN in x stays; complex numbers are clipped part by part.
Tensor ClipByValue(const Operand& x, const Operand& low, const Operand& high);

}  // namespace unified

#endif  // UNIFIED_API_OPS_ROUNDING_H_
