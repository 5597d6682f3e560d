// The builders of all ops, and the operators.

#ifndef UNIFIED_API_OPS_H_
#define UNIFIED_API_OPS_H_

#include "unified_api/ops/activation.h"
#include "unified_api/ops/arithmetic.h"
#include "unified_api/ops/cast.h"
#include "unified_api/ops/logic.h"
#include "unified_api/ops/math.h"
#include "unified_api/ops/operators.h"

#endif  // UNIFIED_API_OPS_H_
