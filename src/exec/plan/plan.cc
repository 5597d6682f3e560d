#include "exec/plan/plan.h"

#include <array>
#include <cstddef>
#include <optional>
#include <utility>

#include "core/interruption.h"
#include "core/memory/host_memory.h"
#include "core/memory/memory_charge.h"
#include "core/status.h"
#include "exec/plan/plan_frame.h"
#include "exec/plan/profile.h"

namespace unified {

absl::Status Plan::Run(Device& device, KernelHost& host, ArrayRefs inputs,
                       ArrayList& outputs, int& failed_origin) const {
  alignas(Buffer::kAlignment) std::array<char, 2048> small_scratch;
  std::optional<HostBlock> large_scratch;
  char* scratch = small_scratch.data();
  if (scratch_size_ > small_scratch.size()) {
    scratch = static_cast<char*>(large_scratch.emplace(scratch_size_).data());
    if (scratch == nullptr) return NoMemoryFor(scratch_size_);
  }
  while (std::ssize(outputs) < num_slots_) outputs.emplace_back();
  const EnteredDevice scope(device);
  UNIFIED_RETURN_IF_ERROR(Frame(*this, device, host, inputs, scratch,
                                outputs.data(), nullptr, /*is_kept=*/false)
                              .Run(failed_origin));
  if (num_slots_ > num_outputs_) outputs.resize(num_outputs_);
  return absl::OkStatus();
}

bool Plan::Memory::IsBoundTo(ArrayRefs inputs, const void* scratch) const {
  if (!is_bound_ || scratch != scratch_) return false;
  for (size_t i = 0; i < input_data_.size(); ++i) {
    if (inputs[plan_->used_inputs_[i]]->data() != input_data_[i]) return false;
  }
  for (const Buffer* buffer : own_buffers_) {
    if (!buffer->is_unique()) return false;
  }
  return true;
}

absl::Status Plan::RunAgain(Device& device, KernelHost& host, ArrayRefs inputs,
                            void* scratch, Memory& memory,
                            int& failed_origin) const {
  if (memory.IsBoundTo(inputs, scratch) &&
      Repeat(device, memory, Interruption::flag())) {
    return absl::OkStatus();
  }
  memory.is_bound_ = false;
  Frame frame(*this, device, host, inputs, scratch, memory.slots_.data(),
              memory.callees_.data(), /*is_kept=*/true);
  UNIFIED_RETURN_IF_ERROR(frame.Run(failed_origin));
  if (std::exchange(memory.has_run_, true) && num_host_calls_ == 0 &&
      !is_for_gpu_ && (notes_ == nullptr || Profile::Current() == nullptr)) {
    frame.Bind(memory);
  }
  return absl::OkStatus();
}

absl::Status Plan::NoMemoryFor(size_t scratch_size) {
  return unified::NoMemoryFor("intermediate results", scratch_size);
}

void Plan::Memory::ResetFor(const Plan& plan) {
  plan_ = &plan;
  has_run_ = is_bound_ = false;
  slots_.assign(plan.num_slots_, Array());
  callees_.clear();
  callees_.resize(plan.num_host_calls_);
}

void Plan::Memory::DropShared() {
  has_run_ = is_bound_ = false;
  for (size_t i = 0; i < slots_.size(); ++i) {
    if (!plan_->is_own_slot_[i]) slots_[i] = Array();
  }
}

}  // namespace unified
