// Ops that pass their input on.

#ifndef UNIFIED_API_OPS_IDENTITY_H_
#define UNIFIED_API_OPS_IDENTITY_H_

#include <string_view>
#include <vector>

#include "absl/types/span.h"
#include "unified_api/operand.h"
#include "unified_api/shape.h"
#include "unified_api/tensor.h"

namespace unified {

// `x` itself. In a trace it adds a node, called `name` if that is not empty, by
// which an exported graph can be fed or fetched.
Tensor Identity(const Operand& x, std::string_view name = {});

// The same for several tensors of any dtypes, as one node.
std::vector<Tensor> IdentityN(absl::Span<const Tensor> tensors);

// `x`, which must fit `shape`; a trace knows that of the result.
Tensor EnsureShape(const Operand& x, const Shape& shape);

}  // namespace unified

#endif  // UNIFIED_API_OPS_IDENTITY_H_
