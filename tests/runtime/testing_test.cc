#include "unified_api/testing.h"

#include <complex>
#include <limits>
#include <tuple>
#include <vector>

#include "tests/support/matchers.h"
#include "tests/support/tensors.h"
#include "unified_api/ops/shaping.h"
#include "unified_api/runtime.h"
#include "unified_api/variable.h"

namespace unified {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

class Harness : public ::testing::Test {
  Runtime runtime_;
};

TEST_F(Harness, ReturnsTheResultsOfAModelThatAgreesWithItself) {
  const auto results = RunInAllModes(
      [](const Tensor& x, const Tensor& /*unused*/) {
        return std::tuple(Transpose(x), x);
      },
      {Counting({2, 2}), Constant("unused")});
  ASSERT_OK(results);
  ASSERT_EQ(results->size(), 2);
  EXPECT_IDENTICAL((*results)[0], Constant({{0, 2}, {1, 3}}));
  EXPECT_IDENTICAL((*results)[1], Counting({2, 2}));
}

TEST_F(Harness, CatchesADifferenceInEachMode) {
  const std::vector<RunMode> modes = ModesFor(Needs::kNothing);
  ASSERT_EQ(modes.size(), 6);
  for (int odd_run = 1; odd_run < std::ssize(modes); ++odd_run) {
    // One more trace comes first, to find the variables.
    int run = -1;
    const auto model = [&](const Tensor& x) {
      return std::tuple(x, run++ == odd_run ? Transpose(x) : x);
    };
    EXPECT_FAILS(RunInAllModes(model, {Counting({2, 2})}), kFailedPrecondition,
                 ::testing::PrintToString(modes[odd_run]), "output 1",
                 "element [0,1] is 2, but should be 1");
  }
}

TEST_F(Harness, CatchesAModelThatBakesInWhatATraceDoesNotKnow) {
  const auto model = [](const Tensor& x) { return Constant(x.shape()[0]); };
  EXPECT_FAILS(RunInAllModes(model, {Counting({3})}), kFailedPrecondition,
               "traced with unknown sizes", "-1");
}

TEST_F(Harness, CatchesAChangingNumberOfOutputs) {
  size_t count = 0;
  const auto model = [&](const Tensor& x) { return std::vector(++count, x); };
  EXPECT_FAILS(RunInAllModes(model, {Constant(1)}), kFailedPrecondition,
               "got 3 outputs");
}

TEST_F(Harness, RestoresVariablesAndCatchesADifferenceInThem) {
  const Variable v("total", 0);
  EXPECT_OK(RunInAllModes([&] { v += 2; }));
  EXPECT_IDENTICAL(v.Read(), Constant(2));
  int step = 0;
  EXPECT_FAILS(RunInAllModes([&] { v += step++; }), kFailedPrecondition,
               "traced with static shapes", "'total'", "is 4, but should be 3");
}

TEST_F(Harness, NamesTheModeInWhichAModelThrows) {
  const auto model = [](const Tensor& x) { return Constant(x.item<int>()); };
  const absl::Status status = RunInAllModes(model, {Constant(1)}).status();
  EXPECT_FALSE(status.ok());
  EXPECT_THAT(std::string(status.message()),
              ::testing::StartsWith("traced with static shapes: "));
}

TEST_F(Harness, LeavesOutTheModesThatHideWhatAModelNeeds) {
  const auto rank = [](const Tensor& x) { return Constant(x.rank()); };
  const auto size = [](const Tensor& x) { return Constant(x.size(0)); };
  const std::vector<Tensor> inputs = {Counting({3})};
  EXPECT_FALSE(RunInAllModes(rank, inputs).ok());
  EXPECT_OK(RunInAllModes(rank, inputs, Needs::kRanks));
  EXPECT_FALSE(RunInAllModes(size, inputs, Needs::kRanks).ok());
  EXPECT_OK(RunInAllModes(size, inputs, Needs::kSizes));
}

TEST(CheckIdentical, ComparesBitsButForNans) {
  for (const DType dtype : {kHalf, kBFloat16, kFloat, kDouble, kComplex64}) {
    EXPECT_OK(CheckIdentical(Constant({kNan, kInfinity}, dtype),
                             Constant({-kNan, kInfinity}, dtype)));
    EXPECT_FAILS(CheckIdentical(Constant({1.0, 0.0}, dtype),
                                Constant({1.0, -0.0}, dtype)),
                 kFailedPrecondition, "element [1]");
  }
  EXPECT_FAILS(CheckIdentical(Constant({"a", "b"}), Constant({"a", "c"})),
               kFailedPrecondition, "element [1] is 'b', but should be 'c'");
}

TEST(CheckIdentical, ComparesDTypesAndShapes) {
  EXPECT_FAILS(CheckIdentical(Counting({2}), Counting({2}, kInt64)),
               kFailedPrecondition, "int32[2]", "int64[2]");
  EXPECT_FAILS(CheckIdentical(Counting({0, 1}), Counting({1, 0})),
               kFailedPrecondition, "[0,1]", "[1,0]");
  EXPECT_FALSE(CheckIdentical(Tensor(), Constant(1)).ok());
}

TEST(CheckClose, AllowsTheToleranceAndNoMore) {
  const auto close = [](const Literal& actual, const Literal& expected) {
    return CheckClose(Constant(actual), Constant(expected),
                      {.relative = 0.01, .absolute = 0.5})
        .ok();
  };
  EXPECT_TRUE(close({101.4, -0.4, kNan}, {100.0, 0.0, kNan}));
  EXPECT_FALSE(close(101.6, 100.0));
  EXPECT_FALSE(close(kNan, 1.0));
  EXPECT_FALSE(close(1e30, kInfinity));
  EXPECT_FALSE(close(std::complex(1.0, 0.6), std::complex(1.0, 0.0)));
  EXPECT_FALSE(close(1001, 1000));
}

}  // namespace
}  // namespace unified
