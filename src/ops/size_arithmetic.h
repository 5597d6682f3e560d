// For shape rules: arithmetic on sizes, any of which may be kAny.

#ifndef UNIFIED_API_SRC_OPS_SIZE_ARITHMETIC_H_
#define UNIFIED_API_SRC_OPS_SIZE_ARITHMETIC_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "core/status.h"
#include "unified_api/shape.h"

namespace unified {

inline absl::StatusOr<int64_t> AddSizes(int64_t a, int64_t b) {
  int64_t sum = kAny;
  if (a != kAny && b != kAny && __builtin_add_overflow(a, b, &sum)) {
    return InvalidArgument("the size ", a, " + ", b, " is too large");
  }
  return sum;
}

inline absl::StatusOr<int64_t> MultiplySizes(int64_t a, int64_t b) {
  if (a == 0 || b == 0) return 0;
  int64_t product = kAny;
  if (a != kAny && b != kAny && __builtin_mul_overflow(a, b, &product)) {
    return InvalidArgument("the size ", a, " * ", b, " is too large");
  }
  return product;
}

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_SIZE_ARITHMETIC_H_
