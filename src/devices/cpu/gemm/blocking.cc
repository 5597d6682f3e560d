#include "devices/cpu/gemm/blocking.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "core/interruption.h"
#include "core/rounding.h"

namespace unified::gemm {
namespace {

constexpr int64_t kCacheLine = 64;

// Rows that lie within so few bytes cannot evict each other from the
// first-level cache, and need no packing.
constexpr int64_t kCompactBytes = 32 << 10;

// Memory streams fastest through a few long rows at a time. So a large, wide b
// that few rows of a will use is swept in pieces of that shape.
constexpr int64_t kSweepMostRowsOfA = 16;
constexpr int64_t kSweepLeastBytes = 1 << 20;
constexpr int64_t kSweepLeastRowBytes = 2 << 10;
constexpr int64_t kSweepDepth = 16;
constexpr int64_t kSweepRowBytes = 16 << 10;

// Contiguous columns are read in groups this wide, each from top to bottom.
constexpr int64_t kColumnGroupBytes = 64;

// A transposed a is packed this many rows at a time.
constexpr int64_t kStripRows = 48;

// An interruption is noticed after at most this many rows of a block.
constexpr int64_t kMostRowsAtOnce = 4 * kStripRows;

// A matrix is not kept packed if padding would make it this many times as
// large.
constexpr int64_t kMostPaddingFactor = 4;

int64_t PadTo(int64_t value, int64_t power_of_two) {
  return (value + power_of_two - 1) & -power_of_two;
}

// Columns that fill less than one panel take only the vectors that they need.
int64_t PaddedColumns(const Routines& routines, int64_t columns) {
  return PadTo(columns, columns < routines.panel_width ? routines.lanes
                                                       : routines.panel_width);
}

Panels PackedPanels(const Routines& routines, const std::byte* data,
                    int64_t depth, int64_t columns) {
  const int64_t row_stride =
      std::min(PaddedColumns(routines, columns), routines.panel_width) *
      routines.element_size;
  return {data, row_stride, depth * row_stride};
}

bool IsCompact(int64_t depth, int64_t stride) {
  return std::abs(stride) <= kCompactBytes / depth;
}

// How many rows of so many columns to finish before the epilogue takes them.
int64_t EpilogueRows(int64_t columns) {
  return RoundUp(std::max<int64_t>(Epilogue::kPartElements / columns, 1),
                 kTileRows);
}

}  // namespace

// All rows of a pass over a block of b, so it gets half the second-level cache.
// That has 512 KiB or more, and twice as much where vectors fill a cache line.
// One that is already packed shares that with the next, which is being fetched.
int64_t BlockColumns(const Routines& routines, int64_t k, bool is_packed) {
  const bool wide = routines.lanes * routines.element_size >= kCacheLine;
  const int64_t block_bytes = (wide ? 512 : 256) << (is_packed ? 9 : 10);
  // A shallow block is wider, as far as a tile of rows of c fits the first
  // level.
  constexpr int64_t kMostRowBytes = 4 << 10;
  const int64_t row_bytes =
      std::min(block_bytes / std::min(k, kDepthBlock), kMostRowBytes);
  return (row_bytes / routines.element_size) & -routines.panel_width;
}

Panels Pack(const Routines& routines, Matrix source, int64_t depth,
            int64_t columns, std::byte* data) {
  const Panels panels = PackedPanels(routines, data, depth, columns);
  routines.pack(
      {source, depth, columns, data, panels.row_stride, panels.panel_stride});
  return panels;
}

int64_t PackedSize(const Routines& routines, int64_t k, int64_t n) {
  return k * PaddedColumns(routines, n) * routines.element_size;
}

void PackWhole(const Routines& routines, Matrix b, int64_t k, int64_t n,
               std::byte* packed) {
  for (int64_t first = 0; first < k; first += kDepthBlock) {
    Pack(routines, b.From(first, 0), std::min(kDepthBlock, k - first), n,
         packed + PackedSize(routines, first, n));
  }
}

bool IsWorthPacking(const Routines& routines, int64_t n) {
  return PaddedColumns(routines, n) <= kMostPaddingFactor * n;
}

bool IsWorthPacking(const Routines& routines, const Array* constant,
                    int64_t n) {
  return constant != nullptr && !constant->buffer()->is_borrowed() &&
         IsWorthPacking(routines, n);
}

Panels BlockOfWhole(const Routines& routines, const std::byte* packed,
                    const Product& product, int64_t row, int64_t column) {
  const int64_t depth = std::min(kDepthBlock, product.k - row);
  const int64_t offset = PackedSize(routines, row, product.n) +
                         (column * depth * routines.element_size);
  return PackedPanels(routines, packed + offset, depth, product.n);
}

Lookahead BlockAfter(const Routines& routines, const std::byte* packed,
                     const Product& product, int64_t row,
                     const Region& region) {
  // A single tile of rows waits for the memory in any case.
  if (region.rows <= kTileRows) return {packed, 0};
  const bool is_last = row + kDepthBlock >= product.k;
  const int64_t column =
      is_last ? region.column + region.columns : region.column;
  // What follows the whole may be the next matrix of a batch.
  const std::byte* start =
      column < product.n ? BlockOfWhole(routines, packed, product,
                                        is_last ? 0 : row + kDepthBlock, column)
                               .data
                         : packed + PackedSize(routines, product.k, product.n);
  // The next block is about as large as this one, which each tile of rows reads
  // once.
  const int64_t tile_row_bytes = routines.panel_width * routines.element_size;
  const int64_t step = DivideRoundingUp(Lookahead::kDepth * tile_row_bytes,
                                        region.rows / kTileRows);
  return {start, std::min(step, Lookahead::kLine)};
}

Blocking::Access Blocking::ChooseAccess(const Routines& routines,
                                        const Product& product) {
  const Matrix& b = product.b;
  if (b.column_stride == routines.element_size) {
    const int64_t row_size = product.n * routines.element_size;
    if (product.m <= kSweepMostRowsOfA && row_size >= kSweepLeastRowBytes &&
        product.k > kSweepLeastBytes / row_size) {
      return Access::kRowsInSweeps;
    }
    if (product.m <= kTileRows ||
        (product.n % routines.lanes == 0 &&
         IsCompact(std::min(product.k, kDepthBlock), b.row_stride))) {
      return Access::kRowsInPlace;
    }
  } else if (b.row_stride == routines.element_size && product.m <= kTileRows &&
             routines.multiply_by_columns != nullptr) {
    return Access::kColumnsInPlace;
  }
  return Access::kPackedPerBlock;
}

Blocking::Blocking(const Routines& routines, const Product& product,
                   const std::byte* packed_b)
    : routines_(routines),
      packed_b_(packed_b),
      access_(packed_b != nullptr ? Access::kPrepacked
                                  : ChooseAccess(routines, product)),
      block_columns_(BlockColumns(routines, product.k, packed_b != nullptr)) {
  const int64_t size = routines.element_size;
  const int64_t depth = std::min(product.k, kDepthBlock);
  const int64_t ragged_size =
      PackedSize(routines, depth, product.n % routines.lanes);
  switch (access_) {
    case Access::kPrepacked:
    case Access::kRowsInPlace:
      // One tile of rows uses each element of b once, and needs no blocks.
      if (product.m <= kTileRows) block_columns_ = product.n;
      if (access_ == Access::kRowsInPlace) b_scratch_size_ = ragged_size;
      break;
    case Access::kRowsInSweeps:
      block_columns_ = kSweepRowBytes / size;
      b_scratch_size_ = std::max(
          ragged_size, product.m * std::min(product.n, block_columns_) * size);
      break;
    case Access::kColumnsInPlace:
      block_columns_ = kColumnGroupBytes / size;
      [[fallthrough]];
    case Access::kPackedPerBlock:
      b_scratch_size_ =
          PackedSize(routines, depth, std::min(product.n, block_columns_));
      break;
  }
  b_scratch_size_ = PadTo(b_scratch_size_, kCacheLine);
  if (product.m > 1 && product.a.row_stride == size &&
      !IsCompact(depth, product.a.column_stride)) {
    a_scratch_size_ = PadTo(depth * kStripRows * size, kCacheLine);
  }
}

// The micro-kernel reads a in place, unless each step along k would take it to
// a cache line of its own, far from the last.
template <typename Finish>
void Blocking::MultiplyByPanels(const BlockProduct& block, int64_t strip_rows,
                                std::byte* scratch, Finish finish) const {
  strip_rows =
      a_scratch_size_ > 0 ? kStripRows : std::min(strip_rows, kMostRowsAtOnce);
  const int64_t size = routines_.element_size;
  BlockProduct strip = block;
  for (int64_t row = 0; row < block.rows; row += strip_rows) {
    if (row > 0 && Interruption::IsRequested()) return;
    strip.rows = std::min(strip_rows, block.rows - row);
    strip.a = block.a.From(row, 0);
    strip.c = block.c + (row * block.c_row_stride);
    if (a_scratch_size_ > 0) {
      // Panels that lie side by side form an ordinary matrix.
      routines_.pack({strip.a.Transposed(), block.depth, strip.rows, scratch,
                      kStripRows * size, routines_.panel_width * size});
      strip.a = {scratch, size, kStripRows * size};
    }
    routines_.multiply(strip);
    finish(row, strip.rows);
  }
}

void Blocking::Multiply(const Product& product, const Region& region,
                        const Workspace& workspace) const {
  const int64_t end = region.column + region.columns;
  for (int64_t column = region.column; column < end; column += block_columns_) {
    FinishColumns(product,
                  {region.row, region.rows, column,
                   std::min(block_columns_, end - column)},
                  workspace);
  }
}

// Goes through all of k, so that the region holds finished sums afterwards.
void Blocking::FinishColumns(const Product& product, const Region& region,
                             const Workspace& workspace) const {
  const int64_t size = routines_.element_size;
  for (int64_t first = 0; first < product.k; first += kDepthBlock) {
    if (Interruption::IsRequested()) return;
    const bool finishes =
        first + kDepthBlock >= product.k && workspace.epilogue.exists();
    const auto finish = [&](int64_t row, int64_t rows) {
      if (!finishes) return;
      workspace.epilogue.Apply(workspace.first_row + region.row + row, rows,
                               region.column, region.columns);
    };
    BlockProduct block = {
        .rows = region.rows,
        .depth = std::min(kDepthBlock, product.k - first),
        .columns = region.columns,
        .a = product.a.From(region.row, first),
        .b = {},
        .c = product.c + (((region.row * product.n) + region.column) * size),
        .c_row_stride = product.n * size,
        .accumulate = first > 0};
    Lookahead ahead;
    if (access_ == Access::kPrepacked) {
      block.b =
          BlockOfWhole(routines_, packed_b_, product, first, region.column);
      ahead = BlockAfter(routines_, packed_b_, product, first, region);
      block.ahead = &ahead;
    } else {
      const Matrix b = product.b.From(first, region.column);
      const int64_t done = MultiplyInPlace(block, b, workspace.scratch);
      if (done == block.columns) {
        finish(0, region.rows);
        continue;
      }
      block.columns -= done;
      block.c += done * size;
      block.b = Pack(routines_, b.From(0, done), block.depth, block.columns,
                     workspace.scratch + a_scratch_size_);
    }
    MultiplyByPanels(block,
                     finishes ? EpilogueRows(region.columns) : block.rows,
                     workspace.scratch, finish);
  }
}

int64_t Blocking::MultiplyInPlace(BlockProduct block, Matrix b,
                                  std::byte* scratch) const {
  if (access_ == Access::kColumnsInPlace) {
    return routines_.multiply_by_columns(block, b);
  }
  if (access_ == Access::kPackedPerBlock || block.columns < routines_.lanes) {
    return 0;
  }
  block.columns &= -routines_.lanes;
  block.b = {b.data, b.row_stride, routines_.panel_width * b.column_stride};
  if (access_ == Access::kRowsInSweeps) {
    Sweep(block, scratch);
  } else {
    MultiplyByPanels(block, block.rows, scratch, [](int64_t, int64_t) {});
  }
  return block.columns;
}

// Between sweeps the sums wait in scratch memory, which keeps their order.
void Blocking::Sweep(const BlockProduct& block, std::byte* scratch) const {
  std::byte* sums = scratch + a_scratch_size_;
  for (int64_t first = 0; first < block.depth; first += kSweepDepth) {
    BlockProduct sweep = block;
    sweep.depth = std::min(kSweepDepth, block.depth - first);
    sweep.a = block.a.From(0, first);
    sweep.b.data += first * block.b.row_stride;
    if (first > 0) sweep.partial_sums = sums;
    if (first + sweep.depth < block.depth) {
      sweep.c = sums;
      sweep.c_row_stride = block.columns * routines_.element_size;
      sweep.accumulate = false;
    }
    routines_.multiply(sweep);
  }
}

}  // namespace unified::gemm
