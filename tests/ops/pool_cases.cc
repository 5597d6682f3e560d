#include <cstdint>
#include <limits>
#include <string_view>
#include <vector>

#include "tests/ops/op_case.h"
#include "unified_api/ops/pool.h"

namespace unified {
namespace {

using Tensors = std::vector<Tensor>;
using List = std::vector<int64_t>;

Tensor Pixels(const Shape& shape, const std::vector<double>& values,
              DType dtype = kFloat) {
  return Tabulate(shape, dtype, [&](int64_t i) { return values.at(i); });
}

// 1 5 2
// 7 3 9
// 4 8 6
Tensor Image(DType dtype = kFloat) {
  return Pixels({1, 3, 3, 1}, {1, 5, 2, 7, 3, 9, 4, 8, 6}, dtype);
}

auto MaxOver(const Spatial& window, const PoolOptions& options = {}) {
  return [=](const Tensor& x) { return MaxPool(x, window, options); };
}

auto MeanOver(const Spatial& window, const PoolOptions& options = {}) {
  return [=](const Tensor& x) { return AvgPool(x, window, options); };
}

auto MaxGrad(const Spatial& window, const PoolOptions& options = {}) {
  return [=](const Tensor& x, const Tensor& y, const Tensor& dy) {
    return MaxPoolGrad(x, y, dy, window, options);
  };
}

auto MeanGrad(const Spatial& window, const PoolOptions& options = {}) {
  return [=](const Tensor& sizes, const Tensor& dy) {
    return AvgPoolGrad(sizes, dy, window, options);
  };
}

auto Raw(std::string_view type, const List& ksize, const List& strides) {
  return [=](const Tensor& x) {
    return RawOp(type)
        .Input(x)
        .Attr("ksize", ksize)
        .Attr("strides", strides)
        .Attr("padding", "VALID")
        .Run();
  };
}

OP_CASE(MaxPool, TakesEveryDType) {
  for (const DType dtype : {kHalf, kBFloat16, kFloat, kDouble, kInt8, kInt16,
                            kInt32, kInt64, kUInt8, kUInt16}) {
    Given({Image(dtype)}, MaxOver(2, {.strides = 1}))
        .Gives(Pixels({1, 2, 2, 1}, {7, 9, 8, 9}, dtype));
  }
}

OP_CASE(MaxPool, KeepsLargeIntegersExact) {
  constexpr int32_t kLarge = std::numeric_limits<int32_t>::max() - 1;
  constexpr int64_t kHuge = std::numeric_limits<int64_t>::max() - 1;
  Given({Constant({{{{kLarge - 1}, {kLarge}}}}, kInt32)}, MaxOver({1, 2}))
      .Gives({{{{kLarge}}}}, kInt32);
  Given({Constant({{{{kHuge - 1}, {kHuge}}}}, kInt64)}, MaxOver({1, 2}))
      .Gives({{{{kHuge}}}}, kInt64);
}

OP_CASE(MaxPool, IgnoresThePadding) {
  Given({Image()}, MaxOver(2)).Gives(Pixels({1, 1, 1, 1}, {7}));
  Given({Image()}, MaxOver(2, {.padding = kSame}))
      .Gives(Pixels({1, 2, 2, 1}, {7, 9, 8, 6}));
  Given({Pixels({1, 1, 2, 1}, {-1, -2})},
        MaxOver({1, 2}, {.strides = 1, .padding = {{0, 0}, {1, 1}}}))
      .Gives(Pixels({1, 1, 3, 1}, {-1, -1, -2}));
}

OP_CASE(MaxPool, TakesHugeWindowsAndStrides) {
  Given({Image()}, MaxOver(int64_t{1} << 59, {.padding = kSame}))
      .Gives(Pixels({1, 1, 1, 1}, {9}));
  Given({Image()}, MeanOver(int64_t{1} << 59, {.strides = 2, .padding = kSame}))
      .Gives(Pixels({1, 2, 2, 1}, {5, 5, 5, 5}));
  constexpr int64_t kFar = int64_t{1} << 59;
  const PoolOptions apart = {.padding = {{0, 0}, {kFar - 1, kFar - 1}}};
  const Tensor x = Pixels({1, 1, 2, 1}, {3, 4});
  Given({x}, MaxOver({1, kFar}, apart)).Gives(x);
  Given({x, x, x}, MaxGrad({1, kFar}, apart)).Gives(x);
}

OP_CASE(MaxPool, AcrossChannels) {
  const Tensor x = Pixels({1, 1, 2, 4}, {1, 5, 2, 0, 7, 3, 4, 9});
  const List pairs = {1, 1, 1, 2};
  Given({x}, Raw("MaxPool", pairs, pairs))
      .Gives(Pixels({1, 1, 2, 2}, {5, 2, 7, 9}));
  Given({x}, Raw("MaxPool", pairs, {1, 1, 1, 1})).Fails({"equal to ksize"});
  Given({x}, Raw("MaxPool", {1, 1, 2, 2}, {1, 1, 2, 2}))
      .Fails({"[1, 1, 2, 2]"});
  Given({x}, Raw("MaxPool", {1, 1, 1, 3}, {1, 1, 1, 3}))
      .Fails({"windows of 3", "4 channels"});
  Given({x}, Raw("AvgPool", pairs, pairs)).Fails({"ksize", "channels"});
}

OP_CASE(AvgPool, CountsOnlyWhatIsInside) {
  for (const DType dtype : {kHalf, kBFloat16, kFloat, kDouble}) {
    const PoolOptions same = {.padding = kSame};
    Given({Image(dtype)}, MeanOver(2, same))
        .Gives(Pixels({1, 2, 2, 1}, {4, 5.5, 6, 6}, dtype));
    Given({Constant({1, 3, 3, 1}), Pixels({1, 2, 2, 1}, {4, 6, 8, 5}, dtype)},
          MeanGrad(2, same))
        .Gives(Pixels({1, 3, 3, 1}, {1, 1, 3, 1, 1, 3, 4, 4, 5}, dtype));
  }
}

OP_CASE(AvgPoolGrad, AddsOverlapsAndLeavesGapsZero) {
  const Tensor dy = Pixels({1, 1, 2, 1}, {2, 6});
  Given({Constant({1, 1, 3, 1}), dy}, MeanGrad({1, 2}, {.strides = 1}))
      .Gives(Pixels({1, 1, 3, 1}, {1, 4, 3}));
  Given({Constant({1, 1, 6, 1}), dy}, MeanGrad({1, 2}, {.strides = 3}))
      .Gives(Pixels({1, 1, 6, 1}, {1, 1, 0, 3, 3, 0}));
}

OP_CASE(MaxPoolGrad, GoesToTheMaxima) {
  for (const DType dtype : {kHalf, kBFloat16, kFloat, kDouble, kInt8, kInt32,
                            kInt64, kUInt8, kUInt32, kUInt64}) {
    const Tensor y = Pixels({1, 2, 2, 1}, {7, 9, 8, 9}, dtype);
    Given({Image(dtype), y, Pixels(y.shape(), {1, 2, 3, 4}, dtype)},
          MaxGrad(2, {.strides = 1}))
        .Gives(Pixels({1, 3, 3, 1}, {0, 0, 0, 1, 0, 6, 0, 3, 0}, dtype));
    Given({Image(dtype), y, Counting({1, 3, 3, 1}, dtype)},
          [](const Tensor& x, const Tensor& y, const Tensor& gradient) {
            return MaxPoolGradGrad(x, y, gradient, 2, {.strides = 1});
          })
        .Gives(Pixels(y.shape(), {3, 5, 7, 5}, dtype));
  }
}

OP_CASE(MaxPoolGrad, OrdersUnsignedIntegers) {
  const Tensor y = Pixels({1, 1, 1, 1}, {0x1p63}, kUInt64);
  Given({Pixels({1, 1, 2, 1}, {1, 0x1p63}, kUInt64), y, y}, MaxGrad({1, 2}))
      .Gives(Pixels({1, 1, 2, 1}, {0, 0x1p63}, kUInt64));
}

OP_CASE(MaxPoolGrad, TiesGoToTheFirstInImagesAndToAllInVolumes) {
  const std::vector<double> x = {0, 2, 2, 2 - 1e-6};
  Given({Pixels({1, 2, 2, 1}, x), Pixels({1, 1, 1, 1}, {2}),
         Pixels({1, 1, 1, 1}, {5})},
        MaxGrad(2))
      .Gives(Pixels({1, 2, 2, 1}, {0, 5, 0, 0}));
  const Shape one = {1, 1, 1, 1, 1};
  Given({Pixels({1, 2, 1, 2, 1}, x), Pixels(one, {2}), Pixels(one, {5}, kHalf)},
        [](const Tensor& x, const Tensor& y, const Tensor& dy) {
          return MaxPool3DGrad(x, y, dy, {2, 1, 2});
        })
      .Gives(Pixels({1, 2, 1, 2, 1}, {0, 5, 5, 5}, kHalf));
}

// Two images of two channels of three pixels, in 2-D and in 3-D.
OP_CASE(MaxPool, ChannelsFirst) {
  const PoolOptions first = {.strides = 1, .data_format = kChannelsFirst};
  const auto images = [&](const Tensor& x, const Tensor& dy) -> Tensors {
    const Tensor y = MaxPool(x, {1, 2}, first);
    return {y, AvgPool(x, {1, 2}, first), MaxPoolGrad(x, y, dy, {1, 2}, first),
            AvgPoolGrad({2, 2, 1, 3}, dy, {1, 2}, first),
            MaxPoolGradGrad(x, y, x, {1, 2}, first)};
  };
  const auto volumes = [&](const Tensor& x, const Tensor& dy) -> Tensors {
    const Spatial window = {2, 1, 1};
    const Tensor y = MaxPool3D(x, window, first);
    return {y, AvgPool3D(x, window, first),
            MaxPool3DGrad(x, y, dy, window, first),
            AvgPool3DGrad({2, 2, 3, 1, 1}, dy, window, first),
            MaxPool3DGradGrad(x, y, x, window, first)};
  };
  const auto check = [](const auto& model, const Shape& in, const Shape& out) {
    const Tensor maxima = Pixels(out, {3, 5, 6, 4, 9, 9, 2, 8});
    Given({Pixels(in, {1, 3, 5, 6, 4, 2, 7, 9, 1, 2, 0, 8}),
           Pixels(out, {2, 4, 6, 8, 10, 12, 14, 16})},
          model)
        .GivesAll({maxima, Pixels(out, {2, 4, 5, 3, 8, 5, 1, 4}),
                   Pixels(in, {0, 2, 4, 6, 8, 0, 0, 22, 0, 14, 0, 16}),
                   Pixels(in, {1, 3, 2, 3, 7, 4, 5, 11, 6, 7, 15, 8}), maxima});
  };
  check(images, {2, 2, 1, 3}, {2, 2, 1, 2});
  check(volumes, {2, 2, 3, 1, 1}, {2, 2, 2, 1, 1});
}

OP_CASE(MaxPool3D, PoolsEveryAxis) {
  const Shape pooled = {1, 2, 1, 1, 2};
  Given({Counting({1, 3, 2, 2, 2}, kFloat)},
        [](const Tensor& x) -> Tensors {
          return {MaxPool3D(x, 2, {.padding = kSame}),
                  AvgPool3D(x, 2, {.padding = kSame})};
        })
      .GivesAll(
          {Pixels(pooled, {14, 15, 22, 23}), Pixels(pooled, {7, 8, 19, 20})});
}

OP_CASE(MaxPool3D, CentersWindowsThatLeaveGaps) {
  const PoolOptions options = {.strides = 4, .padding = kSame};
  const Tensor volume = Counting({1, 1, 8, 1, 1}, kFloat);
  Given({volume}, [&](const Tensor& x) {
    return MaxPool3D(x, 2, options);
  }).Gives(Pixels({1, 1, 2, 1, 1}, {2, 6}));
  Given({volume}, [&](const Tensor& x) {
    return AvgPool3D(x, 2, options);
  }).Gives(Pixels({1, 1, 2, 1, 1}, {1.5, 5.5}));
  Given({Counting({1, 8, 1, 1}, kFloat)}, MaxOver(2, options))
      .Gives(Pixels({1, 2, 1, 1}, {1, 5}));
}

OP_CASE(MaxPool, IsNeverBelowTheLowestFiniteNumber) {
  constexpr double kBottom = -std::numeric_limits<double>::infinity();
  const auto check = [](DType dtype, double lowest) {
    Given({Pixels({1, 1, 1, 1}, {kBottom}, dtype)}, MaxOver(1))
        .Gives(Pixels({1, 1, 1, 1}, {lowest}, dtype));
  };
  check(kHalf, -65504);
  check(kBFloat16, -0x1.fep127);
  check(kFloat, std::numeric_limits<float>::lowest());
}

OP_CASE(MaxPoolV2, TakesItsWindowsAsInputs) {
  const auto model = [](const Tensor& x, const Tensor& ksize,
                        const Tensor& strides) -> Tensors {
    const auto run = [&](RawOp& op) {
      return op.Inputs(ksize, strides).Attr("padding", "SAME").Run();
    };
    const Tensor y = run(RawOp("MaxPoolV2").Input(x));
    return {y, run(RawOp("MaxPoolGradV2").Inputs(x, y, y)),
            run(RawOp("MaxPoolGradGradV2").Inputs(x, y, x))};
  };
  const Tensor twos = Constant({1, 2, 2, 1});
  const Tensor y = Pixels({1, 2, 2, 1}, {7, 9, 8, 6});
  Given({Image(), twos, twos}, model)
      .GivesAll({y, Pixels({1, 3, 3, 1}, {0, 0, 0, 7, 0, 9, 0, 8, 6}), y});
  Given({Image(), Constant({2, 2}), twos}, model).Fails({"[4]", "[2]"});
  Given({Image(), twos, Constant({1, 0, 2, 1})}, model)
      .Fails({"strides", "[1, 0, 2, 1]"});
}

OP_CASE(MaxPool, OfNothing) {
  Given({Pixels({0, 4, 4, 3}, {})}, MaxOver(2)).Gives(Pixels({0, 2, 2, 3}, {}));
  Given({Pixels({1, 0, 4, 3}, {})}, MeanOver(1, {.padding = kSame}))
      .Gives(Pixels({1, 0, 4, 3}, {}));
  // No window fits, so nothing has a gradient.
  const Tensor none = Pixels({1, 0, 0, 1}, {});
  const Tensor zeros = Pixels({1, 3, 3, 1}, std::vector<double>(9));
  Given({Image()}, MaxOver(4)).Gives(none);
  Given({Image(), none, none}, MaxGrad(4)).Gives(zeros);
  Given({Constant({1, 3, 3, 1}), none}, MeanGrad(4)).Gives(zeros);
  // The window holds only padding.
  Given({Pixels({1, 1, 0, 1}, {}, kInt8)},
        MaxOver({1, 2}, {.padding = {{0, 0}, {1, 1}}}))
      .Gives(Pixels({1, 1, 1, 1}, {-128}, kInt8));
}

OP_CASE(MaxPool, RefusesBadWindows) {
  Given({Counting({3, 3, 1}, kFloat)}, MaxOver(2)).Fails({"MaxPool", "rank 4"});
  Given({Image()}, MaxOver(0)).Fails({"ksize", "[1, 0, 0, 1]"});
  Given({Image()}, MeanOver({1, 1, 1})).Fails({"ksize", "4 positive numbers"});
  Given({Image()}, MeanOver(2, {.strides = -1})).Fails({"strides", "-1"});
  Given({Image()}, MaxOver(5, {.strides = 1})).Fails({"5", "does not fit"});
  Given({Image()}, MaxOver(2, {.padding = {{0, 2}, {0, 0}}}))
      .Fails({"padding of 2", "window of 2"});
  Given({Image()}, Raw("MaxPool", {2, 1, 1, 1}, {1, 1, 1, 1})).Fails({"batch"});
}

OP_CASE(MaxPoolGrad, RefusesShapesThatDoNotFit) {
  const Tensor y = Pixels({1, 1, 1, 1}, {7});
  Given({Image(), Image(), y}, MaxGrad(2)).Fails({"the pool's output"});
  Given({Image(), y, Image()}, MaxGrad(2)).Fails({"the gradient"});
  Given({Image(), y}, [](const Tensor& x, const Tensor& y) {
    return MaxPoolGradGrad(x, y, y, 2);
  }).Fails({"the gradient"});
  Given({Constant({1, 4, 4, 1}), y}, MeanGrad(2)).Fails({"the gradient"});
  Given({Constant({1, 2, 2}), y}, MeanGrad(2)).Fails({"rank 4"});
  Given({Constant({1, -2, 2, 1}), y}, MeanGrad(2)).Fails({"-2"});
}

}  // namespace
}  // namespace unified
