// The dtype in which ops compute their matrix products.

#ifndef UNIFIED_API_SRC_OPS_PRODUCT_TYPE_H_
#define UNIFIED_API_SRC_OPS_PRODUCT_TYPE_H_

#include "ops/accumulation.h"
#include "unified_api/dtype.h"

namespace unified {

// One that GemmPrimitive takes. Integer products wrap around, so their low bits
// are the same in any integer type that is at least as wide.
inline DType ProductType(DType dtype) {
  if (IsInteger(dtype)) return ElementSize(dtype) > 4 ? kInt64 : kInt32;
  return AccumulatorType(dtype);
}

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_PRODUCT_TYPE_H_
