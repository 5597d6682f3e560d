#include "tests/fuzz/op/value_dice.h"

#include <algorithm>
#include <array>
#include <complex>
#include <cstring>
#include <limits>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/dtypes.h"
#include "ops/host_arrays.h"
#include "unified_api/error.h"

namespace unified::fuzz {
namespace {

using namespace std::string_literals;  // NOLINT(google-build-using-namespace)

// A field of a protocol buffer that holds fewer than 128 bytes.
std::string Field(int number, const std::string& content) {
  return std::string{static_cast<char>(number << 3 | 2),
                     static_cast<char>(content.size())} +
         content;
}

std::vector<std::string> MakeWords() {
  const auto entry = [](const std::string& key, const std::string& value) {
    return Field(1, Field(1, key) + Field(2, value));
  };
  const std::string floats = Field(2, Field(1, "\0\0\x80\x3f\0\0\0\x40"s));
  const std::string ints = Field(3, Field(1, "\1\2"));
  const std::string example =
      Field(1, entry("a", floats) + entry("b", ints) +
                   entry("c", Field(1, Field(1, "text"))));
  const std::string lists =
      Field(2, entry("a", Field(1, floats)) + entry("b", Field(1, ints)));
  const std::string tensor = "\x08\x01" + Field(2, Field(2, "\x08\x02")) +
                             Field(4, std::string(8, '\1'));
  const std::string wav =
      "RIFF\x28\0\0\0WAVEfmt "
      "\x10\0\0\0\1\0\1\0\x40\x1f\0\0\x80\x3e\0\0\2\0\x10\0"
      "data\4\0\0\0\1\2\3\4"s;
  return {"",
          "a",
          "b",
          "c",
          ",",
          " ",
          "1",
          "-2.5e3",
          "1,2,\"x\"",
          "a b  c",
          "YWJj",
          "%s",
          "ij,jk->ik",
          "...i->i...",
          "ii->i",
          "(a*)|.",
          "\\0\\1",
          "UTF-8",
          "utf-8",
          "UTF-16",
          "ISO-2022-JP",
          "\xff\xc0\x80\xed\xa0",
          "\xc3\x9f\xf0\x9f\x98\x80",
          "a\0b"s,
          "2 0,1",
          "file://a",
          "IGNORE",
          "NEAREST",
          "ROW_SPLITS",
          "VALUE_ROWIDS",
          "BiasAdd",
          "farmhash64",
          example,
          example + lists,
          tensor,
          wav};
}

}  // namespace

int64_t ValueDice::HostileInt() {
  static constexpr std::array kWidths = {7,  8,  15, 16, 20, 24, 30, 31, 31,
                                         31, 32, 40, 57, 60, 62, 63, 63};
  if (OneIn(4)) return -Below(4);
  const uint64_t edge = (uint64_t{1} << Among(kWidths)) - Below(2);
  return static_cast<int64_t>(OneIn(3) ? -edge : edge);
}

int64_t ValueDice::Int() {
  return IsHostile() ? HostileInt() : Below(2) + Below(2);
}

int64_t ValueDice::Size() {
  // Around the widths of vectors, tiles and blocks.
  static constexpr std::array kEdges = {
      0, 0, 0, 5, 7, 8, 9, 16, 17, 31, 32, 33, 64, 65, 129, 257, 600, 2049};
  return IsHostile() ? Among(kEdges) : 1 + Below(3);
}

int64_t ValueDice::HugeSize() {
  static constexpr std::array kWidths = {16, 20, 26, 28, 31, 32, 40, 50, 55};
  return (int64_t{1} << Among(kWidths)) - Below(2);
}

double ValueDice::Real() {
  using Limits = std::numeric_limits<double>;
  static constexpr std::array kEdges = {0.0,
                                        Limits::quiet_NaN(),
                                        Limits::infinity(),
                                        Limits::max(),
                                        Limits::denorm_min(),
                                        3e38,
                                        1e-40,
                                        1e-30,
                                        65504.0,
                                        0x1p31,
                                        0x1p63,
                                        1e9};
  if (!IsHostile()) return static_cast<double>(Below(13) - 3) / 4;
  return OneIn(3) ? -Among(kEdges) : Among(kEdges);
}

std::string ValueDice::Text() {
  static const auto* const kWords = new std::vector(MakeWords());
  return (*kWords)[Below(OneIn(2) ? 8 : std::ssize(*kWords))];
}

DType ValueDice::Type() {
  static constexpr std::array kTypes = {
      kFloat,  kInt32,     kInt64,    kDouble,    kString, kBool,
      kHalf,   kComplex64, kInt8,     kInt16,     kUInt8,  kUInt16,
      kUInt32, kUInt64,    kBFloat16, kComplex128};
  static constexpr std::array kOdd = {kResource, kVariant, DType{11},
                                      DType{101}};
  if (IsHostile() && OneIn(4)) return Among(kOdd);
  return kTypes[Below(OneIn(2) ? 3 : std::ssize(kTypes))];
}

Dims ValueDice::Sizes() {
  static constexpr std::array kRanks = {0, 1, 1, 2, 2, 2, 3, 4, 4, 5};
  Dims dims(Among(kRanks));
  for (int64_t& size : dims) size = Size();
  return dims;
}

void ValueDice::DrawElement(Array& elements, int64_t i) {
  if (IsInteger(elements.dtype())) return SetIntAt(elements, i, Int());
  VisitDType(elements.dtype(), [&]<typename T>(std::type_identity<T>) {
    T& element = elements.mutable_values<T>()[i];
    if constexpr (std::is_same_v<T, std::string>) {
      element = Text();
    } else if constexpr (std::is_same_v<T, bool>) {
      element = OneIn(2);
    } else if constexpr (IsComplex(kDTypeOf<T>)) {
      element = T(std::complex<double>{Real(), Real()});
    } else if constexpr (std::is_floating_point_v<T>) {
      element = static_cast<T>(Real());
    } else if constexpr (IsFloating(kDTypeOf<T>)) {
      element = T::FromFloat(static_cast<float>(Real()));
    }
  });
}

Array ValueDice::Elements(DType dtype) {
  // No literal can have the other dtypes, and the op should see that too.
  if (!VisitDType(dtype, [](auto /*type*/) {})) dtype = kFloat;
  Array elements = OrThrow(Array::Allocate(dtype, {1 + Below(7)}));
  for (int64_t i = 0; i < elements.num_elements(); ++i)
    DrawElement(elements, i);
  return elements;
}

int64_t ValueDice::Changed(int64_t value) {
  if (OneIn(3)) return OneIn(2) ? Int() : Size();
  if (OneIn(2)) return HostileInt();
  return static_cast<int64_t>(static_cast<uint64_t>(value) + Below(5) - 2);
}

std::string ValueDice::Changed(std::string text) {
  constexpr size_t kLongest = 1024;
  if (text.empty() || OneIn(4)) return Text();
  const int64_t at = Below(std::ssize(text));
  switch (Below(7)) {
    case 0:
      return text.erase(at, OneIn(2) ? 1 : std::string::npos);
    case 1:
      return text.insert(at, Text()).substr(0, kLongest);
    case 2:
      return text.insert(at, 1, Among(text)).substr(0, kLongest);
    case 3:
      return text.append(text).substr(0, kLongest);
    case 4:
      text[at] = Among(text);
      return text;
    default:
      text[at] =
          static_cast<char>(OneIn(2) ? Below(256) : Changed(int64_t{text[at]}));
      return text;
  }
}

Dims ValueDice::Changed(Dims dims) {
  const int64_t at = Below(std::ssize(dims) + 1);
  const int64_t choice = Below(12);
  if (choice == 0) return Sizes();
  if (choice == 1) {
    static constexpr std::array kHighRanks = {6, 9, 33, 127, 253, 254};
    const int64_t more = Among(kHighRanks) - std::ssize(dims);
    dims.insert(dims.begin() + at, std::max<int64_t>(more, 0), 1);
  } else if (choice == 2 || at == std::ssize(dims)) {
    dims.insert(dims.begin() + at, Size());
  } else if (choice <= 4) {
    dims.erase(dims.begin() + at);
  } else if (choice <= 6) {
    dims[at] = HugeSize();
    Among(dims) = 0;
  } else {
    dims[at] = Size();
  }
  return dims;
}

void ValueDice::ChangeElement(Array& elements, int64_t i) {
  if (IsInteger(elements.dtype())) {
    SetIntAt(elements, i, Changed(IntAt(elements, i)));
  } else if (elements.dtype() == kString) {
    std::string& text = elements.mutable_values<std::string>()[i];
    text = Changed(text);
  } else {
    DrawElement(elements, i);
  }
}

int64_t IntAt(const Array& ints, int64_t i) {
  const std::string_view bytes = BytesOfElement(ints, i);
  const bool is_negative =
      IsSignedInteger(ints.dtype()) && static_cast<int8_t>(bytes.back()) < 0;
  int64_t value = is_negative ? -1 : 0;
  std::memcpy(&value, bytes.data(), bytes.size());
  return value;
}

void SetIntAt(Array& ints, int64_t i, int64_t value) {
  const size_t size = ElementSize(ints.dtype());
  std::memcpy(static_cast<char*>(ints.mutable_data()) + i * size, &value, size);
}

Array Repeated(const Array& elements, const Dims& dims) {
  Array array = OrThrow(Array::Allocate(elements.dtype(), Shape(dims)));
  const int64_t total = array.num_elements();
  int64_t done = std::min(total, elements.num_elements());
  CopyElements(elements, 0, done, array, 0);
  for (; done < total; done *= 2) {
    CopyElements(array, 0, std::min(done, total - done), array, done);
  }
  return array;
}

}  // namespace unified::fuzz
