// For lowerings: PoolPrimitive on operands of any strides and sizes.

#ifndef UNIFIED_API_SRC_OPS_NN_POOLING_H_
#define UNIFIED_API_SRC_OPS_NN_POOLING_H_

#include <initializer_list>

#include "core/program/lowering.h"
#include "core/program/primitives.h"
#include "core/program/view.h"
#include "ops/nn/window.h"

namespace unified {

// The operands, which are those that PoolOp lists, and the result have their
// channels last. The windows have no dilation.
View Pool(ProgramBuilder& builder, PoolOp op, const Windows& windows,
          std::initializer_list<View> operands);

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_NN_POOLING_H_
