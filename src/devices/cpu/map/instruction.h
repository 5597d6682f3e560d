// The functions that apply one Map instruction to a run of elements.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_MAP_INSTRUCTION_H_
#define UNIFIED_API_SRC_DEVICES_CPU_MAP_INSTRUCTION_H_

#include <cstddef>
#include <cstdint>

#include "core/map_op.h"
#include "devices/cpu/simd.h"
#include "unified_api/dtype.h"

namespace unified {

// Writes `count` > 0 results to `out`, which overlaps no operand. If bit i of
// `uniform` is set, operand i is one element that stands for all `count`.
// Returns false if the instruction fails; see MapOpCanFail.
//
// A result depends on its own operands alone, never on its place in the run.
using InstructionFn = bool (*)(void* out, size_t count, uint32_t uniform,
                               const void* x, const void* y, const void* z);

// Each of these gives null where it has no such function. `operand` is the
// dtype of the last operand. None of them knows kBitcast, and only the first
// knows 16-bit floats, which it casts to and from float.

// SIMD code, for the dtypes and instructions that models spend their time in.
InstructionFn FindVectorInstruction(SimdTarget target, MapOp op, DType operand,
                                    DType result);
// second(first(x, y), z) for floats, rounded as the two instructions would.
InstructionFn FindFloatPair(SimdTarget target, MapOp first, MapOp second);
// Loops over single elements, for the rest.
InstructionFn FindPlainInstruction(MapOp op, DType operand);
InstructionFn FindPlainCast(DType from, DType to);

}  // namespace unified

#endif  // UNIFIED_API_SRC_DEVICES_CPU_MAP_INSTRUCTION_H_
