#include "formats/npy_header.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>

#include "core/status.h"
#include "formats/file_kind.h"

namespace unified {
namespace {

constexpr size_t kDataAlignment = 64;
constexpr size_t kVersionSize = 2;

// Reads the few Python literals that a header holds.
class HeaderScanner {
 public:
  explicit HeaderScanner(std::string_view text) : rest_(text) {}

  // Whether `token` comes next; if so, moves past it.
  bool Take(std::string_view token) {
    SkipSpace();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  std::optional<std::string> String() {
    const char quote = Take("'") ? '\'' : Take("\"") ? '"' : '\0';
    const size_t end = rest_.find(quote);
    if (quote == '\0' || end == std::string_view::npos) return std::nullopt;
    std::string text(rest_.substr(0, end));
    rest_.remove_prefix(end + 1);
    return text;
  }

  std::optional<bool> Bool() {
    if (Take("True")) return true;
    if (Take("False")) return false;
    return std::nullopt;
  }

  std::optional<Dims> Sizes() {
    if (!Take("(")) return std::nullopt;
    Dims sizes;
    while (!Take(")")) {
      int64_t size = 0;
      const auto [end, error] =
          std::from_chars(rest_.data(), rest_.data() + rest_.size(), size);
      if (error != std::errc() || size < 0) return std::nullopt;
      sizes.push_back(size);
      rest_.remove_prefix(end - rest_.data());
      Take("L");  // Python 2 marked its long integers.
      if (!Take(",") && !rest_.starts_with(')')) return std::nullopt;
    }
    return sizes;
  }

 private:
  void SkipSpace() {
    rest_.remove_prefix(
        std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  std::string_view rest_;
};

absl::StatusOr<NpyHeader> ParseDictionary(std::string_view text) {
  const auto damaged = [&] {
    const size_t size = text.find_last_not_of(" \n") + 1;
    return InvalidArgument("its header is damaged: ",
                           Quoted(text.substr(0, std::min<size_t>(size, 120))));
  };
  HeaderScanner scanner(text);
  std::optional<std::string> descr;
  std::optional<bool> fortran_order;
  std::optional<Dims> shape;
  if (!scanner.Take("{")) return damaged();
  while (!scanner.Take("}")) {
    const std::optional<std::string> key = scanner.String();
    if (!scanner.Take(":")) return damaged();
    if (key == "descr" && scanner.Take("[")) {
      return InvalidArgument(
          "it holds records with named fields; save each field as an array of "
          "its own");
    }
    const bool has_value =
        (key == "descr" && (descr = scanner.String())) ||
        (key == "fortran_order" && (fortran_order = scanner.Bool())) ||
        (key == "shape" && (shape = scanner.Sizes()));
    if (!has_value) return damaged();
    scanner.Take(",");
  }
  if (!descr || !fortran_order || !shape) return damaged();
  return NpyHeader{*descr, *fortran_order, *shape};
}

}  // namespace

absl::StatusOr<NpyHeader> ConsumeNpyHeader(std::string_view& bytes) {
  const auto truncated = [] {
    return InvalidArgument("it is truncated: it ends within its header");
  };
  if (bytes.empty() ||
      !kNpyMagic.starts_with(bytes.substr(0, kNpyMagic.size()))) {
    return NotA(".npy file", bytes);
  }
  if (bytes.size() < kNpyMagic.size() + kVersionSize) return truncated();
  const int version = static_cast<uint8_t>(bytes[kNpyMagic.size()]);
  if (version < 1 || version > 3) {
    return InvalidArgument("it has version ", version,
                           " of the .npy format; versions 1 to 3 are known");
  }
  bytes.remove_prefix(kNpyMagic.size() + kVersionSize);

  const size_t length_size = version == 1 ? 2 : 4;
  if (bytes.size() < length_size) return truncated();
  size_t length = 0;
  for (size_t i = 0; i < length_size; ++i) {
    length |= size_t{static_cast<uint8_t>(bytes[i])} << (8 * i);
  }
  bytes.remove_prefix(length_size);
  if (bytes.size() < length) return truncated();
  const std::string_view text = bytes.substr(0, length);
  bytes.remove_prefix(length);
  return ParseDictionary(text);
}

std::string FormatNpyHeader(const NpyHeader& header) {
  std::string text =
      Cat("{'descr': '", header.descr,
          "', 'fortran_order': ", header.fortran_order ? "True" : "False",
          ", 'shape': (", Join(header.shape),
          header.shape.size() == 1 ? "," : "", "), }");
  const size_t unpadded = kNpyMagic.size() + kVersionSize + 2 + text.size() + 1;
  text.append(-unpadded % kDataAlignment, ' ');
  text += '\n';
  // The highest rank takes under 6 KB, so two bytes always hold the length.
  return Cat(kNpyMagic, '\1', '\0', static_cast<char>(text.size() & 0xff),
             static_cast<char>(text.size() >> 8), text);
}

}  // namespace unified
