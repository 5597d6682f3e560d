// Bringing data from files to the dtype that a model takes.

#ifndef UNIFIED_API_SRC_FORMATS_CONVERSION_H_
#define UNIFIED_API_SRC_FORMATS_CONVERSION_H_

#include "absl/status/statusor.h"
#include "unified_api/array.h"

namespace unified {

// Fractions may be rounded to a floating-point dtype. Any other change of a
// value is InvalidArgument, and the message names the element.
absl::StatusOr<Array> ConvertArray(const Array& array, DType dtype);

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_CONVERSION_H_
