#include "devices/cpu/fused/rows_kernel.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <utility>
#include <variant>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/interruption.h"
#include "core/rounding.h"
#include "core/status.h"
#include "devices/cpu/cpu_device.h"
#include "devices/cpu/map/instruction.h"
#include "devices/cpu/map/map_kernel.h"
#include "devices/cpu/scratch.h"
#include "exec/plan/arena_layout.h"

namespace unified {
namespace {

// Of the largest operand. Smaller bands spend too long going from part to part.
constexpr int64_t kBandBytes = 32 << 10;
constexpr int64_t kTasksPerThread = 8;

class RowsKernel final : public Kernel {
 public:
  absl::Status Compile(const FusedStep& step, const CompileContext& context,
                       CpuDevice& device) {
    rows_ = step.rows;
    int64_t row_bytes = 1;
    for (const Step& part : step.parts) {
      ForEachView(part, [&](const View& view) {
        row_bytes = std::max(row_bytes, BytesOf(view) / rows_);
      });
    }
    band_ = std::clamp<int64_t>(kBandBytes / row_bytes, 1, rows_);
    PlaceOperands(step);
    FetchNextBand(step, row_bytes);
    for (size_t i = 0; i < parts_.size(); ++i) {
      const Step& part = step.parts[i];
      const std::vector<const Array*> constants =
          ConstantsOfPart(step, part, context.constants);
      const auto compile = [&](int64_t rows) {
        if (!std::holds_alternative<MapPrimitive>(part.primitive)) {
          return device.Compile(Band(part, rows), {constants});
        }
        return CompileMap(Band(part, rows),
                          {.target = device.target(),
                           .constants = constants,
                           .num_fetched = parts_[i].num_fetched});
      };
      UNIFIED_ASSIGN_OR_RETURN(parts_[i].for_band, compile(band_));
      if (rows_ % band_ == 0) continue;
      UNIFIED_ASSIGN_OR_RETURN(parts_[i].for_rest, compile(rows_ % band_));
    }
    return absl::OkStatus();
  }

  absl::Status Run(Device& device, void* const* operands) const override {
    CpuDevice& cpu = CpuDevice::Of(device);
    const int64_t bands = DivideRoundingUp(rows_, band_);
    const int64_t tasks = std::min(bands, cpu.threads() * kTasksPerThread);
    const int64_t bytes =
        std::min<int64_t>(tasks, cpu.threads()) * scratch_size_;
    std::mutex mutex;
    absl::Status failure;
    UNIFIED_RETURN_IF_ERROR(WithScratch(bytes, [&](std::byte* scratch) {
      cpu.ParallelFor(tasks, [&](int64_t task, int thread) {
        std::byte* own = scratch + (thread * scratch_size_);
        const int64_t end = bands * (task + 1) / tasks;
        for (int64_t band = bands * task / tasks; band < end; ++band) {
          if (Interruption::IsRequested()) return;
          if (absl::Status status =
                  RunBand(device, operands, band * band_, own);
              !status.ok()) {
            const std::lock_guard lock(mutex);
            failure = std::move(status);
          }
        }
      });
    }));
    return failure;
  }

 private:
  struct Address {
    // Among the fused step's operands, or -1 for the scratch memory.
    int operand;
    int64_t offset;
    int64_t row_stride;
  };

  struct Part {
    std::vector<Address> addresses;
    std::unique_ptr<Kernel> for_band;
    // For the last rows, if they are fewer.
    std::unique_ptr<Kernel> for_rest;
    // The last addresses are only there to be fetched.
    int num_fetched = 0;
  };

  static int64_t SizeOf(const View& view) {
    return static_cast<int64_t>(ElementSize(view.dtype));
  }
  static int64_t BytesOf(const View& view) {
    return view.num_elements() * SizeOf(view);
  }

  Step Band(Step part, int64_t rows) const {
    for (std::vector<View>* views : {&part.inputs, &part.outputs}) {
      for (View& view : *views) view.dims[0] = view.dims[0] / rows_ * rows;
    }
    return part;
  }

  void PlaceOperands(const FusedStep& step) {
    struct Temporary {
      int references_left = 0;
      int64_t offset = -1;
      int64_t size = 0;
    };
    absl::flat_hash_map<int, Temporary> temporaries;
    for (const Step& part : step.parts) {
      ForEachView(part, [&](const View& view) {
        if (step.OperandOf(view) < 0)
          ++temporaries[view.storage].references_left;
      });
    }
    ArenaLayout arena;
    for (const Step& part : step.parts) {
      std::vector<Address>& addresses = parts_.emplace_back().addresses;
      ForEachView(part, [&](const View& view) {
        Address& address = addresses.emplace_back(
            Address{step.OperandOf(view), view.offset * SizeOf(view),
                    view.dims[0] / rows_ * view.strides[0] * SizeOf(view)});
        if (address.operand >= 0) return;
        // Its first view is that of its writer, which covers all of it.
        Temporary& temporary = temporaries[view.storage];
        if (temporary.offset < 0) {
          temporary.size = BytesOf(view) / rows_ * band_;
          temporary.offset = arena.Allocate(temporary.size);
        }
        address.offset += temporary.offset;
      });
      ForEachView(part, [&](const View& view) {
        const auto found = temporaries.find(view.storage);
        if (found != temporaries.end() &&
            --found->second.references_left == 0) {
          arena.Free(found->second.offset, found->second.size);
        }
      });
    }
    scratch_size_ = arena.size();
  }

  // The first and last parts would only wait for the memory. So the maps
  // between them, which have time to spare, ask it for the next band of large
  // operands.
  void FetchNextBand(const FusedStep& step, int64_t row_bytes) {
    constexpr int64_t kUncachedBytes = 1 << 20;
    if (row_bytes * rows_ < kUncachedBytes) return;
    std::vector<int> operands;
    std::vector<std::pair<int64_t, Part*>> maps;
    for (size_t i = 0; i < parts_.size(); ++i) {
      for (const Address& address : parts_[i].addresses) {
        if (address.operand >= 0 && address.row_stride == row_bytes &&
            std::ranges::find(operands, address.operand) == operands.end()) {
          operands.push_back(address.operand);
        }
      }
      const auto* map = std::get_if<MapPrimitive>(&step.parts[i].primitive);
      const View& output = step.parts[i].outputs[0];
      if (map != nullptr && output.dtype == kFloat &&
          BytesOf(output) == row_bytes * rows_) {
        maps.emplace_back(VectorCostOf(*map), &parts_[i]);
      }
    }
    for (const int operand : operands) {
      const auto idlest =
          std::ranges::max_element(maps, {}, &std::pair<int64_t, Part*>::first);
      if (idlest == maps.end() ||
          idlest->second->addresses.size() == kMaxOperands)
        return;
      // Fetching an operand takes about as long as so much arithmetic.
      constexpr int64_t kFetchCost = 7;
      idlest->first -= kFetchCost;
      idlest->second->addresses.push_back(
          {operand, band_ * row_bytes, row_bytes});
      ++idlest->second->num_fetched;
    }
  }

  absl::Status RunBand(Device& device, void* const* operands, int64_t row,
                       std::byte* scratch) const {
    std::array<void*, kMaxOperands> addresses;
    for (const Part& part : parts_) {
      void** next = addresses.data();
      for (const auto& [operand, offset, row_stride] : part.addresses) {
        *next++ = operand < 0 ? scratch + offset
                              : static_cast<std::byte*>(operands[operand]) +
                                    offset + (row * row_stride);
      }
      const Kernel& kernel =
          row + band_ <= rows_ ? *part.for_band : *part.for_rest;
      UNIFIED_RETURN_IF_ERROR(kernel.Run(device, addresses.data()));
    }
    return absl::OkStatus();
  }

  int64_t rows_ = 0;
  int64_t band_ = 0;
  int64_t scratch_size_ = 0;
  std::vector<Part> parts_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Kernel>> CompileRows(
    const FusedStep& step, const CompileContext& context, CpuDevice& device) {
  auto kernel = std::make_unique<RowsKernel>();
  UNIFIED_RETURN_IF_ERROR(kernel->Compile(step, context, device));
  return kernel;
}

}  // namespace unified
