#include "unified_api/literal.h"

#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "core/dtypes.h"
#include "core/exceptions.h"
#include "core/status.h"
#include "core/system/float_mode.h"

namespace unified {
namespace {

// Holds every int64, uint64 and double exactly, on x86-64 and on aarch64.
using Exact = long double;

struct Parts {
  Exact real;
  Exact imag;
  // Whether it was written as a fraction, and so may be rounded.
  bool may_round;
};

Parts PartsOf(const Scalar::Variant& value) {
  return std::visit(
      []<typename T>(T number) -> Parts {
        if constexpr (std::is_same_v<T, std::complex<double>>) {
          return {number.real(), number.imag(), true};
        } else {
          return {static_cast<Exact>(number), 0, std::is_floating_point_v<T>};
        }
      },
      value);
}

template <typename T>
std::optional<T> ConvertReal(Exact value, bool may_round) {
  if constexpr (std::is_integral_v<T>) {
    const bool in_range =
        value >= static_cast<Exact>(std::numeric_limits<T>::min()) &&
        value <= static_cast<Exact>(std::numeric_limits<T>::max());
    if (!in_range || static_cast<Exact>(static_cast<T>(value)) != value)
      return std::nullopt;
    return static_cast<T>(value);
  } else {
    T converted;
    Exact back = 0;
    if constexpr (std::is_floating_point_v<T>) {
      converted = static_cast<T>(value);
      back = converted;
    } else {
      converted = T::FromFloat(static_cast<float>(value));
      back = static_cast<float>(converted);
    }
    const bool rounded_only =
        std::isinf(back) == std::isinf(value) && (back == 0) == (value == 0);
    if (may_round ? !rounded_only : back != value) return std::nullopt;
    return converted;
  }
}

template <typename T>
std::optional<T> Convert(const Parts& parts) {
  if constexpr (std::is_same_v<T, std::string>) {
    return std::nullopt;
  } else if constexpr (requires(T number) { number.imag(); }) {
    const auto real =
        ConvertReal<typename T::value_type>(parts.real, parts.may_round);
    const auto imag =
        ConvertReal<typename T::value_type>(parts.imag, parts.may_round);
    if (!real || !imag) return std::nullopt;
    return T(*real, *imag);
  } else {
    if (parts.imag != 0) return std::nullopt;
    return ConvertReal<T>(parts.real, parts.may_round);
  }
}

// Of two default dtypes, the one that suits both numbers.
DType Wider(DType a, DType b) {
  for (const DType dtype : {kComplex64, kFloat, kUInt64, kInt64, kInt32}) {
    if (a == dtype || b == dtype) return dtype;
  }
  return kBool;
}

}  // namespace

DType Scalar::default_dtype() const {
  return std::visit(
      []<typename T>(T number) {
        if constexpr (std::is_same_v<T, bool>) {
          return kBool;
        } else if constexpr (std::is_integral_v<T>) {
          if (std::in_range<int32_t>(number)) return kInt32;
          return std::in_range<int64_t>(number) ? kInt64 : kUInt64;
        } else {
          return std::is_floating_point_v<T> ? kFloat : kComplex64;
        }
      },
      value_);
}

absl::Status Scalar::Store(DType dtype, void* element) const try {
  const DefaultFloatMode float_mode;
  const Parts parts = PartsOf(value_);
  bool stored = false;
  VisitDType(dtype, [&]<typename T>(std::type_identity<T>) {
    if (const std::optional<T> converted = Convert<T>(parts)) {
      *static_cast<T*>(element) = *converted;
      stored = true;
    }
  });
  if (stored) return absl::OkStatus();
  const std::string text =
      std::visit([](auto number) { return Cat(number); }, value_);
  return InvalidArgument("the number ", text, " cannot become ", dtype,
                         " without loss");
} catch (...) {
  return StatusOfCurrentException();
}

absl::StatusOr<Array> Scalar::ToArray(DType dtype) const try {
  UNIFIED_ASSIGN_OR_RETURN(Array array, Array::Allocate(dtype, {}));
  UNIFIED_RETURN_IF_ERROR(Store(dtype, array.mutable_data()));
  return array;
} catch (...) {
  return StatusOfCurrentException();
}

// These are out of line since the variant's are slow to compile.
Literal::Literal() : value_(std::vector<Literal>()) {}
Literal::Literal(Scalar number) : value_(number) {}
Literal::Literal(const char* text) : value_(std::string(text)) {}
Literal::Literal(std::string_view text) : value_(std::string(text)) {}
Literal::Literal(const std::string& text) : value_(text) {}
Literal::Literal(std::initializer_list<Literal> items)
    : value_(std::vector<Literal>(items)) {}
Literal::Literal(const Literal& other) = default;
Literal::Literal(Literal&& other) noexcept = default;
Literal& Literal::operator=(const Literal& other) = default;
Literal& Literal::operator=(Literal&& other) noexcept = default;
Literal::~Literal() = default;

absl::Status Literal::Flatten(absl::Span<const int64_t> dims,
                              std::vector<const Literal*>& leaves) const {
  const auto* items = std::get_if<std::vector<Literal>>(&value_);
  if (items == nullptr && dims.empty()) {
    leaves.push_back(this);
    return absl::OkStatus();
  }
  if (items == nullptr || dims.empty() || std::ssize(*items) != dims[0]) {
    const auto list_of = [](size_t size) {
      return "a list of " + Count(size, "item");
    };
    return InvalidArgument(
        "the nested lists are ragged: ",
        items == nullptr ? "a single value" : list_of(items->size()),
        " stands beside ", dims.empty() ? "a single value" : list_of(dims[0]));
  }
  for (const Literal& item : *items)
    UNIFIED_RETURN_IF_ERROR(item.Flatten(dims.subspan(1), leaves));
  return absl::OkStatus();
}

absl::StatusOr<Array> Literal::ToArray(DType dtype) const try {
  Dims dims;
  for (const auto* items = std::get_if<std::vector<Literal>>(&value_);
       items != nullptr;) {
    dims.push_back(std::ssize(*items));
    items = items->empty()
                ? nullptr
                : std::get_if<std::vector<Literal>>(&items->front().value_);
  }
  std::vector<const Literal*> leaves;
  UNIFIED_RETURN_IF_ERROR(Flatten(dims, leaves));

  if (dtype == DType::kInvalid) {
    dtype = leaves.empty() ? kFloat : kBool;
    for (const Literal* leaf : leaves) {
      const auto* number = std::get_if<Scalar>(&leaf->value_);
      dtype = number == nullptr || dtype == kString
                  ? kString
                  : Wider(dtype, number->default_dtype());
    }
  }
  UNIFIED_ASSIGN_OR_RETURN(Array array,
                           Array::Allocate(dtype, Shape(std::move(dims))));
  auto* element = static_cast<char*>(array.mutable_data());
  for (const Literal* leaf : leaves) {
    if (const auto* number = std::get_if<Scalar>(&leaf->value_)) {
      UNIFIED_RETURN_IF_ERROR(number->Store(dtype, element));
    } else if (const auto& text = *std::get_if<std::string>(&leaf->value_);
               dtype == kString) {
      *reinterpret_cast<std::string*>(element) = text;
    } else {
      return InvalidArgument("the string ", Quoted(text), " cannot become ",
                             dtype);
    }
    element += ElementSize(dtype);
  }
  return array;
} catch (...) {
  return StatusOfCurrentException();
}

}  // namespace unified
