// Characters and their encodings.
//
// ICU, which has 30 MB of data, is loaded only when it is first needed: to
// decode anything but UTF-8, or to change the case of anything but ASCII.

#ifndef UNIFIED_API_SRC_OPS_TEXT_UNICODE_H_
#define UNIFIED_API_SRC_OPS_TEXT_UNICODE_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

struct UConverter;

namespace unified {

inline constexpr int32_t kLastCodePoint = 0x10FFFF;

// In range, and not a surrogate.
bool IsScalarValue(int32_t code_point);
// Nor one of the 66 code points that are reserved as noncharacters.
bool IsCharacter(int32_t code_point);

enum class Utf : uint8_t { k8, k16BigEndian, k32BigEndian };

// What is not a scalar value becomes U+FFFD.
void AppendCharacter(int32_t code_point, Utf encoding, std::string& text);

enum class Case : uint8_t { kLower, kUpper };

void ChangeCaseOfAscii(Case wanted, std::string& text);
// By the full mappings that depend on no language. Malformed UTF-8 becomes
// U+FFFD.
absl::Status ChangeCaseOfUtf8(Case wanted, std::string& text);

// Reads the characters of one text after another.
class Decoder {
 public:
  // `encoding` is any name that ICU knows.
  static absl::StatusOr<Decoder> For(const std::string& encoding);

  void Start(std::string_view text);
  bool done() const { return rest_.empty(); }
  // The bytes that have been read of this text.
  int64_t position() const { return std::ssize(text_) - std::ssize(rest_); }
  // The next code point, or a negative number for malformed bytes.
  int32_t Next();

 private:
  struct Close {
    void operator()(UConverter* converter) const;
  };

  // Null for UTF-8.
  std::unique_ptr<UConverter, Close> converter_;
  // The converter keeps its address.
  std::unique_ptr<bool> is_malformed_;
  std::string_view text_;
  std::string_view rest_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_TEXT_UNICODE_H_
