#include "ops/math/reduction_gradients.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "ops/accumulation.h"
#include "ops/chain_rule.h"
#include "unified_api/ops/arithmetic.h"
#include "unified_api/ops/cast.h"
#include "unified_api/ops/cumulative.h"
#include "unified_api/ops/filling.h"
#include "unified_api/ops/gathering.h"
#include "unified_api/ops/logic.h"
#include "unified_api/ops/operators.h"
#include "unified_api/ops/reduction.h"
#include "unified_api/ops/shape_vectors.h"
#include "unified_api/ops/shaping.h"

namespace unified {
namespace {

// The reduced axes in [0, rank), sorted, if they and the rank are known.
std::optional<Dims> ReducedAxes(const Backward& b) {
  const int rank = b.static_shape(0).rank();
  std::optional<Dims> axes = b.known_ints(1);
  if (!axes || rank < 0) return std::nullopt;
  for (int64_t& axis : *axes) axis += axis < 0 ? rank : 0;
  std::ranges::sort(*axes);
  return axes;
}

// For each of `all_axes`, which are 0, 1 and so on, whether it is reduced.
Tensor IsReduced(const Backward& b, const Tensor& all_axes) {
  const Tensor given = Reshape(Cast(b.input(1), kInt32), {-1, 1});
  const Tensor from_end = all_axes - Size(all_axes);
  const Tensor is_from_start = given == all_axes;
  return Any(is_from_start | (given == from_end), 0);
}

// Makes `y`, which has the output's shape, broadcast against the input.
Tensor WithKeptDims(const Backward& b, Tensor y) {
  if (b.attr<bool>("keep_dims") || b.static_output_shape().rank() == 0) {
    return y;
  }
  if (const std::optional<Dims> axes = ReducedAxes(b)) {
    for (const int64_t axis : *axes) y = ExpandDims(y, axis);
    return y;
  }
  const Tensor shape = b.shape(0);
  return Reshape(y, Select(IsReduced(b, Range(Size(shape))), 1, shape));
}

Tensor SpreadOverInput(const Backward& b, const Tensor& y) {
  const Tensor kept = WithKeptDims(b, y);
  return BroadcastTo(kept, b.shape(0));
}

// How many elements go into each of the results, of which `dy` has the shape;
// at least 1.
Tensor GroupSize(const Backward& b, const Tensor& dy) {
  const Shape& shape = b.static_shape(0);
  if (shape.is_full() && dy.shape().is_full()) {
    const int64_t groups = std::max<int64_t>(dy.shape().num_elements(), 1);
    return Constant(std::max<int64_t>(shape.num_elements() / groups, 1),
                    kInt64);
  }
  const Tensor groups = Maximum(Size(dy, kInt64), 1);
  return Maximum(Prod(Cast(b.shape(0), kInt64)) / groups, 1);
}

// 16-bit floats cannot hold large counts.
Tensor Widened(const Tensor& x) {
  const DType wide = AccumulatorType(x.dtype());
  return wide == x.dtype() ? x : Cast(x, wide);
}
Tensor Narrowed(const Backward& b, const Tensor& x) {
  return x.dtype() == b.dtype() ? x : Cast(x, b.dtype());
}

// The permutation that puts the reduced axes first, each kind in its order.
Tensor ReducedAxesFirst(const Backward& b) {
  if (const std::optional<Dims> axes = ReducedAxes(b)) {
    std::vector<int64_t> order(axes->begin(), axes->end());
    for (int axis = 0; axis < b.static_shape(0).rank(); ++axis) {
      if (!std::ranges::binary_search(*axes, axis)) order.push_back(axis);
    }
    return Ints(order).ToTensor();
  }
  const Tensor all_axes = Range(Rank(b.input(0)));
  return Concat(
      DynamicPartition(all_axes, Cast(!IsReduced(b, all_axes), kInt32), 2));
}

}  // namespace

void SumGradient(Backward& b) { b.set(0, SpreadOverInput(b, b.dy())); }

void MeanGradient(Backward& b) {
  const Tensor dy = Widened(b.dy());
  const Tensor share = dy / Cast(GroupSize(b, dy), dy.dtype());
  b.set(0, SpreadOverInput(b, Narrowed(b, share)));
}

// Multiplies the elements before each by those after it, since dividing the
// product would fail at zeros.
void ProdGradient(Backward& b) {
  const Tensor dy = b.dy();
  const Tensor order = ReducedAxesFirst(b);
  const Tensor x = Transpose(ConjIfComplex(b.input(0)), order);
  const Tensor groups = Size(dy, kInt64);
  const Tensor columns =
      Reshape(x, {Size(x, kInt64) / Maximum(groups, 1), groups});
  const Tensor before = Cumprod(columns, 0, {.exclusive = true});
  const Tensor others =
      before * Cumprod(columns, 0, {.exclusive = true, .reverse = true});
  const Tensor dx = Reshape(others * Reshape(dy, {-1}), ShapeOf(x));
  b.set(0, Transpose(dx, InvertPermutation(order)));
}

// Equal extremes share the gradient.
void ExtremeGradient(Backward& b) {
  const Tensor dy = WithKeptDims(b, Widened(b.dy()));
  const Tensor is_extreme =
      Cast(b.input(0) == WithKeptDims(b, b.output()), dy.dtype());
  const Tensor share = dy / Sum(is_extreme, b.input(1), {.keep_dims = true});
  b.set(0, Narrowed(b, is_extreme * share));
}

void L2LossGradient(Backward& b) { b.set(0, b.input(0) * b.dy()); }

}  // namespace unified
