// Repeating, reordering and dividing the elements of tensors of any dtype.
// A negative axis counts from the end. Everything here throws Error.

#ifndef UNIFIED_API_OPS_REARRANGING_H_
#define UNIFIED_API_OPS_REARRANGING_H_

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

}  // namespace unified

#endif  // UNIFIED_API_OPS_REARRANGING_H_
