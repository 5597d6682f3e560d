// Going from a dtype at run time to its C++ type.

#ifndef UNIFIED_API_SRC_CORE_DTYPES_H_
#define UNIFIED_API_SRC_CORE_DTYPES_H_

#include <complex>
#include <cstdint>
#include <string>
#include <type_traits>

#include "unified_api/dtype.h"

namespace unified {

// TensorFlow 1 marks a reference to a variable by adding this to its dtype.
inline constexpr int32_t kRefDTypeOffset = 100;

constexpr bool IsRefDType(DType dtype) {
  return static_cast<int32_t>(dtype) > kRefDTypeOffset;
}
constexpr DType WithoutRef(DType dtype) {
  return IsRefDType(dtype)
             ? static_cast<DType>(static_cast<int32_t>(dtype) - kRefDTypeOffset)
             : dtype;
}

// Calls `visit(std::type_identity<T>())` with the element type of `dtype`.
// Returns false, without a call, if arrays cannot hold that dtype.
template <typename Visitor>
constexpr bool VisitDType(DType dtype, Visitor&& visit) {
  const auto any_of = [&]<typename... T>(std::type_identity<T>... types) {
    return ((dtype == kDTypeOf<T> && (visit(types), true)) || ...);
  };
  using std::type_identity;
  return any_of(type_identity<float>(), type_identity<int32_t>(),
                type_identity<int64_t>(), type_identity<bool>(),
                type_identity<double>(), type_identity<int8_t>(),
                type_identity<int16_t>(), type_identity<uint8_t>(),
                type_identity<uint16_t>(), type_identity<uint32_t>(),
                type_identity<uint64_t>(), type_identity<Half>(),
                type_identity<BFloat16>(), type_identity<std::complex<float>>(),
                type_identity<std::complex<double>>(),
                type_identity<std::string>());
}

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_DTYPES_H_
