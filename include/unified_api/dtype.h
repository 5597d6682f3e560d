// The types of tensor elements.

#ifndef UNIFIED_API_DTYPE_H_
#define UNIFIED_API_DTYPE_H_

#include <complex>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

namespace unified {

// The numbers are those of TensorFlow's DataType. A graph that was read from a
// file may hold numbers that have no name here; they are kept as they are.
enum class DType : int32_t {
  kInvalid = 0,
  kFloat = 1,
  kDouble = 2,
  kInt32 = 3,
  kUInt8 = 4,
  kInt16 = 5,
  kInt8 = 6,
  kString = 7,
  kComplex64 = 8,
  kInt64 = 9,
  kBool = 10,
  kBFloat16 = 14,
  kUInt16 = 17,
  kComplex128 = 18,
  kHalf = 19,
  kResource = 20,
  kVariant = 21,
  kUInt32 = 22,
  kUInt64 = 23,
};

inline constexpr DType kBool = DType::kBool;
inline constexpr DType kInt8 = DType::kInt8;
inline constexpr DType kInt16 = DType::kInt16;
inline constexpr DType kInt32 = DType::kInt32;
inline constexpr DType kInt64 = DType::kInt64;
inline constexpr DType kUInt8 = DType::kUInt8;
inline constexpr DType kUInt16 = DType::kUInt16;
inline constexpr DType kUInt32 = DType::kUInt32;
inline constexpr DType kUInt64 = DType::kUInt64;
inline constexpr DType kHalf = DType::kHalf;
inline constexpr DType kBFloat16 = DType::kBFloat16;
inline constexpr DType kFloat = DType::kFloat;
inline constexpr DType kDouble = DType::kDouble;
inline constexpr DType kComplex64 = DType::kComplex64;
inline constexpr DType kComplex128 = DType::kComplex128;
inline constexpr DType kString = DType::kString;
// Scalars that refer to a variable, and that hold a list or an optional.
inline constexpr DType kResource = DType::kResource;
inline constexpr DType kVariant = DType::kVariant;

// An IEEE binary16 number. It only stores: compute with tensors or floats.
struct Half {
  // Rounds to nearest, ties to even.
  static Half FromFloat(float value);
  explicit operator float() const;
  uint16_t bits;
};

// The upper half of a float. It only stores: compute with tensors or floats.
struct BFloat16 {
  // Rounds to nearest, ties to even.
  static BFloat16 FromFloat(float value);
  explicit operator float() const;
  uint16_t bits;
};

// The dtype whose elements are stored as `T`, or kInvalid if there is none.
template <typename T>
inline constexpr DType kDTypeOf =
    std::is_same_v<T, bool>                   ? kBool
    : std::is_same_v<T, int8_t>               ? kInt8
    : std::is_same_v<T, int16_t>              ? kInt16
    : std::is_same_v<T, int32_t>              ? kInt32
    : std::is_same_v<T, int64_t>              ? kInt64
    : std::is_same_v<T, uint8_t>              ? kUInt8
    : std::is_same_v<T, uint16_t>             ? kUInt16
    : std::is_same_v<T, uint32_t>             ? kUInt32
    : std::is_same_v<T, uint64_t>             ? kUInt64
    : std::is_same_v<T, Half>                 ? kHalf
    : std::is_same_v<T, BFloat16>             ? kBFloat16
    : std::is_same_v<T, float>                ? kFloat
    : std::is_same_v<T, double>               ? kDouble
    : std::is_same_v<T, std::complex<float>>  ? kComplex64
    : std::is_same_v<T, std::complex<double>> ? kComplex128
    : std::is_same_v<T, std::string>          ? kString
                                              : DType::kInvalid;

// A C++ type that tensors can hold.
template <typename T>
concept Element = (kDTypeOf<T> != DType::kInvalid);

// The bytes that one element takes, or 0 if the dtype has no plain elements.
size_t ElementSize(DType dtype);

constexpr bool IsSignedInteger(DType dtype) {
  return dtype == kInt8 || dtype == kInt16 || dtype == kInt32 ||
         dtype == kInt64;
}
constexpr bool IsUnsignedInteger(DType dtype) {
  return dtype == kUInt8 || dtype == kUInt16 || dtype == kUInt32 ||
         dtype == kUInt64;
}
constexpr bool IsInteger(DType dtype) {
  return IsSignedInteger(dtype) || IsUnsignedInteger(dtype);
}
// True for the four real floating-point types.
constexpr bool IsFloating(DType dtype) {
  return dtype == kHalf || dtype == kBFloat16 || dtype == kFloat ||
         dtype == kDouble;
}
constexpr bool IsComplex(DType dtype) {
  return dtype == kComplex64 || dtype == kComplex128;
}

// The name in NumPy's style, such as "float32".
std::string DTypeName(DType dtype);

// Reads what DTypeName writes, and also "half", "float" and "double".
std::optional<DType> ParseDType(std::string_view name);

// Prints what DTypeName gives.
std::ostream& operator<<(std::ostream& out, DType dtype);

}  // namespace unified

#endif  // UNIFIED_API_DTYPE_H_
