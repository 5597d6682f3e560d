#include "devices/cpu/gemm/blocking.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

namespace unified::gemm {
namespace {

constexpr int64_t kCacheLine = 64;

// A block of b has rows of this many bytes. All rows of a pass over it, so it
// must stay in the second-level cache, which has 512 KiB or more.
constexpr int64_t kBlockRowBytes = 1024;

// Packing b does not pay for so few rows of a, or for a b whose rows all lie in
// so few bytes that they cannot evict each other from the first-level cache.
constexpr int64_t kFewRows = kTileRows;
constexpr int64_t kCompactBytes = 32 << 10;

// A transposed a is packed this many rows at a time.
constexpr int64_t kStripRows = 48;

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

Panels Pack(const Routines& routines, Matrix source, int64_t depth,
            int64_t columns, std::byte* data) {
  const Panels panels = PackedPanels(routines, data, depth, columns);
  routines.pack(
      {source, depth, columns, data, panels.row_stride, panels.panel_stride});
  return panels;
}

bool IsCompact(int64_t depth, int64_t stride) {
  return std::abs(stride) <= kCompactBytes / depth;
}

}  // namespace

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

Blocking::Blocking(const Routines& routines, const Product& product,
                   const std::byte* packed_b)
    : routines_(routines), packed_b_(packed_b) {
  const int64_t depth = std::min(product.k, kDepthBlock);
  const auto scratch_for = [&](int64_t columns) {
    return PadTo(PackedSize(routines, depth, columns), kCacheLine);
  };
  const bool few_rows = product.m <= kFewRows;
  const int64_t ragged_columns = product.n % routines.lanes;
  // Few rows use each element of b once, so blocks of columns gain nothing.
  block_columns_ =
      few_rows ? product.n : kBlockRowBytes / routines.element_size;
  if (packed_b != nullptr) {
    source_ = Source::kPrepacked;
  } else if (product.b.column_stride == routines.element_size &&
             (few_rows || (ragged_columns == 0 &&
                           IsCompact(depth, product.b.row_stride)))) {
    source_ = Source::kInPlace;
    b_scratch_size_ = scratch_for(ragged_columns);
  } else {
    source_ = Source::kPackedPerBlock;
    if (few_rows) block_columns_ = std::max<int64_t>(routines.panel_width, 32);
    b_scratch_size_ = scratch_for(std::min(product.n, block_columns_));
  }
  if (product.m > 1 && product.a.row_stride == routines.element_size &&
      !IsCompact(depth, product.a.column_stride)) {
    a_scratch_size_ =
        PadTo(depth * kStripRows * routines.element_size, kCacheLine);
  }
}

void Blocking::Multiply(const Product& product, const Region& region,
                        std::byte* scratch) const {
  for (int64_t done = 0; done < region.columns; done += block_columns_) {
    FinishColumns(product,
                  {region.row, region.rows, region.column + done,
                   std::min(block_columns_, region.columns - done)},
                  scratch);
  }
}

// Goes through all of k, so that the region holds finished sums afterwards.
void Blocking::FinishColumns(const Product& product, const Region& region,
                             std::byte* scratch) const {
  const int64_t size = routines_.element_size;
  for (int64_t first = 0; first < product.k; first += kDepthBlock) {
    BlockProduct block = {
        .rows = region.rows,
        .depth = std::min(kDepthBlock, product.k - first),
        .columns = region.columns,
        .a = product.a.From(region.row, first),
        .b = {},
        .c = product.c + (((region.row * product.n) + region.column) * size),
        .c_row_stride = product.n * size,
        .accumulate = first > 0};
    if (source_ == Source::kPrepacked) {
      const int64_t offset = PackedSize(routines_, first, product.n) +
                             (region.column * block.depth * size);
      block.b =
          PackedPanels(routines_, packed_b_ + offset, block.depth, product.n);
      MultiplyByPanels(block, scratch);
    } else {
      MultiplyByMatrix(block, product.b.From(first, region.column), scratch);
    }
  }
}

void Blocking::MultiplyByMatrix(BlockProduct& block, Matrix b,
                                std::byte* scratch) const {
  if (source_ == Source::kInPlace) {
    // Columns that do not fill a vector cannot be read in place.
    const int64_t ragged_columns = block.columns & (routines_.lanes - 1);
    block.columns -= ragged_columns;
    block.b = {b.data, b.row_stride, routines_.panel_width * b.column_stride};
    if (block.columns > 0) MultiplyByPanels(block, scratch);
    if (ragged_columns == 0) return;
    b = b.From(0, block.columns);
    block.c += block.columns * routines_.element_size;
    block.columns = ragged_columns;
  }
  block.b =
      Pack(routines_, b, block.depth, block.columns, scratch + a_scratch_size_);
  MultiplyByPanels(block, scratch);
}

// The micro-kernel reads a in place, unless each step along k would take it to
// a cache line of its own, far from the last.
void Blocking::MultiplyByPanels(const BlockProduct& block,
                                std::byte* scratch) const {
  if (a_scratch_size_ == 0) {
    routines_.multiply(block);
    return;
  }
  const int64_t size = routines_.element_size;
  const int64_t strip_stride = kStripRows * size;
  for (int64_t row = 0; row < block.rows; row += kStripRows) {
    BlockProduct strip = block;
    strip.rows = std::min(kStripRows, block.rows - row);
    strip.a = {scratch, size, strip_stride};
    strip.c += row * block.c_row_stride;
    // Panels that lie side by side form an ordinary matrix.
    routines_.pack({block.a.From(row, 0).Transposed(), block.depth, strip.rows,
                    scratch, strip_stride, routines_.panel_width * size});
    routines_.multiply(strip);
  }
}

}  // namespace unified::gemm
