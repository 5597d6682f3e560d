// Turning lists of numbers and scalar tensors into the integer vectors that ops
// take.

#ifndef UNIFIED_API_SRC_EXPR_INT_VECTOR_H_
#define UNIFIED_API_SRC_EXPR_INT_VECTOR_H_

#include <initializer_list>

#include "absl/types/span.h"
#include "unified_api/operand.h"

namespace unified {

// One dtype for all of `lists`: that of their first tensor, or else int32,
// unless a number needs more bits.
DType IntVectorType(std::initializer_list<absl::Span<const Operand>> lists);

// A constant if all `items` are numbers; otherwise they are stacked.
Tensor IntVector(absl::Span<const Operand> items, DType dtype,
                 SourceLocation location);

}  // namespace unified

#endif  // UNIFIED_API_SRC_EXPR_INT_VECTOR_H_
