// Transcendental functions, an element at a time, mostly from the C library.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_MAP_PLAIN_MATH_H_
#define UNIFIED_API_SRC_DEVICES_CPU_MAP_PLAIN_MATH_H_

#include "core/program/map_op.h"
#include "devices/cpu/map/instruction.h"
#include "unified_api/dtype.h"

namespace unified {

// Null unless `op` is such a function and is defined for `operand`.
InstructionFn FindPlainMath(MapOp op, DType operand);

}  // namespace unified

#endif  // UNIFIED_API_SRC_DEVICES_CPU_MAP_PLAIN_MATH_H_
