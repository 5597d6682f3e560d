// The ends of a dtype's range, from which TensorFlow starts some extremes.

#ifndef UNIFIED_API_SRC_OPS_FINITE_LIMIT_H_
#define UNIFIED_API_SRC_OPS_FINITE_LIMIT_H_

#include <limits>
#include <type_traits>

#include "core/dtypes.h"
#include "unified_api/literal.h"

namespace unified {

// The least or the greatest finite number of a real dtype.
inline Scalar FiniteLimit(DType dtype, bool least) {
  if (dtype == kHalf) return least ? -0x1.ffcp15 : 0x1.ffcp15;
  if (dtype == kBFloat16) return least ? -0x1.fep127 : 0x1.fep127;
  Scalar limit = 0;
  VisitDType(dtype, [&]<typename T>(std::type_identity<T>) {
    if constexpr (std::is_arithmetic_v<T>) {
      limit = least ? std::numeric_limits<T>::lowest()
                    : std::numeric_limits<T>::max();
    }
  });
  return limit;
}

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_FINITE_LIMIT_H_
