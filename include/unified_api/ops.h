// The builders of all ops, and the operators.

#ifndef UNIFIED_API_OPS_H_
#define UNIFIED_API_OPS_H_

#include "unified_api/ops/activation.h"
#include "unified_api/ops/arithmetic.h"
#include "unified_api/ops/bitwise.h"
#include "unified_api/ops/cast.h"
#include "unified_api/ops/complex_parts.h"
#include "unified_api/ops/conditions.h"
#include "unified_api/ops/conv.h"
#include "unified_api/ops/cumulative.h"
#include "unified_api/ops/diagonals.h"
#include "unified_api/ops/elementwise_grad.h"
#include "unified_api/ops/filling.h"
#include "unified_api/ops/gathering.h"
#include "unified_api/ops/identity.h"
#include "unified_api/ops/logic.h"
#include "unified_api/ops/math.h"
#include "unified_api/ops/matmul.h"
#include "unified_api/ops/normalization.h"
#include "unified_api/ops/numerics.h"
#include "unified_api/ops/operators.h"
#include "unified_api/ops/pool.h"
#include "unified_api/ops/random.h"
#include "unified_api/ops/reduction.h"
#include "unified_api/ops/rounding.h"
#include "unified_api/ops/searching.h"
#include "unified_api/ops/segments.h"
#include "unified_api/ops/shaping.h"
#include "unified_api/ops/slicing.h"
#include "unified_api/ops/smooth_activation.h"
#include "unified_api/ops/softmax.h"
#include "unified_api/ops/special_math.h"
#include "unified_api/ops/window.h"

#endif  // UNIFIED_API_OPS_H_
