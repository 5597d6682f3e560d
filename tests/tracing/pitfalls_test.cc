// Where tracers and graph optimisers are known to depart from eager results.

#include <limits>
#include <stdexcept>
#include <string>
#include <tuple>

#include "tests/support/all_modes.h"
#include "tests/support/tensors.h"
#include "unified_api/unified_api.h"

namespace unified {
namespace {

using T = const Tensor&;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

class Pitfalls : public ::testing::Test {
 protected:
  Runtime runtime_;
  Variable v_{"v", 10};
};

TEST_F(Pitfalls, AMonotonicOpIsNotDroppedBeforeArgMin) {
  EXPECT_TRUE(Are(RunInAllModes([](T x) { return ArgMin(Relu(x), 0); },
                                {Constant({2.0, -1.0, -6.0, 5.0})}),
                  {Constant(1, kInt64)}));
}

TEST_F(Pitfalls, ConstantsAreNotRegrouped) {
  const auto results =
      RunInAllModes([](T x) { return Log((1 - x) + 1e-8); }, {Constant(1.0)});
  EXPECT_TRUE(Are(results, {Constant(-18.420681)}));
}

TEST_F(Pitfalls, InversesDoNotCancel) {
  EXPECT_TRUE(Are(RunInAllModes([](T x) { return Reciprocal(Reciprocal(x)); },
                                {Constant(7.0)}),
                  {Constant(6.9999995)}));
}

TEST_F(Pitfalls, FoldingKeepsErrors) {
  EXPECT_TRUE(
      AlwaysFails([] { return Sum(SliceBlock(Constant({5, 6, 7}), {1}, {3})); },
                  {}, {"Slice"}));
}

TEST_F(Pitfalls, ZeroDoesNotAbsorb) {
  EXPECT_TRUE(Are(RunInAllModes([](T x) { return x * 0; },
                                {Constant({3.0, kInfinity, kNan})}),
                  {Constant({0.0, kNan, kNan})}));
}

TEST_F(Pitfalls, AReadFollowsTheUpdateBeforeIt) {
  const auto model = [&] {
    v_ += 1;
    return v_.Read();
  };
  EXPECT_TRUE(Are(RunInAllModes(model), {Constant(11)}));
}

TEST_F(Pitfalls, AnEarlierReadKeepsItsValue) {
  const auto model = [&] {
    const Tensor before = v_;
    v_ += 1;
    return std::pair(before, v_.Read());
  };
  EXPECT_TRUE(Are(RunInAllModes(model), {Constant(10), Constant(11)}));
}

TEST_F(Pitfalls, EqualEffectsAreNotMerged) {
  const Function raise = Trace("raise", [&] { v_ += 1; });
  const auto model = [&] {
    const Tensor first = v_ * 1;
    raise();
    raise();
    Cond(Constant(true), [&] { raise(); });
    return std::pair(first, v_ * 1);
  };
  EXPECT_TRUE(Are(RunInAllModes(model), {Constant(10), Constant(13)}));
}

TEST_F(Pitfalls, ALoopValueMayGrow) {
  const auto model = [](T start) {
    return While([](T i, T) { return i < 2; },
                 [](T i, T a) { return std::pair(i + 1, Concat({a, a})); },
                 std::pair(Constant(0), start))
        .second;
  };
  EXPECT_TRUE(
      Are(RunInAllModes(model, {Constant({3})}), {Constant({3, 3, 3, 3})}));
}

TEST_F(Pitfalls, ATensorKeptFromALoopOrBranchNamesItsLine) {
  Tensor kept;
  const std::string place = "pitfalls_test.cc:" + std::to_string(__LINE__ + 1);
  const auto step = [&](T i) { return kept = i + 1; };
  const auto after_loop = [&](T x) {
    const Tensor last = While([](T i) { return i < 3; }, step, x);
    return last + kept;
  };
  const auto after_branch = [&](T x) {
    const Tensor chosen =
        Cond(x < 3, [&] { return step(x); }, [&] { return x; });
    return chosen + kept;
  };
  constexpr auto kCode = absl::StatusCode::kFailedPrecondition;
  EXPECT_TRUE(AlwaysFails(after_loop, {Constant(0)}, {place}, kCode));
  EXPECT_TRUE(AlwaysFails(after_branch, {Constant(0)}, {place}, kCode));
}

TEST_F(Pitfalls, AFailedTraceLeavesNothingBehind) {
  bool fails = true;
  const auto model = [&](T x) {
    v_ += 1;
    return While([](T i) { return i < 3; },
                 [&](T i) {
                   if (fails) throw std::runtime_error("not yet");
                   return i + v_;
                 },
                 x);
  };
  EXPECT_THROW(Trace("f", model, {{kInt32}}), std::runtime_error);
  EXPECT_IDENTICAL(v_.Read(), Constant(10));
  EXPECT_EQ(CurrentContext().FindFunction("f"), nullptr);
  fails = false;
  EXPECT_IDENTICAL(Trace("f", model, {{kInt32}})(0), Constant(11));
}

TEST_F(Pitfalls, WhatDoesNotRunCannotFail) {
  const auto risky = [](T x) {
    const Tensor folded = Gather(Constant({1, 2}), Constant(7));
    const Tensor quotient = Constant(1) / Constant(0);
    return folded + quotient + Gather(x, Constant(9));
  };
  const auto model = [&](T flag, T x) {
    return std::pair(
        Cond(
            flag, [&] { return risky(x); }, [] { return Constant(-1); }),
        While([&](T) { return flag; }, [&](T) { return risky(x); },
              Constant(-2)));
  };
  EXPECT_TRUE(Are(RunInAllModes(model, {Constant(false), Counting({2})}),
                  {Constant(-1), Constant(-2)}));
  EXPECT_TRUE(AlwaysFails(model, {Constant(true), Counting({2})}, {"7"}));
}

TEST_F(Pitfalls, NorCanAShapeThatIsWrongOnlyThere) {
  const auto model = [](T x) {
    return Cond(
        Dim(x, 0) == 4, [&] { return Reshape(x, {2, 2}); }, [&] { return x; });
  };
  for (const RunMode mode : {RunMode::kEager, RunMode::kUnknownSizes}) {
    EXPECT_TRUE(Are(RunInMode(mode, model, {Counting({3})}), {Counting({3})}));
  }
  // A branch that could never run is a mistake, which tracing reports.
  EXPECT_THROWS(Trace("f", model, {{kInt32, {3}}}), kInvalidArgument,
                "Reshape");
  EXPECT_TRUE(Are(RunInAllModes(model, {Counting({4})}), {Counting({2, 2})}));
}

TEST_F(Pitfalls, EffectsBeforeAnErrorStay) {
  const auto model = [&](T x) {
    v_ += 1;
    Tensor product = MatMul(x, x);
    Assert(Sum(product) > 0, "not positive");
    v_ += 100;
    return product;
  };
  const Function traced = Trace("f", model, {{kFloat, {kAny, kAny}}});
  EXPECT_THROWS(model(Ones({2, 3})), kInvalidArgument, "MatMul");
  EXPECT_IDENTICAL(v_.Read(), Constant(11));
  EXPECT_THROWS(traced(Ones({2, 3})), kInvalidArgument, "MatMul");
  EXPECT_IDENTICAL(v_.Read(), Constant(12));

  const Function imported = Function::FromGraphDef(traced.ToGraphDef());
  EXPECT_THROWS(imported(Ones({2, 3})), kInvalidArgument, "MatMul");
  const Variable copy =
      Variable::FromHandle(Tensor(imported.get()->captures()[0]), {kInt32});
  EXPECT_IDENTICAL(copy.Read(), Constant(13));
  EXPECT_IDENTICAL(v_.Read(), Constant(12));
}

TEST_F(Pitfalls, EffectsAfterAnErrorDoNotHappen) {
  const auto model = [&](T x) {
    Tensor quotient = 1 / x;
    v_ += 1;
    return quotient;
  };
  EXPECT_TRUE(AlwaysFails(model, {Constant(0)}, {"zero"}));
  EXPECT_IDENTICAL(v_.Read(), Constant(10));
}

}  // namespace
}  // namespace unified
