#include "core/array_printing.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <complex>
#include <cstdint>
#include <ostream>
#include <string>
#include <type_traits>

#include "core/dtypes.h"
#include "core/object.h"
#include "core/status.h"
#include "core/system/float_mode.h"

namespace unified {
namespace {

template <typename T, typename... Format>
std::string ToChars(T value, Format... format) {
  std::array<char, 64> text;
  return {text.data(),
          std::to_chars(text.begin(), text.end(), value, format...).ptr};
}

template <typename T>
std::string FormatElement(const T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    return Quoted(value);
  } else if constexpr (std::is_same_v<T, bool>) {
    return value ? "true" : "false";
  } else if constexpr (std::is_integral_v<T>) {
    return ToChars(value);
  } else if constexpr (std::is_floating_point_v<T>) {
    return std::isnan(value) ? "nan" : ToChars(value);
  } else if constexpr (requires { value.imag(); }) {
    const std::string imag = FormatElement(value.imag());
    return Cat(FormatElement(value.real()), imag[0] == '-' ? "" : "+", imag,
               "j");
  } else {
    const auto exact = static_cast<float>(value);
    constexpr int kDigitsOfHalf = 5;
    for (int digits = 1; digits < kDigitsOfHalf; ++digits) {
      const std::string text =
          ToChars(exact, std::chars_format::general, digits);
      float rounded = 0;
      std::from_chars(text.data(), text.data() + text.size(), rounded);
      if (T::FromFloat(rounded).bits == value.bits)
        return FormatElement(rounded);
    }
    return std::isnan(exact)
               ? "nan"
               : ToChars(exact, std::chars_format::general, kDigitsOfHalf);
  }
}

// Writes nested brackets, with only the ends of long axes if the array is
// large.
class ElementWriter {
 public:
  ElementWriter(const Array& array, bool multiline)
      : array_(array), multiline_(multiline && array.shape().rank() > 1) {}

  std::string Write() {
    const DefaultFloatMode float_mode;
    if (array_.num_elements() == 0) return "[]";
    Write(0, 0, array_.num_elements());
    if (multiline_ && array_.dtype() != kString) {
      // Once more, now that the width of the columns is known.
      width_ = widest_;
      text_.clear();
      written_ = 0;
      Write(0, 0, array_.num_elements());
    }
    return std::move(text_);
  }

 private:
  static constexpr int64_t kShownAtEachEnd = 3;
  static constexpr int64_t kLargestShownWhole = 100;
  // Many short axes can hold a great deal without any of them being long.
  static constexpr int64_t kMostWritten = 2000;

  void Write(int axis, int64_t offset, int64_t count) {
    if (axis == array_.shape().rank()) return WriteElement(offset);
    const int64_t size = array_.shape()[axis];
    const bool elide = array_.num_elements() > kLargestShownWhole &&
                       size > 2 * kShownAtEachEnd;
    text_ += '[';
    for (int64_t i = 0; i < size; ++i) {
      if (i > 0) WriteSeparator(axis);
      if (written_ >= kMostWritten) {
        text_ += "...";
        break;
      }
      if (elide && i == kShownAtEachEnd) {
        text_ += "...";
        i = size - kShownAtEachEnd - 1;
        continue;
      }
      Write(axis + 1, offset + i * (count / size), count / size);
    }
    text_ += ']';
  }

  void WriteSeparator(int axis) {
    const int inner_axes = array_.shape().rank() - axis - 1;
    text_ += ',';
    if (multiline_ && inner_axes > 0)
      text_.append(std::min(inner_axes, 2), '\n').append(axis, ' ');
    text_ += ' ';
  }

  void WriteElement(int64_t index) {
    std::string element;
    if (const Object* object = Object::In(array_))
      element = Cat('<', object->Describe(), '>');
    VisitDType(array_.dtype(), [&]<typename T>(std::type_identity<T>) {
      element = FormatElement(static_cast<const T*>(array_.data())[index]);
    });
    widest_ = std::max(widest_, element.size());
    if (width_ > element.size()) text_.append(width_ - element.size(), ' ');
    text_ += element;
    ++written_;
  }

  const Array& array_;
  const bool multiline_;
  size_t width_ = 0;
  size_t widest_ = 0;
  int64_t written_ = 0;
  std::string text_;
};

}  // namespace

std::string FormatNumber(float value) {
  const DefaultFloatMode float_mode;
  return FormatElement(InThisFloatMode(value));
}

std::string FormatElements(const Array& array) {
  return ElementWriter(array, /*multiline=*/false).Write();
}

std::ostream& operator<<(std::ostream& out, const Array& array) {
  if (!array.has_value()) return out << "(no value)";
  const bool has_rows = array.shape().rank() > 1 && array.num_elements() > 0;
  return out << array.dtype() << array.shape() << (has_rows ? '\n' : ' ')
             << ElementWriter(array, /*multiline=*/true).Write();
}

}  // namespace unified
