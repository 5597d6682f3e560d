// Normal numbers that are drawn again until they lie within two deviations.

#ifndef UNIFIED_API_SRC_OPS_RANDOM_TRUNCATED_NORMAL_H_
#define UNIFIED_API_SRC_OPS_RANDOM_TRUNCATED_NORMAL_H_

#include <cstdint>

#include "core/program/lowering.h"

namespace unified {

// A vector of `count` floats or doubles, from the operands of the Philox
// primitive. It is a host step, since the words needed depend on their values.
View DrawTruncatedNormal(ProgramBuilder& builder, const View& key,
                         const View& counter, int64_t count, DType dtype);

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_RANDOM_TRUNCATED_NORMAL_H_
