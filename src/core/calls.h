// What all ways of calling a function have in common.

#ifndef UNIFIED_API_SRC_CORE_CALLS_H_
#define UNIFIED_API_SRC_CORE_CALLS_H_

#include <cstddef>

#include "absl/status/status.h"
#include "core/op_record.h"
#include "core/shape_inference.h"
#include "unified_api/abstract_function.h"

namespace unified {

// Whether `record` is PartitionedCall or StatefulPartitionedCall, which call
// their attribute "f".
bool IsCallOp(const OpRecord& record);

// Whether the function's signature has attributes, so that what it takes and
// gives is known only once they have values.
bool HasOwnAttrs(const AbstractFunction& function);

// Fails unless a call of `function` may pass `count` arguments.
absl::Status CheckArgumentCount(const AbstractFunction& function, size_t count);

// Fails unless a tensor of this dtype and shape could be argument `index`.
absl::Status CheckArgument(const AbstractFunction& function, size_t index,
                           DType dtype, const Shape& shape);

// Fails unless the function gives results of these dtypes.
absl::Status CheckResults(const AbstractFunction& function,
                          absl::Span<const DType> expected);

// The shape rule of a call: checks the arguments and the outputs' dtypes, and
// gives the shapes that the function declares.
absl::Status InferCall(const AbstractFunction& function, ShapeContext& context);

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_CALLS_H_
