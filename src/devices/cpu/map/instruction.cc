#include "devices/cpu/map/instruction.h"

#include "core/status.h"

namespace unified {
namespace {

// The dtype as which elements are moved without being looked at.
DType CarrierOf(DType dtype) {
  if (dtype == kString || dtype == kBool) return dtype;
  switch (ElementSize(dtype)) {
    case 1:
      return kUInt8;
    case 2:
      return kUInt16;
    case 4:
      return kUInt32;
    case 8:
      return kUInt64;
    default:
      return dtype;
  }
}

}  // namespace

int VectorCostOf(MapOp op) {
  switch (op) {
    case MapOp::kSqrt:
    case MapOp::kRsqrt:
    case MapOp::kReciprocal:
    case MapOp::kDiv:
    case MapOp::kFloorDiv:
      return 3;
    case MapOp::kExp:
    case MapOp::kLog:
    case MapOp::kSin:
    case MapOp::kCos:
    case MapOp::kTanh:
    case MapOp::kSigmoid:
    case MapOp::kErf:
    case MapOp::kPow:
    case MapOp::kFloorMod:
    case MapOp::kTruncateMod:
    case MapOp::kExpm1:
    case MapOp::kLog1p:
    case MapOp::kTan:
    case MapOp::kAsin:
    case MapOp::kAcos:
    case MapOp::kAtan:
    case MapOp::kAtan2:
    case MapOp::kSinh:
    case MapOp::kCosh:
    case MapOp::kAsinh:
    case MapOp::kAcosh:
    case MapOp::kAtanh:
    case MapOp::kErfc:
      return 8;
    case MapOp::kErfinv:
    case MapOp::kLgamma:
    case MapOp::kDigamma:
      return 32;
    default:
      return 1;
  }
}

int64_t VectorCostOf(const MapPrimitive& map) {
  int64_t cost = 0;
  for (const MapPrimitive::Instruction& instruction : map.code)
    cost += VectorCostOf(instruction.op);
  return cost;
}

absl::StatusOr<FoundInstruction> FindInstruction(SimdTarget target, MapOp op,
                                                 DType operand, DType result) {
  if (op == MapOp::kSelect || op == MapOp::kBitcast) {
    operand = result = CarrierOf(result);
    if (op == MapOp::kBitcast) op = MapOp::kCast;
  }
  if (const InstructionFn vector =
          FindVectorInstruction(target, op, operand, result)) {
    return FoundInstruction{vector, VectorCostOf(op)};
  }
  const InstructionFn plain = op == MapOp::kCast
                                  ? FindPlainCast(operand, result)
                                  : FindPlainInstruction(op, operand);
  if (plain == nullptr) {
    return Unimplemented("the CPU has no ", MapOpName(op), " from ", operand,
                         " to ", result);
  }
  constexpr int kLanesLost = 8;
  return FoundInstruction{plain, kLanesLost * VectorCostOf(op)};
}

}  // namespace unified
