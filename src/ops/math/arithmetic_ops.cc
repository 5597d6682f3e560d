// Arithmetic on two or more tensors.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "core/op_record.h"
#include "core/program/lowering.h"
#include "core/shape_inference.h"
#include "core/shapes.h"
#include "core/status.h"
#include "ops/elementwise.h"
#include "ops/formula.h"
#include "ops/math/arithmetic_gradients.h"
#include "ops/variants/arithmetic.h"

namespace unified {
namespace {

std::optional<int64_t> AddInts(int64_t x, int64_t y) {
  if (int64_t z = 0; !__builtin_add_overflow(x, y, &z)) return z;
  return std::nullopt;
}

std::optional<int64_t> SubInts(int64_t x, int64_t y) {
  if (int64_t z = 0; !__builtin_sub_overflow(x, y, &z)) return z;
  return std::nullopt;
}

std::optional<int64_t> MulInts(int64_t x, int64_t y) {
  if (int64_t z = 0; !__builtin_mul_overflow(x, y, &z)) return z;
  return std::nullopt;
}

std::optional<int64_t> FloorDivInts(int64_t x, int64_t y) {
  if (y == 0) return std::nullopt;
  if (y == -1) return SubInts(0, x);
  return x / y - (x % y != 0 && (x < 0) != (y < 0) ? 1 : 0);
}

std::optional<int64_t> MaximumInts(int64_t x, int64_t y) {
  return std::max(x, y);
}
std::optional<int64_t> MinimumInts(int64_t x, int64_t y) {
  return std::min(x, y);
}

// TensorFlow's signatures of these two allow dtypes that it cannot compute.
absl::Status RealDivShape(ShapeContext& c) {
  if (IsInteger(c.output(0).dtype)) {
    return InvalidArgument("cannot divide ", c.output(0).dtype,
                           " exactly; cast it, or use FloorDiv or Div");
  }
  return BroadcastShape(c);
}

// `shapes`, for a division whose quotient is rounded.
ShapeRule RoundedDivShape(ShapeRule shapes) {
  return [shapes = std::move(shapes)](ShapeContext& c) {
    if (IsComplex(c.output(0).dtype)) {
      return InvalidArgument(c.output(0).dtype, " numbers have no floor");
    }
    return shapes(c);
  };
}

absl::Status ClipShape(ShapeContext& c) {
  Shape shape = c.shape(0);
  for (const int i : {1, 2}) {
    const Shape& bound = c.shape(i);
    if (!bound.has_rank() || bound.rank() == 0) continue;
    if (!shape.IsCompatibleWith(bound)) {
      return InvalidArgument(
          "a bound must be a scalar or have the input's shape ", shape,
          ", but has shape ", bound);
    }
    UNIFIED_ASSIGN_OR_RETURN(shape, MergeShapes(shape, bound));
  }
  c.set_output(0, std::move(shape));
  return absl::OkStatus();
}

// Unlike Minimum and Maximum, this ignores a bound that is NaN.
Formula Clip(const Formula& x, const Formula& low, const Formula& high) {
  if (IsComplex(x.dtype())) {
    const auto clip = [&](MapOp part) {
      return Clip(x.Map(part), low.Map(part), high.Map(part));
    };
    const Formula real = clip(MapOp::kReal);
    return real.Map(MapOp::kComplex, clip(MapOp::kImag));
  }
  const Formula capped = Choose(high < x, high, x);
  return Choose(capped < low, low, capped);
}

// As in TensorFlow, the quotient of 16-bit floats is rounded before its floor
// is taken.
Formula FloorDiv(const Formula& x, const Formula& y) {
  if (x.dtype() == kHalf || x.dtype() == kBFloat16) {
    return (x / y).Map(MapOp::kFloor);
  }
  return x.Map(MapOp::kFloorDiv, y);
}

Formula TruncateDiv(const Formula& x, const Formula& y) {
  Formula quotient = x / y;
  if (IsInteger(x.dtype())) return quotient;
  return Choose(quotient < 0, quotient.Map(MapOp::kCeil),
                quotient.Map(MapOp::kFloor));
}

Formula DivNoNan(const Formula& x, const Formula& y) {
  return ZeroWhereZero(y, x / y);
}
Formula MulNoNan(const Formula& x, const Formula& y) {
  return ZeroWhereZero(y, x * y);
}
Formula Xdivy(const Formula& x, const Formula& y) {
  return ZeroWhereZero(x, x / y);
}
Formula Xlogy(const Formula& x, const Formula& y) {
  return ZeroWhereZero(x, x * y.Map(MapOp::kLog));
}
Formula Xlog1py(const Formula& x, const Formula& y) {
  return ZeroWhereZero(x, x * y.Map(MapOp::kLog1p));
}

absl::Status LowerAddN(Lowering& c) {
  View sum = c.input(0);
  for (const View& term : c.inputs().subspan(1)) {
    sum = c.Map(MapOp::kAdd, {sum, term});
  }
  return c.Return(sum);
}

absl::Status LowerSquaredDifference(Lowering& c) {
  const View difference = c.Map(MapOp::kSub, {c.input(0), c.input(1)});
  if (!IsComplex(difference.dtype)) {
    return c.Return(c.Map(MapOp::kSquare, {difference}));
  }
  return c.Return(
      c.Map(MapOp::kMul, {c.Map(MapOp::kConj, {difference}), difference}));
}

const OpFamily kArithmeticOps([](OpRegistry& ops) {
  const auto binary = [&](std::string_view name, std::string_view summary,
                          std::string_view types, ShapeRule shapes,
                          LoweringRule lowering) {
    return ops.Add(name, summary)
        .Attrs({types})
        .Inputs({"x: T", "y: T"})
        .Outputs({"z: T"})
        .Shapes(std::move(shapes))
        .Lower(std::move(lowering));
  };
  constexpr std::string_view kNumber = "T: {number}";
  constexpr std::string_view kReal = "T: {real}";

  binary("Add", "Adds numbers, or joins strings.",
         "T: {floating, complex, signed, uint8, string}",
         BroadcastAndFollow(AddInts), LowerToMap(MapOp::kAdd))
      .Gradient({"shapes"}, AddGradient);
  binary("AddV2", "Adds numbers.", kNumber, BroadcastAndFollow(AddInts),
         LowerToMap(MapOp::kAdd))
      .Gradient({"shapes"}, AddGradient);
  binary("Sub", "Subtracts y from x.", kNumber, BroadcastAndFollow(SubInts),
         LowerToMap(MapOp::kSub))
      .Gradient({"shapes"}, SubGradient);
  binary("Mul", "Multiplies element by element.", kNumber,
         BroadcastAndFollow(MulInts), LowerToMap(MapOp::kMul))
      .Gradient({"y for x", "x for y", "shapes"}, MulGradient);
  binary("Div", "Divides x by y; integers round towards zero.", kNumber,
         BroadcastShape, LowerToMap(MapOp::kDiv))
      .Gradient({"y", "z for y", "shapes"}, DivGradient);
  binary("RealDiv", "Divides floating-point or complex numbers.", kNumber,
         RealDivShape, LowerToMap(MapOp::kDiv))
      .Gradient({"y", "z for y", "shapes"}, DivGradient);
  binary("FloorDiv", "Divides x by y and rounds down.", kNumber,
         RoundedDivShape(BroadcastAndFollow(FloorDivInts)),
         LowerToFormula(FloorDiv))
      .StopsGradient();
  binary("FloorMod", "The remainder of FloorDiv, which has the sign of y.",
         kReal, BroadcastShape, LowerToMap(MapOp::kFloorMod))
      .Gradient({"x for y", "y for y", "shapes"}, FloorModGradient);
  binary("TruncateDiv", "Divides x by y and rounds towards zero.", kNumber,
         RoundedDivShape(BroadcastShape), LowerToFormula(TruncateDiv))
      .StopsGradient();
  for (const std::string_view name : {"TruncateMod", "Mod"}) {
    binary(name, "The remainder of TruncateDiv, which has the sign of x.",
           "T: {floating, int32, int64}", BroadcastShape,
           LowerToMap(MapOp::kTruncateMod))
        .Gradient({"x for y", "y for y", "shapes"}, TruncateModGradient);
  }
  binary("Pow", "Raises x to the power y.", "T: {floating, complex, signed}",
         BroadcastShape, LowerToMap(MapOp::kPow))
      .Gradient({"x", "y", "z for y"}, PowGradient);
  binary("Maximum", "The larger of x and y, or NaN if either is.", kReal,
         BroadcastAndFollow(MaximumInts), LowerToMap(MapOp::kMaximum))
      .Gradient({"x", "y"}, MaximumGradient);
  binary("Minimum", "The smaller of x and y, or NaN if either is.", kReal,
         BroadcastAndFollow(MinimumInts), LowerToMap(MapOp::kMinimum))
      .Gradient({"x", "y"}, MinimumGradient);
  binary("SquaredDifference", "The squared magnitude of x - y.",
         "T: {floating, complex, int32, int64}", BroadcastShape,
         LowerSquaredDifference)
      .Gradient({"x", "y"}, SquaredDifferenceGradient);

  const auto guarded = [&](std::string_view name, std::string_view summary,
                           BinaryFormula formula) {
    return binary(name, summary, "T: {floating, complex}", BroadcastShape,
                  LowerToFormula(formula));
  };
  guarded("DivNoNan", "x / y, but 0 wherever y is 0.", DivNoNan)
      .Gradient({"y", "z for y", "shapes"}, DivNoNanGradient);
  guarded("MulNoNan", "x * y, but 0 wherever y is 0.", MulNoNan)
      .Gradient({"y for x", "x for y", "shapes"}, MulNoNanGradient);
  guarded("Xdivy", "x / y, but 0 wherever x is 0.", Xdivy)
      .Gradient({"x", "y"}, XdivyGradient);
  guarded("Xlogy", "x * log(y), but 0 wherever x is 0.", Xlogy)
      .Gradient({"x", "y"}, XlogyGradient);
  guarded("Xlog1py", "x * log(1 + y), but 0 wherever x is 0.", Xlog1py)
      .Gradient({"x", "y"}, Xlog1pyGradient);

  ops.Add("Atan2", "The angle of the point (x, y), from -pi to pi.")
      .Attrs({"T: {floating}"})
      .Inputs({"y: T", "x: T"})
      .Outputs({"z: T"})
      .Shapes(BroadcastShape)
      .Lower(LowerToMap(MapOp::kAtan2))
      .Gradient({"y", "x"}, Atan2Gradient);

  ops.Add("ClipByValue", "Clamps t to a range; complex numbers part by part.")
      .Attrs({kNumber})
      .Inputs({"t: T", "clip_value_min: T", "clip_value_max: T"})
      .Outputs({"output: T"})
      .Shapes(ClipShape)
      .Lower([](Lowering& c) {
        return c.Return(
            Clip({c, c.input(0)}, {c, c.input(1)}, {c, c.input(2)}).view());
      })
      .Gradient({"t", "clip_value_min", "clip_value_max"}, ClipGradient);

  ops.Add("AddN", "Adds tensors of one shape, from first to last.")
      .Attrs({"N: int >= 1", "T: {number, variant}"})
      .Inputs({"inputs: N * T"})
      .Outputs({"sum: T"})
      .Gradient({}, AddNGradient)
      .Shapes(CommonShape)
      .Kernel(AddVariants)
      .Lower(LowerAddN);
});

}  // namespace
}  // namespace unified
