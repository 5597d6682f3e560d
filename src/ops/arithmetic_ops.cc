// Arithmetic on two or more tensors.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/lowering.h"
#include "core/op_record.h"
#include "core/shape_inference.h"
#include "core/shapes.h"
#include "core/status.h"
#include "ops/elementwise.h"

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

absl::Status FloorDivShape(ShapeContext& c) {
  if (IsComplex(c.output(0).dtype)) {
    return InvalidArgument(c.output(0).dtype, " numbers have no floor");
  }
  return BroadcastAndFollow(FloorDivInts)(c);
}

absl::Status AddNShape(ShapeContext& c) {
  Shape shape = c.shape(0);
  for (int i = 1; i < c.num_inputs(); ++i) {
    if (!shape.IsCompatibleWith(c.shape(i))) {
      return InvalidArgument("all inputs must have one shape, but input ", i,
                             " has ", c.shape(i), " and those before it ",
                             shape);
    }
    UNIFIED_ASSIGN_OR_RETURN(shape, MergeShapes(shape, c.shape(i)));
  }
  c.set_output(0, std::move(shape));
  return absl::OkStatus();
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

const OpFamily kFamily([](OpRegistry& ops) {
  const auto binary = [&](std::string_view name, std::string_view summary,
                          std::string_view types, ShapeRule shapes,
                          LoweringRule lowering) {
    ops.Add(name, summary)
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
         BroadcastAndFollow(AddInts), LowerToMap(MapOp::kAdd));
  binary("AddV2", "Adds numbers.", kNumber, BroadcastAndFollow(AddInts),
         LowerToMap(MapOp::kAdd));
  binary("Sub", "Subtracts y from x.", kNumber, BroadcastAndFollow(SubInts),
         LowerToMap(MapOp::kSub));
  binary("Mul", "Multiplies element by element.", kNumber,
         BroadcastAndFollow(MulInts), LowerToMap(MapOp::kMul));
  binary("Div", "Divides x by y; integers round towards zero.", kNumber,
         BroadcastShape, LowerToMap(MapOp::kDiv));
  binary("RealDiv", "Divides floating-point or complex numbers.", kNumber,
         RealDivShape, LowerToMap(MapOp::kDiv));
  binary("FloorDiv", "Divides x by y and rounds down.", kNumber, FloorDivShape,
         LowerToMap(MapOp::kFloorDiv));
  binary("FloorMod", "The remainder of FloorDiv, which has the sign of y.",
         kReal, BroadcastShape, LowerToMap(MapOp::kFloorMod));
  binary("Pow", "Raises x to the power y.", "T: {floating, complex, signed}",
         BroadcastShape, LowerToMap(MapOp::kPow));
  binary("Maximum", "The larger of x and y, or NaN if either is.", kReal,
         BroadcastAndFollow(MaximumInts), LowerToMap(MapOp::kMaximum));
  binary("Minimum", "The smaller of x and y, or NaN if either is.", kReal,
         BroadcastAndFollow(MinimumInts), LowerToMap(MapOp::kMinimum));
  binary("SquaredDifference", "The squared magnitude of x - y.",
         "T: {floating, complex, int32, int64}", BroadcastShape,
         LowerSquaredDifference);

  ops.Add("AddN", "Adds tensors of one shape, from first to last.")
      .Attrs({"N: int >= 1", kNumber})
      .Inputs({"inputs: N * T"})
      .Outputs({"sum: T"})
      .Shapes(AddNShape)
      .Lower(LowerAddN);
});

}  // namespace
}  // namespace unified
