// Losses for training, and the gradient of a bias. Everything here throws
// Error.

#ifndef UNIFIED_API_OPS_LOSSES_H_
#define UNIFIED_API_OPS_LOSSES_H_

#include "unified_api/operand.h"
#include "unified_api/ops/window.h"
#include "unified_api/tensor.h"

namespace unified {

// The cross entropy between `labels` and the Softmax of `logits`, for each
// position along the axes before the last, which holds the classes.
//
// Integer labels name one class each, and lack that axis; a label that is no
// class is an error. Labels of the logits' dtype are probabilities. A trace
// that does not know the logits' rank takes them to be [batch, classes].
Tensor CrossEntropy(const Operand& logits, const Operand& labels);

struct LossAndGradient {
  // [batch]
  Tensor loss;
  // Of each row's loss with respect to its logits: [batch, classes].
  Tensor gradient;
};

// The two ops behind CrossEntropy, for logits that are [batch, classes].
LossAndGradient SoftmaxCrossEntropyWithLogits(const Operand& logits,
                                              const Operand& probabilities);
LossAndGradient SparseSoftmaxCrossEntropyWithLogits(const Operand& logits,
                                                    const Operand& classes);

// Half the sum of the squares of all elements.
Tensor L2Loss(const Operand& x);

// The gradient of BiasAdd's bias: `dy` summed over all axes but the channels.
Tensor BiasAddGrad(const Operand& dy, DataFormat data_format = kChannelsLast);

}  // namespace unified

#endif  // UNIFIED_API_OPS_LOSSES_H_
