// How a Map's elements are cut into tiles, and how a tile of an input is read.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_MAP_TILING_H_
#define UNIFIED_API_SRC_DEVICES_CPU_MAP_TILING_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "core/program/view.h"

namespace unified {

// Whether all elements of `view` are the same one.
bool IsUniform(const View& view);

// A tile is up to `chunk` consecutive positions along `axis`, with all of every
// later axis. So it is one run of a dense view.
struct Tiling {
  // Tiles of `dims` that come near to `capacity` elements, but have no more.
  static Tiling Of(absl::Span<const int64_t> dims, int64_t capacity);

  // The part of `view` in the first tile. No tile is larger.
  View FirstTile(const View& view) const;

  int axis = 0;
  int64_t chunk = 1;
  // The elements at one position along `axis`.
  int64_t slice_size = 1;
  // The tiles that it takes to cover `axis` once.
  int64_t tiles_per_line = 1;
  int64_t num_tiles = 1;
};

// Copies the elements of a tile that is neither dense nor uniform into one run.
class TileGather {
 public:
  // The destination must have this many bytes to spare after the elements.
  static constexpr size_t kSlack = 32;

  // `tile` holds no strings.
  explicit TileGather(const View& tile);

  // Copies the first `count` elements: whole rows, or a part of the first.
  void operator()(const char* source, int64_t count, char* destination) const {
    const int64_t length = std::min(count, row_length_);
    copy_rows_(source, absl::MakeConstSpan(row_offsets_.data(), count / length),
               length, stride_, destination);
  }

 private:
  using CopyRows = void (*)(const char* source,
                            absl::Span<const int64_t> offsets, int64_t length,
                            int64_t stride, char* destination);

  CopyRows copy_rows_;
  // In bytes, for each row along the last axis.
  std::vector<int64_t> row_offsets_;
  int64_t row_length_;
  int64_t stride_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_DEVICES_CPU_MAP_TILING_H_
