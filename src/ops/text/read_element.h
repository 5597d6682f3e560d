// Reading an element of an array from text, whatever the locale is.

#ifndef UNIFIED_API_SRC_OPS_TEXT_READ_ELEMENT_H_
#define UNIFIED_API_SRC_OPS_TEXT_READ_ELEMENT_H_

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "unified_api/array.h"

namespace unified {

// Sets element `i` of `result`, which holds strings, floats, doubles or
// integers of 32 or 64 bits. White space around a number is ignored.
absl::Status ReadElement(std::string_view text, Array& result, int64_t i);

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_TEXT_READ_ELEMENT_H_
