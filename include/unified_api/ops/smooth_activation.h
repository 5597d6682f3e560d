// Activations for floating-point numbers. The rectifiers are in activation.h.

#ifndef UNIFIED_API_OPS_SMOOTH_ACTIVATION_H_
#define UNIFIED_API_OPS_SMOOTH_ACTIVATION_H_

#include "unified_api/operand.h"
#include "unified_api/tensor.h"

namespace unified {

// Expm1(x) where x is negative, and x elsewhere.
Tensor Elu(const Operand& x);
// 1.7581 * Expm1(x) where x is negative, and 1.0507 * x elsewhere.
Tensor Selu(const Operand& x);
// Log(1 + Exp(x)), without overflow.
Tensor Softplus(const Operand& x);
// x / (1 + Abs(x)).
Tensor Softsign(const Operand& x);

}  // namespace unified

#endif  // UNIFIED_API_OPS_SMOOTH_ACTIVATION_H_
