// Elementary functions of floats. docs/accuracy.md has their errors.
//
// The polynomials are minimax fits for the relative error of the final result.
// Subnormal numbers count as zero, as everywhere in the kernels.

// Highway includes this once per target.
#if defined(UNIFIED_API_SRC_DEVICES_CPU_MAP_VECTOR_MATH_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef UNIFIED_API_SRC_DEVICES_CPU_MAP_VECTOR_MATH_INL_H_
#undef UNIFIED_API_SRC_DEVICES_CPU_MAP_VECTOR_MATH_INL_H_
#else
#define UNIFIED_API_SRC_DEVICES_CPU_MAP_VECTOR_MATH_INL_H_
#endif

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <type_traits>

#include "devices/cpu/map/vector_loop-inl.h"

HWY_BEFORE_NAMESPACE();
namespace unified::HWY_NAMESPACE {

// The coefficients run from the constant term upwards.
template <typename V, typename T, typename... Higher>
HWY_INLINE V Polynomial(V x, T constant, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return Splat(constant);
  } else {
    return hn::MulAdd(Polynomial(x, higher...), x, Splat(constant));
  }
}

// These two keep `x` if it is NaN or ties, as x86's Min and Max do for their
// second operand.
template <typename V>
HWY_INLINE V LesserOf(V x, V limit) {
  if constexpr (HWY_ARCH_X86 != 0) return hn::Min(limit, x);
  return hn::IfThenElse(limit < x, limit, x);
}
template <typename V>
HWY_INLINE V GreaterOf(V x, V limit) {
  if constexpr (HWY_ARCH_X86 != 0) return hn::Max(limit, x);
  return hn::IfThenElse(x < limit, limit, x);
}

template <typename T>
HWY_INLINE Vec<T> AtMost(Vec<T> x, T limit) {
  return LesserOf(x, Splat(limit));
}
template <typename T>
HWY_INLINE Vec<T> AtLeast(Vec<T> x, T limit) {
  return GreaterOf(x, Splat(limit));
}

// Unless `y` is NaN, these give the bits of GreaterOf and LesserOf.
template <typename T>
HWY_INLINE Vec<T> Maximum(Vec<T> x, Vec<T> y) {
  if constexpr (std::is_integral_v<T>) {
    return hn::Max(x, y);
  } else {
    return hn::IfThenElse(hn::IsNaN(y), y, GreaterOf(x, y));
  }
}
template <typename T>
HWY_INLINE Vec<T> Minimum(Vec<T> x, Vec<T> y) {
  if constexpr (std::is_integral_v<T>) {
    return hn::Min(x, y);
  } else {
    return hn::IfThenElse(hn::IsNaN(y), y, LesserOf(x, y));
  }
}

template <typename V>
HWY_INLINE std::array<float, kLanesOf<V>> LanesOf(V v) {
  std::array<float, kLanesOf<V>> lanes;
  StoreAt(v, lanes.data(), 0);
  return lanes;
}

template <auto kFunction, size_t kLanes, typename... More>
HWY_NOINLINE void UpdateLanes(std::array<float, kLanes>& lanes,
                              const More&... more) {
  for (size_t i = 0; i < kLanes; ++i)
    lanes[i] = kFunction(lanes[i], more[i]...);
}

// Applies a function of floats to each lane, when some need the C library. The
// others must keep their results, since none may depend on its neighbours.
template <auto kFunction, typename V, typename... More>
HWY_INLINE V ByLane(V first, More... more) {
  auto lanes = LanesOf(first);
  UpdateLanes<kFunction>(lanes, LanesOf(more)...);
  return LoadAt<V>(lanes.data(), 0);
}

// Adding this rounds to a whole number, which the sum then has in its low bits.
constexpr float kRounder = 0x1.8p23F;

// ln 2 in two parts. The first is short, so that its multiples are exact.
constexpr float kLn2High = 0x1.63p-1F;
constexpr float kLn2Low = -0x1.bd0106p-13F;

// exp(x) = 2^exponent * (1 + fraction).
struct ExpParts {
  // Only the low bits count.
  Ints exponent;
  Floats float_exponent;
  Floats fraction;
};

HWY_INLINE ExpParts SplitExp(Floats x) {
  const Floats rounded =
      hn::MulAdd(x, Splat(std::numbers::log2e_v<float>), Splat(kRounder));
  const Floats n = rounded - Splat(kRounder);
  const Floats r =
      hn::NegMulAdd(n, Splat(kLn2Low), hn::NegMulAdd(n, Splat(kLn2High), x));
  const Floats tail = Polynomial(r, 0.49999997F, 0.166665465F, 0.0416674353F,
                                 0.00836627185F, 0.00138706958F);
  return {As<int32_t>(rounded), n, hn::MulAdd(r * r, tail, r)};
}

// For exponents from -126 to 127; -127 gives 0.
HWY_INLINE Floats PowerOfTwo(Ints exponent) {
  return As<float>(hn::ShiftLeft<23>(exponent + Splat(127)));
}

// AVX-512 scales by any power of two with one instruction, and the same bits.
#if HWY_TARGET == HWY_AVX3
HWY_INLINE Floats Scaled(Floats x, const ExpParts& parts) {
  return Floats{_mm512_scalef_ps(x.raw, parts.float_exponent.raw)};
}
HWY_INLINE Floats ScaledFar(Floats x, const ExpParts& parts) {
  return Scaled(x, parts);
}
#else
HWY_INLINE Floats Scaled(Floats x, const ExpParts& parts) {
  return x * PowerOfTwo(parts.exponent);
}
// 2^128 is no float, though a result may need it, so it is applied in halves.
HWY_INLINE Floats ScaledFar(Floats x, const ExpParts& parts) {
  const Ints half = hn::ShiftRight<1>(parts.exponent);
  return x * PowerOfTwo(half) * PowerOfTwo(parts.exponent - half);
}
#endif

// For x from -88 to 88.
HWY_INLINE Floats ExpOfModerate(Floats x) {
  const ExpParts parts = SplitExp(x);
  return Scaled(parts.fraction + Splat(1.0F), parts);
}

HWY_INLINE Floats Exp(Floats x) {
  const ExpParts parts = SplitExp(AtMost(AtLeast(x, -88.0F), 89.0F));
  return ScaledFar(parts.fraction + Splat(1.0F), parts);
}

HWY_INLINE Floats Expm1(Floats x) {
  const ExpParts parts = SplitExp(AtMost(AtLeast(x, -20.0F), 89.0F));
  // Half of the result comes first, since 2^128 is no float.
  const Floats scale = PowerOfTwo(parts.exponent - Splat(1));
  const Floats half = hn::MulAdd(parts.fraction, scale, scale - Splat(0.5F));
  return hn::IfThenElse(hn::Abs(x) < Splat(0x1p-25F), x, half + half);
}

HWY_INLINE Floats Sigmoid(Floats x) {
  const Floats one = Splat(1.0F);
  const Floats e = ExpOfModerate(AtLeast(hn::Neg(hn::Abs(x)), -88.0F));
  return hn::IfThenElse(x < Splat(0.0F), e, one) / (one + e);
}

HWY_INLINE Floats Tanh(Floats x) {
  // tanh |x| = m / (m + 2), where m = exp(2 |x|) - 1 does not cancel near zero.
  const Floats magnitude = AtMost(hn::Abs(x), 10.0F);
  const ExpParts parts = SplitExp(magnitude + magnitude);
  const Floats scale = PowerOfTwo(parts.exponent);
  const Floats m = hn::MulAdd(parts.fraction, scale, scale - Splat(1.0F));
  return hn::CopySignToAbs(m / (m + Splat(2.0F)), x);
}

HWY_INLINE Floats Erf(Floats x) {
  const Floats one = Splat(1.0F);
  const Floats a = AtMost(hn::Abs(x), 4.0F);
  const Floats series = Polynomial(a * a, 0.128379166F, -0.37612626F,
                                   0.112835787F, -0.0268533472F, 0.0051871622F,
                                   -0.00079978531F, 7.80690316e-05F);
  const Floats log_erfc =
      Polynomial(a - one, -1.84960556F, -2.63896036F, -0.843212962F,
                 -0.0410626866F, 0.00906340592F, -0.00116299419F);
  return hn::CopySignToAbs(hn::IfThenElse(a < one, a * (one + series),
                                          one - ExpOfModerate(log_erfc)),
                           x);
}

HWY_INLINE Floats Erfc(Floats x) {
  const Floats one = Splat(1.0F);
  const Floats two = Splat(2.0F);
  // erfc a = exp(-a^2) * f / (1 + 2a), where f stays between 1 and 1.3.
  const Floats a = AtMost(hn::Abs(x), 9.3F);
  const Floats u = a / (a + two);
  const Floats f = hn::MulAdd(
      u,
      Polynomial(u - Splat(0.5F), 0.553956807F, -1.47896934F, 1.62968946F,
                 -0.634503663F, -0.465634406F, 0.415585279F, 0.275342762F,
                 -0.214044854F, -0.210040569F),
      one);
  const Floats ratio = f / hn::MulAdd(a, two, one);
  // The exponential magnifies what rounding adds to a^2, so that is made good.
  const Floats square = a * a;
  const Floats high = a & As<float>(Splat(0xFFFFF000U));
  const Floats added = (square - high * high) - (a - high) * (a + high);
  const Floats y =
      hn::MulAdd(ratio, added, ratio) * ExpOfModerate(hn::Neg(square));
  return hn::IfThenElse(x < Splat(0.0F), two - y, y);
}

HWY_INLINE Floats Log(Floats x) {
  using Limits = std::numeric_limits<float>;
  // x = 2^n * (1 + f), with f from -1/3 to 1/3.
  const Ints exponent =
      hn::ShiftRight<23>(As<int32_t>(x) - As<int32_t>(Splat(2.0F / 3)));
  const Floats f =
      As<float>(As<int32_t>(x) - hn::ShiftLeft<23>(exponent)) - Splat(1.0F);
  const Floats n = hn::ConvertTo(Tag<float>(), exponent);
  const Floats tail = Polynomial(f, -0.5F, 0.333332151F, -0.249998003F,
                                 0.20010446F, -0.166803762F, 0.140053064F,
                                 -0.121857136F, 0.139868975F, -0.12885657F);
  const Floats small = hn::MulAdd(f * f, tail, n * Splat(kLn2Low));
  Floats y = hn::MulAdd(n, Splat(kLn2High), f + small);

  y = hn::IfThenElse(x < Splat(Limits::infinity()), y, x);
  y = hn::IfThenElse(x < Splat(Limits::min()), Splat(-Limits::infinity()), y);
  return hn::IfThenElse(x < Splat(0.0F), Splat(Limits::quiet_NaN()), y);
}

HWY_INLINE Floats Log1p(Floats x) {
  const Floats one = Splat(1.0F);
  const Floats sum = one + x;
  // What rounding took from the sum, times the logarithm's slope.
  const Floats lost = (x - (sum - one)) / sum;
  return hn::CopySign(Log(sum) + hn::IfThenZeroElse(hn::IsNaN(lost), lost), x);
}

// Up to here, multiples of the first three parts of pi / 2 below are exact.
constexpr float kMaxReducedAngle = 12000;

template <bool kCosine>
float SinOrCosOfLane(float angle, float reduced_result) {
  if (angle <= kMaxReducedAngle) return reduced_result;
  return kCosine ? std::cos(angle) : std::sin(angle);
}

// For angles that are not negative.
template <bool kCosine>
HWY_INLINE Floats SinOrCos(Floats angle) {
  // angle = q * pi / 2 + r, with q even for the sine and odd for the cosine.
  const Floats turns = hn::MulAdd(angle, Splat(std::numbers::inv_pi_v<float>),
                                  Splat(kCosine ? 0.5F : 0.0F));
  const Floats rounded = turns + Splat(kRounder);
  const Floats q = hn::MulSub(rounded - Splat(kRounder), Splat(2.0F),
                              Splat(kCosine ? 1.0F : 0.0F));
  Floats r = hn::NegMulAdd(q, Splat(0x1.92p0F), angle);
  r = hn::NegMulAdd(q, Splat(0x1.fb4p-12F), r);
  r = hn::NegMulAdd(q, Splat(0x1.444p-24F), r);
  r = hn::NegMulAdd(q, Splat(0x1.68c234p-39F), r);
  const Floats s = r * r;
  const Floats tail =
      Polynomial(s, -0.166666672F, 0.00833335053F, -0.000198430964F,
                 2.76273727e-06F, -2.55112056e-08F);
  const Floats sine = AtLeast(AtMost(hn::MulAdd(r, s * tail, r), 1.0F), -1.0F);
  const Floats y = sine ^ As<float>(hn::ShiftLeft<31>(As<int32_t>(rounded)));
  const bool is_done =
      hn::AllFalse(Tag<float>(), Splat(kMaxReducedAngle) < angle);
  return is_done ? y : ByLane<SinOrCosOfLane<kCosine>>(angle, y);
}

HWY_INLINE Floats Sin(Floats x) {
  return SinOrCos<false>(hn::Abs(x)) ^ (x & hn::SignBit(Tag<float>()));
}
HWY_INLINE Floats Cos(Floats x) { return SinOrCos<true>(hn::Abs(x)); }

// Pow works in doubles, with a dozen good digits, so that only the rounding of
// its result shows.
using Doubles = Vec<double>;

// For positive normal numbers.
HWY_INLINE Doubles WideLog(Doubles x) {
  const Doubles one = Splat(1.0);
  // x = 2^n * m, with m from the root of 1/2 to that of 2.
  const auto bits = As<uint64_t>(x);
  const auto biased = hn::ShiftRight<52>(
      bits + As<uint64_t>(one) - As<uint64_t>(Splat(std::numbers::sqrt2 / 2)));
  const Doubles m =
      As<double>(bits - hn::ShiftLeft<52>(biased) + As<uint64_t>(one));
  const Doubles n = (As<double>(biased) | Splat(0x1p52)) - Splat(0x1p52 + 1023);
  // log m = 2 atanh s, by its Taylor series.
  const Doubles s = (m - one) / (m + one);
  return hn::MulAdd(n, Splat(std::numbers::ln2),
                    s * Polynomial(s * s, 2.0, 2.0 / 3, 2.0 / 5, 2.0 / 7,
                                   2.0 / 9, 2.0 / 11, 2.0 / 13, 2.0 / 15));
}

// For x from -700 to 700.
HWY_INLINE Doubles WideExp(Doubles x) {
  // The sum has the biased exponent of the result in its low bits.
  const Doubles rounder = Splat(0x1.8p52 + 1023);
  const Doubles rounded = hn::MulAdd(x, Splat(std::numbers::log2e), rounder);
  const Doubles r =
      hn::NegMulAdd(rounded - rounder, Splat(std::numbers::ln2), x);
  return As<double>(hn::ShiftLeft<52>(As<uint64_t>(rounded))) *
         Polynomial(r, 1.0, 1.0, 1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 120,
                    1.0 / 720, 1.0 / 5040, 1.0 / 40320, 1.0 / 362880);
}

inline float PowOfLane(float x, float y, float result) {
  const bool is_done = y == 1 || y == 2 || y == 3 ||
                       (x > 0 && std::isfinite(x) && std::isfinite(y));
  return is_done ? result : std::pow(x, y);
}

HWY_INLINE Vec<float, double> Pow(Vec<float, double> x, Vec<float, double> y) {
  const Doubles one = Splat(1.0);
  const Doubles base = hn::PromoteTo(Tag<double>(), x);
  const Doubles exponent = hn::PromoteTo(Tag<double>(), y);
  // Models mostly square and cube.
  const auto is_first = exponent == one;
  const auto is_cube = exponent == Splat(3.0);
  const auto is_product =
      hn::Or(hn::Or(is_first, is_cube), exponent == Splat(2.0));
  const Doubles product = base * hn::IfThenElse(is_first, one, base) *
                          hn::IfThenElse(is_cube, base, one);
  if (hn::AllTrue(Tag<double>(), is_product))
    return hn::DemoteTo(Tag<float, double>(), product);

  const Doubles power =
      WideExp(AtMost(AtLeast(exponent * WideLog(base), -200.0), 200.0));
  const auto result = hn::DemoteTo(Tag<float, double>(),
                                   hn::IfThenElse(is_product, product, power));
  const auto is_regular =
      hn::And(Splat(0.0) < base, hn::IsFinite(base + exponent));
  return hn::AllTrue(Tag<double>(), hn::Or(is_product, is_regular))
             ? result
             : ByLane<PowOfLane>(x, y, result);
}

}  // namespace unified::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
