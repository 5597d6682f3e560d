// Functions of one number.

#include <string_view>
#include <utility>

#include "core/op_record.h"
#include "core/shape_inference.h"
#include "core/status.h"
#include "ops/elementwise.h"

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

const OpFamily kFamily([](OpRegistry& ops) {
  // Each op has the name of its instruction.
  const auto unary = [&](MapOp op, std::string_view summary,
                         std::string_view types,
                         ShapeRule shapes = UnchangedShape) {
    ops.Add(MapOpName(op), summary)
        .Attrs({types})
        .Inputs({"x: T"})
        .Outputs({"y: T"})
        .Shapes(std::move(shapes))
        .Lower(LowerToMap(op));
  };
  constexpr std::string_view kFloating = "T: {floating}";
  constexpr std::string_view kInexact = "T: {floating, complex}";
  constexpr std::string_view kSigned = "T: {floating, complex, signed}";

  unary(MapOp::kNeg, "Changes the sign.", kSigned);
  unary(MapOp::kAbs, "The magnitude of a real number.",
        "T: {floating, signed}");
  unary(MapOp::kSquare, "x times x.", "T: {number}");
  unary(MapOp::kSqrt, "The square root.", kInexact);
  unary(MapOp::kRsqrt, "One over the square root.", kInexact);
  unary(MapOp::kReciprocal, "One over x.", kSigned, ReciprocalShape);
  unary(MapOp::kExp, "e to the power x.", kInexact);
  unary(MapOp::kLog, "The natural logarithm.", kInexact);
  unary(MapOp::kSin, "The sine of an angle in radians.", kInexact);
  unary(MapOp::kCos, "The cosine of an angle in radians.", kInexact);
  unary(MapOp::kTanh, "The hyperbolic tangent.", kInexact);
  unary(MapOp::kSigmoid, "The logistic function, 1 / (1 + exp(-x)).", kInexact);
  unary(MapOp::kErf, "The error function.", kFloating);
  unary(MapOp::kFloor, "Rounds down to a whole number.", kFloating);
});

}  // namespace
}  // namespace unified
