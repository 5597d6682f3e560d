// The gradient rule of Einsum.

#ifndef UNIFIED_API_SRC_OPS_LINALG_EINSUM_GRADIENT_H_
#define UNIFIED_API_SRC_OPS_LINALG_EINSUM_GRADIENT_H_

#include "core/op_record.h"

namespace unified {

void EinsumGradient(Backward& b);

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_LINALG_EINSUM_GRADIENT_H_
