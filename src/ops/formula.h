// Elementwise lowerings that read as arithmetic:
//
//   Formula TanhGrad(const Formula& y, const Formula& dy) {
//     return dy * (1 - y * y);
//   }

#ifndef UNIFIED_API_SRC_OPS_FORMULA_H_
#define UNIFIED_API_SRC_OPS_FORMULA_H_

#include <utility>

#include "core/op_record.h"
#include "core/program/lowering.h"
#include "core/program/map_op.h"
#include "core/program/view.h"

namespace unified {

// A view on which each operation emits one Map instruction. A number takes the
// dtype of the formula beside it.
class Formula {
 public:
  Formula(ProgramBuilder& builder, View view)
      : builder_(&builder), view_(std::move(view)) {}

  const View& view() const { return view_; }
  DType dtype() const { return view_.dtype; }

  // A scalar of this dtype.
  Formula Number(Scalar value) const;
  Formula Cast(DType dtype) const;
  Formula Map(MapOp op) const;
  Formula Map(MapOp op, const Formula& y) const;
  Formula Map(MapOp op, Scalar y) const { return Map(op, Number(y)); }

  Formula operator-() const { return Map(MapOp::kNeg); }
  Formula operator+(const auto& y) const { return Map(MapOp::kAdd, y); }
  Formula operator-(const auto& y) const { return Map(MapOp::kSub, y); }
  Formula operator*(const auto& y) const { return Map(MapOp::kMul, y); }
  Formula operator/(const auto& y) const { return Map(MapOp::kDiv, y); }
  Formula operator<(const auto& y) const { return Map(MapOp::kLess, y); }
  Formula operator>(Scalar y) const { return Number(y) < *this; }
  friend Formula operator-(Scalar x, const Formula& y) {
    return y.Number(x) - y;
  }

  friend Formula Choose(const Formula& condition, const Formula& if_true,
                        const Formula& if_false);

 private:
  ProgramBuilder* builder_;
  View view_;
};

// An input as float.
Formula FloatInput(Lowering& c, int input);
// An input in the AccumulatorType of the first output's dtype.
Formula WidenedInput(Lowering& c, int input);

// 0 wherever `guard` is 0, even if `value` is NaN there; `value` elsewhere.
Formula ZeroWhereZero(const Formula& guard, const Formula& value);

using UnaryFormula = Formula (*)(const Formula&);
using BinaryFormula = Formula (*)(const Formula&, const Formula&);

// Applies `formula` to the op's inputs.
LoweringRule LowerToFormula(UnaryFormula formula);
LoweringRule LowerToFormula(BinaryFormula formula);

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_FORMULA_H_
