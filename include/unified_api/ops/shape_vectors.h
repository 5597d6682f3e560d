// Computing with shapes and permutations that are held in integer vectors, all
// int32 or all int64. Everything here throws Error.

#ifndef UNIFIED_API_OPS_SHAPE_VECTORS_H_
#define UNIFIED_API_OPS_SHAPE_VECTORS_H_

#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "unified_api/dtype.h"
#include "unified_api/operand.h"
#include "unified_api/tensor.h"

namespace unified {

// ShapeOf each of `tensors`, which share a dtype, as one op.
std::vector<Tensor> ShapeN(absl::Span<const Tensor> tensors,
                           DType dtype = kInt32);

// The shape that `a` and `b` broadcast to.
Tensor BroadcastArgs(const Ints& a, const Ints& b);
// The axes of that shape to sum over, to get the gradient of each operand.
std::pair<Tensor, Tensor> BroadcastGradientArgs(const Ints& a, const Ints& b);

// Where each of two or more tensors of `shapes` begins in their concatenation.
std::vector<Tensor> ConcatOffset(absl::Span<const Tensor> shapes,
                                 const Operand& axis);

// The vector y for which y[x[i]] = i. `x` holds each of 0 to n - 1 once.
Tensor InvertPermutation(const Ints& x);

}  // namespace unified

#endif  // UNIFIED_API_OPS_SHAPE_VECTORS_H_
