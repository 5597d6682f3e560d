// Functions of one number, and the gradient ops of some.

#include <numbers>
#include <string_view>
#include <utility>

#include "core/op_record.h"
#include "core/shape_inference.h"
#include "core/status.h"
#include "ops/accumulation.h"
#include "ops/chain_rule.h"
#include "ops/elementwise.h"
#include "ops/formula.h"
#include "unified_api/ops/cast.h"
#include "unified_api/ops/elementwise_grad.h"
#include "unified_api/ops/math.h"
#include "unified_api/ops/operators.h"
#include "unified_api/ops/rounding.h"
#include "unified_api/ops/special_math.h"
#include "unified_api/raw_op.h"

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

// The gradients of those ops in turn. Each is linear in its input dy.

void TanhGradGradient(Backward& b) {
  const Tensor y = ConjIfComplex(b.input(0));
  b.Give(0, [&] { return b.dy() * -2 * ConjIfComplex(b.input(1)) * y; });
  b.Give(1, [&] { return TanhGrad(y, b.dy()); });
}

void SigmoidGradGradient(Backward& b) {
  const Tensor y = ConjIfComplex(b.input(0));
  b.Give(0, [&] { return b.dy() * ConjIfComplex(b.input(1)) * (1 - 2 * y); });
  b.Give(1, [&] { return SigmoidGrad(y, b.dy()); });
}

void SqrtGradGradient(Backward& b) {
  const Tensor ratio = b.dy() / b.input(0);
  b.Give(0, [&] { return -ConjIfComplex(ratio) * b.output(); });
  b.Give(1, [&] { return 0.5 * ratio; });
}

void RsqrtGradGradient(Backward& b) {
  const Tensor y = ConjIfComplex(b.input(0));
  b.Give(0, [&] {
    const Tensor scale = -1.5 * ConjIfComplex(b.dy()) * b.input(1);
    return scale * Square(y);
  });
  b.Give(1, [&] { return RsqrtGrad(y, b.dy()); });
}

void ReciprocalGradGradient(Backward& b) {
  const Tensor y = ConjIfComplex(b.input(0));
  b.Give(0, [&] { return -2 * ConjIfComplex(b.dy()) * b.input(1) * y; });
  b.Give(1, [&] { return ReciprocalGrad(y, b.dy()); });
}

void AddGradientOps(OpRegistry& ops) {
  const auto gradient = [&](std::string_view name, std::string_view summary,
                            BinaryFormula formula) {
    return ops.Add(name, summary)
        .Attrs({"T: {floating, complex}"})
        .Inputs({"y: T", "dy: T"})
        .Outputs({"z: T"})
        .Shapes(CommonShape)
        .Lower(LowerToFormula(formula));
  };
  gradient("TanhGrad", "The gradient of Tanh, from its result y.", TanhGrad)
      .Gradient({"y", "dy for y"}, TanhGradGradient);
  gradient("SigmoidGrad", "The gradient of Sigmoid, from its result y.",
           SigmoidGrad)
      .Gradient({"y", "dy for y"}, SigmoidGradGradient);
  gradient("SqrtGrad", "The gradient of Sqrt, from its result y.", SqrtGrad)
      .Gradient({"y", "z for y"}, SqrtGradGradient);
  gradient("RsqrtGrad", "The gradient of Rsqrt, from its result y.", RsqrtGrad)
      .Gradient({"y", "dy for y"}, RsqrtGradGradient);
  gradient("ReciprocalGrad", "The gradient of Reciprocal, from its result y.",
           ReciprocalGrad)
      .Gradient({"y", "dy for y"}, ReciprocalGradGradient);
  gradient("InvGrad", "The gradient of Inv, from its result y.", ReciprocalGrad)
      .Gradient({"y", "dy for y"}, ReciprocalGradGradient);
}

OpBuilder AddUnary(OpRegistry& ops, std::string_view name,
                   std::string_view summary, std::string_view types) {
  return ops.Add(name, summary)
      .Attrs({types})
      .Inputs({"x: T"})
      .Outputs({"y: T"});
}

// The derivative of Erf at 0.
constexpr double kErfSlope = 2 * std::numbers::inv_sqrtpi;

// Polygamma takes no 16-bit floats.
Tensor Trigamma(const Tensor& x) {
  const DType wide = AccumulatorType(x.dtype());
  if (wide != x.dtype()) return Cast(Trigamma(Cast(x, wide)), x.dtype());
  return Polygamma(1, x);
}

using In = const Tensor&;

const OpFamily kMathOps([](OpRegistry& ops) {
  // Each of these has the name of its instruction.
  const auto unary = [&](MapOp op, std::string_view summary,
                         std::string_view types) {
    return AddUnary(ops, MapOpName(op), summary, types)
        .Shapes(UnchangedShape)
        .Lower(LowerToMap(op));
  };
  constexpr std::string_view kFloating = "T: {floating}";
  constexpr std::string_view kInexact = "T: {floating, complex}";
  constexpr std::string_view kSigned = "T: {floating, complex, signed}";

  unary(MapOp::kNeg, "Changes the sign.", kSigned)
      .Gradient({}, [](Backward& b) { b.set(0, -b.dy()); });
  unary(MapOp::kAbs, "The magnitude of a real number.", "T: {floating, signed}")
      .Gradient({"x"}, AtInput([](In dy, In x) { return dy * Sign(x); }));
  unary(MapOp::kSign, "-1, 0 or 1; for a complex number, x over its magnitude.",
        kSigned)
      .Gradient({"shapes"}, [](Backward& b) { b.set(0, b.zeros(0)); });
  unary(MapOp::kSquare, "x times x.", "T: {number}")
      .Gradient({"x"}, AtInput([](In dy, In x) { return dy * (2 * x); }));
  unary(MapOp::kSqrt, "The square root.", kInexact)
      .Gradient({"y"},
                [](Backward& b) { b.set(0, SqrtGrad(b.output(), b.dy())); });
  unary(MapOp::kRsqrt, "One over the square root.", kInexact)
      .Gradient({"y"},
                [](Backward& b) { b.set(0, RsqrtGrad(b.output(), b.dy())); });
  unary(MapOp::kExp, "e to the power x.", kInexact)
      .Gradient({"y"}, AtOutput([](In dy, In y) { return dy * y; }));
  unary(MapOp::kLog, "The natural logarithm.", kInexact)
      .Gradient({"x"}, AtInput([](In dy, In x) { return dy / x; }));
  unary(MapOp::kExpm1, "exp(x) - 1, accurate near 0.", kInexact)
      .Gradient({"x"}, AtInput([](In dy, In x) { return dy * Exp(x); }));
  unary(MapOp::kLog1p, "log(1 + x), accurate near 0.", kInexact)
      .Gradient({"x"}, AtInput([](In dy, In x) { return dy / (1 + x); }));
  unary(MapOp::kSin, "The sine of an angle in radians.", kInexact)
      .Gradient({"x"}, AtInput([](In dy, In x) { return dy * Cos(x); }));
  unary(MapOp::kCos, "The cosine of an angle in radians.", kInexact)
      .Gradient({"x"}, AtInput([](In dy, In x) { return dy * -Sin(x); }));
  unary(MapOp::kTan, "The tangent of an angle in radians.", kInexact)
      .Gradient({"x"},
                AtInput([](In dy, In x) { return dy / Square(Cos(x)); }));
  unary(MapOp::kAsin, "The inverse sine.", kInexact)
      .Gradient({"x"},
                AtInput([](In dy, In x) { return dy / Sqrt(1 - Square(x)); }));
  unary(MapOp::kAcos, "The inverse cosine.", kInexact)
      .Gradient({"x"},
                AtInput([](In dy, In x) { return dy / -Sqrt(1 - Square(x)); }));
  unary(MapOp::kAtan, "The inverse tangent.", kInexact)
      .Gradient({"x"},
                AtInput([](In dy, In x) { return dy / (1 + Square(x)); }));
  unary(MapOp::kSinh, "The hyperbolic sine.", kInexact)
      .Gradient({"x"}, AtInput([](In dy, In x) { return dy * Cosh(x); }));
  unary(MapOp::kCosh, "The hyperbolic cosine.", kInexact)
      .Gradient({"x"}, AtInput([](In dy, In x) { return dy * Sinh(x); }));
  unary(MapOp::kTanh, "The hyperbolic tangent.", kInexact)
      .Gradient({"y"}, AtOutput([](In dy, In y) { return TanhGrad(y, dy); }));
  unary(MapOp::kAsinh, "The inverse hyperbolic sine.", kInexact)
      .Gradient({"y"}, AtOutput([](In dy, In y) { return dy / Cosh(y); }));
  unary(MapOp::kAcosh, "The inverse hyperbolic cosine.", kInexact)
      .Gradient({"y"}, AtOutput([](In dy, In y) { return dy / Sinh(y); }));
  unary(MapOp::kAtanh, "The inverse hyperbolic tangent.", kInexact)
      .Gradient({"x"},
                AtInput([](In dy, In x) { return dy / (1 - Square(x)); }));
  unary(MapOp::kSigmoid, "The logistic function, 1 / (1 + exp(-x)).", kInexact)
      .Gradient({"y"},
                AtOutput([](In dy, In y) { return SigmoidGrad(y, dy); }));
  unary(MapOp::kErf, "The error function.", kFloating)
      .Gradient({"x"}, AtInput([](In dy, In x) {
                  return dy * kErfSlope * Exp(-Square(x));
                }));
  unary(MapOp::kErfc, "1 - erf(x), accurate for large x.", kFloating)
      .Gradient({"x"}, AtInput([](In dy, In x) {
                  return dy * -kErfSlope * Exp(-Square(x));
                }));
  unary(MapOp::kErfinv, "The inverse of the error function.", kFloating)
      .Gradient({"y"}, AtOutput([](In dy, In y) {
                  return dy * (1 / kErfSlope) * Exp(Square(y));
                }));
  unary(MapOp::kLgamma, "The logarithm of the gamma function's magnitude.",
        kFloating)
      .Gradient({"x"}, AtInput([](In dy, In x) { return dy * Digamma(x); }));
  unary(MapOp::kDigamma, "The derivative of Lgamma.", kFloating)
      .Gradient({"x"}, AtInput([](In dy, In x) { return dy * Trigamma(x); }));
  unary(MapOp::kFloor, "Rounds down to a whole number.", kFloating)
      .StopsGradient();
  unary(MapOp::kCeil, "Rounds up to a whole number.", kFloating)
      .StopsGradient();

  for (const auto& [name, types] :
       {std::pair{"Round", kSigned}, {"Rint", kFloating}}) {
    AddUnary(ops, name, "The nearest whole number; of two, the even one.",
             types)
        .Shapes(RoundShape)
        .Lower(LowerToFormula(Round))
        .StopsGradient();
  }
  for (const std::string_view name : {"Reciprocal", "Inv"}) {
    AddUnary(ops, name, "One over x.", kSigned)
        .Shapes(ReciprocalShape)
        .Lower(LowerToMap(MapOp::kReciprocal))
        .Gradient({"y"}, [](Backward& b) {
          b.set(0, ReciprocalGrad(b.output(), b.dy()));
        });
  }
  AddGradientOps(ops);
});

}  // namespace
}  // namespace unified
