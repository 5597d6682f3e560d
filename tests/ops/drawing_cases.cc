// The expected numbers are those of TensorFlow 2.19's CPU kernels.

#include <cstdint>
#include <limits>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "tests/ops/op_case.h"
#include "tests/support/matchers.h"
#include "unified_api/generator.h"
#include "unified_api/ops/operators.h"
#include "unified_api/ops/reduction.h"
#include "unified_api/ops/searching.h"
#include "unified_api/runtime.h"

namespace unified {
namespace {

using T = const Tensor&;
using Tensors = std::vector<Tensor>;

constexpr float kFloatInfinity = std::numeric_limits<float>::infinity();

OP_CASE(Generator, DrawsWhatTensorFlowsDoes) {
  const Generator generator(7);
  const auto model = [&](T three) {
    return Tensors{
        generator.Uniform({three}),         generator.Normal({2, 2}),
        generator.TruncatedNormal({three}), generator.UniformInt({4}, -5, 100),
        generator.Bits({2}, kUInt32),       generator.state()};
  };
  Given({Constant(3)}, model)
      .Within(1e-5)
      .GivesAll({Constant({0.75372851, 0.077937603, 0.45880914}),
                 Constant({{-0.043439314, -0.68246233}, {1.0043821, 0.4663}}),
                 Constant({-0.44244078, -1.2714903, -1.1534433}),
                 Constant({35, 57, 72, 46}),
                 Constant({57775992, 2920025291}, kUInt32),
                 Constant({4096, 0, 7}, kInt64)});
  // The state that tf.random.Generator.from_seed(7) has.
  const Generator theirs(Variable(Constant({7, 0, 0}, kInt64)));
  Given({}, [&] {
    return theirs.Uniform({2});
  }).Gives({0.399328351020813, 0.7840713262557983});
}

OP_CASE(Generator, ShufflesWholeRows) {
  const auto shuffle = [](T x) { return RandomShuffle(x); };
  const Tensor x = Counting({50, 2});
  const Tensor y = Given({x}, shuffle).Results()[0];
  EXPECT_FALSE(SameBits(y.array(), x.array()));
  std::vector<int> seen(50);
  for (int row = 0; row < 50; ++row) {
    EXPECT_EQ(y.at<int32_t>({row, 1}), y.at<int32_t>({row, 0}) + 1);
    ++seen.at(y.at<int32_t>({row, 0}) / 2);
  }
  EXPECT_THAT(seen, ::testing::Each(1));
  for (T same : {Constant("a"), Counting({0}), Counting({1, 3})}) {
    Given({same}, shuffle).Gives(same);
  }
}

OP_CASE(Generator, ChoosesClassesByTheirWeights) {
  const auto choose = [](T logits, T count) {
    return RandomCategorical(logits, count, kInt32);
  };
  // The weights are 1, 0 and 3.
  const Tensor logits = Constant({{500, -kFloatInfinity, 501.0986}});
  const Tensor drawn = Given({logits, Constant(4000)}, choose).Results()[0];
  EXPECT_EQ(std::ranges::count(drawn.values<int32_t>(), 1), 0);
  EXPECT_NEAR(std::ranges::count(drawn.values<int32_t>(), 2), 3000, 100);
  Given({logits, Constant(0)}, choose).Gives(Counting({1, 0}));
  Given({logits, Constant(-1)}, choose).Fails({"num_samples", "-1"});
  Given({Counting({2, 0}, kFloat), Constant(1)}, choose).Fails({"[2,0]"});
}

OP_CASE(RngReadAndSkip, CarriesIntoTheHighHalf) {
  const auto model = [](T state, T algorithm) {
    const Variable v(state);
    const Tensor before = RawOp("RngReadAndSkip")
                              .Input(v.handle())
                              .Input(algorithm)
                              .Input(2, kUInt64)
                              .Run();
    return std::pair(before, v.Read());
  };
  Given({Constant({-1, 5, 6, 7}, kInt64), Constant(1)}, model)
      .GivesAll(
          {Constant({-1, 5, 6}, kInt64), Constant({511, 6, 6, 7}, kInt64)});
  Given({Counting({3}, kInt64), Constant(2)}, model).Fails({"algorithm 2"});
  Given({Counting({2}, kInt64), Constant(1)}, model)
      .Fails({"at least 3", "[2]"});
}

// One call of each op that keeps its own state.
Tensors DrawRaw(int64_t seed, int64_t seed2) {
  const auto op = [&](std::string_view type) {
    RawOp raw(type);
    raw.Attr("seed", seed).Attr("seed2", seed2);
    return raw;
  };
  Tensors results;
  for (const char* type :
       {"RandomUniform", "RandomStandardNormal", "TruncatedNormal"}) {
    results.push_back(op(type).IntsInput({2}).Attr("dtype", kFloat).Run());
  }
  results.push_back(op("RandomUniformInt").IntsInput({2}).Inputs(0, 100).Run());
  results.push_back(op("RandomShuffle").Input(Counting({5})).Run());
  results.push_back(
      op("Multinomial").Input(Constant({{0, 1, 2, 1}}, kFloat)).Input(5).Run());
  return results;
}

void ExpectClose(const Tensors& actual, const Tensors& expected) {
  ASSERT_EQ(actual.size(), expected.size());
  for (size_t i = 0; i < actual.size(); ++i) {
    EXPECT_OK(CheckClose(actual[i], expected[i])) << "result " << i;
  }
}

TEST(SeededRandomOps, ContinueTensorFlowsStreamInEachNode) {
  const Runtime runtime;
  const Tensors first = {
      Constant({0.92373669, 0.37043047}),  Constant({0.28962207, -0.27345106}),
      Constant({0.28962207, -0.27345106}), Constant({61, 60}),
      Constant({1, 0, 4, 3, 2}),           Constant({{2, 2, 2, 3, 1}}, kInt64)};
  const Tensors second = {
      Constant({0.77825224, 0.22485542}), Constant({0.69928372, 0.11140691}),
      Constant({0.69928372, 0.11140691}), Constant({73, 20}),
      Constant({4, 1, 3, 0, 2}),          Constant({{3, 2, 1, 2, 2}}, kInt64)};
  ExpectClose(DrawRaw(3, 4), first);
  ExpectClose(DrawRaw(3, 4), second);
  const Function twice =
      Trace("twice", [] { return std::pair(DrawRaw(3, 4), DrawRaw(3, 4)); });
  for (const Tensors* expected : {&first, &second}) {
    const auto [a, b] = twice().As<std::pair<Tensors, Tensors>>();
    ExpectClose(a, *expected);
    ExpectClose(b, *expected);
  }
}

TEST(SeededRandomOps, DifferBetweenRuntimesWithoutSeeds) {
  const auto draw = [] {
    const Runtime runtime;
    return DrawRaw(0, 0)[0];
  };
  EXPECT_FALSE(SameBits(draw().array(), draw().array()));
}

// Their numbers are not the same in all modes, so this looks at their range.
OP_CASE(SeededRandomOps, StayWithinTheirRanges) {
  const auto model = [] {
    const Tensors x = DrawRaw(0, 0);
    return Tensors{Max(x[0]) < 1,   Max(x[1]) < 6,        Max(x[2]) < 2,
                   Max(x[3]) < 100, TopK(x[4], 5).values, Max(x[5]) < 4};
  };
  const Tensor yes = Constant(true);
  Given({}, model).GivesAll(
      {yes, yes, yes, yes, Constant({4, 3, 2, 1, 0}), yes});
  Given({Constant({-2})}, [](T shape) {
    return RawOp("RandomUniform").Input(shape).Attr("dtype", kFloat).Run();
  }).Fails({"-2"});
}

}  // namespace
}  // namespace unified
