// The builders of the elementwise ops.

#include <string_view>

#include "unified_api/ops/activation.h"
#include "unified_api/ops/arithmetic.h"
#include "unified_api/ops/bitwise.h"
#include "unified_api/ops/cast.h"
#include "unified_api/ops/complex_parts.h"
#include "unified_api/ops/elementwise_grad.h"
#include "unified_api/ops/logic.h"
#include "unified_api/ops/math.h"
#include "unified_api/ops/numerics.h"
#include "unified_api/ops/operators.h"
#include "unified_api/ops/rounding.h"
#include "unified_api/ops/smooth_activation.h"
#include "unified_api/ops/special_math.h"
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

// For the ops that give a real number for a complex one.
Tensor TakePart(std::string_view op, const Operand& z) {
  return RawOp(op)
      .Input(z)
      .Attr("Tout", z.dtype() == kComplex128 ? kDouble : kFloat)
      .Run();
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

Tensor internal::operators::operator/(const Operand& x, const Operand& y) {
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
               DataFormat data_format) {
  return RawOp("BiasAdd")
      .Inputs(value, bias)
      .Attr("data_format", data_format == kChannelsFirst ? "NCHW" : "NHWC")
      .Run();
}
Tensor Relu(const Operand& x) { return Apply("Relu", x); }
Tensor Relu6(const Operand& x) { return Apply("Relu6", x); }
Tensor LeakyRelu(const Operand& x, float alpha) {
  return RawOp("LeakyRelu").Input(x).Attr("alpha", alpha).Run();
}

Tensor Expm1(const Operand& x) { return Apply("Expm1", x); }
Tensor Log1p(const Operand& x) { return Apply("Log1p", x); }
Tensor Tan(const Operand& x) { return Apply("Tan", x); }
Tensor Asin(const Operand& x) { return Apply("Asin", x); }
Tensor Acos(const Operand& x) { return Apply("Acos", x); }
Tensor Atan(const Operand& x) { return Apply("Atan", x); }
Tensor Sinh(const Operand& x) { return Apply("Sinh", x); }
Tensor Cosh(const Operand& x) { return Apply("Cosh", x); }
Tensor Asinh(const Operand& x) { return Apply("Asinh", x); }
Tensor Acosh(const Operand& x) { return Apply("Acosh", x); }
Tensor Atanh(const Operand& x) { return Apply("Atanh", x); }
Tensor Atan2(const Operand& y, const Operand& x) {
  return Apply("Atan2", y, x);
}
Tensor Erfc(const Operand& x) { return Apply("Erfc", x); }
Tensor Erfinv(const Operand& x) { return Apply("Erfinv", x); }
Tensor Lgamma(const Operand& x) { return Apply("Lgamma", x); }
Tensor Digamma(const Operand& x) { return Apply("Digamma", x); }
Tensor Polygamma(const Operand& order, const Operand& x) {
  return RawOp("Polygamma").Inputs(order, x).Run();
}

Tensor Ceil(const Operand& x) { return Apply("Ceil", x); }
Tensor Round(const Operand& x) { return Apply("Round", x); }
Tensor Rint(const Operand& x) { return Apply("Rint", x); }
Tensor Sign(const Operand& x) { return Apply("Sign", x); }
Tensor TruncateDiv(const Operand& x, const Operand& y) {
  return Apply("TruncateDiv", x, y);
}
Tensor TruncateMod(const Operand& x, const Operand& y) {
  return Apply("TruncateMod", x, y);
}
Tensor ClipByValue(const Operand& x, const Operand& low, const Operand& high) {
  return RawOp("ClipByValue").Inputs(x, low, high).Run();
}

Tensor IsNan(const Operand& x) { return Apply("IsNan", x); }
Tensor IsInf(const Operand& x) { return Apply("IsInf", x); }
Tensor IsFinite(const Operand& x) { return Apply("IsFinite", x); }
Tensor CheckNumerics(const Operand& x, std::string_view message) {
  return RawOp("CheckNumerics").Input(x).Attr("message", message).Run();
}
Tensor DivNoNan(const Operand& x, const Operand& y) {
  return Apply("DivNoNan", x, y);
}
Tensor MulNoNan(const Operand& x, const Operand& y) {
  return Apply("MulNoNan", x, y);
}
Tensor Xdivy(const Operand& x, const Operand& y) {
  return Apply("Xdivy", x, y);
}
Tensor Xlogy(const Operand& x, const Operand& y) {
  return Apply("Xlogy", x, y);
}
Tensor Xlog1py(const Operand& x, const Operand& y) {
  return Apply("Xlog1py", x, y);
}

Tensor MakeComplex(const Operand& real, const Operand& imaginary) {
  const DType dtype =
      DTypeOf(real, imaginary) == kDouble ? kComplex128 : kComplex64;
  return RawOp("Complex").Inputs(real, imaginary).Attr("Tout", dtype).Run();
}
Tensor Real(const Operand& z) { return TakePart("Real", z); }
Tensor Imag(const Operand& z) { return TakePart("Imag", z); }
Tensor ComplexAbs(const Operand& z) { return TakePart("ComplexAbs", z); }
Tensor Angle(const Operand& z) { return TakePart("Angle", z); }
Tensor Conj(const Operand& z) { return Apply("Conj", z); }

Tensor Invert(const Operand& x) { return Apply("Invert", x); }
Tensor BitwiseAnd(const Operand& x, const Operand& y) {
  return Apply("BitwiseAnd", x, y);
}
Tensor BitwiseOr(const Operand& x, const Operand& y) {
  return Apply("BitwiseOr", x, y);
}
Tensor BitwiseXor(const Operand& x, const Operand& y) {
  return Apply("BitwiseXor", x, y);
}
Tensor LeftShift(const Operand& x, const Operand& distance) {
  return Apply("LeftShift", x, distance);
}
Tensor RightShift(const Operand& x, const Operand& distance) {
  return Apply("RightShift", x, distance);
}

Tensor Elu(const Operand& x) { return Apply("Elu", x); }
Tensor Selu(const Operand& x) { return Apply("Selu", x); }
Tensor Softplus(const Operand& x) { return Apply("Softplus", x); }
Tensor Softsign(const Operand& x) { return Apply("Softsign", x); }

Tensor ReluGrad(const Operand& dy, const Operand& x) {
  return Apply("ReluGrad", dy, x);
}
Tensor Relu6Grad(const Operand& dy, const Operand& x) {
  return Apply("Relu6Grad", dy, x);
}
Tensor LeakyReluGrad(const Operand& dy, const Operand& x, float alpha) {
  return RawOp("LeakyReluGrad").Inputs(dy, x).Attr("alpha", alpha).Run();
}
Tensor EluGrad(const Operand& dy, const Operand& y) {
  return Apply("EluGrad", dy, y);
}
Tensor SeluGrad(const Operand& dy, const Operand& y) {
  return Apply("SeluGrad", dy, y);
}
Tensor SoftplusGrad(const Operand& dy, const Operand& x) {
  return Apply("SoftplusGrad", dy, x);
}
Tensor SoftsignGrad(const Operand& dy, const Operand& x) {
  return Apply("SoftsignGrad", dy, x);
}
Tensor TanhGrad(const Operand& y, const Operand& dy) {
  return Apply("TanhGrad", y, dy);
}
Tensor SigmoidGrad(const Operand& y, const Operand& dy) {
  return Apply("SigmoidGrad", y, dy);
}
Tensor SqrtGrad(const Operand& y, const Operand& dy) {
  return Apply("SqrtGrad", y, dy);
}
Tensor RsqrtGrad(const Operand& y, const Operand& dy) {
  return Apply("RsqrtGrad", y, dy);
}
Tensor ReciprocalGrad(const Operand& y, const Operand& dy) {
  return Apply("ReciprocalGrad", y, dy);
}

}  // namespace unified
