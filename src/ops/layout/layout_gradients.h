// The gradient rules of the ops that move elements to places which depend on
// shapes and bounds alone. A rule needs "shapes" where its comment says so.

#ifndef UNIFIED_API_SRC_OPS_LAYOUT_LAYOUT_GRADIENTS_H_
#define UNIFIED_API_SRC_OPS_LAYOUT_LAYOUT_GRADIENTS_H_

#include <string_view>

#include "core/op_record.h"
#include "unified_api/dtype.h"

namespace unified {

class Tensor;

// The rule of an op that is linear in its first input, and whose transpose `op`
// takes the same further inputs and attributes. `op` must be a literal.
GradientRule TransposedBy(std::string_view op);

void TransposeGradient(Backward& b);
void ConjugateTransposeGradient(Backward& b);
void RollGradient(Backward& b);
void PackGradient(Backward& b);
void UnpackGradient(Backward& b);
void SplitGradient(Backward& b);
void StridedSliceGradGradient(Backward& b);
void DiagGradient(Backward& b);
void SetDiagGradient(Backward& b);
void OneHotGradient(Backward& b);

// These need "shapes".
void ReshapeGradient(Backward& b);
void BroadcastToGradient(Backward& b);
void TileGradient(Backward& b);
void ConcatGradient(Backward& b);
void FillGradient(Backward& b);
void RangeGradient(Backward& b);
void PadGradient(Backward& b);
void SliceGradient(Backward& b);
void StridedSliceGradient(Backward& b);
void SliceUpdateGradient(Backward& b);
void DiagPartGradient(Backward& b);

// For other rules.

// `x` as `dtype`, without an op if it has that already.
Tensor AsType(const Tensor& x, DType dtype);
// `gradient` in the shape of input i, and the size of that input's first axis.
// Both need "shapes".
Tensor ReshapeToInput(const Backward& b, int i, const Tensor& gradient);
Tensor RowsOfInput(const Backward& b, int i);

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_LAYOUT_LAYOUT_GRADIENTS_H_
