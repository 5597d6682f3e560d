// The inner loops of matrix products, for one dtype and instruction set. The
// code above them knows elements only by their size, so strides are in bytes.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_GEMM_ROUTINES_H_
#define UNIFIED_API_SRC_DEVICES_CPU_GEMM_ROUTINES_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "devices/cpu/simd.h"
#include "unified_api/dtype.h"

namespace unified::gemm {

struct Matrix {
  // The part that starts at this element.
  Matrix From(int64_t row, int64_t column) const {
    return {data + (row * row_stride) + (column * column_stride), row_stride,
            column_stride};
  }
  Matrix Transposed() const { return {data, column_stride, row_stride}; }

  const std::byte* data;
  int64_t row_stride;
  int64_t column_stride;
};

// A right-hand side cut into panels of Routines::panel_width columns. The
// elements of a panel's row are adjacent, and readable up to a whole vector.
struct Panels {
  const std::byte* data;
  int64_t row_stride;
  int64_t panel_stride;
};

// A left factor whose rows lie in pieces, as a convolution's patches do. The
// next `depths[i]` elements of row r start at `starts[i * rows + r]`.
struct Runs {
  int64_t count;
  const int64_t* depths;
  const std::byte* const* starts;
  int64_t rows;
};

// Memory to ask for, a little at a time, so that it is in the cache when its
// turn comes. It need not exist.
struct Lookahead {
  static constexpr int64_t kLine = 64;
  static constexpr int64_t kDepth = 4;

  const std::byte* next = nullptr;
  // It moves on so far, at most a line, for every kDepth steps of a tile along
  // k.
  int64_t step = 0;
};

// c[rows, columns] = a[rows, depth] * b[depth, columns], or += if `accumulate`.
//
// Each element's products are summed from zero in the order of k, and the sum
// is then stored or added. So the bits do not depend on how rows and columns
// are divided into blocks, nor on which of the two factors is on the left.
struct BlockProduct {
  // The rows of an ordinary matrix are one run each.
  int64_t num_runs() const { return a_runs != nullptr ? a_runs->count : 1; }
  int64_t RunDepth(int64_t run) const {
    return a_runs != nullptr ? a_runs->depths[run] : depth;
  }
  const std::byte* RunStart(int64_t run, int64_t row) const {
    return a_runs != nullptr ? a_runs->starts[(run * a_runs->rows) + row]
                             : a.From(row, 0).data;
  }

  int64_t rows;
  int64_t depth;
  int64_t columns;
  Matrix a;
  Panels b;
  std::byte* c;
  int64_t c_row_stride;
  bool accumulate;
  // If not null, the sums go on from these instead of starting from zero. They
  // form a dense matrix, and `columns` must be a whole number of vectors.
  const std::byte* partial_sums = nullptr;
  // If not null, these stand in for `a`, of which only the column stride
  // counts.
  const Runs* a_runs = nullptr;
  // May be null. It is moved on.
  Lookahead* ahead = nullptr;
};

// Copies source[depth, columns] into panels, and pads their rows with zeros.
struct BlockCopy {
  Matrix source;
  int64_t depth;
  int64_t columns;
  std::byte* panels;
  int64_t row_stride;
  int64_t panel_stride;
};

// The rows of c that `multiply` prefers to compute together.
inline constexpr int kTileRows = 6;

struct Routines {
  int64_t element_size;
  // The elements in a vector and in a panel's row; both are powers of two.
  int64_t lanes;
  int64_t panel_width;
  void (*pack)(const BlockCopy&);
  void (*multiply)(const BlockProduct&);
  // May be null. For at most kTileRows rows, and a `b` with contiguous columns
  // that stands in for the block's panels. Returns how many columns it did.
  int64_t (*multiply_by_columns)(const BlockProduct&, Matrix b) = nullptr;
};

// Null unless `dtype` is float or double.
const Routines* VectorRoutines(DType dtype, SimdTarget target);
// Null unless `dtype` is int32, int64 or complex.
const Routines* PlainRoutines(DType dtype);

// The address of an element in the panels that `copy` fills.
template <typename T, int kPanelWidth>
T* PackedAt(const BlockCopy& copy, int64_t row, uint64_t column) {
  const auto panel = static_cast<int64_t>(column / kPanelWidth);
  return reinterpret_cast<T*>(copy.panels + (panel * copy.panel_stride) +
                              (row * copy.row_stride)) +
         (column % kPanelWidth);
}

// Does the part of `copy` from `first_column`, a multiple of kLanes, onwards.
template <typename T, int kLanes, int kPanelWidth>
void PackOneByOne(const BlockCopy copy, int64_t first_column) {
  for (int64_t column = first_column; column < copy.columns; column += kLanes) {
    const int64_t count = std::min<int64_t>(kLanes, copy.columns - column);
    for (int64_t row = 0; row < copy.depth; ++row) {
      T* out = PackedAt<T, kPanelWidth>(copy, row, column);
      std::fill_n(out, kLanes, T());
      for (int64_t i = 0; i < count; ++i) {
        out[i] =
            *reinterpret_cast<const T*>(copy.source.From(row, column + i).data);
      }
    }
  }
}

}  // namespace unified::gemm

#endif  // UNIFIED_API_SRC_DEVICES_CPU_GEMM_ROUTINES_H_
