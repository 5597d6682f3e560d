// Finding and asserting what is true. Everything here throws Error.

#ifndef UNIFIED_API_OPS_CONDITIONS_H_
#define UNIFIED_API_OPS_CONDITIONS_H_

#include <string_view>

#include "absl/types/span.h"
#include "unified_api/operand.h"
#include "unified_api/tensor.h"

namespace unified {

// The indices of the elements of `x` that are true or not zero, in row-major
// order: an int64 matrix with a row for each, and a column per axis of `x`.
Tensor Where(const Operand& x);

// Fails with InvalidArgument unless the scalar `condition` holds: at once in
// eager code, and on each call of a traced function. The error shows `message`
// and the first few elements of each of `data`.
void Assert(const Operand& condition, std::string_view message,
            absl::Span<const Tensor> data = {});

}  // namespace unified

#endif  // UNIFIED_API_OPS_CONDITIONS_H_
