#include "core/map_op.h"

#include <iterator>
#include <string_view>

namespace unified {

std::string_view MapOpName(MapOp op) {
  // In the order of the enumerators.
  static constexpr std::string_view kNames[] = {
      "Cast",      "Bitcast",    "Neg",        "Abs",       "Square",
      "Sqrt",      "Rsqrt",      "Reciprocal", "Exp",       "Log",
      "Sin",       "Cos",        "Tanh",       "Sigmoid",   "Erf",
      "Floor",     "Conj",       "LogicalNot", "Add",       "Sub",
      "Mul",       "Div",        "FloorDiv",   "FloorMod",  "Pow",
      "Maximum",   "Minimum",    "LogicalAnd", "LogicalOr", "BitwiseAnd",
      "BitwiseOr", "RightShift", "Equal",      "NotEqual",  "Less",
      "LessEqual", "Select"};
  static_assert(std::size(kNames) == static_cast<size_t>(MapOp::kSelect) + 1);
  return kNames[static_cast<size_t>(op)];
}

DType MapResultType(MapOp op, DType operand) {
  const bool compares = op == MapOp::kEqual || op == MapOp::kNotEqual ||
                        op == MapOp::kLess || op == MapOp::kLessEqual;
  return compares ? kBool : operand;
}

bool MapOpCanFail(MapOp op, DType dtype) {
  if (op == MapOp::kPow) return IsSignedInteger(dtype);
  return IsInteger(dtype) && (op == MapOp::kDiv || op == MapOp::kFloorDiv ||
                              op == MapOp::kFloorMod);
}

}  // namespace unified
