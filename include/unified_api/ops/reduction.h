// Builders that fold axes away. They read as NumPy's do:
//
//   Sum(x)                             // all axes, giving a scalar
//   Sum(x, -1)                         // one axis
//   Sum(x, {0, 2}, {.keep_dims = true})
//
// Long sums are added in blocks, so their error grows with the logarithm of
// their length. 16-bit floats are accumulated as float32 and rounded once.

#ifndef UNIFIED_API_OPS_REDUCTION_H_
#define UNIFIED_API_OPS_REDUCTION_H_

#include <concepts>

#include "unified_api/dtype.h"
#include "unified_api/operand.h"
#include "unified_api/source_location.h"
#include "unified_api/tensor.h"

namespace unified {

// One axis or a list of distinct ones; negative ones count from the end. An
// empty list reduces nothing.
class Axes : public Ints {
 public:
  using Ints::Ints;
  template <std::integral T>
    requires(!std::same_as<T, bool>)
  // NOLINTNEXTLINE(google-explicit-constructor)
  Axes(T axis, SourceLocation location = SourceLocation::Current())
      : Ints({Operand(axis, location)}, location) {}
};

struct ReduceOptions {
  // Whether the reduced axes stay, with size 1, so that the result broadcasts
  // against the input.
  bool keep_dims = false;
};

// Integers wrap around. The sum of no elements is 0, and their product is 1.
Tensor Sum(const Operand& x);
Tensor Sum(const Operand& x, const Axes& axes, ReduceOptions options = {});
Tensor Prod(const Operand& x);
Tensor Prod(const Operand& x, const Axes& axes, ReduceOptions options = {});

// Keeps the dtype, so a mean of integers is rounded towards zero. The mean of
// no elements is NaN for real floats, and otherwise 0.
Tensor Mean(const Operand& x);
Tensor Mean(const Operand& x, const Axes& axes, ReduceOptions options = {});

// NaN if any element is. Of no elements, Max gives the dtype's least value and
// Min its greatest; for floats those are the infinities.
Tensor Max(const Operand& x);
Tensor Max(const Operand& x, const Axes& axes, ReduceOptions options = {});
Tensor Min(const Operand& x);
Tensor Min(const Operand& x, const Axes& axes, ReduceOptions options = {});

// For bool tensors. Of no elements, All is true and Any is false.
Tensor All(const Operand& x);
Tensor All(const Operand& x, const Axes& axes, ReduceOptions options = {});
Tensor Any(const Operand& x);
Tensor Any(const Operand& x, const Axes& axes, ReduceOptions options = {});

// The index of the first greatest or least element along `axis`, which must
// not be empty; without an axis, the row-major index in the whole tensor. NaNs
// are passed over, as in TensorFlow.
Tensor ArgMax(const Operand& x);
Tensor ArgMax(const Operand& x, const Operand& axis, DType dtype = kInt64);
Tensor ArgMin(const Operand& x);
Tensor ArgMin(const Operand& x, const Operand& axis, DType dtype = kInt64);

}  // namespace unified

#endif  // UNIFIED_API_OPS_REDUCTION_H_
