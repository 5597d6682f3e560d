// Arrays as text for people.

#ifndef UNIFIED_API_SRC_CORE_ARRAY_PRINTING_H_
#define UNIFIED_API_SRC_CORE_ARRAY_PRINTING_H_

#include <cstdint>
#include <string>

#include "unified_api/array.h"

namespace unified {

// The fewest digits that read back to `value`.
std::string FormatNumber(float value);

// The elements in nested brackets on one line, without dtype and shape.
std::string FormatElements(const Array& array);

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_ARRAY_PRINTING_H_
