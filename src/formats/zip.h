// Zip archives in memory, through libzip. That library brings OpenSSL with it,
// which would add a millisecond to every start, so it is loaded on first use.

#ifndef UNIFIED_API_SRC_FORMATS_ZIP_H_
#define UNIFIED_API_SRC_FORMATS_ZIP_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"

namespace unified {

struct ZipMember {
  std::string name;
  std::string bytes;
};

// The files of an archive, in its order. Checksums are verified.
absl::StatusOr<std::vector<ZipMember>> Unzip(std::string_view archive);

// An archive without compression or dates. The names must differ.
absl::StatusOr<std::string> Zip(absl::Span<const ZipMember> members);

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_ZIP_H_
