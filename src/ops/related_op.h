// For gradient rules whose ops take the attributes of the op that they undo.

#ifndef UNIFIED_API_SRC_OPS_RELATED_OP_H_
#define UNIFIED_API_SRC_OPS_RELATED_OP_H_

#include <string_view>

#include "core/op_context.h"
#include "unified_api/raw_op.h"

namespace unified {

// Begins an op of `type` with those attributes of `original` that it has too,
// other than dtypes.
RawOp RelatedOp(const OpContext& original, std::string_view type);

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_RELATED_OP_H_
