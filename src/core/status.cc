#include "core/status.h"

#include <cstddef>
#include <initializer_list>
#include <locale>
#include <sstream>
#include <string>
#include <string_view>

#include "absl/strings/escaping.h"

namespace unified {

std::string CatPieces(std::initializer_list<Printable> pieces) {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  for (const Printable& piece : pieces) piece.Print(out);
  return std::move(out).str();
}

absl::Status MakeStatus(absl::StatusCode code,
                        std::initializer_list<Printable> pieces) {
  return {code, CatPieces(pieces)};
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
