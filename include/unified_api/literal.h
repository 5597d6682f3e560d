// C++ numbers and nested lists on their way to becoming tensors.

#ifndef UNIFIED_API_LITERAL_H_
#define UNIFIED_API_LITERAL_H_

#include <complex>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "unified_api/array.h"
#include "unified_api/dtype.h"

namespace unified {

// A C++ type that may stand beside a tensor in an op.
template <typename T>
concept Number =
    std::is_arithmetic_v<T> || std::same_as<T, std::complex<float>> ||
    std::same_as<T, std::complex<double>>;

// A C++ number that has not yet been given a dtype.
class Scalar {
 public:
  using Variant =
      std::variant<bool, int64_t, uint64_t, double, std::complex<double>>;

  template <Number T>
  // NOLINTNEXTLINE(google-explicit-constructor)
  Scalar(T value) : value_(Widen(value)) {}

  const Variant& variant() const { return value_; }

  // The dtype it takes when nothing asks for another: bool, int32 (or 64 bits
  // if it needs them), float32 or complex64.
  DType default_dtype() const;

  // Writes it as one element of `dtype`. A fraction may be rounded to a
  // floating-point type; any other change of its value is InvalidArgument.
  absl::Status Store(DType dtype, void* element) const;
  // The same, into a new array of rank 0.
  absl::StatusOr<Array> ToArray(DType dtype) const;

 private:
  template <typename T>
  static Variant Widen(T value) {
    if constexpr (std::same_as<T, bool>) {
      return value;
    } else if constexpr (std::signed_integral<T>) {
      return static_cast<int64_t>(value);
    } else if constexpr (std::unsigned_integral<T>) {
      return static_cast<uint64_t>(value);
    } else if constexpr (std::floating_point<T>) {
      return static_cast<double>(value);
    } else {
      return std::complex<double>(value);
    }
  }

  Variant value_;
};

// A number, a string, or a braced list of literals, such as {{1, 2}, {3, 4}}.
class Literal {
 public:
  // NOLINTBEGIN(google-explicit-constructor): made from what the user writes.
  Literal();
  template <Number T>
  Literal(T number) : Literal(Scalar(number)) {}
  Literal(const char* text);
  Literal(std::string_view text);
  Literal(const std::string& text);
  Literal(std::initializer_list<Literal> items);
  // NOLINTEND(google-explicit-constructor)
  Literal(const Literal& other);
  Literal(Literal&& other) noexcept;
  Literal& operator=(const Literal& other);
  Literal& operator=(Literal&& other) noexcept;
  ~Literal();

  // Converts each number as Scalar::Store does. Without a dtype, the array
  // takes the widest default dtype among them. A ragged list is
  // InvalidArgument.
  absl::StatusOr<Array> ToArray(DType dtype = DType::kInvalid) const;

 private:
  explicit Literal(Scalar number);

  absl::Status Flatten(absl::Span<const int64_t> dims,
                       std::vector<const Literal*>& leaves) const;

  std::variant<Scalar, std::string, std::vector<Literal>> value_;
};

}  // namespace unified

#endif  // UNIFIED_API_LITERAL_H_
