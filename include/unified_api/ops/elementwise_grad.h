// The gradient ops of elementwise functions. For y = f(x), each turns the
// gradient dy of y into that of x, given x or y. The operands have one shape,
// and come in TensorFlow's order.

#ifndef UNIFIED_API_OPS_ELEMENTWISE_GRAD_H_
#define UNIFIED_API_OPS_ELEMENTWISE_GRAD_H_

#include "unified_api/operand.h"
#include "unified_api/tensor.h"

namespace unified {

Tensor ReluGrad(const Operand& dy, const Operand& x);
Tensor Relu6Grad(const Operand& dy, const Operand& x);
Tensor LeakyReluGrad(const Operand& dy, const Operand& x, float alpha = 0.2F);
Tensor EluGrad(const Operand& dy, const Operand& y);
Tensor SeluGrad(const Operand& dy, const Operand& y);
Tensor SoftplusGrad(const Operand& dy, const Operand& x);
Tensor SoftsignGrad(const Operand& dy, const Operand& x);

// These two take a complex y as it is, so a caller passes its conjugate.
Tensor TanhGrad(const Operand& y, const Operand& dy);
Tensor SigmoidGrad(const Operand& y, const Operand& dy);
// These three conjugate y themselves, and give 0 wherever dy is 0.
Tensor SqrtGrad(const Operand& y, const Operand& dy);
Tensor RsqrtGrad(const Operand& y, const Operand& dy);
Tensor ReciprocalGrad(const Operand& y, const Operand& dy);

}  // namespace unified

#endif  // UNIFIED_API_OPS_ELEMENTWISE_GRAD_H_
