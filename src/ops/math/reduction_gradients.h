// The gradient rules of the ops in reduction_ops.cc.

#ifndef UNIFIED_API_SRC_OPS_MATH_REDUCTION_GRADIENTS_H_
#define UNIFIED_API_SRC_OPS_MATH_REDUCTION_GRADIENTS_H_

#include "core/op_record.h"

namespace unified {

void SumGradient(Backward& b);
void MeanGradient(Backward& b);
void ProdGradient(Backward& b);
void ExtremeGradient(Backward& b);
void L2LossGradient(Backward& b);

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_MATH_REDUCTION_GRADIENTS_H_
