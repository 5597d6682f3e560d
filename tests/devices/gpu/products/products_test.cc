// Matrix products, convolutions and pools. Oclgrind runs the tests called
// Small. The disabled ones compile many texts, and are for the full check.

#include <cstdint>
#include <limits>
#include <vector>

#include "tests/devices/gpu/products/against_cpu.h"
#include "unified_api/ops/conv.h"
#include "unified_api/ops/filling.h"
#include "unified_api/ops/matmul.h"
#include "unified_api/ops/padding.h"
#include "unified_api/ops/pool.h"
#include "unified_api/ops/rearranging.h"
#include "unified_api/ops/shaping.h"
#include "unified_api/ops/slicing.h"

namespace unified {
namespace {

// Far less than one term of a sum.
constexpr Tolerance kRounding = {1e-5, 1e-3};
constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

class GpuGemm : public AgainstCpu {
 protected:
  void CheckDense(int64_t m, int64_t k, int64_t n, DType dtype = kFloat) {
    Check([](const Tensors& x) -> Tensors { return {MatMul(x[0], x[1])}; },
          {Noise({m, k}, dtype), Noise({k, n}, dtype)}, kRounding);
  }

  // In a trace these are views, and in eager code dense copies.
  void CheckViews(int64_t m, int64_t k, int64_t n) {
    Check(
        [](const Tensors& x) -> Tensors {
          const Tensor odd = x[2][{Slice(1, kOpen), Slice(1, kOpen, 2)}];
          return {MatMul(Transpose(x[0]), Transpose(x[1])),
                  MatMul(odd, Reverse(Transpose(x[1]), {0, 1}))};
        },
        {Noise({k, m}), Noise({n, k}), Noise({m + 1, 2 * k + 1})}, kRounding);
  }
};

TEST_F(GpuGemm, SmallOnesOfEachKernel) {
  CheckDense(3, 5, 7);
  CheckDense(1, 131, 2);
  CheckDense(3, 17, 45);
  CheckDense(45, 5, 3);
  CheckDense(33, 3, 36);
}

TEST_F(GpuGemm, CrossesEveryTile) {
  CheckDense(1, 37, 259);
  CheckDense(31, 33, 132);
  CheckDense(259, 15, 1);
  CheckDense(131, 48, 19);
  CheckDense(65, 17, 131);
  CheckDense(1'409, 19, 1'286);
}

TEST_F(GpuGemm, SplitsLongSums) {
  CheckDense(1, 70'001, 1);
  CheckDense(9, 1'001, 13);
  CheckDense(2, 1'031, 130);
  CheckDense(67, 2'055, 35);
}

TEST_F(GpuGemm, ViewsHaveTheBitsOfCopies) {
  CheckViews(5, 301, 7);
  CheckViews(3, 531, 133);
  CheckViews(133, 21, 3);
  CheckViews(67, 531, 70);
}

TEST_F(GpuGemm, BatchesHaveAnyStrides) {
  for (const int64_t side : {3, 35}) {
    Check(
        [](const Tensors& x) -> Tensors {
          return {BatchMatMul(Transpose(x[0], {0, 2, 1, 3}), x[1]),
                  BatchMatMul(x[2], x[1], {.adjoint_a = true})};
        },
        {Noise({2, side, 3, 131}), Noise({3, 131, side + 1}),
         Noise({2, 1, 131, side})},
        kRounding);
  }
  Check([](const Tensors& x) -> Tensors { return {BatchMatMul(x[0], x[1])}; },
        {Noise({2, 1, 3, 1, 2, 5}), Noise({1, 4, 1, 2, 5, 3})}, kRounding);
}

TEST_F(GpuGemm, TakesDoublesAndWrapsIntegers) {
  CheckDense(67, 19, 35, kDouble);
  CheckDense(5, 19, 7, kInt32);
}

TEST_F(GpuGemm, DISABLED_EveryTileOfEveryDType) {
  for (const DType dtype : {kDouble, kInt32, kInt64}) {
    CheckDense(3, 301, 7, dtype);
    CheckDense(5, 19, 35, dtype);
    CheckDense(35, 19, 5, dtype);
    CheckDense(67, 19, 35, dtype);
  }
  CheckDense(1'409, 3, 1'286, kInt32);
}

TEST_F(GpuGemm, AnEmptySumIsZero) {
  const Tensor a = Zeros({5, 0});
  const Tensor b = Zeros({0, 7});
  const Tensor zeros = Zeros({5, 7});
  const ContextScope scope(gpu());
  EXPECT_IDENTICAL(MatMul(a, b), zeros);
}

TEST_F(GpuGemm, AnInfinityStaysInItsRow) {
  std::vector<float> a(35 * 3, 1);
  a.back() = kInfinity;
  Check([](const Tensors& x) -> Tensors { return {MatMul(x[0], x[1])}; },
        {FromSpan(a, {35, 3}), Ones({3, 35})});
}

class GpuConv : public AgainstCpu {
 protected:
  void CheckWithGradients(const Shape& image, const Shape& filter,
                          const ConvOptions& options, DType dtype = kFloat) {
    const bool is_3d = image.rank() == 5;
    const auto conv = is_3d ? Conv3D : Conv2D;
    const auto of_filter = is_3d ? Conv3DBackpropFilter : Conv2DBackpropFilter;
    const auto of_input = is_3d ? Conv3DBackpropInput : Conv2DBackpropInput;
    Tensors inputs = {Noise(image, dtype), Noise(filter, dtype)};
    inputs.push_back(Noise(conv(inputs[0], inputs[1], options).shape(), dtype));
    Check(
        [&](const Tensors& x) -> Tensors {
          return {conv(x[0], x[1], options),
                  of_filter(x[0], ShapeOf(x[1]), x[2], options),
                  of_input(ShapeOf(x[0]), x[1], x[2], options)};
        },
        inputs, kRounding);
  }
};

TEST_F(GpuConv, SmallTiled) {
  CheckWithGradients({1, 3, 4, 1}, {2, 2, 1, 2}, {.padding = kSame});
}

TEST_F(GpuConv, SmallDepthwise) {
  CheckWithGradients({1, 3, 5, 3}, {2, 3, 1, 3}, {.padding = kSame});
}

TEST_F(GpuConv, CrossesTilesAndSplitsTheFiltersGradient) {
  CheckWithGradients({3, 15, 17, 5}, {3, 3, 5, 7}, {.padding = kSame});
  CheckWithGradients({2, 19, 21, 37}, {3, 2, 37, 67}, {});
}

TEST_F(GpuConv, StridesDilatesAndPads) {
  CheckWithGradients({2, 17, 19, 3}, {3, 4, 3, 5},
                     {.strides = {2, 3}, .padding = {{5, 0}, {1, 6}}});
  CheckWithGradients({2, 17, 19, 3}, {3, 2, 3, 5},
                     {.padding = kSame, .dilations = {2, 5}});
  CheckWithGradients({2, 5, 7, 9, 3}, {2, 3, 2, 3, 4},
                     {.strides = {2, 1, 2}, .padding = kSame});
}

TEST_F(GpuConv, TakesGroupsOfAnyWidth) {
  CheckWithGradients({2, 9, 11, 27}, {3, 3, 9, 33}, {.padding = kSame});
  CheckWithGradients({2, 9, 11, 6}, {2, 3, 2, 9}, {.dilations = 2});
  CheckWithGradients({3, 13, 15, 35}, {3, 3, 1, 35},
                     {.strides = 2, .padding = kSame});
}

TEST_F(GpuConv, AFoldedPadKeepsTheBits) {
  const Model padded = [](const Tensors& x) -> Tensors {
    return {Conv2D(Pad(x[0], {{0, 0}, {2, 1}, {1, 3}, {0, 0}}), x[1])};
  };
  Check(padded, {Noise({2, 9, 11, 64}), Noise({3, 3, 64, 5})}, kRounding);
  // The zeros make NaNs of an infinite weight.
  Check(padded, {Ones({1, 4, 5, 2}), Fill({2, 2, 2, 3}, kInfinity)});
  Check(padded, {Ones({1, 4, 5, 2}), Fill({2, 2, 1, 2}, kInfinity)});
}

TEST_F(GpuConv, DISABLED_EveryTileOfEveryDType) {
  CheckWithGradients({1, 131, 129, 1}, {2, 2, 1, 67}, {});
  for (const DType dtype : {kFloat, kDouble}) {
    CheckWithGradients({1, 4, 5, 3}, {2, 2, 3, 35}, {}, dtype);
    CheckWithGradients({2, 9, 11, 9}, {2, 2, 9, 35}, {}, dtype);
    CheckWithGradients({2, 9, 11, 3}, {3, 3, 1, 3}, {}, dtype);
  }
  Check([](const Tensors& x) -> Tensors { return {Conv2D(x[0], x[1])}; },
        {Noise({2, 9, 11, 3}, kInt32), Noise({3, 3, 3, 5}, kInt32)});
}

TEST_F(GpuConv, DISABLED_PositionsBeyond32Bits) {
  const ConvOptions options = {.strides = {INT32_MAX, 1},
                               .padding = {{INT32_MAX, INT32_MAX}, {0, 0}}};
  for (const int64_t inputs : {3, 1}) {
    Check(
        [&](const Tensors& x) -> Tensors {
          const Tensor y = Conv2D(x[0], x[1], options);
          return {y, Conv2DBackpropFilter(x[0], ShapeOf(x[1]), y, options)};
        },
        {Noise({2, 3, 7, 3}), Noise({2, 2, inputs, 3})}, kRounding);
  }
}

class GpuPool : public AgainstCpu {
 protected:
  void CheckWithGradients(const Tensor& image, const Spatial& window,
                          const PoolOptions& options) {
    const bool is_3d = image.rank() == 5;
    const auto max = is_3d ? MaxPool3D : MaxPool;
    const auto mean = is_3d ? AvgPool3D : AvgPool;
    const auto of_max = is_3d ? MaxPool3DGrad : MaxPoolGrad;
    const auto of_mean = is_3d ? AvgPool3DGrad : AvgPoolGrad;
    Check(
        [&](const Tensors& x) -> Tensors {
          const Tensor maxima = max(x[0], window, options);
          return {maxima, mean(x[0], window, options),
                  of_max(x[0], maxima, x[1], window, options),
                  of_mean(ShapeOf(x[0]), x[1], window, options)};
        },
        {image, Noise(max(image, window, options).shape(), image.dtype())});
  }
};

TEST_F(GpuPool, SmallOnesWithTies) {
  CheckWithGradients(Whole({1, 4, 5, 2}, 0, 2, kFloat), 3,
                     {.strides = 2, .padding = kSame});
  CheckWithGradients(Whole({1, 3, 3, 3, 1}, 0, 2, kFloat), 2, {.strides = 1});
}

TEST_F(GpuPool, HasTheBitsOfTheCpu) {
  CheckWithGradients(Noise({3, 17, 19, 5}), {3, 4},
                     {.strides = {2, 3}, .padding = kSame});
  CheckWithGradients(Noise({2, 17, 19, 3}), 2, {.strides = 5});
  CheckWithGradients(Noise({1, 3, 700, 2}), {2, 600}, {.strides = 1});
  CheckWithGradients(Noise({2, 5, 7, 9, 3}), {2, 3, 2},
                     {.strides = {1, 2, 2}, .padding = kSame});
}

TEST_F(GpuPool, PacksChannels) {
  CheckWithGradients(Noise({2, 33, 35, 36}), 3,
                     {.strides = 2, .padding = kSame});
}

TEST_F(GpuPool, TreatsNanAndInfinityAsTheCpuDoes) {
  const std::vector<float> row = {kNan,       1,          2, kNan,     3,
                                  -kInfinity, -kInfinity, 4, kInfinity};
  CheckWithGradients(FromSpan(row, {1, 1, 9, 1}), {1, 2}, {.strides = 1});
}

TEST_F(GpuPool, DISABLED_TakesDoublesAndIntegers) {
  CheckWithGradients(Noise({2, 33, 35, 36}, kDouble), 3, {.strides = 2});
  Check(
      [](const Tensors& x) -> Tensors {
        const Tensor maxima = MaxPool(x[0], 2);
        return {maxima, MaxPoolGrad(x[0], maxima, maxima, 2)};
      },
      {Noise({2, 7, 9, 3}, kInt64)});
}

}  // namespace
}  // namespace unified
