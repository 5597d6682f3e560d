// Arrays as people type them.

#ifndef UNIFIED_API_SRC_FORMATS_ARRAY_TEXT_H_
#define UNIFIED_API_SRC_FORMATS_ARRAY_TEXT_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "unified_api/array.h"

namespace unified {

// Reads an element, or lists of them in nested brackets with commas or spaces
// between, as JSON, Python and NumPy print them. A string is in either kind of
// quotes, with C's escapes, or bare if it has no space, comma or bracket. Only
// fractions may be rounded.
absl::StatusOr<Array> ParseArray(std::string_view text, DType dtype);

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_ARRAY_TEXT_H_
