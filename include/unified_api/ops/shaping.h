// Reading shapes, and rearranging tensors of any dtype. A negative axis counts
// from the end. Everything here throws Error.

#ifndef UNIFIED_API_OPS_SHAPING_H_
#define UNIFIED_API_OPS_SHAPING_H_

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "unified_api/operand.h"
#include "unified_api/source_location.h"
#include "unified_api/tensor.h"

namespace unified {

// The sizes of all axes as a vector, that of one axis, the number of elements,
// and the number of axes. Being tensors, they work whether or not a trace knows
// the shape: `Reshape(x, {Dim(x, 0), -1})`. `dtype` is int32 or int64.
Tensor ShapeOf(const Operand& x, DType dtype = kInt32);
Tensor Dim(const Operand& x, int axis, DType dtype = kInt32);
Tensor Size(const Operand& x, DType dtype = kInt32);
Tensor Rank(const Operand& x);

// The same elements, in row-major order, under another shape. One size may be
// -1, and then follows from the others.
Tensor Reshape(const Operand& x, const Ints& shape);
// Inserts an axis of size 1, which becomes axis `axis` of the result.
Tensor ExpandDims(const Operand& x, const Operand& axis);
// Removes `axes`, which must have size 1; by default, all axes of that size.
Tensor Squeeze(const Operand& x, const std::vector<int64_t>& axes = {});
// Repeats `x` to fill `shape`, as NumPy broadcasts.
Tensor BroadcastTo(const Operand& x, const Ints& shape);

// Axis i of the result is axis `order[i]` of `x`.
Tensor Transpose(const Operand& x, const Ints& order);
// Reverses the order of the axes.
Tensor Transpose(const Operand& x);

// Joins one or more tensors along `axis`; their other sizes must agree.
Tensor Concat(absl::Span<const Tensor> parts, const Operand& axis = 0,
              SourceLocation location = SourceLocation::Current());
// Joins one or more tensors of one shape along a new axis.
Tensor Stack(absl::Span<const Tensor> parts, int axis = 0,
             SourceLocation location = SourceLocation::Current());
// Divides `x` into `count` parts of equal size along `axis`.
std::vector<Tensor> Split(const Operand& x, int64_t count,
                          const Operand& axis = 0);
// Undoes Stack. A trace that does not know the axis's size needs it as `count`.
std::vector<Tensor> Unstack(const Operand& x, int axis = 0,
                            int64_t count = kAny);

// `x` itself, but a constant to whatever differentiates the graph.
Tensor StopGradient(const Operand& x);

}  // namespace unified

#endif  // UNIFIED_API_OPS_SHAPING_H_
