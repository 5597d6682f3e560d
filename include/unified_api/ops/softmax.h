// Builders that normalise scores along the last axis of a float tensor.

#ifndef UNIFIED_API_OPS_SOFTMAX_H_
#define UNIFIED_API_OPS_SOFTMAX_H_

#include "unified_api/operand.h"
#include "unified_api/tensor.h"

namespace unified {

// exp(logits) / sum(exp(logits)), without overflow. A logit of minus infinity
// gets probability 0; a row that has nothing else gives NaN.
Tensor Softmax(const Operand& logits);

// The logarithm of Softmax, accurate even where that would round to 0.
Tensor LogSoftmax(const Operand& logits);

}  // namespace unified

#endif  // UNIFIED_API_OPS_SOFTMAX_H_
