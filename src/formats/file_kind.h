// Telling what a file is by its first bytes, to explain why it was refused.

#ifndef UNIFIED_API_SRC_FORMATS_FILE_KIND_H_
#define UNIFIED_API_SRC_FORMATS_FILE_KIND_H_

#include <string_view>

#include "absl/status/status.h"

namespace unified {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

bool IsZip(std::string_view bytes);

// What `bytes` plainly are, as in "a zip archive", or "" if nothing gives that
// away.
std::string_view RecognizeFile(std::string_view bytes);

// Says that `bytes` are not a `wanted`, and what they are if that is plain.
absl::Status NotA(std::string_view wanted, std::string_view bytes);

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_FILE_KIND_H_
