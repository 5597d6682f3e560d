// The instructions of the Map primitive: functions of single elements.

#ifndef UNIFIED_API_SRC_CORE_PROGRAM_MAP_OP_H_
#define UNIFIED_API_SRC_CORE_PROGRAM_MAP_OP_H_

#include <cstdint>
#include <string_view>

#include "unified_api/dtype.h"

namespace unified {

// The operands of an instruction share one dtype, unless it says otherwise.
// Each has the meaning of the TensorFlow op of its name. 16-bit floats are
// computed as floats and rounded after every instruction.
enum class MapOp : uint8_t {
  // To the instruction's dtype, from any other. Floats saturate as integers,
  // and NaN gives 0.
  kCast,
  // To the instruction's dtype, from one of the same size, keeping the bits.
  kBitcast,

  kNeg,
  kAbs,
  kSign,
  kSquare,
  kSqrt,
  kRsqrt,
  kReciprocal,
  kExp,
  kExpm1,
  kLog,
  kLog1p,
  kSin,
  kCos,
  kTan,
  kAsin,
  kAcos,
  kAtan,
  kSinh,
  kCosh,
  kTanh,
  kAsinh,
  kAcosh,
  kAtanh,
  kSigmoid,
  kErf,
  kErfc,
  kErfinv,
  kLgamma,
  kDigamma,
  kFloor,
  kCeil,
  // Halves go to the even neighbour.
  kRound,
  kLogicalNot,

  // Of complex numbers only. All but the first give the dtype of a part.
  kConj,
  kReal,
  kImag,
  kComplexAbs,
  // (real, imaginary), of floats or doubles.
  kComplex,

  kAdd,
  kSub,
  kMul,
  // Integers round towards zero.
  kDiv,
  kFloorDiv,
  kFloorMod,
  // Has the sign of the first operand.
  kTruncateMod,
  kPow,
  // (y, x)
  kAtan2,
  // These two give NaN if either operand is one.
  kMaximum,
  kMinimum,
  kLogicalAnd,
  kLogicalOr,
  kBitwiseAnd,
  kBitwiseOr,
  kBitwiseXor,
  // The distance is clamped to the bits that there are, less one.
  kLeftShift,
  kRightShift,

  // These give bool.
  kIsNan,
  kEqual,
  kNotEqual,
  kLess,
  kLessEqual,

  // (bool condition, if true, if false)
  kSelect,
};

std::string_view MapOpName(MapOp op);

// The dtype of the result of any op but a cast, given that of its last operand.
DType MapResultType(MapOp op, DType operand);

// Whether some operands make it fail, as an integer division by zero does.
bool MapOpCanFail(MapOp op, DType dtype);

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_PROGRAM_MAP_OP_H_
