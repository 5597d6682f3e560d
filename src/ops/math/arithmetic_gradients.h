// The gradient rules of the ops in arithmetic_ops.cc.

#ifndef UNIFIED_API_SRC_OPS_MATH_ARITHMETIC_GRADIENTS_H_
#define UNIFIED_API_SRC_OPS_MATH_ARITHMETIC_GRADIENTS_H_

#include "core/op_record.h"

namespace unified {

void AddGradient(Backward& b);
void AddNGradient(Backward& b);
void SubGradient(Backward& b);
void MulGradient(Backward& b);
void MulNoNanGradient(Backward& b);
void DivGradient(Backward& b);
void DivNoNanGradient(Backward& b);
void FloorModGradient(Backward& b);
void TruncateModGradient(Backward& b);
void PowGradient(Backward& b);
void MaximumGradient(Backward& b);
void MinimumGradient(Backward& b);
void SquaredDifferenceGradient(Backward& b);
void XdivyGradient(Backward& b);
void XlogyGradient(Backward& b);
void Xlog1pyGradient(Backward& b);
void Atan2Gradient(Backward& b);
void ClipGradient(Backward& b);

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_MATH_ARITHMETIC_GRADIENTS_H_
