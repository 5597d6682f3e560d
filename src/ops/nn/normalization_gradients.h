// The gradient rules of the normalisations and of their gradient ops.

#ifndef UNIFIED_API_SRC_OPS_NN_NORMALIZATION_GRADIENTS_H_
#define UNIFIED_API_SRC_OPS_NN_NORMALIZATION_GRADIENTS_H_

#include <string_view>

#include "expr/backward.h"

namespace unified {

// Needs all inputs but the offset, and the reserve spaces. `gradient_op` is the
// version of FusedBatchNormGrad that goes with the op. Unlike TensorFlow's, it
// also differentiates the statistics, both given and computed.
void BatchNormRule(Backward& b, std::string_view gradient_op);

// Needs the first five inputs. In training it takes the statistics to be those
// of x, as TensorFlow does, so x gets their gradients too.
void BatchNormGradRule(Backward& b);

// Needs all inputs.
void LrnGradRule(Backward& b);

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_NN_NORMALIZATION_GRADIENTS_H_
