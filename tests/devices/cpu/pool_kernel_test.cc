#include <cmath>
#include <cstdint>
#include <limits>
#include <random>
#include <utility>
#include <vector>

#include "tests/devices/cpu/dense_step.h"
#include "tests/support/tensors.h"
#include "unified_api/testing.h"

namespace unified {
namespace {

using ::testing::ElementsAre;
using ::testing::IsNan;

struct AxisSizes {
  int64_t input;
  int64_t taps;
  int64_t stride;
  int64_t padding;
  int64_t output;
};

struct PoolProblem {
  Shape ShapeOf(int64_t AxisSizes::* size) const {
    Dims dims = {batch};
    for (const AxisSizes& axis : axes) dims.push_back(axis.*size);
    dims.push_back(channels);
    return Shape(std::move(dims));
  }
  Shape image() const { return ShapeOf(&AxisSizes::input); }
  Shape pooled() const { return ShapeOf(&AxisSizes::output); }

  Tensor Run(PoolOp op, const std::vector<Tensor>& inputs) const {
    PoolPrimitive pool = {op, {}, {}, {}};
    for (const AxisSizes& axis : axes) {
      pool.taps.push_back(axis.taps);
      pool.strides.push_back(axis.stride);
      pool.padding.push_back(axis.padding);
    }
    DType dtype = inputs[0].dtype();
    if (op == PoolOp::kArgMax) dtype = dtype == kFloat ? kInt32 : kInt64;
    const bool is_gradient = op == PoolOp::kSumGradient ||
                             op == PoolOp::kMaxGradient ||
                             op == PoolOp::kTiesGradient;
    return RunDenseStep(pool, inputs, dtype, is_gradient ? image() : pooled());
  }

  int64_t batch;
  std::vector<AxisSizes> axes;
  int64_t channels;
};

// For each element of the pooled tensor, those of the image in its window.
std::vector<std::vector<int64_t>> Members(const PoolProblem& p) {
  std::vector<std::vector<int64_t>> windows;
  for (int64_t i = 0; i < p.batch; ++i) windows.push_back({i});
  std::vector<AxisSizes> axes = p.axes;
  axes.push_back({p.channels, 1, 1, 0, p.channels});
  for (const AxisSizes& axis : axes) {
    for (const std::vector<int64_t>& outer : std::exchange(windows, {})) {
      for (int64_t i = 0; i < axis.output; ++i) {
        std::vector<int64_t>& members = windows.emplace_back();
        for (const int64_t row : outer) {
          for (int64_t tap = 0; tap < axis.taps; ++tap) {
            const int64_t at = (i * axis.stride) + tap - axis.padding;
            if (at < 0 || at >= axis.input) continue;
            members.push_back((row * axis.input) + at);
          }
        }
      }
    }
  }
  return windows;
}

// Small whole numbers, with many ties, whose sums are exact in any order.
int64_t Digit(int64_t i, int64_t seed) {
  return ((i + seed) * (i + 17) % 251 % 11) - 7;
}

// The results of all ops by definition. No window may be empty.
struct Expected {
  explicit Expected(const PoolProblem& p)
      : sum_gradient(p.image().num_elements()),
        max_gradient(sum_gradient),
        ties_gradient(sum_gradient) {
    const int64_t per_image = p.image().num_elements() / p.batch;
    for (const std::vector<int64_t>& members : Members(p)) {
      const int64_t dy = Digit(std::ssize(max), 2);
      int64_t best = members[0];
      int64_t total = 0;
      for (const int64_t i : members) {
        if (Digit(i, 1) > Digit(best, 1)) best = i;
        total += Digit(i, 1);
        sum_gradient[i] += dy;
      }
      for (const int64_t i : members) {
        if (Digit(i, 1) == Digit(best, 1)) ties_gradient[i] += dy;
      }
      max_gradient[best] += dy;
      max.push_back(Digit(best, 1));
      position.push_back(best % per_image / p.channels);
      sum.push_back(total);
      count.push_back(std::ssize(members));
    }
  }

  std::vector<int64_t> max, position, sum, count;
  std::vector<int64_t> sum_gradient, max_gradient, ties_gradient;
};

void Check(const PoolProblem& p, DType dtype) {
  SCOPED_TRACE(::testing::Message()
               << dtype << p.image() << " to " << p.pooled());
  const Expected want(p);
  const auto check = [&](PoolOp op, const std::vector<Tensor>& inputs,
                         const std::vector<int64_t>& values) {
    Tensor y = p.Run(op, inputs);
    EXPECT_OK(CheckIdentical(y, Tabulate(y.shape(), y.dtype(),
                                         [&](int64_t i) { return values[i]; })))
        << "op " << static_cast<int>(op);
    return y;
  };
  const Tensor x =
      Tabulate(p.image(), dtype, [](int64_t i) { return Digit(i, 1); });
  const Tensor dy =
      Tabulate(p.pooled(), dtype, [](int64_t i) { return Digit(i, 2); });
  const Tensor maxima = check(PoolOp::kMax, {x}, want.max);
  check(PoolOp::kMaxGradient, {dy, check(PoolOp::kArgMax, {x}, want.position)},
        want.max_gradient);
  if (dtype == kInt64) return;
  check(PoolOp::kSum, {x}, want.sum);
  check(PoolOp::kSumGradient, {dy}, want.sum_gradient);
  check(PoolOp::kTiesGradient, {dy, maxima, x}, want.ties_gradient);
  EXPECT_OK(CheckIdentical(p.Run(PoolOp::kMean, {x}),
                           Tabulate(p.pooled(), dtype, [&](int64_t i) {
                             return static_cast<double>(want.sum[i]) /
                                    static_cast<double>(want.count[i]);
                           })));
}

TEST(PoolKernelTest, RandomWindowsFollowTheDefinition) {
  std::mt19937 engine(1);
  const auto below = [&](int64_t n) -> int64_t { return engine() % n; };
  for (int trial = 0; trial < 90; ++trial) {
    PoolProblem p = {1 + below(2), {}, 1 + below(trial % 2 == 0 ? 5 : 90)};
    for (int64_t rank = 1 + below(3); rank > 0; --rank) {
      AxisSizes axis = {1 + below(9), 1 + below(4), 1 + below(4), 0, 0};
      axis.padding = below(axis.taps);
      axis.output =
          1 + below(((axis.input - 1 + axis.padding) / axis.stride) + 1);
      p.axes.push_back(axis);
    }
    Check(p, trial % 3 == 0 ? kFloat : trial % 3 == 1 ? kDouble : kInt64);
  }
}

TEST(PoolKernelTest, ThreadsShareImagesAndLongLines) {
  Check({2, {{30, 3, 2, 1, 15}, {31, 3, 2, 1, 16}}, 85}, kFloat);
  Check({1, {{30'000, 3, 1, 1, 30'000}}, 3}, kFloat);
  Check({1, {{30'000, 4, 3, 2, 10'000}}, 3}, kFloat);
}

TEST(PoolKernelTest, WindowsLongerThanABlock) {
  Check({1, {{700, 600, 1, 20, 130}}, 2}, kFloat);
}

TEST(PoolKernelTest, RoundedSumsAreTheSameOnEveryDeviceAndAccurate) {
  const PoolProblem p = {1, {{40, 3, 1, 1, 40}, {40, 3, 1, 1, 40}}, 37};
  const Tensor x = Noise(p.image());
  const std::vector<std::vector<int64_t>> members = Members(p);
  const Tensor sums = Tabulate(p.pooled(), kFloat, [&](int64_t i) {
    double total = 0;
    for (const int64_t member : members[i]) total += x.values<float>()[member];
    return total;
  });
  EXPECT_OK(CheckClose(p.Run(PoolOp::kSum, {x}), sums, {.absolute = 1e-6}));

  constexpr int64_t kLength = 1'000'000;
  const PoolProblem whole = {1, {{kLength, kLength, 1, 0, 1}}, 1};
  const Tensor tenths = FromSpan(std::vector(kLength, 0.1F), whole.image());
  // One plain loop is off by 1e-3.
  EXPECT_NEAR(whole.Run(PoolOp::kMean, {tenths}).item<float>(), 0.1, 1e-5);
}

TEST(PoolKernelTest, NanInfinityAndEmptyWindows) {
  constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
  constexpr float kInf = std::numeric_limits<float>::infinity();
  constexpr float kLowest = std::numeric_limits<float>::lowest();
  const PoolProblem p = {1, {{8, 2, 2, 2, 5}}, 1};
  const Tensor x = FromSpan(
      std::vector<float>{kNan, 1, 1, kNan, -kInf, -kInf, 0, kInf}, p.image());
  EXPECT_THAT(p.Run(PoolOp::kMax, {x}).ToVector<float>(),
              ElementsAre(kLowest, IsNan(), IsNan(), kLowest, kInf));
  EXPECT_THAT(p.Run(PoolOp::kArgMax, {x}).ToVector<int32_t>(),
              ElementsAre(-1, 0, 2, 4, 7));
}

}  // namespace
}  // namespace unified
