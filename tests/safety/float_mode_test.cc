// The caller's floating-point mode changes no result, and is left as it was.

#include "devices/cpu/float_mode.h"

#include <gtest/gtest.h>

#include <array>
#include <cfenv>
#include <cstdlib>
#include <functional>
#include <string>
#include <vector>

#include "tests/devices/gpu/gpu_runtime.h"
#include "tests/safety/sample_work.h"
#include "unified_api/unified_api.h"

namespace unified {
namespace {

std::array<int, 4> WholeFloatMode() {
  volatile float tiny = 1e-40F;
  std::fenv_t before;
  std::feholdexcept(&before);
  const bool flushes = tiny * 2 == 0;
  std::fesetenv(&before);
  return {std::fegetround(), fegetexcept(), std::fetestexcept(FE_ALL_EXCEPT),
          static_cast<int>(flushes)};
}

std::vector<std::string> InFloatMode(
    void (*set_mode)(), const std::function<std::vector<std::string>()>& work) {
  std::feclearexcept(FE_ALL_EXCEPT);
  set_mode();
  const std::array<int, 4> before = WholeFloatMode();
  std::vector<std::string> results = work();
  const std::array<int, 4> after = WholeFloatMode();
  std::fesetenv(FE_DFL_ENV);
  EXPECT_EQ(after, before);
  return results;
}

void ExpectUsualResults(void (*set_mode)()) {
  const std::vector<std::string> results =
      InFloatMode(set_mode, ResultsOfSampleWork);
  const std::vector<std::string> usual = ResultsOfSampleWork();
  ASSERT_EQ(results.size(), usual.size());
  for (size_t i = 0; i < usual.size(); ++i) EXPECT_EQ(results[i], usual[i]);
}

TEST(CallersFloatMode, RoundingUpward) {
  ExpectUsualResults([] { std::fesetround(FE_UPWARD); });
}

TEST(CallersFloatMode, RoundingTowardZeroWithARaisedFlag) {
  ExpectUsualResults([] {
    std::fesetround(FE_TOWARDZERO);
    std::feraiseexcept(FE_OVERFLOW);
  });
}

TEST(CallersFloatMode, FlushingDenormals) {
  ExpectUsualResults([] { EnterKernelFloatMode(); });
}

TEST(CallersFloatMode, AllTraps) {
  ExpectUsualResults([] { feenableexcept(FE_ALL_EXCEPT); });
}

// The defaults of attributes are parsed once, and a GPU's driver loaded once.
TEST(CallersFloatMode, AtTheFirstUseInAProcess) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto program = [] {
    const auto set_mode = [] {
      std::fesetround(FE_DOWNWARD);
      feenableexcept(FE_ALL_EXCEPT);
    };
    const std::vector<std::string> results = InFloatMode(set_mode, [] {
      const Runtime runtime(OnGpu());
      const Tensor y = RawOp("LeakyRelu").Input(Constant(-1.0)).Run();
      return std::vector{::testing::PrintToString(y)};
    });
    EXPECT_EQ(results[0], "float32[] -0.2");
    std::exit(HasFailure() ? 1 : 0);
  };
  EXPECT_EXIT(program(), ::testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace unified
