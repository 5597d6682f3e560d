#include "custom/kernel_run.h"

#include <utility>

#include "absl/container/inlined_vector.h"
#include "core/status.h"

namespace unified {

absl::Status CheckPosition(int64_t i, size_t count, std::string_view noun) {
  if (i >= 0 && std::cmp_less(i, count)) return absl::OkStatus();
  return absl::OutOfRangeError(
      Cat("the op has ", Count(count, noun), ", and none with the index ", i));
}

absl::Status KernelRun::Perform(
    const OpRecord& record, KernelContext& context,
    absl::FunctionRef<absl::Status(KernelRun&)> kernel) {
  absl::InlinedVector<TensorInfo, 3> inputs;
  for (const Array& input : context.inputs()) {
    inputs.push_back({input.dtype(), input.shape()});
  }
  absl::InlinedVector<const TensorInfo*, 3> pointers;
  for (const TensorInfo& input : inputs) pointers.push_back(&input);

  KernelRun run(record, context);
  UNIFIED_RETURN_IF_ERROR(
      InferOutputs(record, context.attrs(), pointers, run.expected_));
  run.outputs_.resize(run.expected_.size());
  UNIFIED_RETURN_IF_ERROR(kernel(run));
  for (int i = 0; i < context.num_outputs(); ++i) {
    if (!run.outputs_[i].has_value()) {
      return absl::InternalError(Cat("its kernel did not give output ", i));
    }
    context.set_output(i, std::move(run.outputs_[i]));
  }
  return absl::OkStatus();
}

absl::Status KernelRun::CheckOutput(int i, DType dtype,
                                    const Shape& shape) const {
  UNIFIED_RETURN_IF_ERROR(CheckPosition(i, expected_.size(), "output"));
  if (dtype != expected_[i].dtype) {
    return InvalidArgument("its kernel gave output ", i, " the dtype ", dtype,
                           ", but its signature says ", expected_[i].dtype);
  }
  if (!shape.Refines(expected_[i].shape)) {
    return InvalidArgument("its kernel gave output ", i, " the shape ", shape,
                           ", but its shape rule says ", expected_[i].shape);
  }
  return absl::OkStatus();
}

absl::Status KernelRun::SetOutput(int i, Array value) {
  UNIFIED_RETURN_IF_ERROR(CheckOutput(i, value.dtype(), value.shape()));
  // Whoever lent the memory may refill it, and a result must not change.
  UNIFIED_ASSIGN_OR_RETURN(value, value.Snapshot());
  outputs_[i] = std::move(value);
  return absl::OkStatus();
}

}  // namespace unified
