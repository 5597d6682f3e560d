// What follows the product in a layer. Tanh and Sigmoid are in math.h.

#ifndef UNIFIED_API_OPS_ACTIVATION_H_
#define UNIFIED_API_OPS_ACTIVATION_H_

#include "unified_api/operand.h"
#include "unified_api/ops/window.h"
#include "unified_api/tensor.h"

namespace unified {

// Adds the vector `bias` along the channel axis of `value`, which has two axes
// or more. That is the last axis, or with kChannelsFirst axis 1.
Tensor BiasAdd(const Operand& value, const Operand& bias,
               DataFormat data_format = kChannelsLast);

// Maximum(x, 0).
Tensor Relu(const Operand& x);
// Minimum(Relu(x), 6).
Tensor Relu6(const Operand& x);
// x where it is positive, and alpha * x elsewhere.
Tensor LeakyRelu(const Operand& x, float alpha = 0.2F);

}  // namespace unified

#endif  // UNIFIED_API_OPS_ACTIVATION_H_
