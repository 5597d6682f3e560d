// A copy knows no dtypes. It moves the widest words that its strides and
// addresses allow, so that a few texts serve all copies.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "core/program/coalesce.h"
#include "core/rounding.h"
#include "devices/gpu/kernels/elements.h"
#include "devices/gpu/kernels/indexing.h"
#include "devices/gpu/kernels/kernels.h"
#include "devices/gpu/kernels/launch.h"

namespace unified::gpu {
namespace {

// Each thread has this many loads in flight.
constexpr int kWordsPerThread = 4;

// $0 declares the coordinates, and $1 and $2 are the offsets.
constexpr const char* kStridedBody = R"(
const idx first = (idx)GROUP_X * (THREADS * WORDS) + THREAD;
Word words[WORDS];
idx places[WORDS];
UNROLL for (int k = 0; k < WORDS; ++k) {
  $0
  words[k] = from[$1];
  places[k] = $2;
}
UNROLL for (int k = 0; k < WORDS; ++k) {
  if (first + k * THREADS < (idx)count) to[places[k]] = words[k];
}
)";

// A group reads a tile along the input's contiguous axis, the output's rows,
// and writes it along the output's. $3 and $4 number the tile on those axes.
constexpr const char* kTransposeBody = R"(
SHARED Word tile[TILE * (TILE + 1)];
$0
const idx rows_left = (idx)rows - $3 * TILE;
const idx columns_left = (idx)columns - $4 * TILE;
const idx source = $1;
const idx target = $2;
const int x = THREAD % TILE;
UNROLL for (int k = 0; k < TILE; k += THREADS / TILE) {
  const int y = THREAD / TILE + k;
  if (x < rows_left && y < columns_left) {
    tile[y * (TILE + 1) + x] = from[source + y * (idx)column_stride + x];
  }
}
BARRIER();
UNROLL for (int k = 0; k < TILE; k += THREADS / TILE) {
  const int y = THREAD / TILE + k;
  if (y < rows_left && x < columns_left) {
    to[target + y * (idx)row_stride + x] = tile[x * (TILE + 1) + y];
  }
}
)";

LaunchSpec NewSpec(std::string name, size_t word, IndexType index) {
  return {{.name = std::move(name),
           .buffers = {{"const Word", "from"}, {"Word", "to"}},
           .definitions = absl::StrCat("typedef ", WordType(word), " Word;\n",
                                       index.definitions())}};
}

// In these two, the views count in words.

LaunchSpec DescribeStrided(const View& from, const View& to, size_t word,
                           IndexType index) {
  const int64_t count = from.num_elements();
  LaunchSpec spec = NewSpec("copy", word, index);
  absl::StrAppend(&spec.source.definitions, "#define WORDS ", kWordsPerThread,
                  "\n");
  spec.grid[0] = DivideRoundingUp(count, int64_t{kGroupSize} * kWordsPerThread);
  spec.AddInt("count", count);
  const Coordinates coordinates(
      from.dims, count < kFewElements ? kGenericRank : 1, index, spec);
  const std::string source = coordinates.Offset("from", from.strides, spec);
  const std::string target = coordinates.Offset("to", to.strides, spec);
  spec.source.body = absl::Substitute(
      kStridedBody,
      coordinates.Declare("MIN(first + k * THREADS, (idx)count - 1)"), source,
      target);
  return spec;
}

LaunchSpec DescribeTranspose(const View& from, const View& to, int row_axis,
                             size_t word, IndexType index) {
  const int tile = word <= 2 ? 64 : 32;
  const int column_axis = from.rank() - 1;
  LaunchSpec spec = NewSpec("transpose", word, index);
  absl::StrAppend(&spec.source.definitions, "#define TILE ", tile, "\n");
  spec.AddInt("rows", from.dims[row_axis]);
  spec.AddInt("columns", from.dims[column_axis]);
  spec.AddInt("row_stride", to.strides[row_axis]);
  spec.AddInt("column_stride", from.strides[column_axis]);

  // The views of the tiles' corners, with the two tiled axes last.
  Dims order(from.rank());
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.begin() + row_axis, order.begin() + row_axis + 1,
              order.end() - 1);
  const auto corners_of = [&](const View& view) {
    View corners = Permute(view, order);
    for (const int axis : {column_axis - 1, column_axis}) {
      corners.dims[axis] = DivideRoundingUp(corners.dims[axis], tile);
      corners.strides[axis] *= tile;
    }
    return corners;
  };
  const View sources = corners_of(from);
  spec.grid[0] = sources.num_elements();
  const Coordinates coordinates(sources.dims, kGenericRank, index, spec);
  const std::string source = coordinates.Offset("from", sources.strides, spec);
  const std::string target =
      coordinates.Offset("to", corners_of(to).strides, spec);
  spec.source.body = absl::Substitute(
      kTransposeBody, coordinates.Declare("(idx)GROUP_X"), source, target,
      absl::StrCat("c", coordinates.rank() - 2),
      absl::StrCat("c", coordinates.rank() - 1));
  return spec;
}

// The input and the output in bytes, in the order of the output's memory. The
// last axis is contiguous in both.
std::vector<View> InBytes(const Step& step) {
  const View& output = step.outputs[0];
  Dims order(output.rank());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int64_t axis) {
    return std::pair(-std::abs(output.strides[axis]), axis);
  });
  std::vector<View> views = {Permute(step.inputs[0], order),
                             Permute(output, order)};
  const auto size = static_cast<int64_t>(ElementSize(output.dtype));
  for (View& view : views) {
    for (int64_t& stride : view.strides) stride *= size;
    view.dims.push_back(size);
    view.strides.push_back(1);
  }
  views = Coalesce(std::move(views));
  if (views[0].strides.back() != 1 || views[1].strides.back() != 1) {
    // An element of one byte has left no axis.
    for (View& view : views) {
      view.dims.push_back(1);
      view.strides.push_back(1);
    }
  }
  return views;
}

class CopyKernel final : public Kernel {
 public:
  explicit CopyKernel(const Step& step) : bytes_(InBytes(step)) {
    int64_t word = std::gcd(int64_t{16}, bytes_[0].dims.back());
    for (const View& view : bytes_) {
      for (int axis = 0; axis + 1 < view.rank(); ++axis) {
        word = std::gcd(word, view.strides[axis]);
      }
    }
    widest_word_ = word;
  }

  absl::Status Run(Device& device, void* const* operands) const override {
    const size_t word = std::min(
        {widest_word_, AlignmentOf(operands[0]), AlignmentOf(operands[1])});
    return variants_.Run(GpuDevice::Of(device), word,
                         [&] { return Describe(word); },
                         {operands[0], operands[1]});
  }

 private:
  LaunchSpec Describe(size_t word) const {
    std::vector<View> views = bytes_;
    for (View& view : views) {
      view.dims.back() /= static_cast<int64_t>(word);
      for (int axis = 0; axis + 1 < view.rank(); ++axis) {
        view.strides[axis] /= static_cast<int64_t>(word);
      }
    }
    views = Coalesce(std::move(views));
    const View& from = views[0];
    const View& to = views[1];
    const IndexType index(std::max(ReachOf(from), ReachOf(to)));
    const std::optional<int> axis = TransposedAxis(from);
    return axis && to.strides.back() == 1 && to.num_elements() >= kFewElements
               ? DescribeTranspose(from, to, *axis, word, index)
               : DescribeStrided(from, to, word, index);
  }

  const std::vector<View> bytes_;
  size_t widest_word_;
  LaunchVariants variants_;
};

}  // namespace

KernelOr Compile(const CopyPrimitive& /*copy*/, const Step& step,
                 GpuDevice& /*device*/) {
  return std::make_unique<CopyKernel>(step);
}

}  // namespace unified::gpu
