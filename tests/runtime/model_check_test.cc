#include "runtime/model_check.h"

#include <string>

#include "tests/support/matchers.h"
#include "tests/support/tensors.h"
#include "unified_api/unified_api.h"

namespace unified {
namespace {

using ::testing::HasSubstr;

class ModelCheck : public ::testing::Test {
  Runtime runtime_;
};

CheckReport Checked(const Function& function, const Tensor& x) {
  return CheckFunction(function, {x}, CurrentContext());
}

// The x86 baseline has no fused multiply-add, so its products have other bits.
TEST_F(ModelCheck, NamesTheFirstNodeThatDiffers) {
  const auto baseline = EagerContext::Create({.simd = "baseline"});
  if (!baseline.ok()) GTEST_SKIP() << baseline.status();
  const Variable weights(Noise({32, 32}));
  const auto model = [&](const Tensor& x) {
    const Tensor y =
        RawOp("MatMul").Inputs(Abs(-x), weights).Name("product").Run();
    return MatMul(Relu(y) + x, y);
  };
  const Tensor x = Noise({32, 32}, kFloat, 1);
  const Tensor here = model(x);
  {
    const ContextScope scope(**baseline);
    if (CheckIdentical(model(x), here).ok())
      GTEST_SKIP() << "the baseline gives the same bits here";
  }
  const Function function = Trace("f", model, {{kFloat}});
  EXPECT_EQ(Checked(function, x).difference, "");
  EXPECT_THAT(CheckFunction(function, {x}, **baseline).difference,
              HasSubstr("node 'product' (MatMul) is the first to differ in the "
                        "plan: element"));
}

TEST_F(ModelCheck, TellsWhoMakesANanFromWhoPassesItOn) {
  const Function inner =
      Trace("inner", [](const Tensor& x) { return Log(x); }, {{kFloat}});
  const Function outer =
      Trace("outer", [&](const Tensor& x) { return Exp(inner(x + 1)); },
            {{kFloat, {}, "x"}});
  EXPECT_EQ(Checked(outer, Constant(1.0)).nan, "");
  EXPECT_THAT(Checked(outer, Constant(-2.0)).nan,
              HasSubstr("/Log' (Log) makes the first NaN\n"));
  EXPECT_EQ(Checked(outer, Constant(NAN)).nan,
            "the input 'x' holds the first NaN");

  const Function guarded =
      Trace("guarded", [](const Tensor& x) { return Select(x > 0, Log(x), x); },
            {{kFloat}});
  EXPECT_THAT(Checked(guarded, Constant(-2.0)).nan,
              HasSubstr("though no output has one"));
}

TEST_F(ModelCheck, DoesNotTakeRandomNumbersForADifference) {
  const auto noisy = [](const Tensor& x) {
    return x +
           RawOp("RandomUniform").Input(ShapeOf(x)).Attr("dtype", kFloat).Run();
  };
  const CheckReport report = Checked(Trace("f", noisy, {{kFloat}}), Noise({8}));
  EXPECT_TRUE(report.reused_effects);
  EXPECT_EQ(report.difference, "");
}

TEST_F(ModelCheck, NamesTheNodeThatFails) {
  const auto model = [](const Tensor& x) {
    return RawOp("Reshape").Input(-x).IntsInput({2}).Name("pair").Run();
  };
  const Function function = Trace("f", model, {{kFloat}});
  EXPECT_FAILS(Try([&] { Checked(function, Noise({3})); }), kInvalidArgument,
               "node 'pair'");
}

}  // namespace
}  // namespace unified
