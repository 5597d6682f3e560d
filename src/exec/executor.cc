#include "exec/executor.h"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "core/memory/device_memory.h"
#include "core/monitoring/tallies.h"
#include "core/run_identity.h"
#include "core/status.h"
#include "exec/compiled_function.h"
#include "exec/lower_op.h"
#include "exec/passes/place_steps.h"
#include "exec/repeated_call.h"
#include "graph/recursion.h"

namespace unified {
namespace {

absl::StatusOr<AttrMap> Completed(const OpRecord& record, AttrMap attrs,
                                  absl::Span<const int> groups,
                                  ArrayRefs inputs) {
  DTypeList dtypes;
  for (const Array* input : inputs) dtypes.push_back(input->dtype());
  UNIFIED_RETURN_IF_ERROR(
      CompleteAttrs(record.signature, dtypes, groups, attrs));
  return attrs;
}

// Returns false if the op is sure to be refused.
[[gnu::noinline]] bool AddValueInputs(const OpRecord& record,
                                      const AttrMap& attrs,
                                      absl::Span<const int> groups,
                                      ArrayRefs inputs, PlanKey& key) {
  if (std::ranges::none_of(record.signature.inputs, &ArgSpec::is_list)) {
    if (inputs.size() != record.signature.inputs.size()) return false;
    for (const int input : record.value_inputs) key.AddValue(*inputs[input]);
    return true;
  }
  const absl::StatusOr<AttrMap> completed =
      Completed(record, attrs, groups, inputs);
  if (!completed.ok()) return false;
  for (const int input : FlatValueInputs(record, *completed))
    key.AddValue(*inputs[input]);
  return true;
}

absl::StatusOr<Plan> PlanOp(const OpRecord& record, const AttrMap& attrs,
                            ArrayRefs inputs, int num_replaced,
                            Device& device) {
  Program program;
  std::vector<OpInput> op_inputs;
  for (const Array* input : inputs) {
    op_inputs.push_back(
        {program.AddInput(input->dtype(), input->shape().dims())});
  }
  // The plan may keep a value, and its owner may refill it.
  std::vector<Array> values(inputs.size());
  for (const int input : FlatValueInputs(record, attrs)) {
    UNIFIED_ASSIGN_OR_RETURN(values[input], inputs[input]->Clone());
    op_inputs[input].value = &values[input];
  }
  UNIFIED_ASSIGN_OR_RETURN(std::vector<View> outputs,
                           LowerOp(record, attrs, op_inputs, 0, program));
  return Plan::Compile(std::move(program), std::move(outputs), device,
                       {.num_replaced = num_replaced});
}

// Keeps nothing between calls. Each level of a recursion would keep the next,
// and so memory for every call that it has ever made.
class ForgetfulCall final : public Callee {
 public:
  ForgetfulCall(CompiledFunction& function, Executor& executor)
      : function_(function), executor_(executor) {}

  absl::StatusOr<absl::Span<const Array>> Call(ArrayRefs arguments) override {
    if (!call_) call_.emplace(function_, executor_);
    return call_->Call(arguments);
  }
  void DropResults() override { call_.reset(); }

 private:
  CompiledFunction& function_;
  Executor& executor_;
  std::optional<RepeatedCall> call_;
};

}  // namespace

Executor::Executor(std::shared_ptr<Device> device, bool optimizes,
                   const char* name, DeviceSet* devices)
    : device_(std::move(device)),
      optimizes_(optimizes),
      name_(name),
      is_first_cpu_(name_ == kCpuName),
      devices_(devices) {
  static constinit std::atomic<int64_t> last_serial = 0;
  serial_ = ++last_serial;
}

Executor::~Executor() {
  for (const auto& dependent : dependents_) {
    if (const auto compiled = dependent.lock()) compiled->reset();
  }
}

void Executor::DropAtEnd(
    const std::shared_ptr<std::optional<CompiledFunction>>& compiled) {
  const std::lock_guard lock(dependents_mutex_);
  if (dependents_.size() == dependents_.capacity()) {
    std::erase_if(dependents_, [](const auto& old) { return old.expired(); });
    dependents_.reserve(2 * dependents_.size());
  }
  dependents_.push_back(compiled);
}

absl::StatusOr<Array> Executor::Localize(const Array& array) {
  DeviceMemory* memory = device_->memory();
  if (memory == nullptr) return array.OnHost();
  if (StaysOnHost(array)) return array;
  uint64_t bits = 0;
  if (array.shape().rank() > 0 || array.byte_size() > sizeof bits ||
      array.buffer()->is_on_device()) {
    return memory->Import(array);
  }
  std::memcpy(&bits, array.data(), array.byte_size());
  constexpr size_t kMostScalars = 256;
  const std::lock_guard lock(scalars_mutex_);
  if (scalars_.size() > kMostScalars) scalars_.clear();
  Array& copy = scalars_[{array.dtype(), bits}];
  if (!copy.has_value()) {
    UNIFIED_ASSIGN_OR_RETURN(copy, memory->Import(array));
  }
  return copy;
}

struct Executor::OpCall {
  // Returns false if the op cannot be keyed, or is sure to be refused.
  bool MakeKey(PlanKey& key) const;

  const OpRecord& record;
  const AttrMap& attrs;
  absl::Span<const int> groups;
  ArrayRefs inputs;
  int num_replaced = 0;
};

inline bool Executor::OpCall::MakeKey(PlanKey& key) const {
  // Inputs that were all added one by one say nothing about lists.
  bool has_lists = false;
  for (const int group : groups) has_lists |= group >= 0;
  key.Add(reinterpret_cast<intptr_t>(&record));
  key.Add(std::ssize(inputs) << 32 | num_replaced);
  key.Add(std::ssize(attrs) << 32 | (has_lists ? std::ssize(groups) : 0));
  for (const Array* input : inputs) key.AddType(*input);
  if (!attrs.empty() && !key.AddAttrs(attrs)) return false;
  if (has_lists) {
    for (const int group : groups) key.Add(group);
  }
  if (!record.value_inputs.empty() &&
      !AddValueInputs(record, attrs, groups, inputs, key)) {
    return false;
  }
  // Values as long as a batch's segment ids seldom recur, and would fill
  // memory.
  constexpr size_t kMostKeyWords = 4096;
  return key.words().size() <= kMostKeyWords;
}

[[gnu::always_inline]] inline std::shared_ptr<const Plan> Executor::FindPlan(
    const OpCall& call, absl::Status& status) {
  PlanKey key;
  if (!call.MakeKey(key)) return FindOrMakePlan(call, nullptr, status);
  if (auto plan = recent_op_plans_.Find(key)) {
    Tallies::Count(Tallies::kPlanHits);
    return plan;
  }
  return FindOrMakePlan(call, &key, status);
}

[[gnu::noinline]] std::shared_ptr<const Plan> Executor::FindOrMakePlan(
    const OpCall& call, const PlanKey* key, absl::Status& status) {
  if (key != nullptr) {
    if (auto plan = op_plans_.Find(*key)) {
      Tallies::Count(Tallies::kPlanHits);
      recent_op_plans_.Insert(*key, plan);
      return plan;
    }
  }
  const absl::StatusOr<AttrMap> attrs =
      Completed(call.record, call.attrs, call.groups, call.inputs);
  absl::StatusOr<Plan> made = attrs.ok()
                                  ? PlanOp(call.record, *attrs, call.inputs,
                                           call.num_replaced, *device_)
                                  : attrs.status();
  if (!made.ok()) {
    status = made.status();
    return nullptr;
  }
  Tallies::Count(Tallies::kPlanMisses);
  auto plan = std::make_shared<const Plan>(*std::move(made));
  if (key != nullptr) {
    op_plans_.Insert(*key, plan);
    recent_op_plans_.Insert(*key, plan);
  }
  return plan;
}

void Executor::ClearOpPlans() {
  op_plans_.Clear();
  recent_op_plans_.Clear();
}

[[gnu::flatten]] absl::Status Executor::RunOp(const OpRecord& record,
                                              const AttrMap& attrs,
                                              absl::Span<const int> groups,
                                              ArrayRefs inputs,
                                              ArrayList& outputs) {
  absl::Status status;
  const auto plan = FindPlan({record, attrs, groups, inputs}, status);
  if (plan == nullptr) return status;
  int failed_origin = 0;
  return plan->Run(*device_, *this, inputs, outputs, failed_origin);
}

absl::Status Executor::RunInPlace(const OpRecord& record, const AttrMap& attrs,
                                  absl::Span<Array* const> targets,
                                  ArrayRefs others) {
  absl::InlinedVector<const Array*, 16> inputs(targets.begin(), targets.end());
  inputs.insert(inputs.end(), others.begin(), others.end());
  const int count = static_cast<int>(targets.size());
  absl::Status status;
  const auto plan = FindPlan({record, attrs, {}, inputs, count}, status);
  if (plan == nullptr) return status;
  ArrayList outputs(count);
  for (int i = 0; i < count; ++i) {
    const Buffer& buffer = *targets[i]->buffer();
    if (plan->can_overwrite(i) && buffer.is_unique() && !buffer.is_borrowed() &&
        (plan->is_for_gpu() || !buffer.is_on_device())) {
      outputs[i] = *targets[i];
    } else if (count > 1 && !plan->is_for_gpu()) {
      // Now, since no step may fail once another has written over its target.
      UNIFIED_ASSIGN_OR_RETURN(
          outputs[i],
          Array::Allocate(targets[i]->dtype(), targets[i]->shape()));
    }
  }
  int failed_origin = 0;
  UNIFIED_RETURN_IF_ERROR(
      plan->Run(*device_, *this, inputs, outputs, failed_origin));
  for (Array& output : outputs) {
    UNIFIED_ASSIGN_OR_RETURN(output, output.Snapshot());
  }
  for (int i = 0; i < count; ++i) *targets[i] = std::move(outputs[i]);
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<Callee>> Executor::NewCallee(
    const FunctionAttr& function) {
  const auto* recursive =
      dynamic_cast<const RecursiveCallee*>(function.function.get());
  FunctionPtr target =
      recursive != nullptr ? recursive->target() : function.function;
  if (target == nullptr)
    return NotFound("the function ", Quoted(function.name), " is not defined");
  UNIFIED_ASSIGN_OR_RETURN(const GraphFunctionPtr callee,
                           AsGraphFunction(std::move(target)));
  UNIFIED_ASSIGN_OR_RETURN(CompiledFunction * compiled,
                           CompiledFunction::Of(*callee, *this));
  if (recursive != nullptr) {
    return std::make_unique<ForgetfulCall>(*compiled, *this);
  }
  return std::make_unique<RepeatedCall>(*compiled, *this);
}

absl::Status Executor::Call(const GraphFunction& function, ArrayRefs arguments,
                            ArrayList& results) {
  UNIFIED_ASSIGN_OR_RETURN(CompiledFunction * compiled,
                           CompiledFunction::Of(function, *this));
  const StepScope step;
  return compiled->Run(*this, arguments, results);
}

}  // namespace unified
