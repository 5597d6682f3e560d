#include "core/program/map_op.h"

#include <iterator>
#include <string_view>

namespace unified {

std::string_view MapOpName(MapOp op) {
  // In the order of the enumerators.
  static constexpr std::string_view kNames[] = {
      "Cast",       "Bitcast",     "Neg",        "Abs",        "Sign",
      "Square",     "Sqrt",        "Rsqrt",      "Reciprocal", "Exp",
      "Expm1",      "Log",         "Log1p",      "Sin",        "Cos",
      "Tan",        "Asin",        "Acos",       "Atan",       "Sinh",
      "Cosh",       "Tanh",        "Asinh",      "Acosh",      "Atanh",
      "Sigmoid",    "Erf",         "Erfc",       "Erfinv",     "Lgamma",
      "Digamma",    "Floor",       "Ceil",       "Round",      "LogicalNot",
      "Conj",       "Real",        "Imag",       "ComplexAbs", "Complex",
      "Add",        "Sub",         "Mul",        "Div",        "FloorDiv",
      "FloorMod",   "TruncateMod", "Pow",        "Atan2",      "Maximum",
      "Minimum",    "LogicalAnd",  "LogicalOr",  "BitwiseAnd", "BitwiseOr",
      "BitwiseXor", "LeftShift",   "RightShift", "IsNan",      "Equal",
      "NotEqual",   "Less",        "LessEqual",  "Select"};
  static_assert(std::size(kNames) == static_cast<size_t>(MapOp::kSelect) + 1);
  return kNames[static_cast<size_t>(op)];
}

DType MapResultType(MapOp op, DType operand) {
  switch (op) {
    case MapOp::kIsNan:
    case MapOp::kEqual:
    case MapOp::kNotEqual:
    case MapOp::kLess:
    case MapOp::kLessEqual:
      return kBool;
    case MapOp::kReal:
    case MapOp::kImag:
    case MapOp::kComplexAbs:
      return operand == kComplex64 ? kFloat : kDouble;
    case MapOp::kComplex:
      return operand == kDouble ? kComplex128 : kComplex64;
    default:
      return operand;
  }
}

bool MapOpCanFail(MapOp op, DType dtype) {
  if (op == MapOp::kPow) return IsSignedInteger(dtype);
  return IsInteger(dtype) &&
         (op == MapOp::kDiv || op == MapOp::kFloorDiv ||
          op == MapOp::kFloorMod || op == MapOp::kTruncateMod);
}

}  // namespace unified
