#include "unified_api/dtype.h"

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>

#include "core/dtypes.h"

namespace unified {
namespace {

// By number. The quantized types can be named, though not computed with.
constexpr std::array<std::string_view, 24> kNames = {
    "unknown",    "float32", "float64",   "int32",   "uint8",   "int16",
    "int8",       "string",  "complex64", "int64",   "bool",    "qint8",
    "quint8",     "qint32",  "bfloat16",  "qint16",  "quint16", "uint16",
    "complex128", "float16", "resource",  "variant", "uint32",  "uint64"};

constexpr uint32_t kFloatSign = 0x8000'0000;
constexpr uint32_t kFloatInfinity = 0x7f80'0000;

// Drops the low `count` bits, rounding to nearest and ties to even.
constexpr uint32_t RoundOff(uint32_t bits, int count) {
  const uint32_t odd = (bits >> count) & 1;
  return (bits + (1U << (count - 1)) - 1 + odd) >> count;
}

}  // namespace

Half Half::FromFloat(float value) {
  constexpr uint32_t kExponentShift = (127 - 15) << 23;
  constexpr uint32_t kSmallestNormal = kExponentShift + (1 << 23);
  constexpr uint32_t kTooSmall = (127 - 25) << 23;
  constexpr uint32_t kTooLarge = (127 + 16) << 23;
  const uint32_t magnitude = std::bit_cast<uint32_t>(value) & ~kFloatSign;
  uint32_t bits = 0;
  if (magnitude >= kTooLarge) {
    bits = magnitude > kFloatInfinity ? 0x7e00 : 0x7c00;
  } else if (magnitude >= kSmallestNormal) {
    bits = RoundOff(magnitude - kExponentShift, 13);
  } else if (magnitude >= kTooSmall) {
    // In integers, so that the caller's rounding mode does not count.
    constexpr uint32_t kLeadingOne = 1 << 23;
    bits = RoundOff((magnitude % kLeadingOne) | kLeadingOne,
                    126 - static_cast<int>(magnitude >> 23));
  }
  return {static_cast<uint16_t>(bits | (std::signbit(value) ? 0x8000 : 0))};
}

Half::operator float() const {
  const uint32_t exponent = (bits >> 10) & 0x1f;
  const uint32_t fraction = bits & 0x3ff;
  const float magnitude =
      exponent == 0
          ? static_cast<float>(fraction) * 0x1p-24F
          : std::bit_cast<float>(
                ((exponent == 0x1f ? 0xff : exponent + 127 - 15) << 23) |
                (fraction << 13));
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

BFloat16 BFloat16::FromFloat(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  return {static_cast<uint16_t>((bits & ~kFloatSign) > kFloatInfinity
                                    ? (bits >> 16) | 0x40
                                    : RoundOff(bits, 16))};
}

BFloat16::operator float() const {
  return std::bit_cast<float>(uint32_t{bits} << 16);
}

size_t ElementSize(DType dtype) {
  static constexpr auto kSizes = [] {
    std::array<uint8_t, kNames.size()> sizes = {};
    for (size_t number = 0; number < sizes.size(); ++number) {
      VisitDType(static_cast<DType>(number),
                 [&]<typename T>(std::type_identity<T>) {
                   sizes[number] = sizeof(T);
                 });
    }
    return sizes;
  }();
  const auto number = static_cast<uint32_t>(dtype);
  return number < kSizes.size() ? kSizes[number] : 0;
}

std::string DTypeName(DType dtype) {
  const auto number = static_cast<uint32_t>(WithoutRef(dtype));
  if (number >= kNames.size())
    return "dtype_" + std::to_string(static_cast<int32_t>(dtype));
  return std::string(kNames[number]) + (IsRefDType(dtype) ? "_ref" : "");
}

std::optional<DType> ParseDType(std::string_view name) {
  if (name == "float") return kFloat;
  if (name == "double") return kDouble;
  if (name == "half") return kHalf;
  for (size_t number = 1; number < kNames.size(); ++number) {
    if (kNames[number] == name) return static_cast<DType>(number);
  }
  return std::nullopt;
}

std::ostream& operator<<(std::ostream& out, DType dtype) {
  return out << DTypeName(dtype);
}

}  // namespace unified
