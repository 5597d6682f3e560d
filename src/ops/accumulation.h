// The precision in which ops keep their intermediate results.

#ifndef UNIFIED_API_SRC_OPS_ACCUMULATION_H_
#define UNIFIED_API_SRC_OPS_ACCUMULATION_H_

#include "unified_api/dtype.h"

namespace unified {

// 16-bit floats are widened to float, so that only the result is rounded.
constexpr DType AccumulatorType(DType dtype) {
  return dtype == kHalf || dtype == kBFloat16 ? kFloat : dtype;
}

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_ACCUMULATION_H_
