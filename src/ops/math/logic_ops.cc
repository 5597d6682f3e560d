// Comparisons, what is done with their results, and the bits of integers.

#include <cstdint>
#include <string_view>
#include <utility>

#include "core/op_record.h"
#include "core/program/lowering.h"
#include "core/shape_inference.h"
#include "core/shapes.h"
#include "core/status.h"
#include "ops/chain_rule.h"
#include "ops/elementwise.h"
#include "unified_api/ops/filling.h"
#include "unified_api/ops/logic.h"
#include "unified_api/raw_op.h"

namespace unified {
namespace {

// Without `incompatible_shape_error`, tensors that do not broadcast together
// are simply unequal, and the result is one bool.
absl::Status EqualityShape(ShapeContext& c) {
  absl::Status status = BroadcastShape(c);
  if (c.attr<bool>("incompatible_shape_error")) return status;
  const Shape& x = c.shape(0);
  const Shape& y = c.shape(1);
  if (!status.ok()) {
    c.set_output(0, Shape{});
  } else if (x.rank() != 0 && y.rank() != 0 && !(x.is_full() && y.is_full())) {
    c.set_output(0, Shape::Unknown());
  }
  return absl::OkStatus();
}

LoweringRule LowerEquality(MapOp op) {
  return [op](Lowering& c) {
    const View& x = c.input(0);
    const View& y = c.input(1);
    if (!BroadcastShapes(Shape(x.dims), Shape(y.dims)).ok()) {
      return c.Return(c.Number(kBool, op == MapOp::kNotEqual));
    }
    return c.Return(c.Map(op, {x, y}));
  };
}

LoweringRule LowerSwapped(MapOp op) {
  return [op](Lowering& c) {
    return c.Return(c.Map(op, {c.input(1), c.input(0)}));
  };
}

// The older Select broadcasts only its condition, and that along the last axes.
absl::Status SelectShape(ShapeContext& c) {
  if (!c.shape(1).IsCompatibleWith(c.shape(2))) {
    return InvalidArgument("t and e must have one shape, but have ", c.shape(1),
                           " and ", c.shape(2));
  }
  UNIFIED_ASSIGN_OR_RETURN(Shape shape, MergeShapes(c.shape(1), c.shape(2)));
  const Shape& condition = c.shape(0);
  Shape implied = condition;
  if (condition.rank() == 0 || (condition.rank() == 1 && !shape.has_rank())) {
    implied = Shape::Unknown();
  } else if (condition.rank() == 1 && shape.rank() > 1) {
    Dims dims(shape.rank(), kAny);
    dims.front() = condition[0];
    implied = Shape(std::move(dims));
  }
  if (!shape.IsCompatibleWith(implied)) {
    return InvalidArgument(
        "the condition must be a scalar, a vector along the first axis of ",
        shape, " or of that whole shape, but has shape ", condition);
  }
  UNIFIED_ASSIGN_OR_RETURN(c.output(0).shape, MergeShapes(shape, implied));
  return absl::OkStatus();
}

absl::Status LowerSelect(Lowering& c) {
  Dims dims = c.input(0).dims;
  dims.resize(c.input(1).rank(), 1);
  return c.Return(c.Map(MapOp::kSelect,
                        {c.Reshape(c.input(0), dims), c.input(1), c.input(2)}));
}

void SelectV2Gradient(Backward& b) {
  GiveSummed(b, 1, [&] { return Select(b.input(0), b.dy(), 0); });
  GiveSummed(b, 2, [&] { return Select(b.input(0), 0, b.dy()); });
}

void SelectGradient(Backward& b) {
  const Tensor dy = b.dy();
  const Tensor zeros = ZerosLike(dy);
  const auto select = [&](const Tensor& t, const Tensor& e) {
    return RawOp("Select").Input(b.input(0)).Inputs(t, e).Run();
  };
  b.Give(1, [&] { return select(dy, zeros); });
  b.Give(2, [&] { return select(zeros, dy); });
}

absl::Status LowerInvert(Lowering& c) {
  const DType dtype = c.output_dtype();
  const View ones = c.Number(
      dtype, IsSignedInteger(dtype)
                 ? Scalar(-1)
                 : Scalar(~uint64_t{0} >> (64 - 8 * ElementSize(dtype))));
  return c.Return(c.Map(MapOp::kBitwiseXor, {c.input(0), ones}));
}

void AddBitwiseOps(OpRegistry& ops) {
  constexpr std::string_view kInteger = "T: {integer}";
  const auto bitwise = [&](MapOp op, std::string_view summary) {
    ops.Add(MapOpName(op), summary)
        .Attrs({kInteger})
        .Inputs({"x: T", "y: T"})
        .Outputs({"z: T"})
        .Shapes(BroadcastShape)
        .Lower(LowerToMap(op));
  };
  bitwise(MapOp::kBitwiseAnd, "The bits that are set in both x and y.");
  bitwise(MapOp::kBitwiseOr, "The bits that are set in x or y.");
  bitwise(MapOp::kBitwiseXor, "The bits in which x and y differ.");
  bitwise(MapOp::kLeftShift, "Shifts x up by y bits.");
  bitwise(MapOp::kRightShift, "Shifts x down by y bits, keeping its sign.");

  ops.Add("Invert", "Flips every bit.")
      .Attrs({kInteger})
      .Inputs({"x: T"})
      .Outputs({"y: T"})
      .Shapes(UnchangedShape)
      .Lower(LowerInvert);
}

void AddComparisons(OpRegistry& ops) {
  const auto equality = [&](MapOp op, std::string_view summary) {
    ops.Add(MapOpName(op), summary)
        .Attrs({"T: type", "incompatible_shape_error: bool = true"})
        .Inputs({"x: T", "y: T"})
        .Outputs({"z: bool"})
        .Shapes(EqualityShape)
        .Lower(LowerEquality(op));
  };
  equality(MapOp::kEqual, "Whether x == y.");
  equality(MapOp::kNotEqual, "Whether x != y.");

  const auto ordering = [&](std::string_view name, std::string_view summary,
                            LoweringRule lowering) {
    ops.Add(name, summary)
        .Attrs({"T: {real}"})
        .Inputs({"x: T", "y: T"})
        .Outputs({"z: bool"})
        .Shapes(BroadcastShape)
        .Lower(std::move(lowering));
  };
  ordering("Less", "Whether x < y.", LowerToMap(MapOp::kLess));
  ordering("LessEqual", "Whether x <= y.", LowerToMap(MapOp::kLessEqual));
  ordering("Greater", "Whether x > y.", LowerSwapped(MapOp::kLess));
  ordering("GreaterEqual", "Whether x >= y.", LowerSwapped(MapOp::kLessEqual));
}

const OpFamily kLogicOps([](OpRegistry& ops) {
  AddComparisons(ops);
  AddBitwiseOps(ops);

  const auto connective = [&](MapOp op, std::string_view summary) {
    ops.Add(MapOpName(op), summary)
        .Inputs({"x: bool", "y: bool"})
        .Outputs({"z: bool"})
        .Shapes(BroadcastShape)
        .Lower(LowerToMap(op));
  };
  connective(MapOp::kLogicalAnd, "Whether both x and y are true.");
  connective(MapOp::kLogicalOr, "Whether x or y is true.");

  ops.Add("LogicalNot", "Whether x is false.")
      .Inputs({"x: bool"})
      .Outputs({"y: bool"})
      .Shapes(UnchangedShape)
      .Lower(LowerToMap(MapOp::kLogicalNot));

  const auto select = [&](std::string_view name, std::string_view summary) {
    return ops.Add(name, summary)
        .Attrs({"T: type"})
        .Inputs({"condition: bool", "t: T", "e: T"})
        .Outputs({"output: T"});
  };
  select("SelectV2", "t where the condition holds, and e elsewhere.")
      .Shapes(BroadcastShape)
      .Lower(LowerToMap(MapOp::kSelect))
      .Gradient({"shapes"}, SelectV2Gradient);
  select("Select", "Elements or whole rows of t or e, as the condition says.")
      .Shapes(SelectShape)
      .Lower(LowerSelect)
      .Gradient({}, SelectGradient);
});

}  // namespace
}  // namespace unified
