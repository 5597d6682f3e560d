// The kernels of ZerosLike and AddN for lists and optionals, which their
// gradients need. Both work item by item, and leave unset items unset.

#ifndef UNIFIED_API_SRC_OPS_VARIANTS_ARITHMETIC_H_
#define UNIFIED_API_SRC_OPS_VARIANTS_ARITHMETIC_H_

#include "absl/status/status.h"
#include "core/op_context.h"

namespace unified {

absl::Status ZerosLikeVariant(KernelContext& c);
absl::Status AddVariants(KernelContext& c);

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_VARIANTS_ARITHMETIC_H_
