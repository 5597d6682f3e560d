// What the ops that read or update variables share.

#ifndef UNIFIED_API_SRC_OPS_VARIABLES_VARIABLE_ACCESS_H_
#define UNIFIED_API_SRC_OPS_VARIABLES_VARIABLE_ACCESS_H_

#include <mutex>
#include <optional>
#include <string_view>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/op_record.h"
#include "core/shape_inference.h"
#include "core/variable_state.h"

namespace unified {

// What is known of the value of the variable whose handle is an input. Fails if
// it is known to have another dtype, unless `dtype` is kInvalid.
absl::StatusOr<TensorInfo> HeldBy(const ShapeContext& c, int input,
                                  DType dtype = DType::kInvalid);

// The variable behind a handle, with the same check.
absl::StatusOr<VariableState*> VariableIn(const Array& handle,
                                          DType dtype = DType::kInvalid);

// The value of a locked variable, for the kernel's device. A variable moves to
// the GPU that reads it, so that it is copied only once.
absl::StatusOr<Array> ReadOnDevice(const KernelContext& c,
                                   VariableState& variable);

// Keeps other threads away from some variables while it lasts.
class LockedVariables {
 public:
  // Fails unless the variables are distinct, and have values of `dtype`.
  absl::Status Lock(absl::Span<const Array> handles, DType dtype);

  // In the order of the handles.
  absl::Span<Array* const> values() const { return values_; }

 private:
  absl::InlinedVector<std::unique_lock<std::mutex>, 4> locks_;
  absl::InlinedVector<Array*, 4> values_;
};

// An op without outputs that gives variables new values of the same shapes.
struct VariableUpdate {
  // The variables' dtype is the attribute T, or else dtype.
  OpBuilder::Specs attrs;
  // The variables come first.
  OpBuilder::Specs inputs;

  // These two describe a pure op, which takes the variables' values in place of
  // their handles and gives the new values. The shape rule need only check.
  ShapeRule shapes = {};
  LoweringRule lowering = {};
  OpBuilder::Specs value_inputs = {};

  // Optional. Checks the values of the inputs before anything is written.
  HostKernel check = {};

  // For a lowering that is right only if no index is repeated: the positions of
  // the indices into the first axis, and of the input with a row for each. It
  // then runs as often as it takes to apply the rows in their order.
  struct Rows {
    int indices;
    int rows;
  };
  std::optional<Rows> needs_distinct = {};
};

// The update is atomic, writes over a value that nothing else holds, and leaves
// the variables as they were if it fails.
void AddVariableUpdate(OpRegistry& ops, std::string_view name,
                       std::string_view summary, const VariableUpdate& update);

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_VARIABLES_VARIABLE_ACCESS_H_
