// A sparse tensor is three inputs: a matrix of indices, a vector of as many
// values, and its shape. Its entries may come in any order.

#ifndef UNIFIED_API_SRC_OPS_SPARSE_SPARSE_TENSOR_H_
#define UNIFIED_API_SRC_OPS_SPARSE_SPARSE_TENSOR_H_

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/shape_inference.h"
#include "ops/working_memory.h"

namespace unified {

inline constexpr std::string_view kAnyElementAttr = "T: {number, bool, string}";

// Either may be kAny.
struct SparseSizes {
  int64_t count;
  int64_t rank;
};

// Stands for a part that an op does not take.
inline constexpr int kNoInput = -1;

// Checks that the shapes of these inputs agree.
absl::StatusOr<SparseSizes> SparseSizesOf(const ShapeContext& c, int indices,
                                          int values, int shape);

// Sets the shapes of the first two or three outputs.
void SetSparseOutputs(ShapeContext& c, SparseSizes sizes);

// One position along each axis.
using Coordinates = absl::Span<const int64_t>;

// Row `i` of an int64 matrix.
inline Coordinates CoordinatesAt(const Array& indices, int64_t i) {
  const auto rank = static_cast<size_t>(indices.shape()[1]);
  return {static_cast<const int64_t*>(indices.data()) + i * rank, rank};
}

// The place of an element in row-major order. It must lie within the shape,
// which must not be too large for a tensor.
int64_t OffsetOf(Coordinates position, absl::Span<const int64_t> shape);

// Fails if a size is negative, or if an entry lies outside the shape. That
// may have only the leading axes.
absl::Status CheckWithin(const Array& indices, absl::Span<const int64_t> shape);

// The numbers of the entries in row-major order. Equal ones keep their order.
WorkingVector<int64_t> SortedEntries(const Array& indices);

// Sets the first two outputs to the `entries` of a sparse tensor.
absl::Status SetEntries(KernelContext& c, const Array& indices,
                        const Array& values, absl::Span<const int64_t> entries);

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_SPARSE_SPARSE_TENSOR_H_
