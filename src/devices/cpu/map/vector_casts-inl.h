// Vector conversions between dtypes, and between bools and masks.

// Highway includes this once per target.
#if defined(UNIFIED_API_SRC_DEVICES_CPU_MAP_VECTOR_CASTS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef UNIFIED_API_SRC_DEVICES_CPU_MAP_VECTOR_CASTS_INL_H_
#undef UNIFIED_API_SRC_DEVICES_CPU_MAP_VECTOR_CASTS_INL_H_
#else
#define UNIFIED_API_SRC_DEVICES_CPU_MAP_VECTOR_CASTS_INL_H_
#endif

#include <cstdint>

#include "devices/cpu/map/instruction.h"
#include "devices/cpu/map/vector_loop-inl.h"

HWY_BEFORE_NAMESPACE();
namespace unified::HWY_NAMESPACE {

// A byte for each lane of a vector of `T`.
template <typename T>
using Bools = Vec<uint8_t, T>;
// A 16-bit float for each lane of Floats.
using Shorts = Vec<uint16_t, float>;

template <typename T>
HWY_INLINE Bools<T> BoolsFromMask(hn::Mask<Tag<T>> mask) {
  using Unsigned = hwy::MakeUnsigned<T>;
  const Vec<Unsigned> ones = hn::IfThenElseZero(
      hn::RebindMask(Tag<Unsigned>(), mask), Splat<Unsigned>(1));
  return hn::TruncateTo(Tag<uint8_t, T>(), ones);
}

template <typename T>
HWY_INLINE hn::Mask<Tag<T>> IsFalse(Bools<T> bools) {
  const auto words = hn::PromoteTo(Tag<uint32_t, T>(), bools);
  if constexpr (sizeof(T) == sizeof(uint32_t)) {
    return hn::RebindMask(Tag<T>(), words == Splat<uint32_t>(0));
  } else {
    return hn::RebindMask(
        Tag<T>(), hn::PromoteTo(Tag<uint64_t>(), words) == Splat<uint64_t>(0));
  }
}

template <typename T>
HWY_INLINE Vec<T> Unchanged(Vec<T> x) {
  return x;
}
template <typename T>
HWY_INLINE Vec<T> FromBool(Bools<T> x) {
  return hn::IfThenZeroElse(IsFalse<T>(x), Splat<T>(1));
}

HWY_INLINE Floats FloatFromInt(Ints x) {
  return hn::ConvertTo(Tag<float>(), x);
}
HWY_INLINE Floats FloatFromByte(Vec<uint8_t, float> x) {
  return FloatFromInt(hn::PromoteTo(Tag<int32_t>(), x));
}
// Highway's conversion saturates, but leaves NaN open.
HWY_INLINE Ints IntFromFloat(Floats x) {
  return hn::ConvertTo(Tag<int32_t>(), hn::IfThenZeroElse(hn::IsNaN(x), x));
}
HWY_INLINE Vec<double> DoubleFromFloat(Vec<float, double> x) {
  return hn::PromoteTo(Tag<double>(), x);
}
HWY_INLINE Vec<float, double> FloatFromDouble(Vec<double> x) {
  return hn::DemoteTo(Tag<float, double>(), x);
}

// Highway's own 16-bit conversions do not round to nearest, or lose infinities,
// on some targets. These work on the bits, alike everywhere.

HWY_INLINE Ints Widen(Shorts x) { return hn::PromoteTo(Tag<int32_t>(), x); }
HWY_INLINE Shorts Narrow(Ints x) {
  return hn::TruncateTo(Tag<uint16_t, float>(), As<uint32_t>(x));
}

// Drops the last `kCount` bits, rounding to nearest and ties to even.
template <int kCount>
HWY_INLINE Ints RoundOff(Ints bits) {
  const Ints is_odd = hn::ShiftRight<kCount>(bits) & Splat(1);
  return hn::ShiftRight<kCount>(bits + Splat((1 << (kCount - 1)) - 1) + is_odd);
}

HWY_INLINE Floats FloatFromBFloat16(Shorts x) {
  return As<float>(hn::ShiftLeft<16>(Widen(x)));
}

HWY_INLINE Shorts BFloat16FromFloat(Floats x) {
  const auto is_nan = hn::RebindMask(Tag<int32_t>(), hn::IsNaN(x));
  return Narrow(
      hn::IfThenElse(is_nan, Splat(0x7FC0), RoundOff<16>(As<int32_t>(x))));
}

// The difference between the exponent biases of float and half, in place.
constexpr int32_t kHalfRebias = (127 - 15) << 23;
constexpr int32_t kHalfInfinity = 0x7C00;

HWY_INLINE Floats FloatFromHalf(Shorts x) {
  const Ints magnitude = Widen(x) & Splat(0x7FFF);
  const Ints rebias =
      hn::IfThenElse(magnitude < Splat(kHalfInfinity), Splat(kHalfRebias),
                     Splat(2 * kHalfRebias));
  const Ints normal = hn::ShiftLeft<13>(magnitude) + rebias;
  const Ints subnormal = As<int32_t>(FloatFromInt(magnitude) * Splat(0x1p-24F));
  const Ints sign = hn::ShiftLeft<16>(Widen(x) ^ magnitude);
  return As<float>(hn::IfThenElse(magnitude < Splat(0x400), subnormal, normal) |
                   sign);
}

HWY_INLINE Shorts HalfFromFloat(Floats x) {
  const Floats magnitude = hn::Abs(x);
  const Ints normal =
      hn::Min(RoundOff<13>(As<int32_t>(magnitude) - Splat(kHalfRebias)),
              Splat(kHalfInfinity));
  // The last place of 0.5 is that of a subnormal half, so the sum rounds right.
  const Ints subnormal =
      As<int32_t>(magnitude + Splat(0.5F)) - As<int32_t>(Splat(0.5F));
  const Floats number = hn::IfThenElse(magnitude < Splat(0x1p-14F),
                                       As<float>(subnormal), As<float>(normal));
  const Ints bits = As<int32_t>(
      hn::IfThenElse(hn::IsNaN(x), As<float>(Splat(0x7E00)), number));
  return Narrow(bits | (hn::ShiftRight<16>(As<int32_t>(x)) & Splat(0x8000)));
}

inline InstructionFn FindCast(DType from, DType to) {
  struct Entry {
    DType from;
    DType to;
    InstructionFn function;
  };
  static constexpr Entry kCasts[] = {
      {kUInt32, kUInt32, VectorLoop<Unchanged<uint32_t>>},
      {kUInt64, kUInt64, VectorLoop<Unchanged<uint64_t>>},
      {kBool, kFloat, VectorLoop<FromBool<float>>},
      {kBool, kInt32, VectorLoop<FromBool<int32_t>>},
      {kUInt8, kFloat, VectorLoop<FloatFromByte>},
      {kInt32, kFloat, VectorLoop<FloatFromInt>},
      {kFloat, kInt32, VectorLoop<IntFromFloat>},
      {kDouble, kFloat, VectorLoop<FloatFromDouble>},
      {kFloat, kDouble, VectorLoop<DoubleFromFloat>},
      {kHalf, kFloat, VectorLoop<FloatFromHalf>},
      {kFloat, kHalf, VectorLoop<HalfFromFloat>},
      {kBFloat16, kFloat, VectorLoop<FloatFromBFloat16>},
      {kFloat, kBFloat16, VectorLoop<BFloat16FromFloat>},
  };
  for (const Entry& entry : kCasts) {
    if (entry.from == from && entry.to == to) return entry.function;
  }
  return nullptr;
}

}  // namespace unified::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
