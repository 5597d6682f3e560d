// How maps and copies find their elements.

#include <cstdint>
#include <vector>

#include "tests/devices/gpu/maps/gpu_test.h"
#include "unified_api/ops/cast.h"
#include "unified_api/ops/logic.h"
#include "unified_api/ops/math.h"
#include "unified_api/ops/operators.h"
#include "unified_api/ops/optimizers.h"
#include "unified_api/ops/rearranging.h"
#include "unified_api/ops/reduction.h"
#include "unified_api/ops/shaping.h"
#include "unified_api/ops/slicing.h"
#include "unified_api/variable.h"

namespace unified {
namespace {

using MapLayoutTest = GpuTest;
using CopyTest = GpuTest;

Tensors Difference(const Tensors& in) { return {in[0] - in[1]}; }

TEST_F(MapLayoutTest, SmallTensorsBroadcastInOneText) {
  const std::vector<std::vector<Shape>> cases = {{{}, {}},
                                                 {{257}, {257}},
                                                 {{7, 33}, {33}},
                                                 {{7, 1}, {1, 5}},
                                                 {{3, 1, 5, 1}, {2, 1, 7}}};
  for (const std::vector<Shape>& shapes : cases) {
    ExpectAsOnCpu(Difference,
                  {Noise(shapes[0], kFloat, 1), Noise(shapes[1], kFloat, 2)});
  }
}

// Inputs that are dense, a row, a column, a scalar, reversed and misaligned.
Tensors OfEveryLayout(const Tensors& in) {
  const int64_t count = in[0].shape().num_elements();
  const Tensor shifted =
      Reshape(in[3][Slice(1, count + 1)], {in[0].size(0), in[0].size(1)});
  const Tensor y = (in[0] * in[1] + in[2]) * 3 - Reverse(in[0], {1}) + shifted;
  return {y, Less(y, 0), Cast(y, kHalf)};
}

Tensors InputsOfEveryLayout(int64_t rows, int64_t columns, DType dtype) {
  return {Noise({rows, columns}, dtype), Noise({columns}, dtype, 1),
          Noise({rows, 1}, dtype, 2), Noise({rows * columns + 1}, dtype, 3)};
}

TEST_F(MapLayoutTest, SmallRowsOfWholePacks) {
  ExpectAsOnCpu(OfEveryLayout, InputsOfEveryLayout(69, 120, kFloat));
}

TEST_F(MapLayoutTest, SmallRowsThatPacksStraddle) {
  ExpectAsOnCpu(OfEveryLayout, InputsOfEveryLayout(67, 123, kFloat));
}

TEST_F(MapLayoutTest, DISABLED_PacksOfOtherWidths) {
  ExpectAsOnCpu(OfEveryLayout, InputsOfEveryLayout(67, 123, kDouble));
  ExpectAsOnCpu(OfEveryLayout, InputsOfEveryLayout(69, 120, kBFloat16));
}

TEST_F(MapLayoutTest, LargeTransposedInputsAreCopiedFirst) {
  ExpectAsOnCpu(
      [](const Tensors& in) { return Tensors{Transpose(in[0]) - in[1]}; },
      {Noise({513, 517}), Noise({517, 513}, kFloat, 1)});
  EXPECT_EQ(Launches(), 2);
}

TEST_F(MapLayoutTest, FusionAndLayoutKeepTheBits) {
  const Model model = [](const Tensors& in) {
    const Tensor x = in[0][{kAll, Slice(1, kOpen)}];
    return Tensors{Tanh(x * in[1] + x) * x};
  };
  const Tensors inputs = {Noise({100, 101}), Noise({100}, kFloat, 1)};
  EXPECT_OK(
      CheckClose(ExpectTracedAsEager(model, inputs)[0], model(inputs)[0]));
}

// A chain with a link for each input, and an output for each link.
Tensors Chain(const Tensors& in) {
  Tensors links = {in[0] * in[1]};
  for (size_t i = 2; i < in.size(); ++i) links.push_back(links.back() - in[i]);
  return links;
}

TEST_F(MapLayoutTest, SmallMapOfMoreStridesThanArgumentsHold) {
  Tensors inputs = {Noise({3, 5, 7})};
  for (int i = 1; i < 28; ++i) {
    inputs.push_back(
        Noise(i % 2 == 0 ? Shape{5, 1} : Shape{3, 1, 7}, kFloat, i));
  }
  ExpectAsOnCpu(Chain, inputs);
  EXPECT_EQ(Launches(), 1);
}

TEST_F(MapLayoutTest, SmallMapOfMoreOperandsThanArgumentsHold) {
  Tensors inputs;
  for (int i = 0; i < 32; ++i) inputs.push_back(Noise({37}, kFloat, i));
  inputs[30] = Less(inputs[30], 0);
  ExpectAsOnCpu(
      [](const Tensors& in) {
        Tensors links = Chain(Tensors(in.begin(), in.begin() + 29));
        for (int i = 0; i < 3; ++i) links.push_back(links.back() * in[i]);
        // This fills the map up to 32 inputs and 32 outputs.
        const Tensor chosen = Select(in[30], in[29], in[31]);
        links.push_back(links.back() + chosen);
        return links;
      },
      inputs);
  // Two launches for that map, and one for the last link.
  EXPECT_EQ(Launches(), 3);
}

TEST_F(MapLayoutTest, SmallUpdatesWorkInPlace) {
  const Model train = [](const Tensors& in) {
    const Variable weights(in[0] * 2);
    const Variable sum(in[0] * 3);
    ApplyMomentum(weights, sum, in[1]);
    ApplyMomentum(weights, sum, in[0]);
    return Tensors{weights.Read(), sum.Read()};
  };
  const Tensors inputs = {Noise({8195}), Noise({8195}, kFloat, 1)};
  ExpectIdentical(OnGpu(RunMode::kEager, train, inputs), train(inputs));
}

TEST_F(MapLayoutTest, DISABLED_MoreElementsThanAnInt32Counts) {
  constexpr int64_t kSide = 46341;
  const Tensors inputs = {Digits({kSide, 1}, kUInt8), Digits({kSide}, kUInt8)};
  const Tensors results = OnGpu(
      RunMode::kEager,
      [](const Tensors& in) {
        const Tensor table = in[0] + in[1];
        return Tensors{table[kSide - 1], table[{kAll, kSide - 1}],
                       Max(table, 1)};
      },
      inputs);
  const Tensor& x = inputs[1];
  ExpectIdentical(results, {x + x[kSide - 1], x + x[kSide - 1], x + Max(x)});
}

Tensors Rearrangements(const Tensors& in) {
  const Tensor& x = in[0];
  return {Transpose(x, {0, 2, 1}),
          Transpose(x, {2, 1, 0}),
          Transpose(x, {1, 0, 2}),
          Reverse(x, {0, 2}),
          x[{kAll, Slice(1, kOpen), Slice(1, kOpen, 2)}],
          Concat({x, x[{kAll, kAll, Slice(0, 3)}]}, 2),
          Tile(x[0], {2, 2})};
}

TEST_F(CopyTest, SmallCopiesOfEverySizeOfElement) {
  for (const DType dtype : {kInt8, kHalf, kFloat, kComplex64, kComplex128}) {
    SCOPED_TRACE(dtype);
    ExpectAsOnCpu(Rearrangements, {Digits({3, 6, 8}, dtype)});
  }
}

TEST_F(CopyTest, SmallTranspositionsInTiles) {
  const Model swap = [](const Tensors& in) {
    return Tensors{Transpose(in[0], {2, 1, 0})};
  };
  ExpectAsOnCpu(swap, {Counting({45, 3, 67}, kFloat)});
  ExpectAsOnCpu(swap, {Digits({67, 2, 65}, kUInt8)});
}

TEST_F(CopyTest, LargeCopies) {
  ExpectAsOnCpu(Rearrangements, {Counting({9, 37, 44}, kFloat)});
}

TEST_F(CopyTest, SmallCopyOfManyAxes) {
  ExpectAsOnCpu([](const Tensors& in) { return Tensors{Transpose(in[0])}; },
                {Counting({2, 3, 2, 2, 3, 2, 2, 2, 2}, kFloat)});
}

}  // namespace
}  // namespace unified
