#include "formats/conversion.h"

#include <cmath>
#include <cstdint>

#include "core/dtypes.h"
#include "core/status.h"
#include "core/system/float_mode.h"
#include "formats/byte_source.h"
#include "unified_api/literal.h"

namespace unified {
namespace {

template <typename T>
absl::Status Store(const T& value, DType dtype, void* element) {
  if constexpr (std::is_same_v<T, Half> || std::is_same_v<T, BFloat16>) {
    return Store(static_cast<float>(value), dtype, element);
  } else {
    absl::Status status = Scalar(value).Store(dtype, element);
    if constexpr (std::is_floating_point_v<T>) {
      // A literal that vanishes is a mistake, but in data it is only rounding.
      if (!status.ok() && IsFloating(dtype) && std::abs(value) < 1) {
        return Scalar(std::copysign(0.0, value)).Store(dtype, element);
      }
    }
    return status;
  }
}

template <typename T>
absl::Status StoreAll(absl::Span<const T> values, Array& converted) {
  const size_t size = ElementSize(converted.dtype());
  auto* const elements = static_cast<char*>(converted.mutable_data());
  for (size_t i = 0; i < values.size(); ++i) {
    const absl::Status status =
        Store(values[i], converted.dtype(), elements + i * size);
    if (!status.ok()) return Annotate(status, Cat("element ", i));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Array> ConvertArray(const Array& array, DType dtype) {
  const DefaultFloatMode float_mode;
  if (array.dtype() == dtype) return array;
  if (array.dtype() == kString || dtype == kString || ElementSize(dtype) == 0) {
    return InvalidArgument(array.dtype(), " cannot become ", dtype);
  }
  UNIFIED_ASSIGN_OR_RETURN(Array converted,
                           Array::Allocate(dtype, array.shape()));
  absl::Status status;
  VisitDType(array.dtype(), [&]<typename T>(std::type_identity<T>) {
    if constexpr (!std::is_same_v<T, std::string>) {
      status = StoreAll(array.values<T>(), converted);
    }
  });
  UNIFIED_RETURN_IF_ERROR(status);
  return converted;
}

absl::StatusOr<Array> WithProperBools(const Array& array) {
  if (array.dtype() != kBool || array.buffer()->is_on_device()) return array;
  const absl::Span<const uint8_t> bytes(
      static_cast<const uint8_t*>(array.data()), array.byte_size());
  uint8_t bits = 0;
  for (const uint8_t byte : bytes) bits |= byte;
  if (bits <= 1) return array;
  UNIFIED_ASSIGN_OR_RETURN(Array copy, array.Clone());
  SettleElements(kBool, /*is_big_endian=*/false, copy.num_elements(),
                 copy.mutable_data());
  return copy;
}

}  // namespace unified
