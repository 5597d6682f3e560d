// Functions of one number, and the gradient ops of some.

#include <string_view>
#include <utility>

#include "core/op_record.h"
#include "core/shape_inference.h"
#include "core/status.h"
#include "ops/elementwise.h"
#include "ops/formula.h"

namespace unified {
namespace {

// TensorFlow's signature allows integers, but it cannot compute them.
absl::Status ReciprocalShape(ShapeContext& c) {
  if (IsInteger(c.output(0).dtype)) {
    return InvalidArgument(
        c.output(0).dtype,
        " has no reciprocal; cast it to a floating-point type");
  }
  return UnchangedShape(c);
}

absl::Status RoundShape(ShapeContext& c) {
  if (IsComplex(c.output(0).dtype)) {
    return InvalidArgument(c.output(0).dtype,
                           " numbers cannot be rounded; round their parts");
  }
  return UnchangedShape(c);
}

Formula Round(const Formula& x) {
  return IsInteger(x.dtype()) ? x : x.Map(MapOp::kRound);
}

Formula Conjugate(const Formula& y) {
  return IsComplex(y.dtype()) ? y.Map(MapOp::kConj) : y;
}

// TensorFlow conjugates y in the last three of these, but not in the first two.
Formula TanhGrad(const Formula& y, const Formula& dy) {
  return dy * (1 - y * y);
}
Formula SigmoidGrad(const Formula& y, const Formula& dy) {
  return dy * (y * (1 - y));
}
Formula SqrtGrad(const Formula& y, const Formula& dy) {
  return ZeroWhereZero(dy, dy * 0.5 / Conjugate(y));
}
Formula RsqrtGrad(const Formula& y, const Formula& dy) {
  const Formula z = Conjugate(y);
  return ZeroWhereZero(dy, dy * z * -0.5 * (z * z));
}
Formula ReciprocalGrad(const Formula& y, const Formula& dy) {
  const Formula z = Conjugate(y);
  return ZeroWhereZero(dy, -dy * (z * z));
}

void AddGradients(OpRegistry& ops) {
  const auto gradient = [&](std::string_view name, std::string_view summary,
                            BinaryFormula formula) {
    ops.Add(name, summary)
        .Attrs({"T: {floating, complex}"})
        .Inputs({"y: T", "dy: T"})
        .Outputs({"z: T"})
        .Shapes(CommonShape)
        .Lower(LowerToFormula(formula));
  };
  gradient("TanhGrad", "The gradient of Tanh, from its result y.", TanhGrad);
  gradient("SigmoidGrad", "The gradient of Sigmoid, from its result y.",
           SigmoidGrad);
  gradient("SqrtGrad", "The gradient of Sqrt, from its result y.", SqrtGrad);
  gradient("RsqrtGrad", "The gradient of Rsqrt, from its result y.", RsqrtGrad);
  gradient("ReciprocalGrad", "The gradient of Reciprocal, from its result y.",
           ReciprocalGrad);
  gradient("InvGrad", "The gradient of Inv, from its result y.",
           ReciprocalGrad);
}

OpBuilder AddUnary(OpRegistry& ops, std::string_view name,
                   std::string_view summary, std::string_view types) {
  return ops.Add(name, summary)
      .Attrs({types})
      .Inputs({"x: T"})
      .Outputs({"y: T"});
}

const OpFamily kFamily([](OpRegistry& ops) {
  // Each of these has the name of its instruction.
  const auto unary = [&](MapOp op, std::string_view summary,
                         std::string_view types) {
    AddUnary(ops, MapOpName(op), summary, types)
        .Shapes(UnchangedShape)
        .Lower(LowerToMap(op));
  };
  constexpr std::string_view kFloating = "T: {floating}";
  constexpr std::string_view kInexact = "T: {floating, complex}";
  constexpr std::string_view kSigned = "T: {floating, complex, signed}";

  unary(MapOp::kNeg, "Changes the sign.", kSigned);
  unary(MapOp::kAbs, "The magnitude of a real number.",
        "T: {floating, signed}");
  unary(MapOp::kSign, "-1, 0 or 1; for a complex number, x over its magnitude.",
        kSigned);
  unary(MapOp::kSquare, "x times x.", "T: {number}");
  unary(MapOp::kSqrt, "The square root.", kInexact);
  unary(MapOp::kRsqrt, "One over the square root.", kInexact);
  unary(MapOp::kExp, "e to the power x.", kInexact);
  unary(MapOp::kLog, "The natural logarithm.", kInexact);
  unary(MapOp::kExpm1, "exp(x) - 1, accurate near 0.", kInexact);
  unary(MapOp::kLog1p, "log(1 + x), accurate near 0.", kInexact);
  unary(MapOp::kSin, "The sine of an angle in radians.", kInexact);
  unary(MapOp::kCos, "The cosine of an angle in radians.", kInexact);
  unary(MapOp::kTan, "The tangent of an angle in radians.", kInexact);
  unary(MapOp::kAsin, "The inverse sine.", kInexact);
  unary(MapOp::kAcos, "The inverse cosine.", kInexact);
  unary(MapOp::kAtan, "The inverse tangent.", kInexact);
  unary(MapOp::kSinh, "The hyperbolic sine.", kInexact);
  unary(MapOp::kCosh, "The hyperbolic cosine.", kInexact);
  unary(MapOp::kTanh, "The hyperbolic tangent.", kInexact);
  unary(MapOp::kAsinh, "The inverse hyperbolic sine.", kInexact);
  unary(MapOp::kAcosh, "The inverse hyperbolic cosine.", kInexact);
  unary(MapOp::kAtanh, "The inverse hyperbolic tangent.", kInexact);
  unary(MapOp::kSigmoid, "The logistic function, 1 / (1 + exp(-x)).", kInexact);
  unary(MapOp::kErf, "The error function.", kFloating);
  unary(MapOp::kErfc, "1 - erf(x), accurate for large x.", kFloating);
  unary(MapOp::kErfinv, "The inverse of the error function.", kFloating);
  unary(MapOp::kLgamma, "The logarithm of the gamma function's magnitude.",
        kFloating);
  unary(MapOp::kDigamma, "The derivative of Lgamma.", kFloating);
  unary(MapOp::kFloor, "Rounds down to a whole number.", kFloating);
  unary(MapOp::kCeil, "Rounds up to a whole number.", kFloating);

  for (const auto& [name, types] :
       {std::pair{"Round", kSigned}, {"Rint", kFloating}}) {
    AddUnary(ops, name, "The nearest whole number; of two, the even one.",
             types)
        .Shapes(RoundShape)
        .Lower(LowerToFormula(Round));
  }
  for (const std::string_view name : {"Reciprocal", "Inv"}) {
    AddUnary(ops, name, "One over x.", kSigned)
        .Shapes(ReciprocalShape)
        .Lower(LowerToMap(MapOp::kReciprocal));
  }
  AddGradients(ops);
});

}  // namespace
}  // namespace unified
