#include "exec/plan.h"

#include <array>
#include <cstddef>
#include <optional>
#include <utility>

#include "core/host_memory.h"
#include "core/op_context.h"
#include "core/op_record.h"
#include "core/status.h"
#include "exec/program_passes.h"
#include "unified_api/error.h"

namespace unified {

// The memory of one run.
class Plan::Frame {
 public:
  Frame(const Plan& plan, Device& device, ArrayRefs inputs, char* scratch,
        ArrayList& slots)
      : plan_(plan),
        device_(device),
        inputs_(inputs),
        scratch_(scratch),
        slots_(slots) {}

  absl::Status RunSteps(int& failed_origin) {
    if (plan_.steps_.empty()) return absl::OkStatus();
    const DeviceScope scope(device_);
    for (const CompiledStep& step : plan_.steps_) {
      absl::Status status =
          step.host == nullptr ? RunKernel(step) : RunHostCall(*step.host);
      if (!status.ok()) {
        failed_origin = step.origin;
        return status;
      }
      for (const int slot : step.releases) slots_[slot] = Array();
    }
    return absl::OkStatus();
  }

  absl::Status DeriveOutputs() {
    for (const auto& [index, source] : plan_.derived_outputs_) {
      UNIFIED_ASSIGN_OR_RETURN(slots_[index], Read(source));
      // Callers from C, and through DLPack, may write to what they are given.
      if (source.place.kind == Place::Kind::kConstant) {
        UNIFIED_ASSIGN_OR_RETURN(slots_[index], slots_[index].Clone());
      }
    }
    return absl::OkStatus();
  }

 private:
  class DeviceScope {
   public:
    explicit DeviceScope(Device& device)
        : device_(device), token_(device.Enter()) {}
    DeviceScope(const DeviceScope&) = delete;
    DeviceScope& operator=(const DeviceScope&) = delete;
    ~DeviceScope() { device_.Leave(token_); }

   private:
    Device& device_;
    uint64_t token_;
  };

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
      UNIFIED_ASSIGN_OR_RETURN(slots_[slot.place.index],
                               Array::Allocate(slot.dtype, slot.shape));
    }
    std::array<void*, kMaxMapInputs + kMaxMapOutputs> operands;
    for (size_t i = 0; i < step.operands.size(); ++i)
      operands[i] = AddressOf(step.operands[i]);
    return step.kernel->Run(device_, operands.data());
  }

  absl::Status RunHostCall(const HostCall& call) {
    ArrayList inputs;
    for (const ArraySource& input : call.inputs) {
      UNIFIED_ASSIGN_OR_RETURN(inputs.emplace_back(), Read(input));
    }
    ArrayList outputs(call.outputs.size());
    KernelContext context(call.primitive.attrs, inputs,
                          absl::MakeSpan(outputs));
    absl::Status status;
    UNIFIED_RETURN_IF_ERROR(
        Try([&] { status = call.primitive.record->kernel(context); }));
    UNIFIED_RETURN_IF_ERROR(status);
    for (size_t i = 0; i < outputs.size(); ++i) {
      const ArraySource& wanted = call.outputs[i];
      if (!Fits(outputs[i], wanted)) {
        return Internal("output ", i, " is ", outputs[i].dtype(),
                        outputs[i].shape(), ", but the shape rule gave ",
                        wanted.dtype, wanted.shape);
      }
      slots_[wanted.place.index] = std::move(outputs[i]);
    }
    return absl::OkStatus();
  }

  const Plan& plan_;
  Device& device_;
  ArrayRefs inputs_;
  char* scratch_;
  ArrayList& slots_;
};

absl::Status Plan::Run(Device& device, ArrayRefs inputs, ArrayList& outputs,
                       int& failed_origin) const {
  alignas(Buffer::kAlignment) std::array<char, 2048> small_scratch;
  std::optional<HostBlock> large_scratch;
  char* scratch = small_scratch.data();
  if (scratch_size_ > small_scratch.size()) {
    scratch = static_cast<char*>(large_scratch.emplace(scratch_size_).data());
    if (scratch == nullptr) {
      return ResourceExhausted("out of memory for ", scratch_size_,
                               " bytes of intermediate results");
    }
  }
  for (int i = 0; i < num_slots_; ++i) outputs.emplace_back();
  Frame frame(*this, device, inputs, scratch, outputs);
  UNIFIED_RETURN_IF_ERROR(frame.RunSteps(failed_origin));
  UNIFIED_RETURN_IF_ERROR(frame.DeriveOutputs());
  if (num_slots_ > num_outputs_) outputs.resize(num_outputs_);
  return absl::OkStatus();
}

}  // namespace unified
