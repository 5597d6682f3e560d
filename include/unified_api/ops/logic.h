// Comparisons and bool tensors. Operands broadcast together as in NumPy.

#ifndef UNIFIED_API_OPS_LOGIC_H_
#define UNIFIED_API_OPS_LOGIC_H_

#include "unified_api/operand.h"
#include "unified_api/tensor.h"

namespace unified {

// For any dtype. NaN is equal to nothing.
Tensor Equal(const Operand& x, const Operand& y);
Tensor NotEqual(const Operand& x, const Operand& y);

// For real numbers. All four are false where either operand is NaN.
Tensor Less(const Operand& x, const Operand& y);
Tensor LessEqual(const Operand& x, const Operand& y);
Tensor Greater(const Operand& x, const Operand& y);
Tensor GreaterEqual(const Operand& x, const Operand& y);

// For bools.
Tensor LogicalAnd(const Operand& x, const Operand& y);
Tensor LogicalOr(const Operand& x, const Operand& y);
Tensor LogicalNot(const Operand& x);

// Each element from `if_true` or `if_false`, as the bool `condition` says. This
// is TensorFlow's SelectV2.
Tensor Select(const Operand& condition, const Operand& if_true,
              const Operand& if_false);

}  // namespace unified

#endif  // UNIFIED_API_OPS_LOGIC_H_
