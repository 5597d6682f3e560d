// What Map instructions compute, on every SIMD target.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <limits>
#include <numbers>
#include <vector>

#include "tests/devices/cpu/map_runner.h"

namespace unified {
namespace {

using ::testing::ElementsAre;

constexpr float kInf = std::numeric_limits<float>::infinity();
constexpr float kNaN = std::numeric_limits<float>::quiet_NaN();
constexpr float kLargest = std::numeric_limits<float>::max();
constexpr float kSmallest = std::numeric_limits<float>::min();

std::vector<float> SpecialFloats() {
  return {0.0F,  -0.0F,  kInf, -kInf, kNaN,     -kNaN,    1,
          -1,    2,      -2,   3,     -3,       0.5F,     -0.5F,
          7.25F, -7.25F, 200,  -200,  kLargest, -kLargest};
}

bool IsSame(double actual, double expected) {
  if (std::isnan(expected)) return std::isnan(actual);
  return actual == expected && std::signbit(actual) == std::signbit(expected);
}

// In units of the last place of `exact` as a float. Zeros, infinities and NaN
// must be met exactly, and what is too small for a normal float may be 0.
double UlpError(float actual, double exact) {
  const auto rounded = static_cast<float>(exact);
  if (exact == 0 || !std::isfinite(rounded)) {
    return IsSame(actual, rounded) ? 0 : kInf;
  }
  if (actual == 0 && std::abs(exact) < kSmallest * (1 + 0x1p-21)) return 0;
  return std::isnan(actual) ? kInf
                            : std::abs(actual - exact) /
                                  std::ldexp(1.0, std::ilogb(exact) - 23);
}

struct FloatFunction {
  MapOp op;
  double (*exact)(double);
  double ulp_bound;
};

constexpr FloatFunction kFunctions[] = {
    {MapOp::kExp, [](double x) { return std::exp(x); }, 1.1},
    {MapOp::kLog, [](double x) { return std::log(x); }, 1},
    {MapOp::kExpm1, [](double x) { return std::expm1(x); }, 1.8},
    {MapOp::kLog1p, [](double x) { return std::log1p(x); }, 1.6},
    {MapOp::kTanh, [](double x) { return std::tanh(x); }, 2.7},
    {MapOp::kSigmoid, [](double x) { return 1 / (1 + std::exp(-x)); }, 2.5},
    {MapOp::kErf, [](double x) { return std::erf(x); }, 1.8},
    {MapOp::kErfc, [](double x) { return std::erfc(x); }, 5},
    {MapOp::kSin, [](double x) { return std::sin(x); }, 2.5},
    {MapOp::kCos, [](double x) { return std::cos(x); }, 2.5},
    {MapOp::kSqrt, [](double x) { return std::sqrt(x); }, 0.5},
    {MapOp::kRsqrt, [](double x) { return 1 / std::sqrt(x); }, 1.5},
    {MapOp::kFloor, [](double x) { return std::floor(x); }, 0},
    {MapOp::kCeil, [](double x) { return std::ceil(x); }, 0},
    {MapOp::kRound, [](double x) { return std::nearbyint(x); }, 0},
};

// Raises `worst`, which has an entry for each target.
void MeasureErrors(const FloatFunction& function, const std::vector<float>& x,
                   std::vector<double>& worst) {
  std::vector<double> exact(x.size());
  std::ranges::transform(x, exact.begin(), function.exact);
  auto next = worst.begin();
  ForEveryTarget([&](CpuDevice& device) {
    const std::vector<float> y = ApplyTo<float>(device, function.op, x);
    double& largest = *next++;
    for (size_t i = 0; i < x.size(); ++i) {
      const double error = UlpError(y[i], exact[i]);
      if (error <= largest) continue;
      largest = error;
      ASSERT_LE(error, function.ulp_bound)
          << MapOpName(function.op) << "(" << x[i] << ") gave " << y[i];
    }
  });
}

// Set UNIFIED_ULP_STRIDE=1 to try every normal float and print the errors.
TEST(MapValuesTest, FloatFunctionsKeepTheirErrorBounds) {
  const char* setting = std::getenv("UNIFIED_ULP_STRIDE");
  const uint32_t stride =
      setting == nullptr
          ? 20'011
          : std::max<uint32_t>(std::strtoul(setting, nullptr, 10), 1);
  constexpr auto kEnd = std::bit_cast<uint32_t>(kInf);
  for (const FloatFunction& function : kFunctions) {
    std::vector<double> worst(SupportedSimdTargets().size());
    MeasureErrors(function, SpecialFloats(), worst);
    for (uint64_t bits = std::bit_cast<uint32_t>(kSmallest); bits < kEnd;) {
      std::vector<float> x;
      for (; bits < kEnd && x.size() < 1 << 16; bits += stride) {
        x.push_back(std::bit_cast<float>(static_cast<uint32_t>(bits)));
        x.push_back(-x.back());
      }
      MeasureErrors(function, x, worst);
    }
    if (setting != nullptr) {
      std::cout << MapOpName(function.op) << ": " << Join(worst) << '\n';
    }
  }
}

TEST(MapValuesTest, FloatFunctionsAreAccurateAtTheirHardestPoints) {
  std::vector<float> x;
  const auto add_around = [&](double point) {
    const auto middle = static_cast<float>(point);
    x.insert(x.end(), {std::nextafter(middle, -kInf), middle,
                       std::nextafter(middle, kInf)});
  };
  // The roots of the sine and cosine, and the ends of the range of exp.
  for (int k = 1; k < 8000; ++k) add_around(k * std::numbers::pi / 2);
  add_around(std::log(double{kLargest}));
  add_around(std::log(double{kSmallest}));
  add_around(1);
  for (const FloatFunction& function : kFunctions) {
    std::vector<double> worst(SupportedSimdTargets().size());
    MeasureErrors(function, x, worst);
  }
}

TEST(MapValuesTest, PowKeepsItsErrorBounds) {
  std::vector<float> x;
  std::vector<float> y;
  const std::vector<float> specials = SpecialFloats();
  for (const float base : specials) {
    x.insert(x.end(), specials.size(), base);
    y.insert(y.end(), specials.begin(), specials.end());
  }
  // The exponents take each base to results all over the range, and beyond it.
  for (auto bits = std::bit_cast<uint32_t>(kSmallest);
       bits < std::bit_cast<uint32_t>(kInf); bits += 20'011) {
    x.push_back(std::bit_cast<float>(bits));
    y.push_back((static_cast<float>(bits % 2003) / 10 - 100) /
                std::log(x.back()));
  }
  ForEveryTarget([&](CpuDevice& device) {
    const std::vector<float> z = ApplyTo<float>(device, MapOp::kPow, x, y);
    double worst = 0;
    for (size_t i = 0; i < z.size(); ++i) {
      const double error = UlpError(z[i], std::pow(double{x[i]}, double{y[i]}));
      ASSERT_LE(error, 0.501) << x[i] << " to the " << y[i];
      worst = std::max(worst, error);
    }
    if (std::getenv("UNIFIED_ULP_STRIDE") != nullptr) {
      std::cout << "Pow: " << worst << '\n';
    }
  });
}

TEST(MapValuesTest, FloatFunctionsAreExactWhereThatIsExpected) {
  ForEveryTarget([](CpuDevice& device) {
    const std::vector<float> x = {0, kInf, -kInf};
    EXPECT_THAT(ApplyTo<float>(device, MapOp::kExp, x),
                ElementsAre(1, kInf, 0));
    EXPECT_THAT(ApplyTo<float>(device, MapOp::kTanh, x), ElementsAre(0, 1, -1));
    EXPECT_THAT(ApplyTo<float>(device, MapOp::kErf, x), ElementsAre(0, 1, -1));
    EXPECT_THAT(ApplyTo<float>(device, MapOp::kErfc, x), ElementsAre(1, 0, 2));
    EXPECT_THAT(ApplyTo<float>(device, MapOp::kExpm1, x),
                ElementsAre(0, kInf, -1));
    EXPECT_THAT(ApplyTo<float>(device, MapOp::kSigmoid, x),
                ElementsAre(0.5, 1, 0));
    EXPECT_THAT(ApplyTo<float>(device, MapOp::kCos,
                               std::vector{0.0F, std::numbers::pi_v<float>}),
                ElementsAre(1, -1));
    EXPECT_THAT(ApplyTo<float>(device, MapOp::kLog, std::vector{kSmallest / 2}),
                ElementsAre(-kInf));
  });
}

// Compares `op` with `expected` on all pairs of `values`.
template <typename T, typename Expected>
void CheckPairs(MapOp op, const std::vector<T>& values, Expected expected) {
  using R = decltype(expected(T(), T()));
  std::vector<T> x;
  std::vector<T> y;
  for (const T value : values) {
    x.insert(x.end(), values.size(), value);
    y.insert(y.end(), values.begin(), values.end());
  }
  ForEveryTarget([&](CpuDevice& device) {
    const std::vector<R> z = ApplyTo<R>(device, op, x, y);
    for (size_t i = 0; i < z.size(); ++i) {
      const R wanted = expected(x[i], y[i]);
      bool is_right = z[i] == wanted;
      if constexpr (std::is_floating_point_v<R>) {
        const bool is_flushed = std::fpclassify(wanted) == FP_SUBNORMAL;
        is_right = IsSame(z[i], is_flushed ? 0 * wanted : wanted);
      }
      ASSERT_TRUE(is_right) << MapOpName(op) << "(" << +x[i] << ", " << +y[i]
                            << ") gave " << +z[i];
    }
  });
}

template <typename T>
void CheckComparisons(const std::vector<T>& values) {
  CheckPairs(MapOp::kEqual, values, std::equal_to<T>());
  CheckPairs(MapOp::kNotEqual, values, std::not_equal_to<T>());
  CheckPairs(MapOp::kLess, values, std::less<T>());
  CheckPairs(MapOp::kLessEqual, values, std::less_equal<T>());
}

template <typename T>
void CheckFloatingPairs() {
  const std::vector<float> specials = SpecialFloats();
  const std::vector<T> values(specials.begin(), specials.end());
  CheckComparisons(values);
  CheckPairs(MapOp::kDiv, values, std::divides<T>());
  // Of equal operands, such as 0 and -0, these give the first.
  CheckPairs(MapOp::kMaximum, values, [](T x, T y) {
    return std::isunordered(x, y) ? x + y : std::max(x, y);
  });
  CheckPairs(MapOp::kMinimum, values, [](T x, T y) {
    return std::isunordered(x, y) ? x + y : std::min(x, y);
  });
  if constexpr (std::is_same_v<T, double>) {
    CheckPairs(MapOp::kPow, values, [](T x, T y) { return std::pow(x, y); });
  }
}

TEST(MapValuesTest, FloatsFollowIeee) {
  CheckFloatingPairs<float>();
  CheckFloatingPairs<double>();
}

// The expected values are worked out in 128 bits, where nothing overflows.
template <typename T>
void CheckIntegerPairs() {
  using Wide = __int128_t;
  using Limits = std::numeric_limits<T>;
  std::vector<T> values = {
      Limits::min(),      Limits::max(),     0, 1, 2, 7, 100,
      static_cast<T>(-1), static_cast<T>(-7)};
  CheckComparisons(values);
  CheckPairs(MapOp::kAdd, values,
             [](Wide x, Wide y) { return static_cast<T>(x + y); });
  CheckPairs(MapOp::kSub, values,
             [](Wide x, Wide y) { return static_cast<T>(x - y); });
  CheckPairs(MapOp::kMul, values, [](__uint128_t x, __uint128_t y) {
    return static_cast<T>(x * y);
  });
  CheckPairs(MapOp::kMaximum, values, [](T x, T y) { return x < y ? y : x; });
  CheckPairs(MapOp::kMinimum, values, [](T x, T y) { return x < y ? x : y; });
  CheckPairs(MapOp::kBitwiseAnd, values, std::bit_and<T>());
  CheckPairs(MapOp::kBitwiseOr, values, std::bit_or<T>());
  CheckPairs(MapOp::kBitwiseXor, values, std::bit_xor<T>());
  CheckPairs(MapOp::kLeftShift, values, [](__uint128_t x, Wide y) {
    return static_cast<T>(x << std::clamp<Wide>(y, 0, sizeof(T) * 8 - 1));
  });
  CheckPairs(MapOp::kRightShift, values, [](Wide x, Wide y) {
    return static_cast<T>(x >> std::clamp<Wide>(y, 0, sizeof(T) * 8 - 1));
  });
  std::erase(values, 0);
  CheckPairs(MapOp::kDiv, values,
             [](Wide x, Wide y) { return static_cast<T>(x / y); });
  CheckPairs(MapOp::kTruncateMod, values,
             [](Wide x, Wide y) { return static_cast<T>(x % y); });
  CheckPairs(MapOp::kFloorMod, values,
             [](Wide x, Wide y) { return static_cast<T>((x % y + y) % y); });
  CheckPairs(MapOp::kFloorDiv, values, [](Wide x, Wide y) {
    return static_cast<T>((x - (x % y + y) % y) / y);
  });
}

TEST(MapValuesTest, IntegersWrapAndNeverTrap) {
  CheckIntegerPairs<int8_t>();
  CheckIntegerPairs<uint16_t>();
  CheckIntegerPairs<int32_t>();
  CheckIntegerPairs<uint32_t>();
  CheckIntegerPairs<int64_t>();
  CheckIntegerPairs<uint64_t>();
}

template <typename To, typename From>
void CheckSaturation(CpuDevice& device) {
  using Limits = std::numeric_limits<To>;
  const auto beyond = static_cast<From>(std::ldexp(1.0, Limits::digits));
  EXPECT_THAT(ApplyTo<To>(device, MapOp::kCast,
                          std::vector<From>{kNaN, kInf, -kInf, beyond,
                                            -2 * beyond, 2.75, -0.75}),
              ElementsAre(0, Limits::max(), Limits::min(), Limits::max(),
                          Limits::min(), 2, 0));
}

TEST(MapValuesTest, CastsToIntegersSaturate) {
  ForEveryTarget([](CpuDevice& device) {
    CheckSaturation<int32_t, float>(device);
    CheckSaturation<int32_t, double>(device);
    CheckSaturation<uint8_t, float>(device);
    CheckSaturation<int64_t, float>(device);
    CheckSaturation<uint64_t, double>(device);
  });
}

// Tries every value, the ties between them, and the floats beside the ties.
template <typename T>
void CheckFloat16Casts() {
  std::vector<T> all;
  std::vector<float> floats;
  for (uint32_t bits = 0; bits <= 0xFFFF; ++bits) {
    all.push_back({static_cast<uint16_t>(bits)});
    const auto value = static_cast<float>(all.back());
    const float tie =
        value +
        (static_cast<float>(T{static_cast<uint16_t>(bits + 1)}) - value) / 2;
    floats.insert(floats.end(), {value, tie, std::nextafter(tie, 0.0F),
                                 std::nextafter(tie, kInf)});
  }
  floats.insert(floats.end(), {65519, 65520, kLargest, -kLargest});
  ForEveryTarget([&](CpuDevice& device) {
    const std::vector<float> widened =
        ApplyTo<float>(device, MapOp::kCast, all);
    for (size_t i = 0; i < all.size(); ++i) {
      ASSERT_TRUE(IsSame(widened[i], static_cast<float>(all[i]))) << i;
    }
    const std::vector<T> rounded = ApplyTo<T>(device, MapOp::kCast, floats);
    for (size_t i = 0; i < floats.size(); ++i) {
      ASSERT_TRUE(IsSame(static_cast<float>(rounded[i]),
                         static_cast<float>(T::FromFloat(floats[i]))))
          << floats[i];
    }
  });
}

TEST(MapValuesTest, HalfRoundsToNearestEven) { CheckFloat16Casts<Half>(); }
TEST(MapValuesTest, BFloat16RoundsToNearestEven) {
  CheckFloat16Casts<BFloat16>();
}

TEST(MapValuesTest, AnyByteButZeroIsTrue) {
  const std::array<uint8_t, 4> left = {0, 2, 0, 255};
  const std::array<uint8_t, 4> right = {0, 0, 128, 1};
  const MapInput x = {left.data(), View::Dense(0, kBool, {4})};
  const MapInput y = {right.data(), x.view};
  ForEveryTarget([&](CpuDevice& device) {
    const auto bytes_of = [&](MapOp op, DType result,
                              const std::vector<MapInput>& inputs) {
      return OrThrow(
          Apply(device, op, result, inputs).Reinterpreted(kUInt8, {4}));
    };
    EXPECT_THAT(bytes_of(MapOp::kLogicalAnd, kBool, {x, y}).values<uint8_t>(),
                ElementsAre(0, 0, 0, 1));
    EXPECT_THAT(bytes_of(MapOp::kLogicalOr, kBool, {x, y}).values<uint8_t>(),
                ElementsAre(0, 1, 1, 1));
    EXPECT_THAT(bytes_of(MapOp::kEqual, kBool, {x, y}).values<uint8_t>(),
                ElementsAre(1, 0, 0, 1));
    EXPECT_THAT(bytes_of(MapOp::kLogicalNot, kBool, {x}).values<uint8_t>(),
                ElementsAre(1, 0, 1, 0));
    EXPECT_THAT(bytes_of(MapOp::kCast, kUInt8, {x}).values<uint8_t>(),
                ElementsAre(0, 1, 0, 1));
  });
}

}  // namespace
}  // namespace unified
