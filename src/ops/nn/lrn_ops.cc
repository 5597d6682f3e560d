// Local response normalisation, y = x / norm^beta, and its gradient. The norm
// is bias + alpha * the sum of the squares of the nearby channels.

#include <algorithm>
#include <cstdint>
#include <limits>
#include <string_view>

#include "core/op_record.h"
#include "core/program/lowering.h"
#include "core/shape_inference.h"
#include "core/shapes.h"
#include "core/status.h"
#include "ops/formula.h"
#include "ops/nn/normalization_gradients.h"
#include "ops/nn/pooling.h"
#include "ops/related_op.h"

namespace unified {
namespace {

absl::Status LrnShape(ShapeContext& c) {
  const int64_t radius = c.attr<int64_t>("depth_radius");
  if (radius < 0 || radius > std::numeric_limits<int32_t>::max()) {
    return InvalidArgument("depth_radius must be from 0 to 2^31 - 1, but is ",
                           radius);
  }
  Shape shape = Shape::OfRank(4);
  for (int i = 0; i < c.num_inputs(); ++i) {
    if (!c.shape(i).IsCompatibleWith(Shape::OfRank(4))) {
      return InvalidArgument("images must have rank 4, but have shape ",
                             c.shape(i));
    }
    UNIFIED_ASSIGN_OR_RETURN(shape, MergeShapes(shape, c.shape(i)));
  }
  c.set_output(0, shape);
  return absl::OkStatus();
}

// For each element, the sum of the channels within depth_radius of it. Zeros
// are put around them, since a pool is fastest where its windows are whole.
Formula SumNearby(Lowering& c, const Formula& terms) {
  const View& x = terms.view();
  if (x.num_elements() == 0) return terms;
  const int64_t channels = x.dims.back();
  const int64_t pixels = x.num_elements() / channels;
  const int64_t radius =
      std::min(c.attr<int64_t>("depth_radius"), channels - 1);
  const View zeros = Broadcast(c.Number(kFloat, 0), {pixels, radius, 1});
  const View padded =
      c.Concat({zeros, c.Reshape(x, {pixels, channels, 1}), zeros}, 1);
  const WindowAxis axis = {.input = padded.dims[1],
                           .taps = (2 * radius) + 1,
                           .stride = 1,
                           .dilation = 1,
                           .before = 0,
                           .after = 0,
                           .output = channels};
  return {c, c.Reshape(Pool(c, PoolOp::kSum, {axis}, {padded}), x.dims)};
}

Formula Norm(Lowering& c, const Formula& x) {
  return (SumNearby(c, x.Map(MapOp::kSquare)) * c.attr<float>("alpha")) +
         c.attr<float>("bias");
}

// 1 / norm^beta. Roots are several times faster than a power, and serve the
// exponents that networks use.
Formula Gain(Lowering& c, const Formula& norm) {
  const float beta = c.attr<float>("beta");
  if (beta == 1) return norm.Map(MapOp::kReciprocal);
  if (beta != 0.5F && beta != 0.75F) return norm.Map(MapOp::kPow, -beta);
  const Formula root = norm.Map(MapOp::kRsqrt);
  return beta == 0.5F ? root : root * root.Map(MapOp::kSqrt);
}

absl::Status LowerLrn(Lowering& c) {
  const Formula x = FloatInput(c, 0);
  return c.Return((x * Gain(c, Norm(c, x))).Cast(c.output_dtype()).view());
}

absl::Status LowerLrnGrad(Lowering& c) {
  const Formula dy = FloatInput(c, 0);
  const Formula x = FloatInput(c, 1);
  const Formula norm = Norm(c, x);
  const Formula via_norms = SumNearby(c, dy * FloatInput(c, 2) / norm);
  const float slope = 2 * c.attr<float>("alpha") * c.attr<float>("beta");
  const Formula direct = dy * Gain(c, norm);
  const Formula dx = direct - (x * via_norms * slope);
  return c.Return(dx.Cast(c.output_dtype()).view());
}

const OpFamily kLrnOps([](OpRegistry& ops) {
  const auto add = [&](std::string_view name, std::string_view summary) {
    return ops.Add(name, summary)
        .Attrs({"depth_radius: int = 5", "bias: float = 1", "alpha: float = 1",
                "beta: float = 0.5", "T: {half, bfloat16, float} = float"})
        .Outputs({"output: T"})
        .Shapes(LrnShape);
  };
  add("LRN", "Divides each element by a norm of the channels near it.")
      .Inputs({"input: T"})
      .Lower(LowerLrn)
      .Gradient({"input", "output"}, [](Backward& b) {
        b.set(0, RelatedOp(b, "LRNGrad")
                     .Inputs(b.dy(), b.input(0), b.output())
                     .Run());
      });
  add("LRNGrad", "The gradient of LRN.")
      .Inputs({"input_grads: T", "input_image: T", "output_image: T"})
      .Lower(LowerLrnGrad)
      .Gradient({"input_grads", "input_image", "output_image"}, LrnGradRule);
});

}  // namespace
}  // namespace unified
