// The one path from an op to primitives, for eager ops and for functions alike.

#ifndef UNIFIED_API_SRC_EXEC_LOWER_OP_H_
#define UNIFIED_API_SRC_EXEC_LOWER_OP_H_

#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/op_record.h"
#include "core/program/program.h"
#include "core/shape_inference.h"

namespace unified {

// An input of an op: its view, and its value if the record reads that.
struct OpInput {
  View view;
  const Array* value = nullptr;
  // In place of the value, under OpRecord::runs_without_values.
  const TensorInfo* inferred = nullptr;
};

// Whether the op may give a variable another shape than `program` knows it by.
bool MayReshapeVariables(const OpRecord& record, const AttrMap& attrs,
                         absl::Span<const OpInput> inputs,
                         const Program& program);

// InferOutputs for inputs that really exist. It first checks their dtypes,
// which a graph cannot know of a tensor that is fed in place of an unknown
// op's.
absl::Status InferActualOutputs(const OpRecord& record, const AttrMap& attrs,
                                absl::Span<const TensorInfo* const> inputs,
                                TensorInfos& outputs);

// Checks the op with its shape rule, appends its steps to `program`, and
// returns its outputs. `attrs` are complete. A failure appends no step, and its
// message does not name the op.
absl::StatusOr<std::vector<View>> LowerOp(const OpRecord& record,
                                          const AttrMap& attrs,
                                          absl::Span<const OpInput> inputs,
                                          int origin, Program& program);

}  // namespace unified

#endif  // UNIFIED_API_SRC_EXEC_LOWER_OP_H_
