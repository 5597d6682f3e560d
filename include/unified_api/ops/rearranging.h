// Repeating, reordering, dividing and overwriting the elements of tensors of
// any dtype. A negative axis counts from the end. Everything here throws Error.

#ifndef UNIFIED_API_OPS_REARRANGING_H_
#define UNIFIED_API_OPS_REARRANGING_H_

#include <cstdint>
#include <vector>

#include "unified_api/operand.h"
#include "unified_api/tensor.h"

namespace unified {

// Repeats all of `x`, `multiples[i]` times along axis i.
Tensor Tile(const Operand& x, const Ints& multiples);

// Reverses the order along each of the distinct `axes`.
Tensor Reverse(const Operand& x, const Ints& axes);
// Reverses the first `lengths[i]` positions along `sequence_axis`, for each
// position i along `batch_axis`. These two axes must not be negative.
Tensor ReverseSequence(const Operand& x, const Ints& lengths,
                       int sequence_axis = 1, int batch_axis = 0);
// Moves elements `shifts[i]` positions forwards along `axes[i]`. Those that
// pass one end come in at the other.
Tensor Roll(const Operand& x, const Ints& shifts, const Ints& axes);

// Transpose, with complex numbers conjugated.
Tensor ConjugateTranspose(const Operand& x, const Ints& order);

// Divides `x` into parts of `sizes` along `axis`. One size may be -1, for what
// the others leave. A trace must know how many sizes there are.
std::vector<Tensor> SplitInto(const Operand& x, const Ints& sizes,
                              const Operand& axis = 0);

// An index as the StridedSlice op encodes it. Item i is the range from
// `begin[i]` to `end[i]` in steps of `strides[i]`, unless bit i of a mask
// opens an end of it, or makes it an ellipsis, a new axis or a single position.
struct SliceBounds {
  Ints begin;
  Ints end;
  Ints strides;
  int64_t begin_mask = 0;
  int64_t end_mask = 0;
  int64_t ellipsis_mask = 0;
  int64_t new_axis_mask = 0;
  int64_t shrink_axis_mask = 0;
};

// A copy of `x` whose slice is replaced by `value`, which broadcasts to it.
Tensor UpdateSlice(const Operand& x, const SliceBounds& slice,
                   const Operand& value);
// The gradient of a sliced tensor of `shape`: zeros, with `dy` in the slice.
Tensor StridedSliceGrad(const Ints& shape, const SliceBounds& slice,
                        const Operand& dy);

}  // namespace unified

#endif  // UNIFIED_API_OPS_REARRANGING_H_
