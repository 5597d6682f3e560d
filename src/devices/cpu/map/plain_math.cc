#include "devices/cpu/map/plain_math.h"

#include <cmath>
#include <complex>
#include <concepts>
#include <limits>
#include <numbers>

#include "devices/cpu/map/plain_loop.h"

namespace unified {
namespace {

// Of real and complex numbers.

template <typename T>
T Exp(T x) {
  return std::exp(x);
}
template <typename T>
T Log(T x) {
  return std::log(x);
}
template <typename T>
T Sin(T x) {
  return std::sin(x);
}
template <typename T>
T Cos(T x) {
  return std::cos(x);
}
template <typename T>
T Tan(T x) {
  return std::tan(x);
}
template <typename T>
T Asin(T x) {
  return std::asin(x);
}
template <typename T>
T Acos(T x) {
  return std::acos(x);
}
template <typename T>
T Atan(T x) {
  return std::atan(x);
}
template <typename T>
T Sinh(T x) {
  return std::sinh(x);
}
template <typename T>
T Cosh(T x) {
  return std::cosh(x);
}
template <typename T>
T Tanh(T x) {
  return std::tanh(x);
}
template <typename T>
T Asinh(T x) {
  return std::asinh(x);
}
template <typename T>
T Acosh(T x) {
  return std::acosh(x);
}
template <typename T>
T Atanh(T x) {
  return std::atanh(x);
}
template <typename T>
T FloatingPow(T x, T y) {
  return std::pow(x, y);
}

template <typename T>
T Sigmoid(T x) {
  // The exponential is taken on the side where it cannot overflow.
  const bool is_negative = std::real(x) < 0;
  const T e = std::exp(is_negative ? x : -x);
  return (is_negative ? e : T(1)) / (T(1) + e);
}

// Within this distance of 0, adding or subtracting 1 would cost digits.
constexpr double kNearZero = 0.5;

template <typename T>
T Expm1(T x) {
  if constexpr (std::floating_point<T>) {
    return std::expm1(x);
  } else {
    if (!(std::norm(x) < kNearZero * kNearZero)) return std::exp(x) - T(1);
    const auto half_sine = std::sin(x.imag() / 2);
    return {
        std::expm1(x.real()) * std::cos(x.imag()) - 2 * half_sine * half_sine,
        std::exp(x.real()) * std::sin(x.imag())};
  }
}

template <typename T>
T Log1p(T x) {
  if constexpr (std::floating_point<T>) {
    return std::log1p(x);
  } else {
    if (!(std::norm(x) < kNearZero * kNearZero))
      return std::log(T(1 + x.real(), x.imag()));
    return {std::log1p(2 * x.real() + std::norm(x)) / 2,
            std::atan2(x.imag(), 1 + x.real())};
  }
}

// Of real numbers.

template <std::floating_point T>
T Erf(T x) {
  return std::erf(x);
}
template <std::floating_point T>
T Erfc(T x) {
  return std::erfc(x);
}
template <std::floating_point T>
T Atan2(T y, T x) {
  return std::atan2(y, x);
}

double Lgamma(double x) {
  // std::lgamma stores the sign in a global variable, on which threads race.
  int sign = 0;
  return lgamma_r(x, &sign);
}

double Erfinv(double x) {
  using std::numbers::pi;
  const double p = std::abs(x);
  if (p == 1) return x * std::numeric_limits<double>::infinity();
  // Winitzki's approximation has two or three digits, and each step of Halley's
  // method triples them.
  constexpr double kFit = 0.147;
  const double w = std::log1p(-p * p);
  const double b = 2 / (pi * kFit) + w / 2;
  double y = std::sqrt(std::sqrt(b * b - w / kFit) - b);
  for (int step = 0; step < 3; ++step) {
    const double excess = p < 0.5 ? std::erf(y) - p : (1 - p) - std::erfc(y);
    const double slope = 2 * std::numbers::inv_sqrtpi * std::exp(-y * y);
    y -= excess / (slope + y * excess);
  }
  return std::copysign(y, x);
}

double DigammaOfPositive(double x) {
  // From here on, the asymptotic series below is exact to a double's precision.
  constexpr double kLarge = 12;
  double skipped = 0;
  while (x < kLarge) {
    skipped += 1 / x;
    x += 1;
  }
  const double z = 1 / (x * x);
  double series = 0;
  // The Bernoulli numbers B(2k) over 2k, from k = 7 down to 1.
  for (const double term : {1.0 / 12, -691.0 / 32760, 1.0 / 132, -1.0 / 240,
                            1.0 / 252, -1.0 / 120, 1.0 / 12}) {
    series = (series + term) * z;
  }
  return std::log(x) - 0.5 / x - series - skipped;
}

double Digamma(double x) {
  using std::numbers::pi;
  if (x > 0) return DigammaOfPositive(x);
  const double offset = x - std::round(x);
  if (offset == 0) return std::numeric_limits<double>::quiet_NaN();
  return DigammaOfPositive(1 - x) - pi / std::tan(pi * offset);
}

template <std::floating_point T, double (*kFunction)(double)>
T InDouble(T x) {
  return static_cast<T>(kFunction(x));
}

template <typename T>
InstructionFn FindElementary(MapOp op) {
  switch (op) {
    case MapOp::kExp:
      return PlainLoop<Exp<T>>;
    case MapOp::kLog:
      return PlainLoop<Log<T>>;
    case MapOp::kSin:
      return PlainLoop<Sin<T>>;
    case MapOp::kCos:
      return PlainLoop<Cos<T>>;
    case MapOp::kTan:
      return PlainLoop<Tan<T>>;
    case MapOp::kAsin:
      return PlainLoop<Asin<T>>;
    case MapOp::kAcos:
      return PlainLoop<Acos<T>>;
    case MapOp::kAtan:
      return PlainLoop<Atan<T>>;
    case MapOp::kSinh:
      return PlainLoop<Sinh<T>>;
    case MapOp::kCosh:
      return PlainLoop<Cosh<T>>;
    case MapOp::kTanh:
      return PlainLoop<Tanh<T>>;
    case MapOp::kAsinh:
      return PlainLoop<Asinh<T>>;
    case MapOp::kAcosh:
      return PlainLoop<Acosh<T>>;
    case MapOp::kAtanh:
      return PlainLoop<Atanh<T>>;
    case MapOp::kPow:
      return PlainLoop<FloatingPow<T>>;
    case MapOp::kSigmoid:
      return PlainLoop<Sigmoid<T>>;
    case MapOp::kExpm1:
      return PlainLoop<Expm1<T>>;
    case MapOp::kLog1p:
      return PlainLoop<Log1p<T>>;
    default:
      return nullptr;
  }
}

template <std::floating_point T>
InstructionFn FindForReal(MapOp op) {
  switch (op) {
    case MapOp::kErf:
      return PlainLoop<Erf<T>>;
    case MapOp::kErfc:
      return PlainLoop<Erfc<T>>;
    case MapOp::kAtan2:
      return PlainLoop<Atan2<T>>;
    case MapOp::kLgamma:
      return PlainLoop<InDouble<T, Lgamma>>;
    case MapOp::kErfinv:
      return PlainLoop<InDouble<T, Erfinv>>;
    case MapOp::kDigamma:
      return PlainLoop<InDouble<T, Digamma>>;
    default:
      return FindElementary<T>(op);
  }
}

}  // namespace

InstructionFn FindPlainMath(MapOp op, DType operand) {
  switch (operand) {
    case kFloat:
      return FindForReal<float>(op);
    case kDouble:
      return FindForReal<double>(op);
    case kComplex64:
      return FindElementary<std::complex<float>>(op);
    case kComplex128:
      return FindElementary<std::complex<double>>(op);
    default:
      return nullptr;
  }
}

}  // namespace unified
