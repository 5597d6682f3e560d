#include "unified_api/ops/reduction.h"

#include <cstdint>
#include <numeric>
#include <string_view>
#include <vector>

#include "unified_api/raw_op.h"

namespace unified {
namespace {

Operand Flat(const Operand& x) {
  return {RawOp("Reshape").Input(x).IntsInput({-1}).Run(), x.location()};
}

Tensor Reduce(std::string_view type, const Operand& x, const Axes& axes,
              ReduceOptions options = {}) {
  return RawOp(type)
      .Input(x)
      .IntsInput(axes)
      .Attr("keep_dims", options.keep_dims)
      .Run();
}

Tensor ReduceAll(std::string_view type, const Operand& x) {
  const int rank = x.number() != nullptr ? 0 : x.ToTensor().shape().rank();
  // Unlike a computed list of axes, this tells a trace that a scalar results.
  if (rank < 0) return Reduce(type, Flat(x), 0);
  std::vector<int64_t> axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return Reduce(type, x, axes);
}

Tensor Search(std::string_view type, const Operand& x, const Operand& axis,
              DType dtype = kInt64) {
  return RawOp(type).Input(x).Input(axis).Attr("output_type", dtype).Run();
}

}  // namespace

Tensor Sum(const Operand& x) { return ReduceAll("Sum", x); }
Tensor Sum(const Operand& x, const Axes& axes, ReduceOptions options) {
  return Reduce("Sum", x, axes, options);
}

Tensor Prod(const Operand& x) { return ReduceAll("Prod", x); }
Tensor Prod(const Operand& x, const Axes& axes, ReduceOptions options) {
  return Reduce("Prod", x, axes, options);
}

Tensor Mean(const Operand& x) { return ReduceAll("Mean", x); }
Tensor Mean(const Operand& x, const Axes& axes, ReduceOptions options) {
  return Reduce("Mean", x, axes, options);
}

Tensor Max(const Operand& x) { return ReduceAll("Max", x); }
Tensor Max(const Operand& x, const Axes& axes, ReduceOptions options) {
  return Reduce("Max", x, axes, options);
}

Tensor Min(const Operand& x) { return ReduceAll("Min", x); }
Tensor Min(const Operand& x, const Axes& axes, ReduceOptions options) {
  return Reduce("Min", x, axes, options);
}

Tensor All(const Operand& x) { return ReduceAll("All", x); }
Tensor All(const Operand& x, const Axes& axes, ReduceOptions options) {
  return Reduce("All", x, axes, options);
}

Tensor Any(const Operand& x) { return ReduceAll("Any", x); }
Tensor Any(const Operand& x, const Axes& axes, ReduceOptions options) {
  return Reduce("Any", x, axes, options);
}

Tensor ArgMax(const Operand& x) { return Search("ArgMax", Flat(x), 0); }
Tensor ArgMax(const Operand& x, const Operand& axis, DType dtype) {
  return Search("ArgMax", x, axis, dtype);
}

Tensor ArgMin(const Operand& x) { return Search("ArgMin", Flat(x), 0); }
Tensor ArgMin(const Operand& x, const Operand& axis, DType dtype) {
  return Search("ArgMin", x, axis, dtype);
}

}  // namespace unified
