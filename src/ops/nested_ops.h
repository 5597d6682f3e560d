// For records that are made of other registered ops, which they know by name.

#ifndef UNIFIED_API_SRC_OPS_NESTED_OPS_H_
#define UNIFIED_API_SRC_OPS_NESTED_OPS_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/op_context.h"
#include "core/op_record.h"
#include "core/shape_inference.h"

namespace unified {

// In both of these, `op` has one output and `attrs` need not be complete.
absl::StatusOr<Shape> InferNested(std::string_view op, AttrMap attrs,
                                  absl::Span<const TensorInfo> inputs);
absl::StatusOr<Array> RunNested(const KernelContext& c, std::string_view op,
                                const AttrMap& attrs, ArrayRefs inputs);

// The rules of `op`, a literal, for an op with the same inputs and attributes.
// It may be registered later than its user.
ShapeRule ShapeRuleOf(std::string_view op);
LoweringRule LoweringOf(std::string_view op);

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_NESTED_OPS_H_
