// Runs the steps of a plan for a GPU, and moves arrays to where they are read.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "core/memory/device_memory.h"
#include "core/status.h"
#include "exec/passes/place_steps.h"
#include "exec/plan/plan.h"
#include "exec/plan/plan_frame.h"
#include "exec/plan/profile.h"

namespace unified {

class Plan::GpuRun {
 public:
  explicit GpuRun(Frame& frame)
      : frame_(frame),
        plan_(frame.plan_),
        device_(frame.device_),
        memory_(*device_.memory()) {}

  absl::Status Run(int& failed_origin) {
    absl::Status status = RunSteps(failed_origin);
    // A kernel that has failed meanwhile came first.
    UNIFIED_RETURN_IF_ERROR(device_.Settle(failed_origin));
    return status;
  }

 private:
  struct Imported {
    // Keeps the key from being another buffer's.
    Ref<Buffer> source;
    Array copy;
  };

  absl::Status RunSteps(int& failed_origin) {
    if (plan_.gpu_scratch_size_ > 0) {
      UNIFIED_ASSIGN_OR_RETURN(
          scratch_, memory_.Allocate(kUInt8, {plan_.gpu_scratch_size_}));
    }
    Profile* profile = plan_.notes_ != nullptr ? Profile::Current() : nullptr;
    for (const CompiledStep& step : plan_.steps_) {
      // No effect may follow an error.
      if (step.host != nullptr) {
        UNIFIED_RETURN_IF_ERROR(device_.Settle(failed_origin));
      }
      absl::Status status =
          profile == nullptr ? RunStep(step) : TimeStep(step, *profile);
      if (!status.ok()) {
        failed_origin = step.origin;
        return status;
      }
      for (const int slot : step.releases) {
        imported_.erase(frame_.slots_[slot].buffer().get());
        frame_.Release(slot);
      }
    }
    return absl::OkStatus();
  }

  absl::Status TimeStep(const CompiledStep& step, Profile& profile) {
    const Profile::Timer timer(profile, plan_.notes_,
                               &step - plan_.steps_.data());
    UNIFIED_RETURN_IF_ERROR(RunStep(step));
    return memory_.driver()->Synchronize();
  }

  absl::Status RunStep(const CompiledStep& step) {
    // A host kernel fetches only the arrays that it looks into.
    if (step.host != nullptr) return frame_.RunHostCall(*step.host);
    for (const ArraySource& slot : step.allocations) {
      UNIFIED_RETURN_IF_ERROR(Allocate(slot, step.on_host));
    }
    fetched_.clear();
    std::array<void*, kMaxOperands> operands;
    for (size_t i = 0; i < step.operands.size(); ++i) {
      const Place& place = step.operands[i];
      UNIFIED_ASSIGN_OR_RETURN(void* base, step.on_host ? AddressOnHost(place)
                                                        : AddressOnGpu(place));
      operands[i] = static_cast<char*>(base) + place.byte_offset;
    }
    return RunWhole(*step.kernel, step.on_host ? device_.host() : device_,
                    operands.data());
  }

  absl::Status Allocate(const ArraySource& slot, bool on_host) {
    Array& array = frame_.slots_[slot.place.index];
    const bool serves_again =
        array.has_value() &&
        (!frame_.is_kept_ || array.buffer()->is_unique()) &&
        (on_host ? !array.buffer()->is_on_device() : memory_.Holds(array));
    if (!serves_again) {
      UNIFIED_ASSIGN_OR_RETURN(
          array, on_host ? Array::Allocate(slot.dtype, slot.shape)
                         : memory_.Allocate(slot.dtype, slot.shape));
    } else if (!on_host) {
      DeviceBuffer::Of(array)->ForgetHostCopy();
    }
    return absl::OkStatus();
  }

  absl::StatusOr<void*> AddressOnHost(const Place& place) {
    const Array& array = frame_.ArrayAt(place);
    if (!array.buffer()->is_on_device()) return array.buffer()->data();
    UNIFIED_ASSIGN_OR_RETURN(fetched_.emplace_back(), array.OnHost());
    return fetched_.back().mutable_data();
  }

  absl::StatusOr<void*> AddressOnGpu(const Place& place) {
    if (place.kind == Place::Kind::kScratch) return AddressOf(scratch_);
    const Array& array = frame_.ArrayAt(place);
    if (memory_.Holds(array)) return AddressOf(array);
    Imported& imported = imported_[array.buffer().get()];
    if (!imported.source) {
      UNIFIED_ASSIGN_OR_RETURN(
          imported.copy, StaysOnHost(array) ? memory_.Import(array)
                                            : frame_.host_.Localize(array));
      imported.source = array.buffer();
    }
    return AddressOf(imported.copy);
  }

  static void* AddressOf(const Array& array) {
    return DeviceBuffer::Of(array)->address();
  }

  Frame& frame_;
  const Plan& plan_;
  Device& device_;
  DeviceMemory& memory_;
  Array scratch_;
  absl::flat_hash_map<const Buffer*, Imported> imported_;
  // What the host's present step reads.
  ArrayList fetched_;
};

absl::Status Plan::Frame::RunStepsOnGpu(int& failed_origin) {
  return GpuRun(*this).Run(failed_origin);
}

}  // namespace unified
