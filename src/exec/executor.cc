#include "exec/executor.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "core/status.h"
#include "exec/compiled_function.h"
#include "exec/lower_op.h"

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

// Returns false if the op cannot be keyed, or is sure to be refused.
bool MakeKey(const OpRecord& record, const AttrMap& attrs,
             absl::Span<const int> groups, ArrayRefs inputs, PlanKey& key) {
  key.Add(reinterpret_cast<intptr_t>(&record));
  key.Add(std::ssize(inputs));
  for (const Array* input : inputs) key.AddType(*input);
  key.Add(std::ssize(attrs));
  if (!attrs.empty() && !key.AddAttrs(attrs)) return false;

  if (std::ranges::none_of(record.signature.inputs,
                           [](const ArgSpec& arg) { return arg.is_list(); })) {
    if (inputs.size() != record.signature.inputs.size()) return false;
    for (const int input : record.value_inputs) key.AddValue(*inputs[input]);
    return true;
  }
  key.Add(std::ssize(groups));
  for (const int group : groups) key.Add(group);
  if (record.value_inputs.empty()) return true;
  const absl::StatusOr<AttrMap> completed =
      Completed(record, attrs, groups, inputs);
  if (!completed.ok()) return false;
  for (const int input : FlatValueInputs(record, *completed))
    key.AddValue(*inputs[input]);
  return true;
}

absl::StatusOr<Plan> PlanOp(const OpRecord& record, const AttrMap& attrs,
                            ArrayRefs inputs, Device& device) {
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
  return Plan::Compile(std::move(program), std::move(outputs), device, nullptr);
}

}  // namespace

absl::Status Executor::RunOp(const OpRecord& record, const AttrMap& attrs,
                             absl::Span<const int> groups, ArrayRefs inputs,
                             ArrayList& outputs) {
  PlanKey key;
  // Values as long as a batch's segment ids seldom recur, and would fill
  // memory.
  constexpr size_t kMostKeyWords = 4096;
  const bool has_key = MakeKey(record, attrs, groups, inputs, key) &&
                       key.words().size() <= kMostKeyWords;
  std::shared_ptr<const Plan> plan = has_key ? op_plans_.Find(key) : nullptr;
  if (plan == nullptr) {
    UNIFIED_ASSIGN_OR_RETURN(const AttrMap completed,
                             Completed(record, attrs, groups, inputs));
    UNIFIED_ASSIGN_OR_RETURN(Plan made,
                             PlanOp(record, completed, inputs, *device_));
    plan = std::make_shared<const Plan>(std::move(made));
    if (has_key) op_plans_.Insert(key, plan);
  }
  int failed_origin = 0;
  return plan->Run(*device_, inputs, outputs, failed_origin);
}

absl::Status Executor::Call(const GraphFunction& function, ArrayRefs arguments,
                            ArrayList& results) {
  UNIFIED_ASSIGN_OR_RETURN(CompiledFunction * compiled,
                           CompiledFunction::Of(function, *this));
  return compiled->Run(*this, arguments, results);
}

}  // namespace unified
