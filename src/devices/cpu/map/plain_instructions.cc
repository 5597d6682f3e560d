#include <algorithm>
#include <cmath>
#include <complex>
#include <concepts>
#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>

#include "core/dtypes.h"
#include "core/memory/memory_charge.h"
#include "devices/cpu/map/instruction.h"
#include "devices/cpu/map/plain_loop.h"
#include "devices/cpu/map/plain_math.h"
#include "unified_api/error.h"

namespace unified {
namespace {

template <typename T>
bool Equal(const T& x, const T& y) {
  return x == y;
}
template <typename T>
bool NotEqual(const T& x, const T& y) {
  return x != y;
}
template <typename T>
T Select(bool condition, const T& x, const T& y) {
  return condition ? x : y;
}

// Integers. They are computed unsigned, where overflow wraps around.

template <std::integral T>
T Add(T x, T y) {
  return static_cast<T>(static_cast<uint64_t>(x) + static_cast<uint64_t>(y));
}
template <std::integral T>
T Sub(T x, T y) {
  return static_cast<T>(static_cast<uint64_t>(x) - static_cast<uint64_t>(y));
}
template <std::integral T>
T Mul(T x, T y) {
  return static_cast<T>(static_cast<uint64_t>(x) * static_cast<uint64_t>(y));
}
template <std::integral T>
T Neg(T x) {
  return Sub<T>(0, x);
}
template <std::integral T>
bool IsNegative(T x) {
  return std::cmp_less(x, 0);
}
template <std::integral T>
T Abs(T x) {
  return IsNegative(x) ? Neg(x) : x;
}
template <std::integral T>
T Sign(T x) {
  return std::clamp<T>(x, std::is_signed_v<T> ? -1 : 0, 1);
}
template <std::integral T>
T Maximum(T x, T y) {
  return std::max(x, y);
}
template <std::integral T>
T Minimum(T x, T y) {
  return std::min(x, y);
}
template <std::integral T>
bool Less(T x, T y) {
  return x < y;
}
template <std::integral T>
bool LessEqual(T x, T y) {
  return x <= y;
}
template <std::integral T>
T BitwiseAnd(T x, T y) {
  return x & y;
}
template <std::integral T>
T BitwiseOr(T x, T y) {
  return x | y;
}
template <std::integral T>
T BitwiseXor(T x, T y) {
  return x ^ y;
}

template <std::integral T>
T ShiftDistance(T y) {
  return std::clamp<T>(y, 0, sizeof(T) * 8 - 1);
}
template <std::integral T>
T LeftShift(T x, T y) {
  return static_cast<T>(static_cast<uint64_t>(x) << ShiftDistance(y));
}
template <std::integral T>
T RightShift(T x, T y) {
  return x >> ShiftDistance(y);
}

// The processor traps on the least integer over -1, so -1 is dealt with apart.
template <std::integral T>
T Div(T x, T y) {
  return std::cmp_equal(y, -1) ? Neg(x) : x / y;
}
template <std::integral T>
T Remainder(T x, T y) {
  return std::cmp_equal(y, -1) ? 0 : x % y;
}

template <std::integral T>
bool QuotientWasRoundedUp(T remainder, T y) {
  return remainder != 0 && IsNegative(remainder) != IsNegative(y);
}

template <std::integral T>
T FloorDiv(T x, T y) {
  return Div(x, y) - (QuotientWasRoundedUp(Remainder(x, y), y) ? 1 : 0);
}

template <std::integral T>
T FloorMod(T x, T y) {
  const T remainder = Remainder(x, y);
  return QuotientWasRoundedUp(remainder, y) ? remainder + y : remainder;
}

template <std::integral T>
T Pow(T x, T y) {
  T power = 1;
  for (; y != 0; y >>= 1) {
    if ((y & 1) != 0) power = Mul(power, x);
    x = Mul(x, x);
  }
  return power;
}

template <std::integral T>
bool IsZero(T x) {
  return x == 0;
}

// PlainLoop, unless `kIsForbidden` holds for an element of the second operand.
template <typename T, T (*kFunction)(T, T), bool (*kIsForbidden)(T)>
bool CheckedLoop(void* out, size_t count, uint32_t uniform, const void* x,
                 const void* y, const void* z) {
  for (size_t i = 0; i < count; ++i) {
    if (kIsForbidden(ReadElement<T>(y, i & IndexMask(uniform, 1))))
      return false;
  }
  return PlainLoop<kFunction>(out, count, uniform, x, y, z);
}

// Floating-point and complex numbers.

template <std::floating_point T>
T TruncateMod(T x, T y) {
  return std::fmod(x, y);
}

template <std::floating_point T>
T FloorMod(T x, T y) {
  const T remainder = std::fmod(x, y);
  return remainder != 0 && (remainder < 0) != (y < 0) ? remainder + y
                                                      : remainder;
}

template <std::floating_point T>
std::complex<T> FromParts(T real, T imaginary) {
  return {real, imaginary};
}

template <typename T>
concept Complex = IsComplex(kDTypeOf<T>);

template <Complex T>
T Add(T x, T y) {
  return x + y;
}
template <Complex T>
T Sub(T x, T y) {
  return x - y;
}
template <Complex T>
T Div(T x, T y) {
  return x / y;
}
template <Complex T>
T Neg(T x) {
  return -x;
}
template <Complex T>
T Conj(T x) {
  return std::conj(x);
}
template <Complex T>
T Sqrt(T x) {
  return std::sqrt(x);
}
template <Complex T>
typename T::value_type Real(T x) {
  return x.real();
}
template <Complex T>
typename T::value_type Imag(T x) {
  return x.imag();
}
template <Complex T>
typename T::value_type Magnitude(T x) {
  return std::abs(x);
}
template <Complex T>
T Sign(T x) {
  return x == T(0) ? T(0) : x / std::abs(x);
}
template <Complex T>
T Reciprocal(T x) {
  return T(1) / x;
}
template <Complex T>
T Rsqrt(T x) {
  return Reciprocal(std::sqrt(x));
}

// As in TensorFlow, without the standard library's recovery of infinities.
template <Complex T>
T Mul(T x, T y) {
  return {x.real() * y.real() - x.imag() * y.imag(),
          x.real() * y.imag() + x.imag() * y.real()};
}

template <typename T>
T Square(T x) {
  return Mul(x, x);
}

std::string Join(const std::string& x, const std::string& y) {
  OrThrow(CheckRoomFor(x.size() + y.size(), 1, "a joined string"));
  return x + y;
}

template <std::integral T>
InstructionFn FindForInteger(MapOp op) {
  switch (op) {
    case MapOp::kAbs:
      return PlainLoop<Abs<T>>;
    case MapOp::kSign:
      return PlainLoop<Sign<T>>;
    case MapOp::kDiv:
      return CheckedLoop<T, Div<T>, IsZero<T>>;
    case MapOp::kFloorDiv:
      return CheckedLoop<T, FloorDiv<T>, IsZero<T>>;
    case MapOp::kFloorMod:
      return CheckedLoop<T, FloorMod<T>, IsZero<T>>;
    case MapOp::kTruncateMod:
      return CheckedLoop<T, Remainder<T>, IsZero<T>>;
    case MapOp::kPow:
      return CheckedLoop<T, Pow<T>, IsNegative<T>>;
    case MapOp::kMaximum:
      return PlainLoop<Maximum<T>>;
    case MapOp::kMinimum:
      return PlainLoop<Minimum<T>>;
    case MapOp::kBitwiseAnd:
      return PlainLoop<BitwiseAnd<T>>;
    case MapOp::kBitwiseOr:
      return PlainLoop<BitwiseOr<T>>;
    case MapOp::kBitwiseXor:
      return PlainLoop<BitwiseXor<T>>;
    case MapOp::kLeftShift:
      return PlainLoop<LeftShift<T>>;
    case MapOp::kRightShift:
      return PlainLoop<RightShift<T>>;
    case MapOp::kLess:
      return PlainLoop<Less<T>>;
    case MapOp::kLessEqual:
      return PlainLoop<LessEqual<T>>;
    default:
      return nullptr;
  }
}

template <Complex T>
InstructionFn FindForComplex(MapOp op) {
  switch (op) {
    case MapOp::kDiv:
      return PlainLoop<Div<T>>;
    case MapOp::kConj:
      return PlainLoop<Conj<T>>;
    case MapOp::kReal:
      return PlainLoop<Real<T>>;
    case MapOp::kImag:
      return PlainLoop<Imag<T>>;
    case MapOp::kComplexAbs:
      return PlainLoop<Magnitude<T>>;
    case MapOp::kSign:
      return PlainLoop<Sign<T>>;
    case MapOp::kSqrt:
      return PlainLoop<Sqrt<T>>;
    case MapOp::kRsqrt:
      return PlainLoop<Rsqrt<T>>;
    case MapOp::kReciprocal:
      return PlainLoop<Reciprocal<T>>;
    default:
      return nullptr;
  }
}

template <typename T>
InstructionFn FindRingOp(MapOp op) {
  switch (op) {
    case MapOp::kAdd:
      return PlainLoop<Add<T>>;
    case MapOp::kSub:
      return PlainLoop<Sub<T>>;
    case MapOp::kMul:
      return PlainLoop<Mul<T>>;
    case MapOp::kNeg:
      return PlainLoop<Neg<T>>;
    case MapOp::kSquare:
      return PlainLoop<Square<T>>;
    default:
      return nullptr;
  }
}

template <typename T>
InstructionFn Find(MapOp op) {
  if (op == MapOp::kEqual) return PlainLoop<Equal<T>>;
  if (op == MapOp::kNotEqual) return PlainLoop<NotEqual<T>>;
  if (op == MapOp::kSelect) return PlainLoop<Select<T>>;
  if constexpr (Complex<T> || IsInteger(kDTypeOf<T>)) {
    if (const InstructionFn found = FindRingOp<T>(op)) return found;
  }
  if constexpr (Complex<T>) return FindForComplex<T>(op);
  if constexpr (IsInteger(kDTypeOf<T>)) return FindForInteger<T>(op);
  if constexpr (std::floating_point<T>) {
    if (op == MapOp::kComplex) return PlainLoop<FromParts<T>>;
    if (op == MapOp::kTruncateMod) return PlainLoop<TruncateMod<T>>;
    if (op == MapOp::kFloorMod) return PlainLoop<FloorMod<T>>;
  }
  if constexpr (std::same_as<T, std::string>) {
    if (op == MapOp::kAdd) return PlainLoop<Join>;
  }
  return nullptr;
}

}  // namespace

InstructionFn FindPlainInstruction(MapOp op, DType operand) {
  InstructionFn found = nullptr;
  VisitDType(operand, [&]<typename T>(std::type_identity<T>) {
    if constexpr (std::equality_comparable<T>) found = Find<T>(op);
  });
  return found != nullptr ? found : FindPlainMath(op, operand);
}

}  // namespace unified
