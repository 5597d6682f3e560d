#include "ops/sparse/sparse_tensor.h"

#include <algorithm>
#include <numeric>

#include "core/shapes.h"
#include "core/status.h"
#include "ops/host_arrays.h"
#include "ops/int_inputs.h"
#include "ops/working_memory.h"

namespace unified {
namespace {

absl::Status MergeLength(const ShapeContext& c, int input,
                         std::string_view name, const Shape& indices,
                         int64_t& length) {
  if (input == kNoInput) return absl::OkStatus();
  UNIFIED_RETURN_IF_ERROR(CheckVector(c, input, name));
  if (!c.shape(input).IsCompatibleWith({length})) {
    return InvalidArgument("for indices of shape ", indices, ", ", name,
                           " must have ", length, " elements, not ",
                           c.shape(input)[0]);
  }
  length = std::max(length, c.shape(input)[0]);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<SparseSizes> SparseSizesOf(const ShapeContext& c, int indices,
                                          int values, int shape) {
  const Shape& matrix = c.shape(indices);
  if (!matrix.IsCompatibleWith({kAny, kAny})) {
    return InvalidArgument("the indices must be a matrix, but have shape ",
                           matrix);
  }
  SparseSizes sizes = {matrix[0], matrix[1]};
  UNIFIED_RETURN_IF_ERROR(
      MergeLength(c, values, "the values", matrix, sizes.count));
  UNIFIED_RETURN_IF_ERROR(
      MergeLength(c, shape, "the dense shape", matrix, sizes.rank));
  if (sizes.rank > kMaxRank) {
    return InvalidArgument("the rank must be at most ", kMaxRank, ", but is ",
                           sizes.rank);
  }
  return sizes;
}

void SetSparseOutputs(ShapeContext& c, SparseSizes sizes) {
  c.set_output(0, {sizes.count, sizes.rank});
  c.set_output(1, {sizes.count});
  if (c.num_outputs() == 3) c.set_output(2, {sizes.rank});
}

int64_t OffsetOf(Coordinates position, absl::Span<const int64_t> shape) {
  int64_t offset = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    offset = offset * shape[axis] + position[axis];
  }
  return offset;
}

absl::Status CheckWithin(const Array& indices,
                         absl::Span<const int64_t> shape) {
  if (std::ranges::any_of(shape, [](int64_t size) { return size < 0; })) {
    return InvalidArgument("the dense shape [", Join(shape, ","),
                           "] has a negative size");
  }
  for (int64_t i = 0; i < indices.shape()[0] && !shape.empty(); ++i) {
    const Coordinates position = CoordinatesAt(indices, i);
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (position[axis] >= 0 && position[axis] < shape[axis]) continue;
      return InvalidArgument("entry ", i, " is at [", Join(position, ","),
                             "], outside the dense shape [", Join(shape, ","),
                             "]");
    }
  }
  return absl::OkStatus();
}

WorkingVector<int64_t> SortedEntries(const Array& indices) {
  WorkingVector<int64_t> entries(indices.shape()[0]);
  std::iota(entries.begin(), entries.end(), 0);
  const auto precedes = [&](int64_t a, int64_t b) {
    const Coordinates first = CoordinatesAt(indices, a);
    const Coordinates second = CoordinatesAt(indices, b);
    return first == second ? a < b : first < second;
  };
  if (!std::ranges::is_sorted(entries, precedes)) {
    std::ranges::sort(entries, precedes);
  }
  return entries;
}

absl::Status SetEntries(KernelContext& c, const Array& indices,
                        const Array& values,
                        absl::Span<const int64_t> entries) {
  const int64_t count = std::ssize(entries);
  return SetOutputs(c, {TakeRows(indices, entries, {count, indices.shape()[1]}),
                        TakeRows(values, entries, {count})});
}

}  // namespace unified
