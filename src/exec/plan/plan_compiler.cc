// Turns a program into a plan: assigns memory by liveness, and compiles steps.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "core/limits.h"
#include "core/memory/device_memory.h"
#include "core/memory/memory_charge.h"
#include "core/rounding.h"
#include "core/status.h"
#include "core/system/float_mode.h"
#include "exec/fused_step.h"
#include "exec/passes/place_steps.h"
#include "exec/passes/program_passes.h"
#include "exec/plan/arena_layout.h"
#include "exec/plan/packed_constants.h"
#include "exec/plan/plan.h"
#include "exec/plan/plan_notes.h"
#include "exec/plan/text_kernel.h"

namespace unified {
namespace {

class FailingKernel final : public Kernel {
 public:
  explicit FailingKernel(absl::Status status) : status_(std::move(status)) {}
  absl::Status Run(Device& /*device*/,
                   void* const* /*operands*/) const override {
    return status_;
  }

 private:
  absl::Status status_;
};

}  // namespace

class PlanCompiler {
 public:
  PlanCompiler(const Program& program, Device& device,
               const PlanOptions& options)
      : program_(program),
        device_(device),
        options_(options),
        uses_(program.storages.size()) {}

  absl::StatusOr<Plan> Compile(absl::Span<const FusedStep> steps,
                               const std::vector<View>& outputs) && {
    plan_.is_for_gpu_ = device_.memory() != nullptr;
    FindUses(steps, outputs);
    plan_.steps_.reserve(steps.size());
    for (const FusedStep& step : steps) AddStep(step);
    for (int i = 0; i < plan_.num_outputs_; ++i) AddOutput(i, outputs[i]);
    UNIFIED_RETURN_IF_ERROR(lack_of_memory_);
    if (arena_.size() >= ArenaLayout::kTooLarge) {
      return NoMemoryFor("intermediate results", ArenaLayout::kTooLarge);
    }
    if (plan_.is_for_gpu_) {
      plan_.gpu_scratch_size_ = arena_.size();
      UNIFIED_RETURN_IF_ERROR(UploadConstants());
    } else {
      plan_.scratch_size_ = arena_.size();
    }
    plan_.is_own_slot_.resize(plan_.num_slots_);
    for (const Use& use : uses_) {
      if (use.is_allocated) plan_.is_own_slot_[use.place->index] = 1;
      if (use.place && use.place->kind == Place::Kind::kInput) {
        plan_.used_inputs_.push_back(use.place->index);
      }
    }
    if (options_.node_name) AddNotes(steps);
    return std::move(plan_);
  }

 private:
  using Place = Plan::Place;

  struct Use {
    // The operands and outputs that have yet to refer to the storage.
    int references_left = 0;
    // A view of all of it, if it must become an array.
    const View* as_array = nullptr;
    // In a plan for a GPU, which sides use it.
    bool on_host = false;
    bool on_gpu = false;
    bool made_on_host = false;
    // Whether a host kernel is likely to hand it to the GPU.
    bool updates_variable = false;
    // The first output that it is, if any.
    int output = -1;
    // Whether its slot is allocated with the dtype and shape of that output.
    bool is_allocated = false;
    std::optional<Place> place;
  };

  absl::Status UploadConstants() {
    for (size_t id = 0; id < uses_.size(); ++id) {
      const Use& use = uses_[id];
      if (!(use.on_gpu || use.updates_variable) ||
          use.place->kind != Place::Kind::kConstant) {
        continue;
      }
      Array& constant = plan_.constants_[use.place->index];
      if (device_.memory()->Holds(constant) ||
          (!use.on_gpu && StaysOnHost(constant))) {
        continue;
      }
      const auto upload = [&] {
        return device_.memory()->Import(constant, /*keep_source=*/true);
      };
      if (options_.packed == nullptr) {
        UNIFIED_ASSIGN_OR_RETURN(constant, upload());
        continue;
      }
      // A GPU's plan key is negative, unlike the layouts of the CPU.
      UNIFIED_ASSIGN_OR_RETURN(
          plan_.uploads_.emplace_back(),
          options_.packed->GetOrPack(
              constant,
              View::Dense(0, constant.dtype(), constant.shape().dims()),
              device_.plan_key(), upload));
      constant = *plan_.uploads_.back();
    }
    return absl::OkStatus();
  }

  void AddNotes(absl::Span<const FusedStep> steps) {
    PlanNotes notes = {std::string(options_.function_name), arena_.size(),
                       arena_.size() + most_slot_bytes_};
    for (const FusedStep& step : steps) {
      notes.steps.push_back(DescribeStep(
          step, step.origin >= 0 ? options_.node_name(step.origin) : ""));
      if (plan_.is_for_gpu_) notes.steps.back().work += PlaceNote(step);
    }
    plan_.notes_ = std::make_shared<const PlanNotes>(std::move(notes));
  }

  // Says where a step of a GPU's plan runs, if that is not plain, and what has
  // to cross over for it.
  std::string PlaceNote(const Step& step) const {
    const bool is_host_call =
        std::holds_alternative<HostPrimitive>(step.primitive);
    const auto crosses = [&](const View& input) {
      const Use& use = uses_[input.storage];
      return use.on_host && use.on_gpu && use.made_on_host != step.on_host &&
             use.is_allocated;
    };
    std::string note = step.on_host && !is_host_call ? " on the host" : "";
    if (!is_host_call && std::ranges::any_of(step.inputs, crosses)) {
      note += step.on_host ? ", after a copy from the GPU"
                           : ", after a copy from the host";
    }
    return note;
  }

  void FindUses(absl::Span<const FusedStep> steps,
                const std::vector<View>& outputs) {
    const auto note = [&](const std::vector<View>& views, bool as_array) {
      for (const View& view : views) {
        Use& use = uses_[view.storage];
        ++use.references_left;
        if (as_array && use.as_array == nullptr) use.as_array = &view;
      }
    };
    note(outputs, true);
    plan_.num_slots_ = plan_.num_outputs_ = static_cast<int>(outputs.size());
    for (int i = plan_.num_outputs_; i-- > 0;)
      uses_[outputs[i].storage].output = i;
    for (const Step& step : steps) {
      const bool is_host =
          std::holds_alternative<HostPrimitive>(step.primitive);
      note(step.inputs, is_host);
      note(step.outputs, is_host);
      if (!plan_.is_for_gpu_) continue;
      ForEachView(step, [&](const View& view) {
        Use& use = uses_[view.storage];
        (step.on_host ? use.on_host : use.on_gpu) = true;
      });
      for (const View& output : step.outputs) {
        uses_[output.storage].made_on_host = step.on_host;
      }
      if (!is_host || step.inputs.empty() || step.inputs[0].dtype != kResource)
        continue;
      for (const View& input : step.inputs)
        uses_[input.storage].updates_variable = true;
    }
  }

  // cuBLAS wants its operands aligned to 256 bytes.
  int64_t ScratchSize(int storage) const {
    constexpr int64_t kGpuAlignment = 256;
    const int64_t size = ByteSize(storage);
    return plan_.is_for_gpu_ && size < ArenaLayout::kTooLarge
               ? RoundUp(size, kGpuAlignment)
               : size;
  }

  int64_t ByteSize(int storage) const {
    const Storage& info = program_.storages[storage];
    return info.num_elements * static_cast<int64_t>(ElementSize(info.dtype));
  }

  void CountSlotBytes(int storage, int sign) {
    if (!options_.node_name) return;
    slot_bytes_ += sign * std::clamp<int64_t>(ByteSize(storage), 0,
                                              ArenaLayout::kTooLarge);
    most_slot_bytes_ = std::max(most_slot_bytes_, slot_bytes_);
  }

  // Gives the storage a place when it is first referred to. A new slot is added
  // to `allocations`, unless that is null because a host kernel fills it.
  Place PlaceOf(int id, std::vector<Plan::ArraySource>* allocations) {
    Use& use = uses_[id];
    if (use.place) return *use.place;
    const Storage& storage = program_.storages[id];
    Place place{Place::Kind::kInput, storage.input_index};
    if (storage.kind == Storage::Kind::kConstant) {
      place = {Place::Kind::kConstant,
               static_cast<int>(plan_.constants_.size())};
      plan_.constants_.push_back(storage.constant);
    } else if (storage.kind == Storage::Kind::kTemporary) {
      if (use.as_array == nullptr && storage.dtype != kString && !use.on_host) {
        place = {Place::Kind::kScratch, 0, arena_.Allocate(ScratchSize(id))};
      } else {
        place = {Place::Kind::kSlot,
                 use.output >= 0 ? use.output : plan_.num_slots_++};
        use.is_allocated = allocations != nullptr;
        CountSlotBytes(id, 1);
        if (use.is_allocated) {
          allocations->push_back(
              use.as_array != nullptr
                  ? SourceAt(place, *use.as_array)
                  : Plan::ArraySource{
                        place, storage.dtype, {storage.num_elements}});
        }
      }
    }
    use.place = place;
    return place;
  }

  Plan::ArraySource SourceAt(Place place, const View& view) const {
    const bool is_sized = program_.storages[view.storage].num_elements != kAny;
    return {place, view.dtype, is_sized ? Shape(view.dims) : Shape::Unknown()};
  }

  // No step writes an empty temporary, so as an array it is a constant.
  Plan::ArraySource SourceToRead(const View& view) {
    if (!uses_[view.storage].place &&
        program_.storages[view.storage].kind == Storage::Kind::kTemporary) {
      const Place place{Place::Kind::kConstant,
                        static_cast<int>(plan_.constants_.size())};
      absl::StatusOr<Array> empty =
          Array::Allocate(view.dtype, Shape(view.dims));
      NoteLackOfMemory(empty.status());
      plan_.constants_.push_back(std::move(empty).value_or(Array()));
      return SourceAt(place, view);
    }
    return SourceAt(PlaceOf(view.storage, nullptr), view);
  }

  void AddStep(const FusedStep& step) {
    Plan::CompiledStep compiled{step.origin, step.on_host};
    if (const auto* host = std::get_if<HostPrimitive>(&step.primitive)) {
      compiled.host = std::make_unique<Plan::HostCall>(
          Plan::HostCall{*host, plan_.num_host_calls_++, {}, {}});
      for (const View& input : step.inputs)
        compiled.host->inputs.push_back(SourceToRead(input));
      for (const View& output : step.outputs) {
        compiled.host->outputs.push_back(
            SourceAt(PlaceOf(output.storage, nullptr), output));
      }
    } else {
      compiled.kernel = options_.num_replaced == 0
                            ? CompileKernel(step)
                            : CompileKernel(WithOverwrites(step));
      ForEachView(step, [&](const View& view) {
        Place place = PlaceOf(view.storage, &compiled.allocations);
        place.byte_offset +=
            view.offset * static_cast<int64_t>(ElementSize(view.dtype));
        compiled.operands.push_back(place);
      });
    }
    // An unused output may share an input's memory, and so must let go first.
    for (const View& view : step.outputs) DropReference(view.storage, compiled);
    for (const View& view : step.inputs) DropReference(view.storage, compiled);
    plan_.steps_.push_back(std::move(compiled));
  }

  // Lets the step write each output that it can over the input that it
  // replaces.
  FusedStep WithOverwrites(FusedStep step) {
    auto* map = std::get_if<MapPrimitive>(&step.primitive);
    if (map == nullptr &&
        !std::holds_alternative<ScatterPrimitive>(step.primitive))
      return step;
    for (const View& output : step.outputs) {
      // The inputs are the first storages.
      const int input = uses_[output.storage].output;
      if (input < 0 || input >= options_.num_replaced) continue;
      const Storage& replaced = program_.storages[input];
      if (replaced.dtype != output.dtype ||
          replaced.num_elements != output.num_elements())
        continue;
      uint64_t readers = 0;
      for (size_t i = 0; i < (map != nullptr ? step.inputs.size() : 1); ++i) {
        const View& view = step.inputs[i];
        if (view.storage == input && view.dtype == output.dtype &&
            program_.IsWhole(view))
          readers |= uint64_t{1} << i;
      }
      if (std::popcount(readers) != uses_[input].references_left ||
          (map != nullptr && output.dtype == kString))
        continue;
      plan_.overwritable_.push_back(input);
      if (map != nullptr) map->overwritten |= readers;
    }
    return step;
  }

  std::unique_ptr<Kernel> CompileKernel(const FusedStep& step) {
    // Compiling can take memory in proportion to the output.
    for (const View& output : step.outputs) {
      const int64_t bytes = ByteSize(output.storage);
      if (!plan_.is_for_gpu_ && bytes > LimitsScope::InForce().memory_bytes) {
        return std::make_unique<FailingKernel>(
            NoMemoryFor(Cat(output.dtype, Shape(output.dims)), bytes));
      }
    }
    absl::InlinedVector<const Array*, 4> constants;
    for (const View& input : step.inputs) {
      const Array& constant = program_.storages[input.storage].constant;
      constants.push_back(constant.has_value() ? &constant : nullptr);
    }
    const CompileContext context = {constants, options_.packed};
    Device& device = step.on_host ? device_.host() : device_;
    absl::StatusOr<std::unique_ptr<Kernel>> kernel =
        step.fusion == Fusion::kNone ? device.Compile(step, context)
                                     : device.CompileFused(step, context);
    if (kernel.ok()) return MeteringText(*std::move(kernel), step);
    NoteLackOfMemory(kernel.status());
    return std::make_unique<FailingKernel>(kernel.status());
  }

  // That may pass, so no plan must keep it.
  void NoteLackOfMemory(const absl::Status& status) {
    if (absl::IsResourceExhausted(status)) lack_of_memory_.Update(status);
  }

  void DropReference(int storage, Plan::CompiledStep& step) {
    Use& use = uses_[storage];
    if (--use.references_left > 0 || !use.place) return;
    if (use.place->kind == Place::Kind::kScratch)
      arena_.Free(use.place->byte_offset, ScratchSize(storage));
    if (use.place->kind == Place::Kind::kSlot) {
      step.releases.push_back(use.place->index);
      CountSlotBytes(storage, -1);
    }
  }

  void AddOutput(int index, const View& output) {
    const Use& use = uses_[output.storage];
    if (use.output == index && use.is_allocated) return;
    plan_.derived_outputs_.emplace_back(index, SourceToRead(output));
  }

  const Program& program_;
  Device& device_;
  const PlanOptions& options_;
  std::vector<Use> uses_;
  ArenaLayout arena_;
  int64_t slot_bytes_ = 0;
  int64_t most_slot_bytes_ = 0;
  absl::Status lack_of_memory_;
  Plan plan_;
};

absl::StatusOr<Plan> Plan::Compile(Program program, std::vector<View> outputs,
                                   Device& device, const PlanOptions& options) {
  const DefaultFloatMode float_mode;
  const bool optimizes =
      options.fuse && (program.steps.size() > 1 || options.packed != nullptr);
  UNIFIED_ASSIGN_OR_RETURN(
      const std::vector<FusedStep> steps,
      RunPasses(program, outputs, device,
                {.optimize = optimizes,
                 .keep_steps_plain = options.num_replaced != 0}));
  return PlanCompiler(program, device, options).Compile(steps, outputs);
}

}  // namespace unified
