// The memory of a string TF_Tensor: TF_TString cells, held as bytes.

#ifndef UNIFIED_API_SRC_C_API_STRINGS_H_
#define UNIFIED_API_SRC_C_API_STRINGS_H_

#include <cstddef>

#include "absl/status/statusor.h"
#include "unified_api/array.h"
#include "unified_api/shape.h"

namespace unified::c_api {

// `length` bytes of empty cells for the caller to fill.
absl::StatusOr<Array> AllocateStringCells(size_t length);

// Cells that own a copy of the strings.
absl::StatusOr<Array> EncodeStrings(const Array& strings);

// A copy of the strings in `cells`, which the caller may have filled wrongly.
absl::StatusOr<Array> DecodeStrings(const Array& cells, const Shape& shape);

}  // namespace unified::c_api

#endif  // UNIFIED_API_SRC_C_API_STRINGS_H_
