// Strided windows onto the storages of a program. Making one costs nothing at
// run time, so transposes, slices and broadcasts need no step of their own.

#ifndef UNIFIED_API_SRC_CORE_PROGRAM_VIEW_H_
#define UNIFIED_API_SRC_CORE_PROGRAM_VIEW_H_

#include <cstdint>
#include <optional>

#include "absl/types/span.h"
#include "unified_api/dtype.h"
#include "unified_api/shape.h"

namespace unified {

// Element (i, j, ...) lies at `offset + i * strides[0] + j * strides[1] + ...`,
// counted in elements of `dtype`. Strides may be zero or negative.
struct View {
  // Row-major from the start of `storage`.
  static View Dense(int storage, DType dtype, Dims dims);

  int rank() const { return static_cast<int>(dims.size()); }
  int64_t num_elements() const;
  // Whether the elements lie one after another in row-major order.
  bool is_dense() const;

  friend bool operator==(const View&, const View&) = default;

  int storage = -1;
  DType dtype = DType::kInvalid;
  Dims dims = {};
  Dims strides = {};
  int64_t offset = 0;
};

// The arguments of all these must be valid: shape rules have checked them.

// Repeats `view` to fill `dims`, as NumPy broadcasts.
View Broadcast(const View& view, absl::Span<const int64_t> dims);

// Axis i of the result is axis `order[i]` of `view`.
View Permute(const View& view, absl::Span<const int64_t> order);

// Swaps the last two axes.
View TransposeMatrices(const View& view);

// `count` positions along `axis`, from `start`, `step` apart.
View SliceAxis(const View& view, int axis, int64_t start, int64_t count,
               int64_t step = 1);

// The same elements in row-major order under other dims, if strides can say so.
std::optional<View> TryReshape(const View& view,
                               absl::Span<const int64_t> dims);

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_PROGRAM_VIEW_H_
