// The functions that apply one Map instruction to a run of elements.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_MAP_INSTRUCTION_H_
#define UNIFIED_API_SRC_DEVICES_CPU_MAP_INSTRUCTION_H_

#include <cstddef>
#include <cstdint>

#include "absl/status/statusor.h"
#include "core/program/map_op.h"
#include "core/program/primitives.h"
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

// The time that an element takes in vector code, as a rough multiple of a float
// addition's.
int VectorCostOf(MapOp op);
int64_t VectorCostOf(const MapPrimitive& map);

// The least cost that is worth handing to a thread.
inline constexpr int64_t kMapCostPerTask = 96 << 10;
inline constexpr int64_t kMapTasksPerThread = 8;

struct FoundInstruction {
  InstructionFn function;
  // In the units of VectorCostOf.
  int cost;
};

// The fastest function for an instruction. `operand` is the dtype of its last
// operand. 16-bit floats can only be moved, and cast to and from float.
absl::StatusOr<FoundInstruction> FindInstruction(SimdTarget target, MapOp op,
                                                 DType operand, DType result);

// What it chooses from. Each gives null where it has no such function. None
// knows kBitcast, and only the first knows 16-bit floats.

// SIMD code, for the dtypes and instructions that models spend their time in.
InstructionFn FindVectorInstruction(SimdTarget target, MapOp op, DType operand,
                                    DType result);

// Loops over single elements, for the rest.
InstructionFn FindPlainInstruction(MapOp op, DType operand);
InstructionFn FindPlainCast(DType from, DType to);

}  // namespace unified

#endif  // UNIFIED_API_SRC_DEVICES_CPU_MAP_INSTRUCTION_H_
