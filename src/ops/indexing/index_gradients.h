// The gradient rules of the ops that move slices to places which indices or ids
// give. Each comment lists what the rules below it need.
//
// Where equal indices overwrite each other, every update gets the gradient of
// that place, as in TensorFlow. Ties for an extreme share its gradient.

#ifndef UNIFIED_API_SRC_OPS_INDEXING_INDEX_GRADIENTS_H_
#define UNIFIED_API_SRC_OPS_INDEXING_INDEX_GRADIENTS_H_

#include "core/op_record.h"

namespace unified {

// Nothing.
void ScatterNdGradient(Backward& b);
void ScatterUpdateGradient(Backward& b);
void ScatterAddGradient(Backward& b);
void ScatterSubGradient(Backward& b);
void SegmentSumGradient(Backward& b);
void SegmentMeanGradient(Backward& b);
void StitchGradient(Backward& b);
void ShuffleGradient(Backward& b);

// "shapes". The gathers serve variables too.
void GatherGradient(Backward& b);
void GatherNdGradient(Backward& b);
void SparseToDenseGradient(Backward& b);
void SparseSegmentSumGradient(Backward& b);
void SparseSegmentMeanGradient(Backward& b);
void SparseSegmentSqrtNGradient(Backward& b);
void BincountGradient(Backward& b);
void PartitionGradient(Backward& b);

// The positions that the op gives, and for TopK "shapes".
void TopKGradient(Backward& b);
void UniqueGradient(Backward& b);

// The inputs and the output.
void ScatterExtremeGradient(Backward& b);
void SegmentExtremeGradient(Backward& b);
void SegmentProdGradient(Backward& b);

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_INDEXING_INDEX_GRADIENTS_H_
