// Bringing data from outside into the form that a model takes.

#ifndef UNIFIED_API_SRC_FORMATS_CONVERSION_H_
#define UNIFIED_API_SRC_FORMATS_CONVERSION_H_

#include "absl/status/statusor.h"
#include "unified_api/array.h"

namespace unified {

// Fractions may be rounded to a floating-point dtype. Any other change of a
// value is InvalidArgument, and the message names the element.
absl::StatusOr<Array> ConvertArray(const Array& array, DType dtype);

// `array` itself, or a copy with 1 for true if it has bools on the host with
// other bits than those of 0 and 1.
absl::StatusOr<Array> WithProperBools(const Array& array);

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_CONVERSION_H_
