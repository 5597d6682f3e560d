// For host kernels: making arrays, and moving elements of any dtype.

#ifndef UNIFIED_API_SRC_OPS_HOST_ARRAYS_H_
#define UNIFIED_API_SRC_OPS_HOST_ARRAYS_H_

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/op_context.h"
#include "unified_api/array.h"

namespace unified {

// Zeros, false or empty strings.
absl::StatusOr<Array> ZeroArray(DType dtype, Shape shape);

absl::StatusOr<Array> IntVector(absl::Span<const int64_t> values,
                                DType dtype = kInt64);
absl::StatusOr<Array> StringVector(absl::Span<const std::string_view> values);

// The only element of a string array.
inline const std::string& StringIn(const Array& scalar) {
  return scalar.values<std::string>()[0];
}

// The memory of a number, or the characters of a string.
std::string_view BytesOfElement(const Array& array, int64_t i);

// The arrays have one dtype, and both ranges lie within them.
void CopyElements(const Array& from, int64_t first, int64_t count, Array& to,
                  int64_t at);

// An array of `shape` that has, for each of `rows`, as many elements: that row
// of `source`, or for a negative number `fallback`. That is one element, or one
// row, or as large as the result; without a value it stands for zeros.
absl::StatusOr<Array> TakeRows(const Array& source,
                               absl::Span<const int64_t> rows, Shape shape,
                               const Array& fallback = {});

// Sets the outputs from `first` on, unless one of the values is a failure.
absl::Status SetOutputs(KernelContext& c,
                        std::initializer_list<absl::StatusOr<Array>> values,
                        int first = 0);

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_HOST_ARRAYS_H_
