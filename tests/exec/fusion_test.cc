// Which steps become one kernel, and that their bits stay.

#include <cstdint>
#include <limits>
#include <tuple>
#include <utility>
#include <vector>

#include "tests/exec/fusion_check.h"
#include "tests/support/tensors.h"
#include "unified_api/control_flow.h"
#include "unified_api/ops.h"
#include "unified_api/raw_op.h"
#include "unified_api/tensor_list.h"

namespace unified {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;
using ::testing::UnorderedElementsAre;

class Fusing : public ::testing::Test {
  Runtime runtime_;
};

TEST_F(Fusing, AppliesAMapToAProductOfAnySizes) {
  for (const auto& [m, k, n] :
       std::vector<std::tuple<int, int, int>>{{1, 300, 700},
                                              {700, 300, 1},
                                              {301, 5, 3},
                                              {49, 530, 333},
                                              {290, 24, 144},
                                              {9, 0, 40}}) {
    SCOPED_TRACE(Cat(m, " by ", k, " by ", n));
    const Tensor weights = Noise({k, n}, kFloat, 1);
    const Tensor bias = Noise({n}, kFloat, 2);
    const auto model = [&](const Tensor& x, const Tensor& skip,
                           const Tensor& per_row, const Tensor& fed) {
      return std::tuple(
          Relu6(MatMul(x, weights) + bias) - skip,
          Tanh(per_row * MatMul(x, fed)),
          MatMul(Transpose(Transpose(x, {1, 0}) * 2, {1, 0}), fed) / skip);
    };
    EXPECT_THAT(
        StepsOf(model,
                {Noise({m, k}), Noise({m, n}), Noise({m, 1}), Noise({k, n})}),
        Contains(AllOf(StartsWith("Gemm"), HasSubstr(" + Map("))).Times(3));
  }
}

TEST_F(Fusing, AppliesAnyMapToABatchOfProducts) {
  for (const DType dtype : {kFloat, kDouble}) {
    const auto model = [](const Tensor& a, const Tensor& b,
                          const Tensor& mask) {
      return std::pair(BatchMatMul(a, b) * 0.5 + mask, Sin(BatchMatMul(b, a)));
    };
    EXPECT_THAT(
        StepsOf(model, {Noise({5, 40, 33}, dtype), Noise({5, 33, 40}, dtype, 1),
                        Noise({40}, dtype)}),
        UnorderedElementsAre(EndsWith("Map(Mul Add)"), EndsWith("Map(Sin)")));
  }
}

TEST_F(Fusing, KeepsAProductThatOthersRead) {
  const auto model = [](const Tensor& x) {
    const Tensor twice = MatMul(x, x);
    const Tensor turned = MatMul(twice, x);
    return std::tuple(twice, twice + 1, Transpose(turned, {1, 0}) + 1);
  };
  EXPECT_THAT(StepsOf(model, {Noise({20, 20})}), Each(Not(HasSubstr(" + "))));
}

TEST_F(Fusing, MakesOneStepOfPaddingConvolutionNormAndActivation) {
  struct Case {
    Shape filter;
    int stride;
    bool is_depthwise;
  };
  for (const Case& test : std::vector<Case>{{{3, 3, 32, 48}, 1, false},
                                            {{3, 3, 32, 21}, 2, false},
                                            {{3, 3, 32, 1}, 1, true},
                                            {{3, 3, 32, 1}, 2, true},
                                            {{5, 5, 32, 1}, 1, true},
                                            {{7, 6, 32, 1}, 3, true}}) {
    SCOPED_TRACE(Cat(test.filter, " at stride ", test.stride));
    const Tensor filter = Noise(test.filter, kFloat, 1);
    const Tensor norm = Noise({test.filter[test.is_depthwise ? 2 : 3]}) + 2;
    const auto model = [&](const Tensor& x) {
      const Tensor padded = Pad(x, {{0, 0}, {1, 2}, {3, 0}, {0, 0}});
      const ConvOptions options = {.strides = test.stride, .padding = kSame};
      const Tensor y = test.is_depthwise
                           ? DepthwiseConv2D(padded, filter, options)
                           : Conv2D(padded, filter, options);
      return Relu6(RawOp("FusedBatchNormV3")
                       .Inputs(y, norm, norm, norm, norm)
                       .Attr("is_training", false)
                       .RunAll()[0]);
    };
    EXPECT_THAT(
        StepsOf(model, {Noise({2, 23, 34, 32})}),
        ElementsAre(AllOf(StartsWith("Conv float32[2,23,34,32]"),
                          EndsWith("Map(Sub Mul Add Maximum Minimum)"))));
  }
}

TEST_F(Fusing, FoldedPaddingStillMeetsInfiniteWeights) {
  const Tensor filter =
      Fill({3, 3, 8, 1}, std::numeric_limits<float>::infinity());
  const auto model = [&](const Tensor& x) {
    return DepthwiseConv2D(Pad(x, {{0, 0}, {1, 1}, {1, 1}, {0, 0}}), filter);
  };
  EXPECT_THAT(StepsOf(model, {Ones({1, 5, 5, 8})}),
              ElementsAre(StartsWith("Conv")));
}

TEST_F(Fusing, KeepsPaddingThatIsNotZerosAroundTheImage) {
  const Tensor filter = Noise({2, 2, 4, 8});
  const auto model = [&](const Tensor& x) {
    return std::tuple(
        Conv2D(Pad(x, {{0, 0}, {1, 1}, {1, 1}, {0, 0}}, 1.0F), filter),
        Conv2D(Pad(x, {{1, 0}, {0, 0}, {0, 0}, {0, 0}}), filter),
        Conv2D(Concat({x, x}, 2), filter));
  };
  EXPECT_THAT(StepsOf(model, {Noise({1, 6, 6, 4})}),
              Each(Not(StartsWith("Conv float32[1,6,6,4]"))));
}

TEST_F(Fusing, KeepsZerosThatAreWrittenIntoAnImage) {
  const Tensor filter = Noise({3, 3, 3, 8});
  const auto model = [&](const Tensor& x) {
    return Conv2D(RawOp("TensorStridedSliceUpdate")
                      .Input(x)
                      .IntsInput({0, 2, 2, 0})
                      .IntsInput({1, 4, 4, 3})
                      .IntsInput({1, 1, 1, 1})
                      .Input(0.0F)
                      .Run(),
                  filter);
  };
  EXPECT_THAT(StepsOf(model, {Noise({1, 8, 8, 3})}),
              Contains(StartsWith("Copy")).Times(2));
}

TEST_F(Fusing, AnEpilogueMayReadOtherDTypes) {
  const auto model = [](const Tensor& x, const Tensor& ids) {
    return Select(ids < 3, Cast(Cast(MatMul(x, x), kDouble) * 2, kFloat), 0.0F);
  };
  EXPECT_THAT(StepsOf(model, {Noise({9, 9}), Counting({9, 9})}),
              ElementsAre(StartsWith("Gemm")));
}

TEST_F(Fusing, RunsNormalisationsByRows) {
  for (const Shape& shape :
       {Shape{701, 403}, Shape{3, 91, 77}, Shape{9, 5000}}) {
    SCOPED_TRACE(Cat(shape));
    const Tensor gain = Noise({shape[shape.rank() - 1]}, kFloat, 1);
    const auto model = [&](const Tensor& x, const Tensor& skip) {
      const Tensor sum = x + skip;
      const Tensor centered = sum - Mean(sum, -1, {.keep_dims = true});
      const Tensor variance = Mean(Square(centered), -1, {.keep_dims = true});
      return std::pair(Softmax(centered * Rsqrt(variance + 1e-5) * gain),
                       centered);
    };
    EXPECT_THAT(StepsOf(model, {Noise(shape), Noise(shape, kFloat, 2)}),
                ElementsAre(StartsWith("By rows: Map(Add)")));
  }
}

TEST_F(Fusing, DoesNotRunByRowsWhatReadsOtherRows) {
  const auto model = [](const Tensor& x) {
    const Tensor y = Exp(x);
    const Tensor sums = Sum(y, 1);
    return std::tuple(y / sums, Transpose(y, {1, 0}) * ExpandDims(sums, 1),
                      Max(Reverse(y, {0}) + y, 1));
  };
  EXPECT_THAT(StepsOf(model, {Noise({200, 200})}),
              Contains(StartsWith("By rows")));
}

TEST_F(Fusing, MakesOneProgramOfSmallSteps) {
  for (const DType dtype : {kFloat, kDouble, kInt32, kInt64}) {
    const auto model = [](const Tensor& s, const Tensor& t) {
      const Tensor x = s[0];
      const Tensor y = s[1];
      const Tensor z = s[2];
      const Tensor slope =
          Stack({10 * (y - x), x * (28 - z) - y, x * y - 3 * z, z - (x + y)});
      const Tensor next = Concat({s, t}, 0) + 2 * slope;
      return std::tuple(next, Select(next < x, Abs(next), Maximum(slope, y)),
                        Cast(x < y, kFloat));
    };
    const auto sample = [&](const Shape& shape) {
      return Cast(Noise(shape) * 90, dtype);
    };
    EXPECT_THAT(StepsOf(model, {sample({3}), sample({1})}),
                ElementsAre(StartsWith("Scalars")));
  }
}

TEST_F(Fusing, SplitsScalarProgramsThatHaveTooManyValuesOrOperands) {
  const auto model = [](Tensor x) {
    std::vector<Tensor> all;
    for (int i = 0; i < 300; ++i) all.push_back(x = Reverse(x * 0.75 + i, {0}));
    all.push_back(Concat(all, 0));
    return all;
  };
  EXPECT_THAT(StepsOf(model, {Noise({3})}),
              Contains(StartsWith("Scalars")).Times(::testing::Gt(4)));
}

// An RNN that makes `turns` steps, and gives its last state.
auto Rnn(const Tensor& input_weights, const Tensor& state_weights) {
  return [=](const Tensor& sequence, const Tensor& state, const Tensor& turns) {
    const TensorList items = TensorList::Unstack(sequence);
    return std::get<1>(While(
        [&](const Tensor& t, const Tensor& /*h*/) { return t < turns; },
        [&](const Tensor& t, const Tensor& h) {
          return std::tuple(t + 1, Tanh(MatMul(items.Get(t), input_weights) +
                                        MatMul(h, state_weights)));
        },
        std::tuple(0, state)));
  };
}

TEST_F(Fusing, MultipliesALoopsItemsAtOnceIfTheyHaveFewRows) {
  const auto model = Rnn(Noise({300, 40}), Noise({40, 40}));
  EXPECT_THAT(StepsOf(model, {Noise({9, 2, 300}), Noise({2, 40}), Constant(7)}),
              AllOf(Contains(StartsWith("Gemm float32[18,300]")),
                    Each(Not(HasSubstr("[2,300]")))));
  EXPECT_THAT(StepsOf(model, {Noise({9, 8, 300}), Noise({8, 40}), Constant(7)}),
              AllOf(Contains(StartsWith("Gemm float32[8,300]")),
                    Each(Not(HasSubstr("[72,300]")))));
}

TEST_F(Fusing, ABatchedProductFailsOnlyInItsTurn) {
  const Function f = Trace("rnn", Rnn(Noise({30, 40}), Noise({40, 40})),
                           {{kFloat}, {kFloat}, {kInt32}});
  const Tensor state = Noise({1, 40});
  const Tensor too_narrow = Noise({9, 1, 29});
  EXPECT_OK(CheckIdentical(f(too_narrow, state, 0)[0], state));
  EXPECT_TRUE(FailsWith(Try([&] { f(too_narrow, state, 1); }),
                        absl::StatusCode::kInvalidArgument, {"MatMul", "29"}));
  EXPECT_OK(Try([&] { f(Noise({9, 1, 30}), state, 9); }));
  EXPECT_TRUE(FailsWith(Try([&] { f(Noise({9, 1, 30}), state, 10); }),
                        absl::StatusCode::kInvalidArgument, {"9"}));
}

TEST_F(Fusing, ConstantsThatALoopOrBranchIsPassedAreFoldedInIt) {
  const Tensor weights = Noise({20, 20});
  const auto model = [&](const Tensor& x, const Tensor& flag) {
    const Tensor passed = Identity(weights);
    const auto step = [&](const Tensor& y) { return MatMul(y, Exp(passed)); };
    Tensor looped =
        While([](const Tensor& y) { return Max(Abs(y)) < 1e4; }, step, x);
    return Cond(flag, [&] { return step(looped); }, [&] { return looped; });
  };
  EXPECT_THAT(StepsOf(model, {Ones({3, 20}), Constant(true)}),
              AllOf(Contains(StartsWith("Gemm")).Times(2),
                    Each(Not(HasSubstr("Exp")))));
}

}  // namespace
}  // namespace unified
