// Reductions and scans.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "tests/devices/gpu/maps/gpu_test.h"
#include "unified_api/ops/cast.h"
#include "unified_api/ops/cumulative.h"
#include "unified_api/ops/logic.h"
#include "unified_api/ops/operators.h"
#include "unified_api/ops/reduction.h"
#include "unified_api/ops/shaping.h"
#include "unified_api/ops/slicing.h"

namespace unified {
namespace {

using ReduceTest = GpuTest;
using ScanTest = GpuTest;
using Limits = std::numeric_limits<float>;

Tensors SumAndPosition(const Tensors& in) {
  return {Sum(in[0], 1), ArgMax(in[0], 1)};
}

// Positive numbers that are not all alike, so that their sums round.
Tensor Weights(const Shape& shape) { return Noise(shape) + 1.001F; }

TEST_F(ReduceTest, SmallRowsAndColumns) {
  for (const Shape& shape :
       {Shape{70, 7, 1}, Shape{3, 260, 1}, Shape{1, 16387, 1}, Shape{2, 5, 9},
        Shape{1, 131, 132}, Shape{2, 300, 3}}) {
    SCOPED_TRACE(shape);
    ExpectAsOnCpu(SumAndPosition, {Digits(shape)});
  }
}

TEST_F(ReduceTest, EveryTeamAndSeveralPasses) {
  for (const int64_t inner : {1, 2, 12, 131}) {
    for (const int64_t n : {2, 17, 64, 129, 500, 1025, 4100, 16385}) {
      const Shape shape = {n < 100 ? 67 : inner < 100 ? 3 : 1, n, inner};
      if (shape.num_elements() > 600'000) continue;
      SCOPED_TRACE(shape);
      ExpectAsOnCpu(SumAndPosition, {Digits(shape)});
    }
  }
}

TEST_F(ReduceTest, APositionPassesThroughThreePasses) {
  constexpr int64_t kRows = 128 * 128 + 5;
  constexpr int64_t kColumns = 68;
  const Tensor x =
      Equal(Counting({kRows, 1}), kRows - 1 - Counting({kColumns}) * 211);
  ExpectAsOnCpu([](const Tensors& in) { return Tensors{ArgMax(in[0], 0)}; },
                {Cast(x, kFloat)});
  EXPECT_EQ(Launches(), 3);
}

TEST_F(ReduceTest, SmallEmptyAxisGivesTheIdentity) {
  ExpectAsOnCpu(
      [](const Tensors& in) { return Tensors{Sum(in[0], 1), Max(in[0], 1)}; },
      {Digits({40, 0})});
}

TEST_F(ReduceTest, NansInfinitiesAndTies) {
  const std::vector<float> edges = {Limits::quiet_NaN(), Limits::infinity(),
                                    -Limits::infinity(), Limits::lowest(),
                                    Limits::max(),       2};
  // Each row has one edge in two places, among copies of another.
  const int64_t count = std::ssize(edges);
  constexpr int64_t kLength = 700;
  const Tensor x = Tabulate({count * count, kLength}, kFloat, [&](int64_t i) {
    const int64_t row = i / kLength;
    const bool is_odd_one = i % kLength == 333 || i % kLength == 650;
    return edges[is_odd_one ? row % count : row / count];
  });
  ExpectAsOnCpu(
      [](const Tensors& in) {
        return Tensors{Max(in[0], 1), Min(in[0], 1), ArgMax(in[0], 1),
                       ArgMin(in[0], 1), ArgMax(in[1], 0)};
      },
      {x, Transpose(x)});
}

TEST_F(ReduceTest, DISABLED_OtherDTypes) {
  const Tensor x = Digits({21, 300}, kInt32) - 50;
  ExpectAsOnCpu(
      [](const Tensors& in) {
        return Tensors{Sum(in[0], 0), Min(in[0], 1), Prod(in[1], 1),
                       Sum(in[2], 0), All(in[3], 0)};
      },
      {Cast(x, kInt8), Cast(x * 2 + 1, kInt64), Cast(x, kDouble),
       NotEqual(x, 0)});
}

TEST_F(ReduceTest, ALongSumIsAccurate) {
  const Tensor x = Weights({1'000'003});
  const Tensor sum =
      OnGpu(RunMode::kEager,
            [](const Tensors& in) { return Tensors{Sum(in[0])}; }, {x})[0];
  EXPECT_OK(CheckClose(Cast(sum, kDouble), Sum(Cast(x, kDouble)), {2e-7, 0}));
}

TEST_F(ReduceTest, BitsDependOnNeitherAddressNorBatch) {
  // The trace reads the slice where it lies, which is not aligned.
  const Tensors results = ExpectTracedAsEager(
      [](const Tensors& in) {
        const Tensor x = Reshape(in[0][Slice(1, kOpen)], {3, 20000});
        return Tensors{Sum(x, 1)[2], Sum(x[2]), Sum(Reshape(x, {-1, 8}), 0)};
      },
      {Weights({60001})});
  EXPECT_OK(CheckIdentical(results[0], results[1]));
}

Tensors EveryCumsum(const Tensors& in) {
  return {Cumsum(in[0], 1), Cumsum(in[0], 1, {.exclusive = true}),
          Cumsum(in[0], 1, {.reverse = true}),
          Cumsum(in[0], 1, {.exclusive = true, .reverse = true})};
}

TEST_F(ScanTest, SmallRowsAndColumns) {
  const Model model = [](const Tensors& in) {
    return Tensors{Cumsum(in[0], 1, {.exclusive = true, .reverse = true})};
  };
  for (const Shape& shape : {Shape{2, 19, 5}, Shape{5, 37, 1},
                             Shape{1, 8300, 1}, Shape{1, 261, 19}}) {
    SCOPED_TRACE(shape);
    ExpectAsOnCpu(model, {Digits(shape)});
  }
}

TEST_F(ScanTest, EveryTeamAndDirection) {
  for (const int64_t inner : {1, 3, 40}) {
    for (const int64_t n : {2, 17, 129, 257, 1000, 2049, 30001}) {
      const Shape shape = {n < 300 ? 35 : 2, n, inner};
      if (shape.num_elements() > 200'000) continue;
      SCOPED_TRACE(shape);
      ExpectAsOnCpu(EveryCumsum, {Digits(shape)});
    }
  }
}

TEST_F(ScanTest, IntegersWrapAround) {
  const Tensor odd = Digits({2, 9000}, kInt64) * 2 - 101;
  ExpectAsOnCpu(
      [](const Tensors& in) {
        return Tensors{Cumprod(in[0], 1), Cumsum(in[1], 0)};
      },
      {odd, Cast(odd, kInt8)});
}

TEST_F(ScanTest, ALongSumIsAccurateAndNeverFalls) {
  // Most terms are below the last place of the sum.
  const Tensor weights = Weights({600'011});
  const Tensor x = Select(Less(weights, 1.9F), weights * 1e-4F, weights);
  const Tensor sums = ExpectTracedAsEager(
      [](const Tensors& in) { return Tensors{Cumsum(in[0])}; }, {x})[0];
  EXPECT_TRUE(std::ranges::is_sorted(sums.values<float>()));
  EXPECT_OK(
      CheckClose(Cast(sums, kDouble), Cumsum(Cast(x, kDouble)), {1e-6, 0}));
}

Tensors Products(const Tensors& in) { return {Cumprod(in[0], -1)}; }

TEST_F(ScanTest, ShortProductsOverflowInOrder) {
  ExpectAsOnCpu(Products, {Noise({3, 700}) * Constant({{1.5}, {2.7}, {9.0}})});
}

TEST_F(ScanTest, SmallStretchThatWouldOverflowLeavesALongProductAlone) {
  constexpr int64_t kLength = 8300;
  const Tensor x = Tabulate({2, kLength}, kFloat, [](int64_t i) {
    if (i == 3) return 0.0;
    if (i == kLength + 3) return 0x1p-120;
    const int64_t position = i % kLength;
    return position == 5000 || position == 5001 ? 0x1p100 : -1.0;
  });
  ExpectAsOnCpu(Products, {x});
}

}  // namespace
}  // namespace unified
