#include "tests/support/all_modes.h"
#include "tests/support/matchers.h"
#include "unified_api/gradient_check.h"
#include "unified_api/ops.h"
#include "unified_api/runtime.h"
#include "unified_api/testing.h"

namespace unified {
namespace {

class CompositesTest : public ::testing::Test {
  Runtime runtime_;
};

Tensor ExactGelu(const Tensor& x) { return Gelu(x); }
Tensor TanhGelu(const Tensor& x) { return Gelu(x, {.approximate = true}); }
Tensor NormOfRows(const Tensor& x, const Tensor& scale, const Tensor& offset) {
  return LayerNorm(x, scale, offset, {.epsilon = 3});
}

TEST_F(CompositesTest, GeluFollowsItsFormulas) {
  const Tensor x = Constant({-10.0, -1.0, 0.0, 2.0}, kDouble);
  const Tolerance tight = {.relative = 1e-12, .absolute = 0};
  EXPECT_OK(CheckClose(OrThrow(RunInAllModes(ExactGelu, {x}))[0],
                       Constant({-7.619853024160593e-23, -0.15865525393145707,
                                 0.0, 1.9544997361036416},
                                kDouble),
                       tight));
  EXPECT_OK(CheckClose(OrThrow(RunInAllModes(TanhGelu, {x}))[0],
                       Constant({-1.2040923482098023e-37, -0.15880800939172326,
                                 0.0, 1.9545976940877752},
                                kDouble),
                       tight));
}

TEST_F(CompositesTest, LayerNormNormalisesEachRow) {
  // The variances are 1 and 0, and the mean of squares would lose the first.
  const Tensor x = Constant({{9999.0, 10001.0}, {5.0, 5.0}});
  const auto results = OrThrow(RunInAllModes(
      NormOfRows, {x, Constant({2.0, 4.0}), Constant({10.0, 20.0})}));
  EXPECT_OK(CheckClose(results[0], Constant({{9.0, 22.0}, {10.0, 20.0}})));
}

TEST_F(CompositesTest, HaveGradients) {
  const Tensor x = Constant({{-1.5, 0.25, 2.0}, {0.0, 3.0, -0.5}}, kDouble);
  EXPECT_OK(CheckGradients(ExactGelu, {x}));
  EXPECT_OK(CheckGradients(TanhGelu, {x}));
  EXPECT_OK(CheckGradients(NormOfRows, {x, x[0], x[1]}));
}

TEST_F(CompositesTest, ComputeHalvesAsFloats) {
  // Their squares are beyond the largest half.
  EXPECT_IDENTICAL(LayerNorm(Constant({-1000.0, 1000.0}, kHalf), 2, 1),
                   Constant({-1.0, 3.0}, kHalf));
  const Tensor x = Constant({-3.0, 0.75, 1000.0});
  EXPECT_IDENTICAL(TanhGelu(Cast(x, kHalf)), Cast(TanhGelu(x), kHalf));
}

TEST_F(CompositesTest, NameThemselvesAndTheCallerInErrors) {
  EXPECT_THROWS(Gelu(Constant({1})), kInvalidArgument, "Gelu", "int32",
                "composites_test.cc");
  EXPECT_THROWS(LayerNorm(Ones({2}, kHalf), Ones({2}), 0), kInvalidArgument,
                "LayerNorm", "float16", "float32", "composites_test.cc");
  EXPECT_THROWS(LayerNorm(Ones({2}), Ones({3}), 0), kInvalidArgument, "[2]",
                "[3]", "composites_test.cc");
  EXPECT_THROWS(LayerNorm(1.0, 1, 0), kInvalidArgument, "composites_test.cc");
}

}  // namespace
}  // namespace unified
