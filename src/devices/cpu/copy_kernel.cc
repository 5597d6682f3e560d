#include "devices/cpu/copy_kernel.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "core/rounding.h"
#include "core/status.h"
#include "devices/cpu/copy_loops.h"
#include "devices/cpu/ranges.h"

namespace unified {
namespace {

using CopyAxes = absl::InlinedVector<CopyAxis, 4>;

// Tiles that are read across their rows are this many elements wide.
constexpr int64_t kCrossingColumns = 64;
// Plain runs of memory need no cache, and the C library is faster on long ones.
constexpr int64_t kRunBytes = int64_t{128} << 10;

// The fewest loops that make the copy, in the destination's order.
CopyAxes CoalescedAxes(const View& from, const View& to, int64_t element_size) {
  CopyAxes axes;
  for (int i = 0; i < to.rank(); ++i) {
    if (to.dims[i] == 1) continue;
    axes.push_back({to.dims[i], from.strides[i] * element_size,
                    to.strides[i] * element_size});
  }
  std::ranges::sort(
      axes, {}, [](const CopyAxis& axis) { return -std::abs(axis.to_stride); });
  CopyAxes merged;
  for (CopyAxis axis : axes) {
    if (!merged.empty() &&
        merged.back().from_stride == axis.size * axis.from_stride &&
        merged.back().to_stride == axis.size * axis.to_stride) {
      axis.size *= merged.back().size;
      merged.pop_back();
    }
    merged.push_back(axis);
  }
  return merged;
}

bool IsRun(const CopyAxis& axis, int64_t element_size) {
  return axis.from_stride == element_size && axis.to_stride == element_size;
}

// Treats a short innermost run as one element, and returns the size of that.
int64_t WidenElement(CopyAxes& axes, int64_t element_size) {
  if (axes.empty() || !IsRun(axes.back(), element_size)) return element_size;
  const int64_t bytes = axes.back().size * element_size;
  if (bytes > kMaxCopiedElementSize ||
      !std::has_single_bit(static_cast<uint64_t>(bytes))) {
    return element_size;
  }
  axes.pop_back();
  return bytes;
}

CopyAxis TakeInnermost(CopyAxes& axes) {
  if (axes.empty()) return {};
  const CopyAxis axis = axes.back();
  axes.pop_back();
  return axis;
}

// If the source is denser along another axis than along `columns`, makes that
// axis the innermost of `axes`, so that tiles use whole cache lines of both.
bool BringInCrossingAxis(CopyAxes& axes, const CopyAxis& columns) {
  auto* densest = axes.end();
  int64_t least = std::abs(columns.from_stride);
  for (auto* axis = axes.begin(); axis != axes.end(); ++axis) {
    const int64_t distance = std::abs(axis->from_stride);
    if (distance != 0 && distance < least) {
      least = distance;
      densest = axis;
    }
  }
  if (densest == axes.end()) return false;
  std::rotate(densest, densest + 1, axes.end());
  return true;
}

// Cuts the two innermost loops into tiles. The loops over the tiles, and those
// around them, form a grid whose cells are shared among threads.
class CopyKernel final : public Kernel {
 public:
  CopyKernel(const View& from, const View& to, SimdTarget target)
      : strings_(to.dtype == kString) {
    auto element_size = static_cast<int64_t>(ElementSize(to.dtype));
    grid_ = CoalescedAxes(from, to, element_size);
    if (!strings_) element_size = WidenElement(grid_, element_size);
    whole_.columns = TakeInnermost(grid_);
    const bool crossing = BringInCrossingAxis(grid_, whole_.columns);
    whole_.rows = TakeInnermost(grid_);
    loop_ =
        strings_ ? CopyStrings : ChooseCopyLoop(whole_, element_size, target);
    CutIntoTiles(element_size, crossing);
  }

  absl::Status Run(Device& device, void* const* operands) const override {
    const auto* from = static_cast<const std::byte*>(operands[0]);
    auto* to = static_cast<std::byte*>(operands[1]);
    if (strings_) return RunOnStrings(from, to);
    if (num_tiles_ == 1) {
      loop_(from, to, whole_);
    } else {
      ForEachRange(
          device, num_tiles_, 2 * tile_bytes_,
          [&](int64_t begin, int64_t end) { CopyTiles(from, to, begin, end); });
    }
    return absl::OkStatus();
  }

 private:
  void CutIntoTiles(int64_t element_size, bool crossing) {
    const auto& [rows, columns] = whole_;
    const int64_t area =
        (IsRun(columns, element_size) ? kRunBytes : kCopyTileBytes) /
        element_size;
    const int64_t widest =
        crossing ? std::max(kCrossingColumns, area / rows.size) : area;
    tile_columns_ = std::min(columns.size, widest);
    tile_rows_ = std::clamp<int64_t>(area / tile_columns_, 1, rows.size);
    tile_bytes_ = tile_rows_ * tile_columns_ * element_size;
    for (const auto& [axis, step] :
         {std::pair(rows, tile_rows_), std::pair(columns, tile_columns_)}) {
      grid_.push_back({DivideRoundingUp(axis.size, step),
                       axis.from_stride * step, axis.to_stride * step});
    }
    for (const CopyAxis& axis : grid_) num_tiles_ *= axis.size;
  }

  // On one thread, since copying a string allocates.
  absl::Status RunOnStrings(const std::byte* from, std::byte* to) const {
    try {
      CopyTiles(from, to, 0, num_tiles_);
    } catch (const std::bad_alloc&) {
      return ResourceExhausted("out of memory while copying strings");
    }
    return absl::OkStatus();
  }

  void CopyTiles(const std::byte* from, std::byte* to, int64_t begin,
                 int64_t end) const {
    const size_t rank = grid_.size();
    absl::InlinedVector<int64_t, 8> cell(rank);
    for (int64_t rest = begin, i = rank - 1; rest != 0; --i) {
      cell[i] = rest % grid_[i].size;
      rest /= grid_[i].size;
      from += cell[i] * grid_[i].from_stride;
      to += cell[i] * grid_[i].to_stride;
    }
    CopyTile tile = whole_;
    while (true) {
      tile.rows.size =
          std::min(tile_rows_, whole_.rows.size - cell[rank - 2] * tile_rows_);
      tile.columns.size = std::min(
          tile_columns_, whole_.columns.size - cell[rank - 1] * tile_columns_);
      loop_(from, to, tile);
      if (++begin == end) return;
      size_t i = rank - 1;
      for (; cell[i] + 1 == grid_[i].size; --i) {
        from -= cell[i] * grid_[i].from_stride;
        to -= cell[i] * grid_[i].to_stride;
        cell[i] = 0;
      }
      ++cell[i];
      from += grid_[i].from_stride;
      to += grid_[i].to_stride;
    }
  }

  bool strings_;
  CopyLoop loop_;
  CopyTile whole_;
  int64_t num_tiles_ = 1;
  int64_t tile_rows_ = 1;
  int64_t tile_columns_ = 1;
  int64_t tile_bytes_ = 0;
  // The outer loops, then the loops over rows and over columns of tiles.
  CopyAxes grid_;
};

}  // namespace

std::unique_ptr<Kernel> CompileCopy(const Step& step, SimdTarget target) {
  return std::make_unique<CopyKernel>(step.inputs[0], step.outputs[0], target);
}

}  // namespace unified
