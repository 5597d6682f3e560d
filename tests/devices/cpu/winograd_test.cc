#include "devices/cpu/conv/winograd.h"

#include <cstdint>
#include <limits>
#include <vector>

#include "core/status.h"
#include "tests/support/matchers.h"
#include "tests/support/tensors.h"
#include "unified_api/ops.h"
#include "unified_api/runtime.h"
#include "unified_api/testing.h"

namespace unified {
namespace {

// Doubles are always convolved directly.
Tensor Directly(const Tensor& x, const Tensor& filter,
                const ConvOptions& options) {
  return Cast(Conv2D(Cast(x, kDouble), Cast(filter, kDouble), options), kFloat);
}

bool Suits(const Tensor& x, const Tensor& filter, const Tensor& y) {
  const auto view = [](const Tensor& t) {
    return View::Dense(0, kFloat, t.shape().dims());
  };
  const ConvPrimitive conv = {ConvResult::kOutput, {1, 1}, {1, 1}, {0, 0}};
  return conv::SuitsWinograd(
      {conv, {conv, {view(x), view(filter)}, {view(y)}}});
}

TEST(Winograd, IsAsCloseAsRoundingAllowsOnEveryTarget) {
  struct Case {
    Shape input;
    int64_t outputs;
    Padding padding;
  };
  const std::vector<Case> cases = {{{1, 24, 24, 32}, 32, kSame},
                                   {{3, 27, 30, 48}, 80, kValid},
                                   {{2, 13, 11, 32}, 48, kSame},
                                   {{1, 11, 12, 272}, 32, {{0, 3}, {2, 0}}}};
  for (const SimdTarget target : SupportedSimdTargets()) {
    const Runtime runtime(
        {.threads = 3, .simd = std::string(SimdTargetName(target))});
    for (const auto& [input, outputs, padding] : cases) {
      SCOPED_TRACE(Cat(SimdTargetName(target), " ", input));
      const Tensor x = Noise(input);
      const Tensor filter = Noise({3, 3, input[3], outputs}, kFloat, 1);
      const Tensor y = Conv2D(x, filter, {.padding = padding});
      EXPECT_TRUE(Suits(x, filter, y));
      const Tensor exact = Directly(x, filter, {.padding = padding});
      EXPECT_OK(CheckClose(
          y, exact,
          {.relative = 0, .absolute = 3e-6 * Max(Abs(exact)).item<float>()}));
      EXPECT_OK(
          CheckIdentical(Conv2D(x[Slice(0, 1)], filter, {.padding = padding}),
                         y[Slice(0, 1)]));
    }
  }
}

TEST(Winograd, KeepsInfinitiesAndNansInTheirWindows) {
  const Runtime runtime;
  const Tensor filter = Noise({3, 3, 32, 32});
  for (const float flaw : {std::numeric_limits<float>::infinity(),
                           std::numeric_limits<float>::quiet_NaN()}) {
    const Tensor x = Tabulate({1, 24, 24, 32}, kFloat, [&](int64_t i) {
      return i == 9000 ? flaw : 0.5F;
    });
    const auto model = [&](const Tensor& images) {
      return Conv2D(images, filter, {.padding = kSame}) + 1;
    };
    const auto results = RunInAllModes(model, {x});
    ASSERT_OK(results);
    EXPECT_OK(CheckClose((*results)[0],
                         Directly(x, filter, {.padding = kSame}) + 1,
                         {.absolute = 1e-4}));
  }
}

}  // namespace
}  // namespace unified
