// A compiled program: a flat list of kernels whose memory has been assigned.

#ifndef UNIFIED_API_SRC_EXEC_PLAN_PLAN_H_
#define UNIFIED_API_SRC_EXEC_PLAN_PLAN_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/interruption.h"
#include "core/kernel_host.h"
#include "core/op_context.h"
#include "core/program/program.h"
#include "exec/device.h"
#include "unified_api/array.h"

namespace unified {

struct PlanNotes;

struct PlanOptions {
  // See CompileContext.
  PackedConstants* packed = nullptr;
  bool fuse = true;
  // Each of the first so many outputs may replace the input of its number.
  int num_replaced = 0;
  // If this is set, the plan gets notes, and names the steps' nodes by it.
  std::function<std::string(int origin)> node_name = {};
  std::string_view function_name = {};
};

// Immutable; every run has scratch memory of its own, so threads may share one.
class Plan {
 public:
  class Memory;

  // Optimises `program` and compiles it for `device`. A step that the device
  // refuses becomes one that fails when its turn comes.
  static absl::StatusOr<Plan> Compile(Program program,
                                      std::vector<View> outputs, Device& device,
                                      const PlanOptions& options);

  // Fills `outputs`. `inputs` have the dtypes and shapes of the program's, and
  // are only read, unless the caller puts one in `outputs` beforehand, as
  // `can_overwrite` allows. If a step fails, `failed_origin` is set to its
  // origin.
  absl::Status Run(Device& device, KernelHost& host, ArrayRefs inputs,
                   ArrayList& outputs, int& failed_origin) const;

  // The same in memory that is kept between runs, on a device that has been
  // entered. The outputs of the run before are overwritten, unless they are
  // held.
  absl::Status RunAgain(Device& device, KernelHost& host, ArrayRefs inputs,
                        void* scratch, Memory& memory,
                        int& failed_origin) const;

  // Repeats the last RunAgain in `memory`, which IsBoundTo the same inputs and
  // scratch. Returns false if a step fails or `flag` is set; RunAgain then
  // says why.
  bool Repeat(Device& device, const Memory& memory,
              Interruption::Flag* flag) const;

  // Whether output `index` may be the very memory of the input of that number.
  bool can_overwrite(int index) const {
    return std::ranges::find(overwritable_, index) != overwritable_.end();
  }

  // The status for scratch memory that could not be had.
  static absl::Status NoMemoryFor(size_t scratch_size);

  bool has_host_calls() const { return num_host_calls_ > 0; }
  int num_steps() const { return static_cast<int>(steps_.size()); }
  bool is_for_gpu() const { return is_for_gpu_; }
  // The host memory that a run needs for the temporaries that share one block.
  size_t scratch_size() const { return scratch_size_; }

 private:
  friend class PlanCompiler;

  // Where a storage is during a run. Those that are handed on as arrays, and
  // strings, have slots; the other temporaries lie in the scratch block.
  struct Place {
    enum class Kind : uint8_t { kInput, kSlot, kScratch, kConstant };

    Kind kind;
    // Of the input, the slot or the constant.
    int index = 0;
    int64_t byte_offset = 0;
  };

  // A whole storage as an array.
  struct ArraySource {
    Place place;
    DType dtype;
    // Unknown for what a host kernel sizes itself.
    Shape shape;
  };

  struct HostCall {
    HostPrimitive primitive;
    // Among the plan's host calls.
    int number;
    std::vector<ArraySource> inputs;
    std::vector<ArraySource> outputs;
  };

  struct CompiledStep {
    int origin;
    // See Step::on_host.
    bool on_host;
    // The slots to allocate before it, and to release after it.
    std::vector<ArraySource> allocations = {};
    std::vector<int> releases = {};
    // Either a kernel with its operands, or a host call.
    std::unique_ptr<Kernel> kernel = nullptr;
    std::vector<Place> operands = {};
    std::unique_ptr<HostCall> host = nullptr;
  };

  class Frame;
  class GpuRun;

  std::vector<CompiledStep> steps_;
  // Output i ends up in slot i. Most are written there by their steps; these
  // are the others, which are inputs, constants or other views of an output.
  std::vector<std::pair<int, ArraySource>> derived_outputs_;
  int num_outputs_ = 0;
  std::vector<Array> constants_;
  int num_slots_ = 0;
  // For each slot, whether the plan allocates it, rather than being given it.
  std::vector<uint8_t> is_own_slot_;
  int num_host_calls_ = 0;
  std::vector<int> overwritable_;
  // The inputs that a step or an output refers to.
  std::vector<int> used_inputs_;
  size_t scratch_size_ = 0;
  // The scratch block then lies in the GPU's memory, and the run allocates it.
  bool is_for_gpu_ = false;
  int64_t gpu_scratch_size_ = 0;
  // Keeps the constants' copies on the GPU there for the function's other
  // plans.
  std::vector<std::shared_ptr<const Array>> uploads_;
  // Null, unless it was made for a Profile.
  std::shared_ptr<const PlanNotes> notes_;
};

// What one thread's runs of a plan hand down to each other.
class Plan::Memory {
 public:
  // Must precede the runs of `plan`, which must outlast them.
  void ResetFor(const Plan& plan);

  // Those of the last run.
  absl::Span<const Array> outputs() const {
    return {slots_.data(), static_cast<size_t>(plan_->num_outputs_)};
  }

  // Lets go of the outputs that others allocated, so that they can reuse them.
  void DropShared();

  // Whether a run would find everything where the last one did.
  bool IsBoundTo(ArrayRefs inputs, const void* scratch) const;

 private:
  friend class Plan;

  const Plan* plan_ = nullptr;
  ArrayList slots_;
  std::vector<KernelContext::Callees> callees_;

  // A loop's turns come to find everything where it was, and then need not look
  // up their operands. These hold for the last run, if it `is_bound_`.
  bool has_run_ = false;
  bool is_bound_ = false;
  void* scratch_ = nullptr;
  std::vector<const void*> input_data_;
  std::vector<const Buffer*> own_buffers_;
  std::vector<void*> operands_;
};

inline bool Plan::Repeat(Device& device, const Memory& memory,
                         Interruption::Flag* flag) const {
  void* const* operands = memory.operands_.data();
  for (const CompiledStep& step : steps_) {
    if (!step.kernel->Run(device, operands).ok()) return false;
    if (flag != nullptr && *flag) return false;
    operands += step.operands.size();
  }
  return true;
}

}  // namespace unified

#endif  // UNIFIED_API_SRC_EXEC_PLAN_PLAN_H_
