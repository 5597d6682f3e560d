#include "devices/cpu/map/map_kernel.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <memory>
#include <new>
#include <string>
#include <utility>
#include <vector>

#include "core/program/coalesce.h"
#include "core/status.h"
#include "devices/cpu/cpu_device.h"
#include "devices/cpu/map/register_kernel.h"
#include "devices/cpu/map/tile_code.h"
#include "devices/cpu/map/tiling.h"
#include "devices/cpu/map/transposed_input.h"
#include "exec/fused_step.h"

namespace unified {
namespace {

// Scratch memory is on the stack, and leaves room in the cache for operands.
constexpr size_t kScratchBytes = 24 << 10;
constexpr size_t kCacheLine = 64;
constexpr size_t kMaxTileBytes = 2 << 10;
// For a lone instruction that reads in place, which has nothing to keep cached.
constexpr int64_t kMaxStreamedElements = 16 << 10;

// A tile is computed with a table of base addresses: where each of the step's
// operands has that tile, then the scratch memory, then the temporary strings.
using Bases = std::array<void*, kMaxOperands + 2>;

struct Address {
  void* In(void* const* bases) const {
    return static_cast<char*>(bases[base]) + offset;
  }

  uint32_t base = 0;
  uint32_t offset = 0;
};

struct Call {
  InstructionFn function;
  std::array<Address, 3> operands;
  Address result;
  uint32_t uniform;
  MapOp op;
};

// An input that is copied into a slot before a tile is computed.
struct GatheredInput {
  int input;
  Address slot;
  // Whether every tile has the same elements, as those of a bias do.
  bool is_invariant;
  TileGather gather;
};

[[gnu::cold]] absl::Status FailureOf(MapOp op) {
  return InvalidArgument(op == MapOp::kPow
                             ? "an integer cannot be raised to a negative power"
                             : "integer division by zero");
}

class MapKernel final : public Kernel {
 public:
  // `views` are the coalesced inputs and outputs; a slot holds a whole tile.
  MapKernel(const TileCode& code, const std::vector<View>& views,
            uint64_t overwritten, const Tiling& tiling, size_t slot_bytes)
      : tiling_(tiling),
        dims_(views.front().dims),
        num_operands_(static_cast<int>(views.size())),
        num_texts_(code.num_texts),
        has_strings_(code.has_strings),
        max_tasks_(views.front().num_elements() /
                   std::max<int64_t>(kMapCostPerTask / code.cost, 1)) {
    for (int axis = 0; axis <= tiling.axis; ++axis) {
      for (const View& view : views) {
        byte_strides_.push_back(view.strides[axis] *
                                static_cast<int64_t>(ElementSize(view.dtype)));
      }
    }
    Link(code, views, overwritten, slot_bytes);
    is_direct_ = tiling.num_tiles == 1 && code.num_slots == 0 &&
                 gathered_.empty() && !has_strings_;
  }

  absl::Status Run(Device& device, void* const* operands) const override {
    if (has_strings_) return RunWithStrings(operands);
    if (is_direct_)
      return StatusAfter(
          RunCalls(operands, tiling_.chunk * tiling_.slice_size));
    if (max_tasks_ <= 1)
      return StatusAfter(RunTiles(operands, 0, tiling_.num_tiles));
    return StatusAfter(RunInParallel(CpuDevice::Of(device), operands));
  }

 private:
  static absl::Status StatusAfter(const Call* failed) {
    return failed == nullptr ? absl::OkStatus() : FailureOf(failed->op);
  }

  // Turns places into addresses, and gives slots to the inputs that need them.
  void Link(const TileCode& code, const std::vector<View>& views,
            uint64_t overwritten, size_t slot_bytes) {
    const auto address_at = [](size_t base, size_t offset) {
      return Address{static_cast<uint32_t>(base),
                     static_cast<uint32_t>(offset)};
    };
    std::vector<Address> operands;
    std::vector<bool> is_uniform;
    for (int i = 0; i < num_operands_; ++i) {
      const View tile = tiling_.FirstTile(views[i]);
      is_uniform.push_back(IsUniform(tile));
      operands.push_back(address_at(i, 0));
      // An input is copied aside before any output is written over it.
      const bool is_overwritten = i < 64 && (overwritten >> i & 1U) != 0;
      if (!is_overwritten && (is_uniform.back() || tile.is_dense())) continue;
      operands.back() = address_at(
          num_operands_, (code.num_slots + gathered_.size()) * slot_bytes);
      const bool is_invariant = std::all_of(
          tile.strides.begin(), tile.strides.begin() + tiling_.axis + 1,
          [](int64_t stride) { return stride == 0; });
      gathered_.push_back({i, operands.back(), is_invariant, TileGather(tile)});
    }
    const auto address_of = [&](Place place) {
      if (place.kind == Place::Kind::kOperand) return operands[place.index];
      return place.kind == Place::Kind::kSlot
                 ? address_at(num_operands_, place.index * slot_bytes)
                 : address_at(num_operands_ + 1,
                              place.index * sizeof(std::string));
    };
    calls_.reserve(code.calls.size());
    for (const TileCode::Call& source : code.calls) {
      Call call{.function = source.function,
                .result = address_of(source.result),
                .op = source.op};
      for (int i = 0; i < source.num_operands; ++i) {
        const Place place = source.operands[i];
        call.operands[i] = address_of(place);
        if (place.kind == Place::Kind::kOperand && is_uniform[place.index])
          call.uniform |= 1U << i;
      }
      calls_.push_back(call);
    }
  }

  // The Run functions below return the call that failed, or null.

  const Call* RunCalls(void* const* bases, int64_t count) const {
    for (const Call& call : calls_) {
      const auto& [x, y, z] = call.operands;
      if (!call.function(call.result.In(bases), count, call.uniform,
                         x.In(bases), y.In(bases), z.In(bases))) {
        return &call;
      }
    }
    return nullptr;
  }

  void Advance(Bases& bases, int axis, int64_t positions) const {
    const int64_t* strides =
        &byte_strides_[static_cast<size_t>(axis) * num_operands_];
    for (int i = 0; i < num_operands_; ++i) {
      bases[i] = static_cast<char*>(bases[i]) + positions * strides[i];
    }
  }

  // Points `bases` at a tile, and returns its position along the tiled axis.
  int64_t Seek(void* const* operands, int64_t tile, Bases& bases) const {
    std::copy_n(operands, num_operands_, bases.begin());
    if (tile == 0) return 0;
    const int64_t position = tile % tiling_.tiles_per_line * tiling_.chunk;
    Advance(bases, tiling_.axis, position);
    int64_t line = tile / tiling_.tiles_per_line;
    for (int axis = tiling_.axis - 1; axis >= 0; --axis) {
      Advance(bases, axis, line % dims_[axis]);
      line /= dims_[axis];
    }
    return position;
  }

  const Call* RunTiles(void* const* operands, int64_t first, int64_t last,
                       std::string* texts = nullptr) const {
    alignas(kCacheLine) std::array<char, kScratchBytes> scratch;
    Bases bases;
    bases[num_operands_] = scratch.data();
    bases[num_operands_ + 1] = texts;
    int64_t position = Seek(operands, first, bases);
    Gather(bases, /*invariant=*/true, tiling_.chunk * tiling_.slice_size);

    const int64_t line_size = dims_[tiling_.axis];
    for (int64_t tile = first;;) {
      const int64_t count =
          std::min(tiling_.chunk, line_size - position) * tiling_.slice_size;
      Gather(bases, /*invariant=*/false, count);
      if (const Call* failed = RunCalls(bases.data(), count)) return failed;
      if (++tile == last) return nullptr;
      position += tiling_.chunk;
      if (position < line_size) {
        Advance(bases, tiling_.axis, tiling_.chunk);
      } else {
        position = Seek(operands, tile, bases);
      }
    }
  }

  void Gather(const Bases& bases, bool invariant, int64_t count) const {
    for (const GatheredInput& input : gathered_) {
      if (input.is_invariant != invariant) continue;
      input.gather(static_cast<const char*>(bases[input.input]), count,
                   static_cast<char*>(input.slot.In(bases.data())));
    }
  }

  const Call* RunInParallel(CpuDevice& device, void* const* operands) const {
    const int64_t tasks = std::min(
        tiling_.num_tiles, device.TasksFor(max_tasks_, kMapTasksPerThread));
    const auto start_of = [&](int64_t task) {
      return tiling_.num_tiles / tasks * task +
             std::min(task, tiling_.num_tiles % tasks);
    };
    std::atomic<const Call*> failure = nullptr;
    device.ParallelFor(tasks, [&](int64_t task, int /*thread*/) {
      if (const Call* failed =
              RunTiles(operands, start_of(task), start_of(task + 1)))
        failure = failed;
    });
    return failure;
  }

  // Tiles have one element here. Joining strings is all that can allocate.
  [[gnu::noinline]] absl::Status RunWithStrings(void* const* operands) const {
    try {
      std::vector<std::string> texts(num_texts_);
      return StatusAfter(
          RunTiles(operands, 0, tiling_.num_tiles, texts.data()));
    } catch (const std::bad_alloc&) {
      return ResourceExhausted("out of memory for strings");
    }
  }

  std::vector<Call> calls_;
  Tiling tiling_;
  Dims dims_;
  int num_operands_;
  int num_texts_;
  bool has_strings_;
  // Whether the operands themselves are the bases of the only tile.
  bool is_direct_ = false;
  int64_t max_tasks_;
  // For each axis up to the tiled one, the stride of each operand.
  std::vector<int64_t> byte_strides_;
  std::vector<GatheredInput> gathered_;
};

absl::StatusOr<std::unique_ptr<Kernel>> MakeKernel(
    const TileCode& code, const std::vector<View>& views,
    uint64_t overwritten) {
  const size_t num_slots = code.num_slots + std::popcount(overwritten) +
                           std::ranges::count_if(views, [](const View& view) {
                             return !view.is_dense() && !IsUniform(view);
                           });
  // The extra line holds the slack, and keeps slots out of each other's sets.
  const size_t slot_bytes = std::min(
      kMaxTileBytes + kCacheLine,
      kScratchBytes / std::max<size_t>(num_slots, 1) / kCacheLine * kCacheLine);
  if (slot_bytes == 0 || views.size() > kMaxOperands) {
    return Internal("a map of ", views.size(), " operands and ", num_slots,
                    " temporaries is too large");
  }

  auto capacity = static_cast<int64_t>((slot_bytes - TileGather::kSlack) /
                                       code.widest_element);
  if (num_slots == 0 && code.calls.size() == 1) capacity = kMaxStreamedElements;
  if (code.has_strings) capacity = 1;
  return std::make_unique<MapKernel>(code, views, overwritten,
                                     Tiling::Of(views.front().dims, capacity),
                                     slot_bytes);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Kernel>> CompileMap(
    const Step& step, const RegisterMap::Options& options) {
  const SimdTarget target = options.target;
  std::vector<View> views = step.inputs;
  views.insert(views.end(), step.outputs.begin(), step.outputs.end());
  views = Coalesce(std::move(views));

  if (const auto found = std::ranges::find_if(views, IsLargeAndTransposed);
      found != views.end()) {
    const auto index = static_cast<int>(found - views.begin());
    Step rest = step;
    rest.inputs[index] = View::Dense(-1, found->dtype, step.inputs[index].dims);
    UNIFIED_ASSIGN_OR_RETURN(auto next,
                             CompileMap(rest, {target, options.constants}));
    return WithCopiedInput(step, index, target, std::move(next));
  }
  const auto& map = std::get<MapPrimitive>(step.primitive);
  // A short run of one instruction is over before the register machine is set
  // up.
  constexpr int64_t kShortRun = 1024;
  if (map.code.size() > 1 || views[0].num_elements() > kShortRun) {
    if (auto kernel = CompileRegisterKernel(map, views, options)) return kernel;
  }
  UNIFIED_ASSIGN_OR_RETURN(const TileCode code, CompileTileCode(step, target));
  return MakeKernel(code, views, map.overwritten);
}

}  // namespace unified
