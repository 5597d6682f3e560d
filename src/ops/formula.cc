#include "ops/formula.h"

#include "ops/accumulation.h"

namespace unified {

Formula Formula::Number(Scalar value) const {
  return {*builder_, builder_->Number(dtype(), value)};
}

Formula Formula::Cast(DType dtype) const {
  return {*builder_, builder_->Cast(view_, dtype)};
}

Formula Formula::Map(MapOp op) const {
  return {*builder_, builder_->Map(op, {view_})};
}

Formula Formula::Map(MapOp op, const Formula& y) const {
  return {*builder_, builder_->Map(op, {view_, y.view_})};
}

Formula Choose(const Formula& condition, const Formula& if_true,
               const Formula& if_false) {
  ProgramBuilder& builder = *condition.builder_;
  return {builder, builder.Map(MapOp::kSelect, {condition.view_, if_true.view_,
                                                if_false.view_})};
}

Formula FloatInput(Lowering& c, int input) {
  return {c, c.Cast(c.input(input), kFloat)};
}

Formula WidenedInput(Lowering& c, int input) {
  return {c, c.Cast(c.input(input), AccumulatorType(c.output_dtype()))};
}

Formula ZeroWhereZero(const Formula& guard, const Formula& value) {
  const Formula zero = guard.Number(0);
  return Choose(guard.Map(MapOp::kEqual, zero), zero, value);
}

LoweringRule LowerToFormula(UnaryFormula formula) {
  return [formula](Lowering& c) {
    return c.Return(formula({c, c.input(0)}).view());
  };
}

LoweringRule LowerToFormula(BinaryFormula formula) {
  return [formula](Lowering& c) {
    return c.Return(formula({c, c.input(0)}, {c, c.input(1)}).view());
  };
}

}  // namespace unified
