// Rounding counts and sizes up.

#ifndef UNIFIED_API_SRC_CORE_ROUNDING_H_
#define UNIFIED_API_SRC_CORE_ROUNDING_H_

#include <cstdint>

namespace unified {

// Both take a `value` that is not negative and a positive `unit`, whose sum
// does not overflow.
constexpr int64_t DivideRoundingUp(int64_t value, int64_t unit) {
  return (value + unit - 1) / unit;
}
constexpr int64_t RoundUp(int64_t value, int64_t unit) {
  return DivideRoundingUp(value, unit) * unit;
}

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_ROUNDING_H_
