#include "core/status.h"

#include <cstddef>
#include <initializer_list>
#include <ios>
#include <locale>
#include <new>
#include <sstream>
#include <string>
#include <string_view>

#include "absl/strings/escaping.h"
#include "core/system/float_mode.h"

namespace unified {
namespace {

// Newer Abseils note where a Status is made, and print that with it. For most
// of ours it would be this file, which tells a user nothing.
template <typename Code>
absl::Status StatusWithoutLocation(Code code, const std::string& message) {
  if constexpr (requires { absl::Status(code, message, {}); }) {
    return absl::Status(code, message, {});
  } else {
    return {code, message};
  }
}

}  // namespace

std::string CatPieces(std::initializer_list<Printable> pieces) {
  const DefaultFloatMode float_mode;
  std::ostringstream out;
  // Otherwise the text would silently end where memory did.
  out.exceptions(std::ios::badbit);
  out.imbue(std::locale::classic());
  for (const Printable& piece : pieces) piece.Print(out);
  return std::move(out).str();
}

absl::Status MakeStatus(absl::StatusCode code,
                        std::initializer_list<Printable> pieces) try {
  return StatusWithoutLocation(code, CatPieces(pieces));
} catch (const std::bad_alloc&) {
  // The code alone needs no memory.
  return {code, ""};
}

std::string Count(size_t count, std::string_view noun) {
  return Cat(count, " ", noun, count == 1 ? "" : "s");
}

std::string Quoted(std::string_view text) {
  return "'" + absl::Utf8SafeCEscape({text.data(), text.size()}) + "'";
}

absl::Status Annotate(const absl::Status& status, std::string_view context) {
  if (status.ok()) return status;
  return MakeStatus(status.code(), {context, ": ", status.message()});
}

}  // namespace unified
