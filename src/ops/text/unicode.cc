#include "ops/text/unicode.h"

#include <dlfcn.h>
#include <unicode/ucnv.h>
#include <unicode/ustring.h>
#include <unicode/utf16.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <array>
#include <limits>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/status.h"

// ICU's headers turn the name of each function into one with a version.
#define UNIFIED_TEXT_OF(symbol) #symbol
// NOLINTBEGIN(bugprone-macro-parentheses): `member` is being declared.
#define UNIFIED_ICU_FUNCTION(member, function) \
  decltype(&function) member =                 \
      Find<decltype(&function)>(UNIFIED_TEXT_OF(function))
// NOLINTEND(bugprone-macro-parentheses)

namespace unified {
namespace {

constexpr const char* kIcuLibrary = "libicuuc.so." U_ICU_VERSION_SHORT;
constexpr int32_t kReplacementCharacter = 0xFFFD;

struct Icu {
  template <typename Function>
  Function Find(const char* name) {
    void* const symbol = library != nullptr ? dlsym(library, name) : nullptr;
    if (symbol == nullptr) is_complete = false;
    return reinterpret_cast<Function>(symbol);
  }

  void* library = dlopen(kIcuLibrary, RTLD_LAZY | RTLD_LOCAL);
  bool is_complete = true;
  UNIFIED_ICU_FUNCTION(open, ucnv_open);
  UNIFIED_ICU_FUNCTION(close, ucnv_close);
  UNIFIED_ICU_FUNCTION(reset, ucnv_reset);
  UNIFIED_ICU_FUNCTION(next, ucnv_getNextUChar);
  UNIFIED_ICU_FUNCTION(set_callback, ucnv_setToUCallBack);
  UNIFIED_ICU_FUNCTION(substitute, UCNV_TO_U_CALLBACK_SUBSTITUTE);
  UNIFIED_ICU_FUNCTION(to_lower, u_strToLower);
  UNIFIED_ICU_FUNCTION(to_upper, u_strToUpper);
};

const Icu& Lib() {
  static const Icu kIcu;
  return kIcu;
}

absl::Status CheckIcu() {
  if (Lib().is_complete) return absl::OkStatus();
  return FailedPrecondition("this text needs the library ", kIcuLibrary,
                            ", which is not installed");
}

void NoteMalformed(const void* is_malformed, UConverterToUnicodeArgs* arguments,
                   const char* bytes, int32_t length,
                   UConverterCallbackReason reason, UErrorCode* error) {
  if (reason > UCNV_IRREGULAR) return;
  *static_cast<bool*>(const_cast<void*>(is_malformed)) = true;
  Lib().substitute(nullptr, arguments, bytes, length, reason, error);
}

void AppendUtf16(int32_t code_point, std::u16string& units) {
  if (U16_LENGTH(code_point) == 1) {
    units += static_cast<char16_t>(code_point);
  } else {
    units += {U16_LEAD(code_point), U16_TRAIL(code_point)};
  }
}

void AppendBigEndian(uint32_t unit, int bytes, std::string& text) {
  while (bytes-- > 0) text += static_cast<char>(unit >> (8 * bytes));
}

}  // namespace

bool IsScalarValue(int32_t code_point) {
  return code_point >= 0 && code_point <= kLastCodePoint &&
         !U_IS_SURROGATE(code_point);
}

bool IsCharacter(int32_t code_point) { return U_IS_UNICODE_CHAR(code_point); }

void AppendCharacter(int32_t code_point, Utf encoding, std::string& text) {
  if (!IsScalarValue(code_point)) code_point = kReplacementCharacter;
  if (encoding == Utf::k8) {
    std::array<char, U8_MAX_LENGTH> bytes = {};
    size_t length = 0;
    U8_APPEND_UNSAFE(bytes, length, code_point);
    text.append(bytes.data(), length);
  } else if (encoding == Utf::k16BigEndian) {
    std::u16string units;
    AppendUtf16(code_point, units);
    for (const char16_t unit : units) AppendBigEndian(unit, 2, text);
  } else {
    AppendBigEndian(code_point, 4, text);
  }
}

void ChangeCaseOfAscii(Case wanted, std::string& text) {
  if (wanted == Case::kLower) {
    absl::AsciiStrToLower(&text);
  } else {
    absl::AsciiStrToUpper(&text);
  }
}

absl::Status ChangeCaseOfUtf8(Case wanted, std::string& text) {
  if (std::ranges::all_of(text, absl::ascii_isascii)) {
    ChangeCaseOfAscii(wanted, text);
    return absl::OkStatus();
  }
  UNIFIED_RETURN_IF_ERROR(CheckIcu());
  // No character maps to more than this many.
  constexpr size_t kGrowth = 3;
  if (text.size() > std::numeric_limits<int32_t>::max() / kGrowth) {
    return InvalidArgument("a string of ", text.size(), " bytes is too long");
  }
  std::u16string units;
  Decoder utf8;
  for (utf8.Start(text); !utf8.done();) {
    const int32_t code_point = utf8.Next();
    AppendUtf16(code_point < 0 ? kReplacementCharacter : code_point, units);
  }
  std::u16string mapped(kGrowth * units.size(), 0);
  UErrorCode error = U_ZERO_ERROR;
  const int32_t length =
      (wanted == Case::kLower ? Lib().to_lower : Lib().to_upper)(
          mapped.data(), static_cast<int32_t>(mapped.size()), units.data(),
          static_cast<int32_t>(units.size()), /*locale=*/"", &error);
  if (error > U_ZERO_ERROR) return Internal("ICU failed with code ", error);
  text.clear();
  for (int32_t i = 0; i < length;) {
    int32_t code_point = 0;
    U16_NEXT(mapped, i, length, code_point);
    AppendCharacter(code_point, Utf::k8, text);
  }
  return absl::OkStatus();
}

void Decoder::Close::operator()(UConverter* converter) const {
  Lib().close(converter);
}

absl::StatusOr<Decoder> Decoder::For(const std::string& encoding) {
  Decoder decoder;
  if (absl::EqualsIgnoreCase(encoding, "UTF-8") ||
      absl::EqualsIgnoreCase(encoding, "UTF8")) {
    return decoder;
  }
  UNIFIED_RETURN_IF_ERROR(CheckIcu());
  UErrorCode error = U_ZERO_ERROR;
  // ICU would take some names for the path of a file with a table.
  if (!encoding.empty() && encoding.find('/') == std::string::npos) {
    decoder.converter_.reset(Lib().open(encoding.c_str(), &error));
  }
  if (decoder.converter_ == nullptr) {
    return InvalidArgument("the encoding ", Quoted(encoding), " is not known");
  }
  decoder.is_malformed_ = std::make_unique<bool>();
  Lib().set_callback(decoder.converter_.get(), NoteMalformed,
                     decoder.is_malformed_.get(), nullptr, nullptr, &error);
  return decoder;
}

void Decoder::Start(std::string_view text) {
  text_ = rest_ = text;
  if (converter_ != nullptr) Lib().reset(converter_.get());
}

int32_t Decoder::Next() {
  int32_t code_point = 0;
  if (converter_ == nullptr) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(rest_.data());
    size_t length = 0;
    U8_NEXT(bytes, length, rest_.size(), code_point);
    rest_.remove_prefix(length);
    return code_point;
  }
  *is_malformed_ = false;
  UErrorCode error = U_ZERO_ERROR;
  const char* next = rest_.data();
  code_point = Lib().next(converter_.get(), &next, next + rest_.size(), &error);
  const bool failed = error > U_ZERO_ERROR;
  rest_.remove_prefix(failed ? 1 : next - rest_.data());
  return failed || *is_malformed_ ? -1 : code_point;
}

}  // namespace unified
