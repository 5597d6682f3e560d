// Finding and avoiding NaN and infinity.

#ifndef UNIFIED_API_OPS_NUMERICS_H_
#define UNIFIED_API_OPS_NUMERICS_H_

#include <string_view>

#include "unified_api/operand.h"
#include "unified_api/tensor.h"

namespace unified {

// These take floating-point numbers and give bools.
Tensor IsNan(const Operand& x);
Tensor IsInf(const Operand& x);
Tensor IsFinite(const Operand& x);

// `x`, if all of it is finite. Otherwise fails with InvalidArgument and
// `message`: at once in eager code, and on each call of a traced function.
Tensor CheckNumerics(const Operand& x, std::string_view message);

// For floating-point and complex operands, which broadcast.

// x / y and x * y, but 0 wherever y is 0, whatever x is.
Tensor DivNoNan(const Operand& x, const Operand& y);
Tensor MulNoNan(const Operand& x, const Operand& y);
// x / y, x * Log(y) and x * Log1p(y), but 0 wherever x is 0, whatever y is.
Tensor Xdivy(const Operand& x, const Operand& y);
Tensor Xlogy(const Operand& x, const Operand& y);
Tensor Xlog1py(const Operand& x, const Operand& y);

}  // namespace unified

#endif  // UNIFIED_API_OPS_NUMERICS_H_
