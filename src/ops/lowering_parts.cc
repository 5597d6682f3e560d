#include "ops/lowering_parts.h"

#include <cstdint>
#include <utility>

#include "core/status.h"

namespace unified {

absl::StatusOr<View> ZerosOf(ProgramBuilder& builder, DType dtype,
                             const Dims& dims) {
  if (dtype != kString) return Broadcast(builder.Number(dtype, 0), dims);
  UNIFIED_ASSIGN_OR_RETURN(Array empty, Array::Allocate(kString, {}));
  return Broadcast(builder.Constant(std::move(empty)), dims);
}

absl::StatusOr<View> IndexTable(ProgramBuilder& builder, int64_t length,
                                absl::FunctionRef<int64_t(int64_t)> element) {
  UNIFIED_ASSIGN_OR_RETURN(Array table, Array::Allocate(kInt64, {length}));
  int64_t i = 0;
  for (int64_t& entry : table.mutable_values<int64_t>()) entry = element(i++);
  return builder.Constant(std::move(table));
}

const OpRecord* NewCheckRecord(absl::Status (*check)(const Array&)) {
  const auto kernel = [check](KernelContext& c) -> absl::Status {
    UNIFIED_RETURN_IF_ERROR(check(c.input(0)));
    UNIFIED_ASSIGN_OR_RETURN(Array value, c.input(1).Snapshot());
    c.set_output(0, std::move(value));
    return absl::OkStatus();
  };
  return new OpRecord{.signature = {"CheckIndices"}, .kernel = kernel};
}

LoweringRule UnlessEmpty(LoweringRule rule) {
  return [rule = std::move(rule)](Lowering& c) {
    if (Shape(c.output_dims()).num_elements() != 0) return rule(c);
    return c.Return(c.Allocate(c.output_dtype(), c.output_dims()));
  };
}

}  // namespace unified
