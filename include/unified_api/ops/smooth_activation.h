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

struct GeluOptions {
  // Whether to use the approximation by Tanh that GPT-2 was trained with.
  bool approximate = false;
};

// x times the probability that a standard normal number is below x. It is made
// of several ops, which compute 16-bit floats as float32.
Tensor Gelu(const Operand& x, GeluOptions options = {});

}  // namespace unified

#endif  // UNIFIED_API_OPS_SMOOTH_ACTIVATION_H_
