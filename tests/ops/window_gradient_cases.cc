// The gradients of convolutions, pools and normalisations. A check of the
// second order differentiates the gradient ops too.

#include <cstdint>
#include <string_view>
#include <vector>

#include "tests/ops/op_case.h"
#include "unified_api/autodiff.h"
#include "unified_api/ops/conv.h"
#include "unified_api/ops/normalization.h"
#include "unified_api/ops/pool.h"

namespace unified {
namespace {

using Tensors = std::vector<Tensor>;

constexpr GradientCheckOptions kFew = {.order = 2, .max_elements = 12};

Tensor Doubles(const Shape& shape, uint64_t seed = 0) {
  return Noise(shape, kDouble, seed);
}

// Distinct numbers, far apart and in no order; there must be fewer than 101.
Tensor Shuffled(const Shape& shape, DType dtype) {
  return Tabulate(shape, dtype, [](int64_t i) {
    return static_cast<double>(i * 37 % 101) / 8;
  });
}

OP_CASE(Conv2D, HasGradients) {
  const auto check = [](const Shape& image, const Shape& filter,
                        const ConvOptions& options) {
    Given({Doubles(image), Doubles(filter, 1)}, [&](const Tensor& x,
                                                    const Tensor& w) {
      return Conv2D(x, w, options);
    }).HasGradients(kFew);
  };
  check({2, 4, 5, 2}, {2, 3, 2, 3}, {.strides = {1, 2}, .padding = kSame});
  check({1, 5, 4, 4}, {2, 2, 2, 2},
        {.padding = {{1, 0}, {2, 1}}, .dilations = {2, 1}});
  check({1, 2, 4, 3}, {2, 2, 2, 1}, {.data_format = kChannelsFirst});
  check({0, 3, 3, 2}, {2, 2, 2, 1}, {});
}

OP_CASE(Conv2D, BackpropOpsHaveGradients) {
  const auto model = [](const Tensor& x, const Tensor& w, const Tensor& dy) {
    return Tensors{Conv2DBackpropInput({4, 4}, w, dy, {.strides = 2}),
                   Conv2DBackpropFilter(x, {2, 2, 2, 3}, dy, {.strides = 2})};
  };
  Given({Doubles({1, 4, 4, 2}), Doubles({2, 2, 2, 3}, 1),
         Doubles({1, 2, 2, 3}, 2)},
        model)
      .HasGradients(kFew);
}

OP_CASE(DepthwiseConv2D, AndItsBackpropOpsHaveGradients) {
  const ConvOptions options = {.strides = 2, .padding = kSame};
  const auto model = [&](const Tensor& x, const Tensor& w, const Tensor& dy) {
    return Tensors{DepthwiseConv2D(x, w, options),
                   DepthwiseConv2DBackpropInput({1, 3, 4, 2}, w, dy, options),
                   DepthwiseConv2DBackpropFilter(x, {2, 3, 2, 2}, dy, options)};
  };
  Given({Doubles({1, 3, 4, 2}), Doubles({2, 3, 2, 2}, 1),
         Doubles({1, 2, 2, 4}, 2)},
        model)
      .HasGradients(kFew);
}

OP_CASE(Conv3D, AndItsBackpropOpsHaveGradients) {
  const ConvOptions options = {.strides = {1, 2, 1}, .padding = kSame};
  const auto model = [&](const Tensor& x, const Tensor& w, const Tensor& dy) {
    const auto older = [&](std::string_view type) {
      return RawOp(type)
          .Inputs(x, w, dy)
          .Attr("strides", std::vector<int64_t>{1, 1, 2, 1, 1})
          .Attr("padding", "SAME")
          .Run();
    };
    return Tensors{Conv3D(x, w, options),
                   Conv3DBackpropInput({1, 2, 3, 2, 2}, w, dy, options),
                   Conv3DBackpropFilter(x, {2, 2, 1, 2, 1}, dy, options),
                   older("Conv3DBackpropInput"), older("Conv3DBackpropFilter")};
  };
  Given({Doubles({1, 2, 3, 2, 2}), Doubles({2, 2, 1, 2, 1}, 1),
         Doubles({1, 2, 2, 2, 1}, 2)},
        model)
      .HasGradients(kFew);
}

OP_CASE(MaxPool, HasGradients) {
  for (const PoolOptions& options :
       {PoolOptions{}, PoolOptions{.strides = 1, .padding = kSame},
        PoolOptions{.padding = {{1, 0}, {0, 1}},
                    .data_format = kChannelsFirst}}) {
    Given({Shuffled({1, 3, 4, 3}, kDouble)}, [&](const Tensor& x) {
      return MaxPool(x, 2, options);
    }).HasGradients({.order = 3, .max_elements = 12});
  }
}

OP_CASE(MaxPool, GivesTheGradientToTheFirstOfEqualMaxima) {
  const auto pool = [](const Tensor& x) { return MaxPool(x, {1, 3}); };
  Given({Constant({{{{1}, {5}, {5}}}}, kHalf)}, [&](const Tensor& x) {
    return Grad(pool)(x).Dense();
  }).Gives({{{{0}, {1}, {0}}}}, kHalf);
}

OP_CASE(MaxPool, GradientOpsHaveGradients) {
  const auto model = [](const Tensor& x, const Tensor& window) -> Tensors {
    const auto v2 = [&](RawOp& op) {
      return op.Inputs(window, window).Attr("padding", "VALID").Run();
    };
    const Tensor y = v2(RawOp("MaxPoolV2").Input(x));
    return {y, MaxPoolGrad(x, y, y, 2), MaxPoolGradGrad(x, y, x, 2),
            v2(RawOp("MaxPoolGradV2").Inputs(x, y, y)),
            v2(RawOp("MaxPoolGradGradV2").Inputs(x, y, x))};
  };
  Given({Shuffled({1, 2, 4, 2}, kDouble), Constant({1, 2, 2, 1})}, model)
      .HasGradients(kFew);
}

OP_CASE(MaxPool3D, AndItsGradientOpsHaveGradients) {
  const PoolOptions options = {.strides = 1, .padding = kSame};
  const auto model = [&](const Tensor& x) -> Tensors {
    const Tensor y = MaxPool3D(x, 2, options);
    return {y, MaxPool3DGrad(x, y, y, 2, options),
            MaxPool3DGradGrad(x, y, x, 2, options)};
  };
  Given({Shuffled({1, 2, 3, 2, 1}, kFloat)}, model).HasGradients(kFew);
}

OP_CASE(AvgPool, AndItsGradientOpHaveGradients) {
  const PoolOptions options = {.strides = {1, 2}, .padding = kSame};
  Given({Doubles({2, 3, 3, 2})}, [&](const Tensor& x) -> Tensors {
    const Tensor y = AvgPool(x, {3, 2}, options);
    return {y, AvgPoolGrad({2, 3, 3, 2}, y, {3, 2}, options)};
  }).HasGradients(kFew);
  const PoolOptions first = {.padding = kSame, .data_format = kChannelsFirst};
  Given({Doubles({1, 2, 3, 2, 3})}, [&](const Tensor& x) -> Tensors {
    const Tensor y = AvgPool3D(x, 2, first);
    return {y, AvgPool3DGrad({1, 2, 3, 2, 3}, y, 2, first)};
  }).HasGradients(kFew);
}

// Images of two channels, and then the scale, offset, mean and variance.
Tensors BatchNormInputs(const Shape& shape) {
  return {Noise(shape), Constant({1.5, -0.5}), Constant({0.25, 1.0}),
          Constant({0.1, -0.2}), Constant({0.8, 1.3})};
}

OP_CASE(FusedBatchNorm, DifferentiatesTheStatisticsToo) {
  for (const bool is_training : {true, false}) {
    for (const DataFormat format : {kChannelsLast, kChannelsFirst}) {
      const auto model = [&](const Tensors& x) -> Tensors {
        const BatchNormResult result =
            FusedBatchNorm(x[0], x[1], x[2], x[3], x[4],
                           {.is_training = is_training,
                            .epsilon = 0.1F,
                            .average_factor = 0.25F,
                            .data_format = format});
        return {result.y, result.running_mean, result.running_variance,
                result.mean, result.variance};
      };
      Given(
          BatchNormInputs(is_training ? Shape{2, 2, 1, 2} : Shape{1, 2, 3, 2}),
          model)
          .HasGradients(kFew);
    }
  }
}

OP_CASE(FusedBatchNorm, EveryVersionHasGradients) {
  const auto check = [](std::string_view forward, std::string_view backward,
                        const Shape& shape, const char* format) {
    const auto model = [&](const Tensors& x) -> Tensors {
      const auto run = [&](RawOp& op) {
        return op.Attr("epsilon", 0.1F).Attr("data_format", format).RunAll();
      };
      const Outputs y =
          run(RawOp(forward).Inputs(x[0], x[1], x[2], x[3], x[4]));
      RawOp op(backward);
      op.Inputs(y[0], x[0], x[1], y[3], y[4]);
      if (y.size() > 5) op.Input(y[5]);
      const Outputs gradients = run(op);
      return {y[0], gradients[0], gradients[1], gradients[2]};
    };
    Given(BatchNormInputs(shape), model).HasGradients({.max_elements = 12});
  };
  check("FusedBatchNorm", "FusedBatchNormGrad", {2, 1, 2, 2}, "NHWC");
  check("FusedBatchNormV2", "FusedBatchNormGradV2", {1, 2, 2, 2}, "NCHW");
  check("FusedBatchNormV3", "FusedBatchNormGradV3", {1, 2, 3, 1, 2}, "NCDHW");
}

OP_CASE(FusedBatchNorm, GivesHalvesAGradientOfHalves) {
  const auto normalize = [](const Tensor& x) {
    const Tensor four = Constant({4.0});
    return FusedBatchNorm(x, Constant({3.0}), four, four, four,
                          {.is_training = false,
                           .epsilon = 0,
                           .data_format = kChannelsFirst})
        .y;
  };
  Given({Noise({1, 1, 1, 2}, kHalf)}, [&](const Tensor& x) {
    return Grad(normalize)(x).Dense();
  }).Gives({{{{1.5, 1.5}}}}, kHalf);
}

OP_CASE(LRN, AndItsGradientOpHaveGradients) {
  Given({Noise({1, 1, 2, 4})}, [](const Tensor& x) {
    return LRN(x, {.depth_radius = 1, .bias = 2, .alpha = 0.7F, .beta = 0.75F});
  }).HasGradients(kFew);
  const Shape shape = {1, 2, 1, 3};
  Given({Noise(shape), Noise(shape, kFloat, 1), Noise(shape, kFloat, 2)},
        [](const Tensor& dy, const Tensor& x, const Tensor& y) {
          return LRNGrad(dy, x, y);
        })
      .HasGradients({.max_elements = 12});
}

}  // namespace
}  // namespace unified
