// The state of one run of a plan. Only the files that run plans include it.

#ifndef UNIFIED_API_SRC_EXEC_PLAN_PLAN_FRAME_H_
#define UNIFIED_API_SRC_EXEC_PLAN_PLAN_FRAME_H_

#include <array>
#include <cstddef>
#include <utility>

#include "core/interruption.h"
#include "core/memory/text_memory.h"
#include "core/op_context.h"
#include "core/op_record.h"
#include "core/status.h"
#include "exec/fused_step.h"
#include "exec/plan/plan.h"
#include "exec/plan/profile.h"
#include "unified_api/error.h"

namespace unified {

// Fails if the kernel may have stopped early.
[[gnu::always_inline]] inline absl::Status RunWhole(const Kernel& kernel,
                                                    Device& device,
                                                    void* const* operands) {
  absl::Status status = kernel.Run(device, operands);
  if (Interruption::IsRequested()) [[unlikely]]
    status = Interruption::Reason();
  return status;
}

class Plan::Frame {
 public:
  // With `is_kept`, the slots and the `callees` serve again in the next run.
  Frame(const Plan& plan, Device& device, KernelHost& host, ArrayRefs inputs,
        void* scratch, Array* slots, KernelContext::Callees* callees,
        bool is_kept)
      : plan_(plan),
        device_(device),
        host_(host),
        inputs_(inputs),
        scratch_(scratch),
        slots_(slots),
        callees_(callees),
        is_kept_(is_kept) {}

  absl::Status Run(int& failed_origin) {
    UNIFIED_RETURN_IF_ERROR(plan_.is_for_gpu_ ? RunStepsOnGpu(failed_origin)
                                              : RunSteps(failed_origin));
    for (const auto& [index, source] : plan_.derived_outputs_) {
      // A value that a loop only passes on is still there from the last turn.
      const Array& array = ArrayAt(source.place);
      if (is_kept_ && source.shape.has_rank() &&
          array.buffer() == slots_[index].buffer() &&
          Fits(slots_[index], source)) {
        continue;
      }
      UNIFIED_ASSIGN_OR_RETURN(slots_[index], Read(source));
    }
    return absl::OkStatus();
  }

  // Notes where the run that has just ended found its operands.
  void Bind(Memory& memory) const {
    memory.own_buffers_.clear();
    for (int slot = 0; slot < plan_.num_slots_; ++slot) {
      if (!plan_.is_own_slot_[slot]) continue;
      if (!slots_[slot].has_value()) return;
      memory.own_buffers_.push_back(slots_[slot].buffer().get());
    }
    memory.input_data_.clear();
    for (const int input : plan_.used_inputs_) {
      memory.input_data_.push_back(inputs_[input]->data());
    }
    memory.operands_.clear();
    for (const CompiledStep& step : plan_.steps_) {
      for (const Place& place : step.operands)
        memory.operands_.push_back(AddressOf(place));
    }
    memory.scratch_ = scratch_;
    memory.is_bound_ = true;
  }

 private:
  friend class GpuRun;

  static constexpr size_t kMostInlineArrays = 12;

  absl::Status RunSteps(int& failed_origin) {
    Profile* profile = plan_.notes_ != nullptr ? Profile::Current() : nullptr;
    for (const CompiledStep& step : plan_.steps_) {
      absl::Status status =
          profile == nullptr ? RunStep(step) : TimeStep(step, *profile);
      if (!status.ok()) {
        failed_origin = step.origin;
        return status;
      }
      for (const int slot : step.releases) Release(slot);
    }
    return absl::OkStatus();
  }

  absl::Status RunStepsOnGpu(int& failed_origin);

  absl::Status RunStep(const CompiledStep& step) {
    return step.host == nullptr ? RunKernel(step) : RunHostCall(*step.host);
  }

  [[gnu::noinline]] absl::Status TimeStep(const CompiledStep& step,
                                          Profile& profile) {
    const Profile::Timer timer(profile, plan_.notes_,
                               &step - plan_.steps_.data());
    return RunStep(step);
  }

  void Release(int slot) {
    if (is_kept_ && plan_.is_own_slot_[slot] &&
        slots_[slot].buffer()->is_unique())
      return;
    slots_[slot] = Array();
  }

  static bool Fits(const Array& array, const ArraySource& source) {
    return array.dtype() == source.dtype &&
           (!source.shape.has_rank() || array.shape() == source.shape);
  }

  const Array& ArrayAt(const Place& place) const {
    if (place.kind == Place::Kind::kInput) return *inputs_[place.index];
    return place.kind == Place::Kind::kSlot ? slots_[place.index]
                                            : plan_.constants_[place.index];
  }

  absl::StatusOr<Array> Read(const ArraySource& source) const {
    const Array& array = ArrayAt(source.place);
    if (Fits(array, source)) return array;
    return array.Reinterpreted(source.dtype, source.shape);
  }

  void* AddressOf(const Place& place) const {
    void* base = place.kind == Place::Kind::kScratch
                     ? scratch_
                     : ArrayAt(place).buffer()->data();
    return static_cast<char*>(base) + place.byte_offset;
  }

  absl::Status RunKernel(const CompiledStep& step) {
    for (const ArraySource& slot : step.allocations) {
      Array& array = slots_[slot.place.index];
      if (array.has_value() && (!is_kept_ || array.buffer()->is_unique()))
        continue;
      UNIFIED_ASSIGN_OR_RETURN(array, Array::Allocate(slot.dtype, slot.shape));
    }
    std::array<void*, kMaxOperands> operands;
    for (size_t i = 0; i < step.operands.size(); ++i)
      operands[i] = AddressOf(step.operands[i]);
    return RunWhole(*step.kernel, device_, operands.data());
  }

  [[gnu::noinline]] absl::Status RunHostCall(const HostCall& call) {
    // Not afterwards, so that an op that has had its effect succeeds.
    UNIFIED_RETURN_IF_INTERRUPTED();
    absl::InlinedVector<Array, kMostInlineArrays> inputs;
    for (const ArraySource& input : call.inputs) {
      UNIFIED_ASSIGN_OR_RETURN(inputs.emplace_back(), Read(input));
    }
    // The last run's outputs may be memory that the kernel's callees can reuse.
    for (const ArraySource& output : call.outputs)
      slots_[output.place.index] = Array();
    absl::InlinedVector<Array, kMostInlineArrays> outputs(call.outputs.size());
    KernelContext::Callees for_this_run;
    KernelContext context(call.primitive.attrs, inputs, absl::MakeSpan(outputs),
                          host_, call.primitive.site,
                          is_kept_ ? callees_[call.number] : for_this_run);
    absl::Status status;
    UNIFIED_RETURN_IF_ERROR(
        Try([&] { status = call.primitive.record->kernel(context); }));
    if (is_kept_) {
      for (const auto& callee : callees_[call.number]) {
        if (callee != nullptr) callee->DropResults();
      }
    }
    UNIFIED_RETURN_IF_ERROR(status);
    for (size_t i = 0; i < outputs.size(); ++i) {
      const ArraySource& wanted = call.outputs[i];
      if (!Fits(outputs[i], wanted)) {
        // Another thread may have given a variable a new shape since planning.
        return FailedPrecondition("output ", i, " is ", outputs[i].dtype(),
                                  outputs[i].shape(), ", but was planned as ",
                                  wanted.dtype, wanted.shape);
      }
      if (wanted.dtype == kString)
        UNIFIED_RETURN_IF_ERROR(CountText(outputs[i]));
      slots_[wanted.place.index] = std::move(outputs[i]);
    }
    return absl::OkStatus();
  }

  const Plan& plan_;
  Device& device_;
  KernelHost& host_;
  ArrayRefs inputs_;
  void* scratch_;
  Array* slots_;
  KernelContext::Callees* callees_;
  bool is_kept_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_EXEC_PLAN_PLAN_FRAME_H_
