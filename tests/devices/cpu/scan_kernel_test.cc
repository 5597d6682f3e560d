#include <algorithm>
#include <complex>
#include <cstdint>
#include <vector>

#include "tests/devices/cpu/dense_step.h"
#include "tests/support/tensors.h"

namespace unified {
namespace {

using enum ReduceOp;
using ::testing::Each;

Tensor Scan(const ScanPrimitive& scan, const Tensor& x) {
  return RunDenseStep(scan, {x}, x.dtype(), x.shape());
}

// Compares with the definition, on elements whose results are exact in any
// order. `Exact` is wide enough to multiply in.
template <typename T, typename Exact = T>
void Check(const ScanPrimitive& scan, const Shape& shape,
           const std::vector<T>& choices) {
  SCOPED_TRACE(::testing::Message() << kDTypeOf<T> << shape << scan.exclusive
                                    << scan.reverse << (scan.op == kSum));
  const int64_t n = shape[1];
  const int64_t inner = shape[2];
  std::vector<T> x(shape.num_elements());
  for (size_t i = 0; i < x.size(); ++i) {
    x[i] = choices[i * (i + 7) % 251 % choices.size()];
  }
  std::vector<T> expected(x.size());
  for (int64_t line = 0; line < shape[0] * inner; ++line) {
    Exact total = scan.op == kSum ? 0 : 1;
    for (int64_t i = 0; i < n; ++i) {
      const int64_t row = (line / inner * n) + (scan.reverse ? n - 1 - i : i);
      const int64_t at = (row * inner) + (line % inner);
      const Exact before = total;
      const auto element = static_cast<Exact>(x[at]);
      total = scan.op == kSum ? total + element : total * element;
      expected[at] = static_cast<T>(scan.exclusive ? before : total);
    }
  }
  EXPECT_TRUE(Scan(scan, FromSpan(x, shape)).template ToVector<T>() ==
              expected);
}

TEST(ScanKernelTest, FollowsTheDefinition) {
  for (int variant = 0; variant < 8; ++variant) {
    const ScanPrimitive scan = {variant < 4 ? kSum : kProd, variant % 2 == 1,
                                variant % 4 > 1};
    for (const Shape& shape : {Shape{1, 1, 1}, Shape{3, 1, 5}, Shape{2, 600, 1},
                               Shape{2, 259, 67}}) {
      Check<float>(scan, shape, {1, -1, 1});
      Check<double>(scan, shape, {1, -1, 1});
      Check<int8_t, uint64_t>(scan, shape, {3, -5, 127});
      Check<uint16_t, uint64_t>(scan, shape, {3, 65535, 40001});
      Check<int32_t, uint64_t>(scan, shape, {3, -5, 2'000'000'001});
      Check<int64_t, uint64_t>(scan, shape, {3, -5, (int64_t{1} << 62) + 1});
      Check<std::complex<float>>(scan, shape, {{0, 1}, {-1, 0}, {0, -1}});
      Check<std::complex<double>>(scan, shape, {{0, 1}, {-1, 0}, {0, -1}});
    }
    Check<float>(scan, {3, 20, 2100}, {1, -1, 1});
  }
}

TEST(ScanKernelTest, AScanHasTheSameBitsAloneAndBesideOthers) {
  constexpr int64_t kLength = 700;
  constexpr int64_t kColumns = 301;
  const Tensor x = Noise({1, kLength, kColumns});
  const Tensor together = Scan({kSum, false, false}, x);
  for (const int64_t column : {int64_t{0}, kColumns - 1}) {
    const auto column_of = [&](const Tensor& matrix) {
      return Tabulate({1, kLength, 1}, kFloat, [&](int64_t i) {
        return matrix.at<float>({0, i, column});
      });
    };
    EXPECT_EQ(Scan({kSum, false, false}, column_of(x)).ToVector<float>(),
              column_of(together).ToVector<float>());
  }
}

TEST(ScanKernelTest, LongSumsStayAccurateAndAscending) {
  constexpr int64_t kLength = 1'000'000;
  const std::vector<float> sums =
      Scan({kSum, false, false},
           FromSpan(std::vector(kLength, 0.1F), {1, kLength, 1}))
          .ToVector<float>();
  // One plain loop is off by 958.
  EXPECT_NEAR(sums.back(), 100'000, 10);
  EXPECT_TRUE(std::ranges::is_sorted(sums));
}

TEST(ScanKernelTest, AProductStaysZero) {
  std::vector<float> x(1000, 1e30F);
  x[0] = 0;
  EXPECT_THAT(
      Scan({kProd, false, false}, FromSpan(x, {1, 1000, 1})).ToVector<float>(),
      Each(0));
}

}  // namespace
}  // namespace unified
