#include "devices/cpu/conv/winograd.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "core/interruption.h"
#include "core/rounding.h"
#include "core/status.h"
#include "devices/cpu/conv/winograd_loops.h"
#include "devices/cpu/cpu_device.h"
#include "devices/cpu/float_mode.h"
#include "devices/cpu/fused/epilogue.h"
#include "devices/cpu/gemm/blocking.h"
#include "devices/cpu/ranges.h"
#include "devices/cpu/scratch.h"
#include "exec/plan/packed_constants.h"

namespace unified::conv {
namespace {

constexpr int64_t kFloatBytes = sizeof(float);
constexpr int64_t kLineFloats = Buffer::kAlignment / sizeof(float);

int64_t TilesPerImage(const Geometry& g, int m) {
  return DivideRoundingUp(g.y.output, m) * DivideRoundingUp(g.x.output, m);
}

// The side of a tile, or 0. The filter grows 4 or 1.8 times, and reading that
// must be shared among enough tiles.
int TileSide(const Geometry& g) {
  constexpr int64_t kLeastTiles = 36;
  constexpr int64_t kMostWeightsOfLargeTiles = 128 * 256;
  if (TilesPerImage(g, 4) >= kLeastTiles &&
      g.inputs * g.outputs <= kMostWeightsOfLargeTiles)
    return 4;
  return TilesPerImage(g, 2) >= kLeastTiles ? 2 : 0;
}

// The sizes of the transformed operands. Each is a matrix per point, and a
// cache line between those keeps them out of each other's sets.
struct Layout {
  Layout(const Geometry& g, const gemm::Routines& routines)
      : side(TileSide(g)),
        points(int64_t{side + 2} * (side + 2)),
        filter_stride(
            (gemm::PackedSize(routines, g.inputs, g.outputs) / kFloatBytes) +
            kLineFloats) {}

  int64_t filter_bytes() const { return points * filter_stride * kFloatBytes; }

  int side;
  int64_t points;
  int64_t filter_stride;
};

// Writes the rows for some input channels, in the layout of gemm::PackWhole.
void TransformFilter(const Geometry& g, const gemm::Routines& routines,
                     const WinogradLoops& loops, const float* filter,
                     Range inputs, std::byte* packed) {
  const Layout layout(g, routines);
  const gemm::Product sizes = {.n = g.outputs, .k = g.inputs};
  for (int64_t input = inputs.begin; input < inputs.end; ++input) {
    const int64_t row = input % gemm::kDepthBlock;
    const gemm::Panels panels =
        gemm::BlockOfWhole(routines, packed, sizes, input - row, 0);
    std::byte* panel =
        packed + (panels.data - packed) + (row * panels.row_stride);
    for (int64_t output = 0; output < g.outputs;
         output += routines.panel_width) {
      loops.filter(filter + (input * g.outputs) + output, g.inputs * g.outputs,
                   std::min(routines.panel_width, g.outputs - output),
                   reinterpret_cast<float*>(panel), layout.filter_stride);
      panel += panels.panel_stride;
    }
  }
}

class WinogradKernel final : public Kernel {
 public:
  WinogradKernel(const Geometry& geometry, SimdTarget target,
                 std::shared_ptr<const Array> filter, EpilogueCode epilogue,
                 std::unique_ptr<Kernel> direct)
      : geometry_(geometry),
        routines_(*gemm::VectorRoutines(kFloat, target)),
        layout_(geometry, routines_),
        loops_(WinogradLoopsFor(layout_.side, target)),
        filter_(std::move(filter)),
        epilogue_(std::move(epilogue)),
        direct_(std::move(direct)),
        tiles_across_(DivideRoundingUp(geometry.x.output, layout_.side)),
        tiles_per_image_(TilesPerImage(geometry, layout_.side)),
        tiles_(geometry.batch * tiles_per_image_),
        zeros_(geometry.inputs) {}

  absl::Status Run(Device& device, void* const* operands) const override {
    CpuDevice& cpu = CpuDevice::Of(device);
    const int64_t size =
        DivideRoundingUp(tiles_, DivideRoundingUp(tiles_, kMostTiles));
    const int64_t filter_bytes =
        filter_ != nullptr ? 0 : layout_.filter_bytes();
    const int64_t inputs = layout_.points * PointStride(size, geometry_.inputs);
    const int64_t outputs =
        layout_.points * PointStride(size, geometry_.outputs);
    bool is_finite = true;
    UNIFIED_RETURN_IF_ERROR(WithScratch(
        filter_bytes + ((inputs + outputs) * kFloatBytes),
        [&](std::byte* scratch) {
          auto* points = reinterpret_cast<float*>(scratch + filter_bytes);
          const std::byte* filter = FilterFor(cpu, operands, scratch);
          for (int64_t tile = 0; is_finite && tile < tiles_; tile += size) {
            if (Interruption::IsRequested()) return;
            is_finite = Compute(cpu, {operands,
                                      filter,
                                      {tile, std::min(tiles_, tile + size)},
                                      points,
                                      points + inputs});
          }
        }));
    return is_finite ? absl::OkStatus() : direct_->Run(device, operands);
  }

 private:
  static constexpr int64_t kMostTiles = 96;
  static constexpr int64_t kTasksPerThread = 4;

  // Tiles that go through the three stages together.
  struct Chunk {
    void* const* operands;
    const std::byte* filter;
    Range tiles;
    float* inputs;
    float* outputs;
  };

  static int64_t PointStride(int64_t tiles, int64_t channels) {
    return (tiles * channels) + kLineFloats;
  }

  const std::byte* FilterFor(CpuDevice& cpu, void* const* operands,
                             std::byte* scratch) const {
    if (filter_ != nullptr)
      return static_cast<const std::byte*>(filter_->data());
    ForEachRange(cpu, geometry_.inputs,
                 layout_.filter_bytes() / geometry_.inputs,
                 [&](int64_t begin, int64_t end) {
                   TransformFilter(geometry_, routines_, loops_,
                                   static_cast<const float*>(operands[1]),
                                   {begin, end}, scratch);
                 });
    return scratch;
  }

  // Threads divide the points between them, so each reads its own part of the
  // filter. Returns whether all outputs are finite.
  bool Compute(CpuDevice& cpu, const Chunk& chunk) const {
    std::atomic<bool> is_finite = true;
    const auto share = [&](int64_t count, absl::FunctionRef<void(Range)> work) {
      const int64_t tasks = std::min(count, cpu.threads() * kTasksPerThread);
      cpu.ParallelFor(tasks, [&](int64_t task, int /*thread*/) {
        work({count * task / tasks, count * (task + 1) / tasks});
      });
    };
    share(chunk.tiles.size(),
          [&](Range tiles) { TransformInputs(chunk, tiles); });
    share(layout_.points, [&](Range points) { Multiply(chunk, points); });
    share(chunk.tiles.size(), [&](Range tiles) {
      if (!TransformOutputs(chunk, tiles)) is_finite = false;
    });
    return is_finite;
  }

  // The image and the first output of a tile.
  Point Corner(int64_t tile) const {
    const int64_t within = tile % tiles_per_image_;
    return {tile / tiles_per_image_, within / tiles_across_ * layout_.side,
            within % tiles_across_ * layout_.side};
  }

  void TransformInputs(const Chunk& chunk, Range tiles) const {
    const Geometry& g = geometry_;
    std::array<const float*, 36> pixels;
    for (int64_t tile = tiles.begin; tile < tiles.end; ++tile) {
      const auto [image, top, left] = Corner(chunk.tiles.begin + tile);
      const float** next = pixels.data();
      for (int64_t i = 0; i < layout_.side + 2; ++i) {
        const int64_t y = g.y.Position(top, i);
        for (int64_t j = 0; j < layout_.side + 2; ++j) {
          const int64_t x = g.x.Position(left, j);
          *next++ = g.y.IsInside(y) && g.x.IsInside(x)
                        ? static_cast<const float*>(chunk.operands[0]) +
                              (((((image * g.y.input) + y) * g.x.input) + x) *
                               g.inputs)
                        : zeros_.data();
        }
      }
      loops_.input(pixels.data(), g.inputs, chunk.inputs + (tile * g.inputs),
                   PointStride(chunk.tiles.size(), g.inputs));
    }
  }

  void Multiply(const Chunk& chunk, Range points) const {
    const Geometry& g = geometry_;
    const int64_t tiles = chunk.tiles.size();
    Epilogue none;
    for (int64_t point = points.begin; point < points.end; ++point) {
      const gemm::Product product = {
          .m = tiles,
          .n = g.outputs,
          .k = g.inputs,
          .a = {reinterpret_cast<const std::byte*>(
                    chunk.inputs + (point * PointStride(tiles, g.inputs))),
                g.inputs * kFloatBytes, kFloatBytes},
          .b = {},
          .c = reinterpret_cast<std::byte*>(
              chunk.outputs + (point * PointStride(tiles, g.outputs)))};
      gemm::Blocking(
          routines_, product,
          chunk.filter + (point * layout_.filter_stride * kFloatBytes))
          .Multiply(product, {0, tiles, 0, g.outputs}, {nullptr, none});
    }
  }

  bool TransformOutputs(const Chunk& chunk, Range tiles) const {
    const Geometry& g = geometry_;
    const int64_t side = layout_.side;
    const int64_t stride = PointStride(chunk.tiles.size(), g.outputs);
    Epilogue epilogue(epilogue_, chunk.operands);
    std::array<float*, 16> pixels;
    bool is_finite = true;
    for (int64_t tile = tiles.begin; tile < tiles.end; ++tile) {
      const auto [image, top, left] = Corner(chunk.tiles.begin + tile);
      const int64_t first = (((image * g.y.output) + top) * g.x.output) + left;
      const int64_t rows = std::min(side, g.y.output - top);
      const int64_t columns = std::min(side, g.x.output - left);
      float* points = chunk.outputs + (tile * g.outputs);
      for (int64_t i = 0; i < side; ++i) {
        for (int64_t j = 0; j < side; ++j) {
          // Those beyond the edge go over a point, which has been read by then.
          pixels[(i * side) + j] =
              i < rows && j < columns
                  ? static_cast<float*>(chunk.operands[2]) +
                        ((first + (i * g.x.output) + j) * g.outputs)
                  : points;
        }
      }
      is_finite &= loops_.output(points, stride, g.outputs, pixels.data());
      for (int64_t i = 0; i < rows; ++i)
        epilogue.Apply(first + (i * g.x.output), columns, 0, g.outputs);
    }
    return is_finite;
  }

  const Geometry geometry_;
  const gemm::Routines& routines_;
  const Layout layout_;
  const WinogradLoops& loops_;
  // Transformed, if it is constant.
  const std::shared_ptr<const Array> filter_;
  const EpilogueCode epilogue_;
  const std::unique_ptr<Kernel> direct_;
  const int64_t tiles_across_;
  const int64_t tiles_per_image_;
  const int64_t tiles_;
  const std::vector<float> zeros_;
};

}  // namespace

bool SuitsWinograd(const Geometry& g) {
  constexpr int64_t kLeastChannels = 32;
  const auto fits = [](const Axis& axis) {
    return axis.taps == 3 && axis.stride == 1 && axis.dilation == 1;
  };
  const auto is_wide = [](int64_t channels) {
    return channels >= kLeastChannels && channels % kWinogradChannels == 0;
  };
  return g.spatial_rank == 2 && g.groups == 1 && fits(g.y) && fits(g.x) &&
         is_wide(g.inputs) && is_wide(g.outputs) && TileSide(g) > 0;
}

absl::StatusOr<std::unique_ptr<Kernel>> CompileWinograd(
    const Geometry& geometry, const View& filter, const CompileContext& context,
    SimdTarget target, EpilogueCode epilogue, std::unique_ptr<Kernel> direct) {
  const gemm::Routines& routines = *gemm::VectorRoutines(kFloat, target);
  const Array* constant =
      context.packed != nullptr ? context.constants[1] : nullptr;
  std::shared_ptr<const Array> transformed;
  if (gemm::IsWorthPacking(routines, constant, geometry.outputs)) {
    const Layout layout(geometry, routines);
    const auto transform = [&]() -> absl::StatusOr<Array> {
      UNIFIED_ASSIGN_OR_RETURN(
          Array packed, Array::Allocate(kUInt8, {layout.filter_bytes()}));
      // Unlike packing, this computes, and so needs the kernels' float mode.
      const uint64_t mode = EnterKernelFloatMode();
      TransformFilter(
          geometry, routines, WinogradLoopsFor(layout.side, target),
          static_cast<const float*>(constant->data()) + filter.offset,
          {0, geometry.inputs}, static_cast<std::byte*>(packed.mutable_data()));
      RestoreFloatMode(mode);
      return packed;
    };
    // Plain packings are told apart by their positive widths.
    UNIFIED_ASSIGN_OR_RETURN(
        transformed,
        context.packed->GetOrPack(*constant, filter, -layout.side, transform));
  }
  return std::make_unique<WinogradKernel>(
      geometry, target, std::move(transformed), std::move(epilogue),
      std::move(direct));
}

}  // namespace unified::conv
