// Optionals: scalars of dtype kVariant that hold some tensors, or none. Unlike
// with a std::optional, a traced function decides which as it runs, so one
// branch can give what the other has not. Everything here throws Error.

#ifndef UNIFIED_API_OPS_OPTIONALS_H_
#define UNIFIED_API_OPS_OPTIONALS_H_

#include <vector>

#include "absl/types/span.h"
#include "unified_api/operand.h"
#include "unified_api/source_location.h"
#include "unified_api/tensor.h"

namespace unified {

// An optional without a value.
Tensor OptionalNone(SourceLocation location = SourceLocation::Current());

// An optional that holds `values`, of which there is at least one.
Tensor OptionalFromValue(absl::Span<const Tensor> values,
                         SourceLocation location = SourceLocation::Current());

// Whether `optional` holds tensors, as a bool scalar.
Tensor OptionalHasValue(const Operand& optional);

// The tensors that `optional` holds. Fails unless it has one that fits each of
// `specs`, and no more.
std::vector<Tensor> OptionalGetValue(const Operand& optional,
                                     absl::Span<const Spec> specs);

}  // namespace unified

#endif  // UNIFIED_API_OPS_OPTIONALS_H_
