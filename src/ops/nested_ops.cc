#include "ops/nested_ops.h"

#include <utility>
#include <vector>

#include "core/status.h"

namespace unified {
namespace {

const OpRecord& RecordOf(std::string_view op) {
  return *OpRegistry::Global().Find(op);
}

}  // namespace

absl::StatusOr<Shape> InferNested(std::string_view op, AttrMap attrs,
                                  absl::Span<const TensorInfo> inputs) {
  DTypeList dtypes;
  std::vector<const TensorInfo*> pointers;
  for (const TensorInfo& input : inputs) {
    dtypes.push_back(input.dtype);
    pointers.push_back(&input);
  }
  const OpRecord& record = RecordOf(op);
  UNIFIED_RETURN_IF_ERROR(CompleteAttrs(record.signature, dtypes, {}, attrs));
  TensorInfos outputs;
  UNIFIED_RETURN_IF_ERROR(InferOutputs(record, attrs, pointers, outputs));
  return outputs[0].shape;
}

absl::StatusOr<Array> RunNested(const KernelContext& c, std::string_view op,
                                const AttrMap& attrs, ArrayRefs inputs) {
  ArrayList outputs;
  UNIFIED_RETURN_IF_ERROR(
      c.host().RunOp(RecordOf(op), attrs, {}, inputs, outputs));
  return std::move(outputs[0]);
}

ShapeRule ShapeRuleOf(std::string_view op) {
  return [op](ShapeContext& c) { return RecordOf(op).shape_rule(c); };
}

LoweringRule LoweringOf(std::string_view op) {
  return [op](Lowering& c) { return RecordOf(op).lowering(c); };
}

}  // namespace unified
