// The gradient rules of the ops on sparse and ragged tensors. Each comment
// lists what the rules below it need.

#ifndef UNIFIED_API_SRC_OPS_SPARSE_GRADIENTS_H_
#define UNIFIED_API_SRC_OPS_SPARSE_GRADIENTS_H_

#include <string_view>

#include "core/op_record.h"

namespace unified {

// "shapes". For an op, named by a literal, that only moves the elements of its
// floating-point or complex inputs, of any dtype, into one output.
GradientRule MovedElementsGradient(std::string_view op);

// The indices of the sum.
void SparseAddGradient(Backward& b);

// Nothing.
void SparseDenseAddGradient(Backward& b);
void SparseReduceSumGradient(Backward& b);

// Both factors.
void SparseDenseMatMulGradient(Backward& b);

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_SPARSE_GRADIENTS_H_
