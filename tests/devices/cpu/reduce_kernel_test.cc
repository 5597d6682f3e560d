#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstring>
#include <limits>
#include <vector>

#include "core/program/view.h"
#include "core/status.h"
#include "tests/devices/cpu/every_device.h"
#include "tests/support/tensors.h"

namespace unified {
namespace {

using enum ReduceOp;
using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::IsNan;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// Reduces [outer, n, inner] on every device, and at an odd address on every
// other one. They must all give the same bits and write nothing else.
Tensor Reduce(ReduceOp op, const Tensor& x) {
  const Dims& dims = x.shape().dims();
  const DType dtype = op == kArgMax || op == kArgMin ? kInt64 : x.dtype();
  const View output = View::Dense(1, dtype, {dims[0], dims[2]});
  const Step step = {
      ReducePrimitive{op}, {View::Dense(0, x.dtype(), dims)}, {output}};
  const size_t size = output.num_elements() * ElementSize(dtype);
  const std::vector<char> guard(64, 'g');
  std::vector<char> first;
  size_t shift = 0;
  ForEveryDevice([&](CpuDevice& device) {
    shift = ElementSize(x.dtype()) - shift;
    std::vector<char> input(shift + x.array().byte_size());
    std::copy_n(static_cast<const char*>(x.array().data()),
                x.array().byte_size(), input.data() + shift);
    std::vector<char> result(size + guard.size(), 'g');
    RunStep(device, step, {input.data() + shift, result.data()});
    EXPECT_TRUE(std::equal(guard.begin(), guard.end(), &result[size]));
    if (first.empty()) first = result;
    EXPECT_TRUE(result == first);
  });
  return Tensor(OrThrow(Array::CopyOf(
      dtype, first.data(), output.num_elements(), Shape(output.dims))));
}

// The result of `op` on small whole numbers, by its definition.
int64_t Defined(ReduceOp op, const std::vector<int64_t>& values) {
  int64_t total = op == kSum ? 0 : 1;
  switch (op) {
    case kSum:
    case kProd:
      for (const int64_t x : values) total = op == kSum ? total + x : total * x;
      return total;
    case kMax:
      return std::ranges::max(values);
    case kMin:
      return std::ranges::min(values);
    case kArgMax:
      return std::ranges::max_element(values) - values.begin();
    case kArgMin:
      return std::ranges::min_element(values) - values.begin();
  }
  return total;
}

// Scattered values whose reduction is exact in any order. Extremes are rare, so
// they lie in any block, and long axes have ties.
int64_t Sample(ReduceOp op, int64_t i) {
  uint64_t bits = (i + 1) * 0x9E3779B97F4A7C15U;
  bits = (bits ^ (bits >> 32U)) * 0xD6E8FEB86659FD93U >> 40U;
  if (op == kProd) return bits % 2 == 0 ? 1 : -1;
  const int64_t range = op == kSum ? 9 : 3001;
  return static_cast<int64_t>(bits) % range - range / 2;
}

void CheckExact(ReduceOp op, std::initializer_list<DType> dtypes, int64_t outer,
                int64_t n, int64_t inner) {
  std::vector<int64_t> expected;
  std::vector<int64_t> line(n);
  for (int64_t i = 0; i < outer * inner; ++i) {
    for (int64_t j = 0; j < n; ++j) {
      line[j] = Sample(op, (i / inner * n + j) * inner + i % inner);
    }
    expected.push_back(Defined(op, line));
  }
  for (const DType dtype : dtypes) {
    SCOPED_TRACE(Cat("op ", static_cast<int>(op), " of ", dtype,
                     Shape{outer, n, inner}));
    const Tensor actual =
        Reduce(op, Tabulate({outer, n, inner}, dtype,
                            [&](int64_t i) { return Sample(op, i); }));
    EXPECT_IDENTICAL(actual, Tabulate({outer, inner}, actual.dtype(),
                                      [&](int64_t i) { return expected[i]; }));
  }
}

void CheckEveryOp(std::initializer_list<DType> dtypes, int64_t outer, int64_t n,
                  int64_t inner) {
  for (const ReduceOp op : {kSum, kProd, kMax, kMin, kArgMax, kArgMin}) {
    CheckExact(op, dtypes, outer, n, inner);
  }
}

TEST(ReduceKernel, RowsOfEveryShortLength) {
  for (int64_t n = 1; n < 70; ++n) {
    CheckEveryOp({kFloat, kDouble, kInt16}, 3, n, 1);
  }
}

TEST(ReduceKernel, ColumnsAroundTheSizesOfVectors) {
  for (const int64_t inner : {2, 3, 4, 7, 8, 15, 16, 21, 37}) {
    for (const int64_t n : {1, 3, 4, 9}) {
      CheckEveryOp({kFloat, kDouble, kInt32}, 2, n, inner);
    }
  }
}

TEST(ReduceKernel, AxesAroundTheSizesOfBlocks) {
  for (const int64_t n : {2047, 2048, 2049, 6200}) {
    CheckEveryOp({kFloat, kInt64}, 2, n, 1);
  }
  for (const int64_t n : {127, 128, 129, 128 * 128 + 1}) {
    CheckEveryOp({kFloat, kInt64}, 2, n, 2);
  }
}

TEST(ReduceKernel, SharesLargeInputsAmongThreads) {
  for (const ReduceOp op : {kSum, kArgMax}) {
    CheckExact(op, {kDouble}, 1, 70'001, 1);
    CheckExact(op, {kDouble}, 7'001, 10, 1);
    CheckExact(op, {kDouble}, 2, 131, 520);
    CheckExact(op, {kDouble}, 5'001, 3, 5);
  }
}

// A running float32 sum of these would be off by several percent.
TEST(ReduceKernel, LongSumsStayAccurate) {
  constexpr int64_t kCount = 6'000'000;
  const std::vector<float> tenths(kCount, 0.1F);
  for (const int64_t inner : {1, 3}) {
    const int64_t n = kCount / inner;
    const auto exact = static_cast<float>(0.1 * static_cast<double>(n));
    EXPECT_THAT(Reduce(kSum, FromSpan(tenths, {1, n, inner})).ToVector<float>(),
                Each(FloatNear(exact, 1e-6F * exact)));
  }
}

// Here the order matters, so this is where the devices could disagree.
TEST(ReduceKernel, RoundedSumsAreCloseToExactOnes) {
  for (const Shape& shape : {Shape{1, 100'003, 1}, Shape{1, 3'001, 37},
                             Shape{5, 29, 1}, Shape{5, 61, 1}}) {
    const Tensor x = Noise(shape);
    const std::vector<float> sums = Reduce(kSum, x).ToVector<float>();
    std::vector<double> errors(sums.begin(), sums.end());
    int64_t i = 0;
    for (const float value : x.values<float>()) {
      errors[i / (shape[1] * shape[2]) * shape[2] + i % shape[2]] -= value;
      ++i;
    }
    EXPECT_THAT(errors, Each(DoubleNear(0, 1e-6 * std::sqrt(shape[1]))));
  }
}

TEST(ReduceKernel, NanAnywhereWinsMaxAndMinButNoSearch) {
  constexpr int64_t kN = 47;
  for (const int64_t inner : {1, 21}) {
    // Slab i has a NaN at position i, and 1 everywhere else.
    const Tensor x = Tabulate({kN, kN, inner}, kFloat, [&](int64_t i) {
      return i / inner / kN == i / inner % kN ? kNan : 1;
    });
    EXPECT_THAT(Reduce(kMax, x).ToVector<float>(), Each(IsNan()));
    EXPECT_THAT(Reduce(kMin, x).ToVector<float>(), Each(IsNan()));
    const Tensor first_one = Tabulate(
        {kN, inner}, kInt64, [&](int64_t i) { return i < inner ? 1 : 0; });
    EXPECT_IDENTICAL(Reduce(kArgMax, x), first_one);
    EXPECT_IDENTICAL(Reduce(kArgMin, x), first_one);
  }
}

TEST(ReduceKernel, SearchWithoutAWinnerGivesZero) {
  for (const int64_t inner : {1, 5}) {
    const Tensor x = Tabulate({1, 3000, inner}, kDouble, [](int64_t i) {
      return i < 2500 ? kNan : -kInfinity;
    });
    EXPECT_THAT(Reduce(kArgMax, x).ToVector<int64_t>(), Each(0));
  }
}

TEST(ReduceKernel, AnEmptyAxisGivesTheIdentity) {
  for (const int64_t inner : {1, 1500}) {
    const auto check = [&](ReduceOp op, DType dtype, Scalar identity) {
      EXPECT_IDENTICAL(
          Reduce(op, Counting({2, 0, inner}, dtype)),
          Tabulate({2, inner}, dtype, [&](int64_t) { return identity; }));
    };
    check(kSum, kFloat, 0);
    check(kProd, kDouble, 1);
    check(kProd, kComplex64, 1);
    check(kMax, kFloat, -kInfinity);
    check(kMin, kDouble, kInfinity);
    check(kMax, kInt8, -128);
    check(kMin, kUInt16, 65535);
    check(kMax, kBool, false);
    check(kMin, kBool, true);
  }
}

TEST(ReduceKernel, IntegersWrap) {
  const auto of = [](ReduceOp op, DType dtype, Scalar value) {
    return Reduce(op,
                  Tabulate({1, 101, 1}, dtype, [&](int64_t) { return value; }));
  };
  EXPECT_EQ(of(kSum, kInt8, 127).item<int8_t>(), 27);
  EXPECT_EQ(of(kSum, kInt32, INT32_MAX).item<int32_t>(), INT32_MAX - 100);
  EXPECT_EQ(of(kSum, kInt64, INT64_MIN).item<int64_t>(), INT64_MIN);
  EXPECT_EQ(of(kProd, kUInt16, 65535).item<uint16_t>(), 65535);
  EXPECT_EQ(of(kProd, kInt32, 2).item<int32_t>(), 0);
}

TEST(ReduceKernel, UnsignedNumbersCompareAsUnsigned) {
  const Tensor x = Constant({{{1}, {UINT64_MAX}, {2}}}, kUInt64);
  EXPECT_EQ(Reduce(kMax, x).item<uint64_t>(), UINT64_MAX);
  EXPECT_EQ(Reduce(kArgMin, x).item<int64_t>(), 0);
}

TEST(ReduceKernel, ComplexSumsAndProducts) {
  using Complex = std::complex<double>;
  const std::vector<Complex> values(18, {1, 1});
  const Tensor row = FromSpan(values, {1, 18, 1});
  EXPECT_EQ(Reduce(kSum, row).item<Complex>(), Complex(18, 18));
  EXPECT_EQ(Reduce(kProd, row).item<Complex>(), Complex(0, 512));
  EXPECT_THAT(Reduce(kProd, FromSpan(values, {1, 9, 2})).ToVector<Complex>(),
              ElementsAre(Complex(16, 16), Complex(16, 16)));
}

}  // namespace
}  // namespace unified
