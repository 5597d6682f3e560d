#include "devices/cpu/map/tiling.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <type_traits>

#include "core/rounding.h"

namespace unified {
namespace {

// Tiles of a multiple of this many elements have no tail on any target.
constexpr int64_t kWholeVectors = 16;

template <size_t kSize>
void CopyStridedRows(const char* source, absl::Span<const int64_t> offsets,
                     int64_t length, int64_t stride, char* destination) {
  for (const int64_t offset : offsets) {
    for (int64_t i = 0; i < length; ++i, destination += kSize) {
      std::memcpy(destination, source + offset + i * stride, kSize);
    }
  }
}

void CopyDenseRows(const char* source, absl::Span<const int64_t> offsets,
                   int64_t length, int64_t stride, char* destination) {
  for (const int64_t offset : offsets) {
    std::memcpy(destination, source + offset, length * stride);
    destination += length * stride;
  }
}

// Writes whole blocks. The next row covers what ran over, or the slack does.
template <size_t kSize>
void RepeatAlongRows(const char* source, absl::Span<const int64_t> offsets,
                     int64_t length, int64_t /*stride*/, char* destination) {
  using Word = std::conditional_t<
      kSize == 1, uint8_t,
      std::conditional_t<kSize == 2, uint16_t,
                         std::conditional_t<kSize == 4, uint32_t, uint64_t>>>;
  const size_t row_size = length * kSize;
  for (const int64_t offset : offsets) {
    Word element;
    std::memcpy(&element, source + offset, kSize);
    for (size_t done = 0; done < row_size; done += TileGather::kSlack) {
#pragma GCC unroll 32
      for (size_t i = 0; i < TileGather::kSlack; i += kSize) {
        std::memcpy(destination + done + i, &element, kSize);
      }
    }
    destination += row_size;
  }
}

template <size_t kSize>
auto ChooseCopy(int64_t length, int64_t stride) {
  // Below this, a call of memcpy costs more than it saves.
  constexpr int64_t kLongRow = 8;
  if constexpr (kSize <= sizeof(uint64_t)) {
    if (stride == 0) return &RepeatAlongRows<kSize>;
  }
  return stride == 1 && length >= kLongRow ? &CopyDenseRows
                                           : &CopyStridedRows<kSize>;
}

}  // namespace

bool IsUniform(const View& view) {
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (view.dims[axis] > 1 && view.strides[axis] != 0) return false;
  }
  return true;
}

Tiling Tiling::Of(absl::Span<const int64_t> dims, int64_t capacity) {
  Tiling tiling;
  tiling.axis = static_cast<int>(dims.size()) - 1;
  while (tiling.axis > 0 && tiling.slice_size * dims[tiling.axis] <= capacity) {
    tiling.slice_size *= dims[tiling.axis--];
  }
  const int64_t size = dims[tiling.axis];
  tiling.chunk = std::min(size, capacity / tiling.slice_size);
  const int64_t multiple =
      kWholeVectors / std::gcd(kWholeVectors, tiling.slice_size);
  if (tiling.chunk < size && tiling.chunk > multiple)
    tiling.chunk -= tiling.chunk % multiple;
  tiling.tiles_per_line = DivideRoundingUp(size, tiling.chunk);
  tiling.num_tiles = tiling.tiles_per_line;
  for (int i = 0; i < tiling.axis; ++i) tiling.num_tiles *= dims[i];
  return tiling;
}

View Tiling::FirstTile(const View& view) const {
  View tile = view;
  std::fill_n(tile.dims.begin(), axis, 1);
  tile.dims[axis] = chunk;
  return tile;
}

TileGather::TileGather(const View& tile)
    : row_offsets_{0}, row_length_(tile.dims.back()) {
  const auto size = static_cast<int64_t>(ElementSize(tile.dtype));
  const int64_t stride = tile.strides.back();
  stride_ = stride * size;
  copy_rows_ = size == 1   ? ChooseCopy<1>(row_length_, stride)
               : size == 2 ? ChooseCopy<2>(row_length_, stride)
               : size == 4 ? ChooseCopy<4>(row_length_, stride)
               : size == 8 ? ChooseCopy<8>(row_length_, stride)
                           : ChooseCopy<16>(row_length_, stride);
  for (int axis = tile.rank() - 2; axis >= 0; --axis) {
    const size_t block = row_offsets_.size();
    row_offsets_.resize(block * tile.dims[axis]);
    for (size_t row = block; row < row_offsets_.size(); ++row) {
      row_offsets_[row] = row_offsets_[row - block] + tile.strides[axis] * size;
    }
  }
}

}  // namespace unified
