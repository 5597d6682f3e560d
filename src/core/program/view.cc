#include "core/program/view.h"

#include <cstdint>
#include <optional>
#include <utility>

namespace unified {

View View::Dense(int storage, DType dtype, Dims dims) {
  Dims strides(dims.size());
  // Unsigned, so that a size that the program is about to refuse cannot trap.
  uint64_t stride = 1;
  for (size_t axis = dims.size(); axis-- > 0;) {
    strides[axis] = static_cast<int64_t>(stride);
    stride *= dims[axis];
  }
  return {storage, dtype, std::move(dims), std::move(strides)};
}

int64_t View::num_elements() const {
  uint64_t count = 1;
  for (const int64_t size : dims) count *= size;
  return static_cast<int64_t>(count);
}

bool View::is_dense() const {
  if (num_elements() == 0) return true;
  uint64_t stride = 1;
  for (int axis = rank(); axis-- > 0;) {
    if (dims[axis] != 1 && strides[axis] != static_cast<int64_t>(stride))
      return false;
    stride *= dims[axis];
  }
  return true;
}

View Broadcast(const View& view, absl::Span<const int64_t> dims) {
  View result{view.storage, view.dtype, Dims(dims.begin(), dims.end()),
              Dims(dims.size(), 0), view.offset};
  const int added = result.rank() - view.rank();
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (view.dims[axis] == dims[added + axis])
      result.strides[added + axis] = view.strides[axis];
  }
  return result;
}

View Permute(const View& view, absl::Span<const int64_t> order) {
  View result = view;
  for (int axis = 0; axis < view.rank(); ++axis) {
    result.dims[axis] = view.dims[order[axis]];
    result.strides[axis] = view.strides[order[axis]];
  }
  return result;
}

View TransposeMatrices(const View& view) {
  View result = view;
  const int last = view.rank() - 1;
  std::swap(result.dims[last - 1], result.dims[last]);
  std::swap(result.strides[last - 1], result.strides[last]);
  return result;
}

View SliceAxis(const View& view, int axis, int64_t start, int64_t count,
               int64_t step) {
  View result = view;
  result.dims[axis] = count;
  if (count > 0) result.offset += start * view.strides[axis];
  // With fewer than two positions the step is never taken, and may be huge.
  if (count > 1) result.strides[axis] *= step;
  return result;
}

std::optional<View> TryReshape(const View& view,
                               absl::Span<const int64_t> dims) {
  View result =
      View::Dense(view.storage, view.dtype, Dims(dims.begin(), dims.end()));
  result.offset = view.offset;
  if (view.is_dense()) return result;

  // From the innermost axis out, each run of evenly spaced elements must split
  // into whole axes of the result.
  int axis = result.rank();
  for (int source = view.rank(); source > 0;) {
    --source;
    if (view.dims[source] == 1) continue;
    const int64_t stride = view.strides[source];
    int64_t run = view.dims[source];
    while (source > 0 && (view.dims[source - 1] == 1 ||
                          view.strides[source - 1] == stride * run)) {
      run *= view.dims[--source];
    }
    int64_t covered = 1;
    while (covered < run) {
      result.strides[--axis] = stride * covered;
      covered *= dims[axis];
    }
    if (covered != run) return std::nullopt;
  }
  return result;
}

}  // namespace unified
