#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numbers>
#include <type_traits>
#include <utility>

#include "devices/cpu/map/instruction.h"
#include "devices/cpu/map/plain_loop.h"
#include "devices/cpu/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "devices/cpu/map/vector_instructions.cc"
#include "hwy/foreach_target.h"
// These come after foreach_target.h.
#include "devices/cpu/map/vector_casts-inl.h"
#include "devices/cpu/map/vector_loop-inl.h"
#include "devices/cpu/map/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace unified::HWY_NAMESPACE {
namespace {

template <typename T>
HWY_INLINE Vec<T> Neg(Vec<T> x) {
  return hn::Neg(x);
}
template <typename T>
HWY_INLINE Vec<T> Abs(Vec<T> x) {
  return hn::Abs(x);
}
template <typename T>
HWY_INLINE Vec<T> Sign(Vec<T> x) {
  // Adding zero keeps NaN, and turns -0 into 0.
  const Vec<T> zero = Splat<T>(0);
  return hn::IfThenElse(zero < x, Splat<T>(1),
                        hn::IfThenElse(x < zero, Splat<T>(-1), x + zero));
}
template <typename T>
HWY_INLINE Vec<T> Square(Vec<T> x) {
  return x * x;
}
template <typename T>
HWY_INLINE Vec<T> Plus(Vec<T> x, Vec<T> y) {
  return x + y;
}
template <typename T>
HWY_INLINE Vec<T> Minus(Vec<T> x, Vec<T> y) {
  return x - y;
}
template <typename T>
HWY_INLINE Vec<T> Times(Vec<T> x, Vec<T> y) {
  return x * y;
}
template <typename T>
HWY_INLINE Vec<T> Over(Vec<T> x, Vec<T> y) {
  return x / y;
}
template <typename T>
HWY_INLINE Vec<T> Root(Vec<T> x) {
  return hn::Sqrt(x);
}
template <typename T>
HWY_INLINE Vec<T> Reciprocal(Vec<T> x) {
  return Splat<T>(1) / x;
}
template <typename T>
HWY_INLINE Vec<T> Rsqrt(Vec<T> x) {
  return Reciprocal<T>(hn::Sqrt(x));
}

// Where Highway emulates its rounding, that loses the sign of zero.
template <typename T>
HWY_INLINE Vec<T> RoundDown(Vec<T> x) {
  return hn::CopySign(hn::Floor(x), x);
}
template <typename T>
HWY_INLINE Vec<T> RoundUp(Vec<T> x) {
  return hn::CopySign(hn::Ceil(x), x);
}
template <typename T>
HWY_INLINE Vec<T> RoundToEven(Vec<T> x) {
  return hn::CopySign(hn::Round(x), x);
}
template <typename T>
HWY_INLINE Vec<T> FloorDiv(Vec<T> x, Vec<T> y) {
  return RoundDown<T>(x / y);
}

template <typename T>
HWY_INLINE Bools<T> IsNan(Vec<T> x) {
  return BoolsFromMask<T>(hn::IsNaN(x));
}
template <typename T>
HWY_INLINE Bools<T> Equal(Vec<T> x, Vec<T> y) {
  return BoolsFromMask<T>(x == y);
}
template <typename T>
HWY_INLINE Bools<T> NotEqual(Vec<T> x, Vec<T> y) {
  return BoolsFromMask<T>(hn::Not(x == y));
}
template <typename T>
HWY_INLINE Bools<T> Less(Vec<T> x, Vec<T> y) {
  return BoolsFromMask<T>(x < y);
}
template <typename T>
HWY_INLINE Bools<T> LessEqual(Vec<T> x, Vec<T> y) {
  if constexpr (std::is_integral_v<T>)
    return BoolsFromMask<T>(hn::Not(y < x));
  else
    return BoolsFromMask<T>(x <= y);
}
template <typename T>
HWY_INLINE Vec<T> Select(Bools<T> condition, Vec<T> x, Vec<T> y) {
  return hn::IfThenElse(IsFalse<T>(condition), y, x);
}

using Bytes = Vec<uint8_t>;

HWY_INLINE Bytes LogicalAnd(Bytes x, Bytes y) {
  return hn::Min(hn::Min(x, y), Splat<uint8_t>(1));
}
HWY_INLINE Bytes LogicalOr(Bytes x, Bytes y) {
  return hn::Min(x | y, Splat<uint8_t>(1));
}
HWY_INLINE Bytes LogicalNot(Bytes x) {
  return hn::SaturatedSub(Splat<uint8_t>(1), x);
}

HWY_INLINE Words BitwiseAnd(Words x, Words y) { return x & y; }
HWY_INLINE Words BitwiseOr(Words x, Words y) { return x | y; }
HWY_INLINE Words BitwiseXor(Words x, Words y) { return x ^ y; }
HWY_INLINE Words LeftShift(Words x, Words y) {
  return x << hn::Min(y, Splat<uint32_t>(31));
}
HWY_INLINE Words RightShift(Words x, Words y) {
  return x >> hn::Min(y, Splat<uint32_t>(31));
}

template <typename T>
InstructionFn FindForSigned(MapOp op) {
  switch (op) {
    case MapOp::kNeg:
      return kUnrolledLoop<Neg<T>>;
    case MapOp::kAbs:
      return kUnrolledLoop<Abs<T>>;
    case MapOp::kSign:
      return VectorLoop<Sign<T>>;
    case MapOp::kSquare:
      return kUnrolledLoop<Square<T>>;
    case MapOp::kAdd:
      return kUnrolledLoop<Plus<T>>;
    case MapOp::kSub:
      return kUnrolledLoop<Minus<T>>;
    case MapOp::kMul:
      return kUnrolledLoop<Times<T>>;
    case MapOp::kMaximum:
      return kUnrolledLoop<Maximum<T>>;
    case MapOp::kMinimum:
      return kUnrolledLoop<Minimum<T>>;
    case MapOp::kEqual:
      return VectorLoop<Equal<T>>;
    case MapOp::kNotEqual:
      return VectorLoop<NotEqual<T>>;
    case MapOp::kLess:
      return VectorLoop<Less<T>>;
    case MapOp::kLessEqual:
      return VectorLoop<LessEqual<T>>;
    default:
      return nullptr;
  }
}

template <typename T>
InstructionFn FindForFloating(MapOp op) {
  switch (op) {
    case MapOp::kSqrt:
      return VectorLoop<Root<T>>;
    case MapOp::kRsqrt:
      return VectorLoop<Rsqrt<T>>;
    case MapOp::kReciprocal:
      return VectorLoop<Reciprocal<T>>;
    case MapOp::kFloor:
      return VectorLoop<RoundDown<T>>;
    case MapOp::kCeil:
      return VectorLoop<RoundUp<T>>;
    case MapOp::kRound:
      return VectorLoop<RoundToEven<T>>;
    case MapOp::kIsNan:
      return VectorLoop<IsNan<T>>;
    case MapOp::kDiv:
      return VectorLoop<Over<T>>;
    case MapOp::kFloorDiv:
      return VectorLoop<FloorDiv<T>>;
    default:
      return FindForSigned<T>(op);
  }
}

InstructionFn FindForFloat(MapOp op) {
  switch (op) {
    case MapOp::kExp:
      return VectorLoop<Exp>;
    case MapOp::kLog:
      return VectorLoop<Log>;
    case MapOp::kExpm1:
      return VectorLoop<Expm1>;
    case MapOp::kLog1p:
      return VectorLoop<Log1p>;
    case MapOp::kSin:
      return VectorLoop<Sin>;
    case MapOp::kCos:
      return VectorLoop<Cos>;
    case MapOp::kTanh:
      return VectorLoop<Tanh>;
    case MapOp::kSigmoid:
      return VectorLoop<Sigmoid>;
    case MapOp::kErf:
      return VectorLoop<Erf>;
    case MapOp::kErfc:
      return VectorLoop<Erfc>;
    case MapOp::kPow:
      return VectorLoop<Pow>;
    default:
      return FindForFloating<float>(op);
  }
}

InstructionFn FindForBool(MapOp op) {
  switch (op) {
    case MapOp::kLogicalAnd:
      return VectorLoop<LogicalAnd>;
    case MapOp::kLogicalOr:
      return VectorLoop<LogicalOr>;
    case MapOp::kLogicalNot:
      return VectorLoop<LogicalNot>;
    default:
      return nullptr;
  }
}

InstructionFn FindBitwise(MapOp op) {
  switch (op) {
    case MapOp::kBitwiseAnd:
      return VectorLoop<BitwiseAnd>;
    case MapOp::kBitwiseOr:
      return VectorLoop<BitwiseOr>;
    case MapOp::kBitwiseXor:
      return VectorLoop<BitwiseXor>;
    default:
      return nullptr;
  }
}

InstructionFn FindForInt32(MapOp op) {
  const InstructionFn bitwise = FindBitwise(op);
  return bitwise != nullptr ? bitwise : FindForSigned<int32_t>(op);
}

// Random numbers are made with these.
InstructionFn FindForUInt32(MapOp op) {
  switch (op) {
    case MapOp::kLeftShift:
      return VectorLoop<LeftShift>;
    case MapOp::kRightShift:
      return VectorLoop<RightShift>;
    case MapOp::kSelect:
      return VectorLoop<Select<uint32_t>>;
    default:
      return FindBitwise(op);
  }
}

InstructionFn FindInstruction(MapOp op, DType operand, DType result) {
  if (op == MapOp::kCast) return FindCast(operand, result);
  switch (operand) {
    case kFloat:
      return FindForFloat(op);
    case kDouble:
      return FindForFloating<double>(op);
    case kInt32:
      return FindForInt32(op);
    case kBool:
      return FindForBool(op);
    case kUInt32:
      return FindForUInt32(op);
    case kUInt64:
      return op == MapOp::kSelect ? VectorLoop<Select<uint64_t>> : nullptr;
    default:
      return nullptr;
  }
}

}  // namespace
}  // namespace unified::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace unified {

InstructionFn FindVectorInstruction(SimdTarget target, MapOp op, DType operand,
                                    DType result) {
  return UNIFIED_SIMD_SELECT(target, FindInstruction)(op, operand, result);
}

}  // namespace unified
#endif
