// The builders of the elementwise ops.

#include <string_view>

#include "unified_api/ops/activation.h"
#include "unified_api/ops/arithmetic.h"
#include "unified_api/ops/cast.h"
#include "unified_api/ops/logic.h"
#include "unified_api/ops/math.h"
#include "unified_api/ops/operators.h"
#include "unified_api/raw_op.h"

namespace unified {
namespace {

Tensor Apply(std::string_view op, const Operand& x) {
  return RawOp(op).Input(x).Run();
}
Tensor Apply(std::string_view op, const Operand& x, const Operand& y) {
  return RawOp(op).Inputs(x, y).Run();
}

// The dtype that two operands share.
DType DTypeOf(const Operand& x, const Operand& y) {
  return (x.number() == nullptr ? x : y).dtype();
}

}  // namespace

Tensor Add(const Operand& x, const Operand& y) {
  return Apply(DTypeOf(x, y) == kString ? "Add" : "AddV2", x, y);
}
Tensor AddN(absl::Span<const Tensor> terms, SourceLocation location) {
  return RawOp("AddN").At(location).InputList(terms).Run();
}
Tensor Sub(const Operand& x, const Operand& y) { return Apply("Sub", x, y); }
Tensor Mul(const Operand& x, const Operand& y) { return Apply("Mul", x, y); }
Tensor Div(const Operand& x, const Operand& y) { return Apply("Div", x, y); }
Tensor RealDiv(const Operand& x, const Operand& y) {
  return Apply("RealDiv", x, y);
}
Tensor FloorDiv(const Operand& x, const Operand& y) {
  return Apply("FloorDiv", x, y);
}
Tensor FloorMod(const Operand& x, const Operand& y) {
  return Apply("FloorMod", x, y);
}
Tensor Pow(const Operand& x, const Operand& y) { return Apply("Pow", x, y); }
Tensor Maximum(const Operand& x, const Operand& y) {
  return Apply("Maximum", x, y);
}
Tensor Minimum(const Operand& x, const Operand& y) {
  return Apply("Minimum", x, y);
}
Tensor SquaredDifference(const Operand& x, const Operand& y) {
  return Apply("SquaredDifference", x, y);
}

Tensor tensor_operators::operator/(const Operand& x, const Operand& y) {
  return IsInteger(DTypeOf(x, y)) ? FloorDiv(x, y) : RealDiv(x, y);
}

Tensor Neg(const Operand& x) { return Apply("Neg", x); }
Tensor Abs(const Operand& x) { return Apply("Abs", x); }
Tensor Square(const Operand& x) { return Apply("Square", x); }
Tensor Sqrt(const Operand& x) { return Apply("Sqrt", x); }
Tensor Rsqrt(const Operand& x) { return Apply("Rsqrt", x); }
Tensor Reciprocal(const Operand& x) { return Apply("Reciprocal", x); }
Tensor Exp(const Operand& x) { return Apply("Exp", x); }
Tensor Log(const Operand& x) { return Apply("Log", x); }
Tensor Sin(const Operand& x) { return Apply("Sin", x); }
Tensor Cos(const Operand& x) { return Apply("Cos", x); }
Tensor Tanh(const Operand& x) { return Apply("Tanh", x); }
Tensor Sigmoid(const Operand& x) { return Apply("Sigmoid", x); }
Tensor Erf(const Operand& x) { return Apply("Erf", x); }
Tensor Floor(const Operand& x) { return Apply("Floor", x); }

Tensor Equal(const Operand& x, const Operand& y) {
  return Apply("Equal", x, y);
}
Tensor NotEqual(const Operand& x, const Operand& y) {
  return Apply("NotEqual", x, y);
}
Tensor Less(const Operand& x, const Operand& y) { return Apply("Less", x, y); }
Tensor LessEqual(const Operand& x, const Operand& y) {
  return Apply("LessEqual", x, y);
}
Tensor Greater(const Operand& x, const Operand& y) {
  return Apply("Greater", x, y);
}
Tensor GreaterEqual(const Operand& x, const Operand& y) {
  return Apply("GreaterEqual", x, y);
}
Tensor LogicalAnd(const Operand& x, const Operand& y) {
  return Apply("LogicalAnd", x, y);
}
Tensor LogicalOr(const Operand& x, const Operand& y) {
  return Apply("LogicalOr", x, y);
}
Tensor LogicalNot(const Operand& x) { return Apply("LogicalNot", x); }
Tensor Select(const Operand& condition, const Operand& if_true,
              const Operand& if_false) {
  return RawOp("SelectV2").Input(condition).Inputs(if_true, if_false).Run();
}

Tensor Cast(const Operand& x, DType dtype) {
  // A C++ fraction must not pass through float32 on its way to 64 bits.
  const bool is_wide = dtype == kDouble || dtype == kInt64 ||
                       dtype == kUInt64 || dtype == kComplex128;
  const DType number_dtype =
      is_wide && x.dtype() == kFloat ? kDouble : DType::kInvalid;
  return RawOp("Cast").Input(x, number_dtype).Attr("DstT", dtype).Run();
}
Tensor Bitcast(const Operand& x, DType dtype) {
  return RawOp("Bitcast").Input(x).Attr("type", dtype).Run();
}

Tensor BiasAdd(const Operand& value, const Operand& bias,
               std::string_view data_format) {
  return RawOp("BiasAdd")
      .Inputs(value, bias)
      .Attr("data_format", data_format)
      .Run();
}
Tensor Relu(const Operand& x) { return Apply("Relu", x); }
Tensor Relu6(const Operand& x) { return Apply("Relu6", x); }
Tensor LeakyRelu(const Operand& x, float alpha) {
  return RawOp("LeakyRelu").Input(x).Attr("alpha", alpha).Run();
}

}  // namespace unified
