// Gather, Scatter, Sort and Philox, which must all give the CPU's bits.
// Oclgrind runs the tests called Small.

#include <cstdint>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "tests/devices/gpu/products/against_cpu.h"
#include "unified_api/ops/filling.h"
#include "unified_api/ops/gathering.h"
#include "unified_api/ops/padding.h"
#include "unified_api/ops/rearranging.h"
#include "unified_api/ops/searching.h"
#include "unified_api/ops/segments.h"
#include "unified_api/ops/shaping.h"
#include "unified_api/ops/slicing.h"
#include "unified_api/ops/variable_slices.h"
#include "unified_api/raw_op.h"
#include "unified_api/variable.h"

namespace unified {
namespace {

class GpuIndexing : public AgainstCpu {
 protected:
  // `part` must be in the message, and all of that must be the CPU's.
  void CheckFails(const Model& model, const Tensors& inputs,
                  const std::string& part) {
    const auto run = [&] { return Try([&] { model(inputs); }); };
    const absl::Status wanted = run();
    EXPECT_FAILS(wanted, kInvalidArgument, part);
    const ContextScope scope(gpu());
    EXPECT_EQ(run(), wanted);
    EXPECT_FAILS(RunInMode(RunMode::kStaticShapes, model, inputs),
                 kInvalidArgument, part);
  }
};

Tensors GatherRows(const Tensors& x) { return {Gather(x[0], x[1])}; }
Tensors GatherTuples(const Tensors& x) { return {GatherNd(x[0], x[1])}; }

using GpuGather = GpuIndexing;

TEST_F(GpuGather, SmallOnesOfEachUnit) {
  Check(GatherRows, {Noise({7, 3}), Whole({5}, 0, 6)});
  Check(GatherRows, {Noise({7, 8}), Whole({5}, 0, 6, kInt64)});
  Check(GatherRows, {Noise({7, 3}, kInt8), Whole({9}, 0, 6)});
}

TEST_F(GpuGather, TakesBatchesTuplesAndViews) {
  Check(
      [](const Tensors& x) -> Tensors {
        const Tensor misaligned = x[0][{kEllipsis, Slice(1, 9)}];
        return {Gather(x[0], x[1], {.axis = 2, .batch_dims = 1}),
                Gather(Reverse(misaligned, {2}), x[1], {.axis = 2}),
                GatherNd(Transpose(x[0], {1, 2, 0, 3}), x[2])};
      },
      {Noise({3, 5, 37, 12}), Whole({3, 301}, 0, 36), Whole({259, 3}, 0, 2)});
  Check(GatherTuples, {Noise({3, 5}), Zeros({4, 0}, kInt32)});
  Check(GatherRows, {Cast(Noise({9, 3}), kComplex64), Whole({40}, 0, 8)});
}

TEST_F(GpuGather, SkippedIndicesGiveZeros) {
  const Model skipping = [](const Tensors& x) -> Tensors {
    return {RawOp("GatherNd")
                .Input(x[0])
                .Input(x[1])
                .Attr("bad_indices_policy", "IGNORE")
                .Run()};
  };
  Check(skipping, {Noise({7, 8}), Whole({99, 1}, -3, 9)});
}

TEST_F(GpuGather, SmallFailuresNameTheFirstBadIndex) {
  std::vector<int64_t> indices(300, 1);
  indices[299] = indices[258] = -1;
  indices[41] = int64_t{1} << 32;
  CheckFails(GatherRows, {Noise({7, 3}), FromSpan(indices)},
             "the index 4294967296 at position 41 is not in [0, 7)");
  CheckFails(GatherTuples,
             {Noise({2, 3, 2, 3}),
              Constant({{0, 0, 0, 0}, {1, 2, 1, 3}, {-1, 0, 0, 0}})},
             "[1, 2, 1, 3] at position 1 lies outside the sizes [2, 3, 2, 3]");
}

TEST_F(GpuGather, NoIndexFitsAnEmptyAxis) {
  CheckFails(GatherRows, {Zeros({0, 3}), Zeros({20}, kInt32)}, "[0, 0)");
}

class GpuScatter : public GpuIndexing {
 protected:
  // Sums `m` rows with ids from -1, which is skipped, up to `segments`.
  void CheckSums(int64_t m, int segments, int64_t width, DType dtype = kFloat) {
    Check(
        [=](const Tensors& x) -> Tensors {
          return {UnsortedSegmentSum(x[0], x[1], segments)};
        },
        {Noise({m, width}, dtype), Whole({m}, -1, segments - 1)});
  }
};

TEST_F(GpuScatter, SmallOnesOfEachKernel) {
  CheckSums(9, 3, 3);
  Check(
      [](const Tensors& x) -> Tensors {
        return {TensorScatterAdd(x[0], x[1], x[2]),
                TensorScatterUpdate(x[0], x[1], x[2])};
      },
      {Noise({2, 3}), Ones({66, 1}, kInt32), Noise({66, 3})});
}

TEST_F(GpuScatter, AddsRunsOfEveryLengthInOrder) {
  CheckSums(5'003, 4'000, 3);
  // Around the length from which a whole group takes a run.
  CheckSums(5'003, 55, 19);
  CheckSums(1'031, 9, 36);
  CheckSums(20'011, 2, 1);
  CheckSums(301, 2, 5, kHalf);
}

TEST_F(GpuScatter, AppliesEachOpAtTuples) {
  Check(
      [](const Tensors& x) -> Tensors {
        const Tensor base = Transpose(x[0], {1, 0, 2});
        const Tensor updates = x[2][{Slice(kOpen, kOpen, -1), Slice(1, 5)}];
        return {TensorScatterUpdate(base, x[1], updates),
                TensorScatterMin(base, x[1], updates),
                TensorScatterMax(base, x[1], updates),
                UnsortedSegmentProd(updates, x[1][{kAll, 0}], 7)};
      },
      {Noise({7, 5, 4}), Whole({61, 2}, 0, 4, kInt64), Noise({61, 6})});
}

TEST_F(GpuScatter, TakesBatchesAndPlanes) {
  Check(
      [](const Tensors& x) -> Tensors {
        return {Bincount(x[0], 2, {.weights = x[1]}),
                MirrorPadGrad(x[2], {{0, 0}, {70, 3}, {0, 0}})};
      },
      {Whole({3, 401}, 0, 2), Noise({3, 401}), Noise({5, 173, 3})});
}

TEST_F(GpuScatter, ABadIndexLeavesAVariableAsItWas) {
  const Tensor start = Noise({50, 3});
  const Tensor updates = Noise({200, 3});
  std::vector<int32_t> indices(200, 7);
  const Tensor good = FromSpan(indices);
  indices[199] = -2;
  indices[170] = 50;
  const Tensor bad = FromSpan(indices);
  const Variable wanted(start);
  ScatterAdd(wanted, good, updates);
  const Tensor after = wanted.Read();

  const ContextScope scope(gpu());
  const Variable table(start);
  ScatterAdd(table, good, updates);
  for (const auto scatter : {ScatterAdd, ScatterUpdate}) {
    EXPECT_THROWS(scatter(table, bad, updates), kInvalidArgument,
                  "the index 50 at position 170 is not in [0, 50)");
  }
  EXPECT_IDENTICAL(table.Read(), after);
}

TEST_F(GpuScatter, OnlyTheAllowedSideIsSkipped) {
  CheckFails(
      [](const Tensors& x) -> Tensors {
        return {UnsortedSegmentSum(x[0], x[1], 3)};
      },
      {Noise({5, 3}), Constant({0, -1, 2, 3, 4})}, "index 3 at position 3");
}

class GpuSort : public AgainstCpu {
 protected:
  void CheckTop(const Tensor& rows, int64_t k) {
    SCOPED_TRACE(::testing::Message() << k << " of " << rows.shape());
    Check(
        [k](const Tensors& x) -> Tensors {
          const TopKResult top = TopK(x[0], k);
          return {top.values, top.indices};
        },
        {rows});
  }
};

TEST_F(GpuSort, SmallOnesOfEachKernel) {
  CheckTop(Noise({3, 11}), 3);
  CheckTop(Noise({1'027}, kDouble), 129);
}

TEST_F(GpuSort, IsStableAcrossTilesAndPasses) {
  const std::vector<std::pair<Shape, std::vector<int64_t>>> cases = {
      {{2'051, 1}, {1}},
      {{301, 13}, {1, 5, 13}},
      {{3, 2'048}, {7, 2'048}},
      {{3, 2'049}, {1, 256, 257, 2'049}},
      {{2, 10'243}, {3, 1'500, 4'097, 10'243}},
      {{1, 20'011}, {255}}};
  for (const auto& [shape, counts] : cases) {
    const Tensor rows = Whole(shape, -300, 300, kFloat);
    for (const int64_t k : counts) CheckTop(rows, k);
  }
}

TEST_F(GpuSort, OrdersEveryKindOfNumber) {
  for (const DType dtype : {kInt8, kUInt8, kUInt32, kInt64, kUInt64}) {
    CheckTop(Noise({2, 300}, dtype), 300);
  }
  using Limits = std::numeric_limits<float>;
  const std::vector<float> odd = {
      -0.0F, Limits::denorm_min(), 0.0F, -Limits::infinity(),
      1e-7F, -Limits::quiet_NaN(), -1,   Limits::infinity(),
      2,     Limits::quiet_NaN()};
  for (const DType dtype : {kFloat, kDouble, kHalf, kBFloat16}) {
    CheckTop(Cast(FromSpan(odd), dtype), 10);
  }
}

using GpuPhilox = AgainstCpu;

TEST_F(GpuPhilox, SmallStreamCarriesThroughTheCounter) {
  const std::vector<uint64_t> key = {0x0123456789ABCDEF};
  const std::vector<uint64_t> counter = {UINT64_MAX - 100, UINT32_MAX};
  Check(
      [](const Tensors& x) -> Tensors {
        return {RawOp("StatelessRandomUniformFullIntV2")
                    .IntsInput({1'031})
                    .Input(x[0])
                    .Input(x[1])
                    .Input(1)
                    .Attr("dtype", kUInt32)
                    .Run()};
      },
      {FromSpan(key), FromSpan(counter)});
}

}  // namespace
}  // namespace unified
