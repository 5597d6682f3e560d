// Comparisons, and what is done with their results.

#include <string_view>
#include <utility>

#include "core/lowering.h"
#include "core/op_record.h"
#include "core/shape_inference.h"
#include "core/shapes.h"
#include "ops/elementwise.h"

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

const OpFamily kFamily([](OpRegistry& ops) {
  AddComparisons(ops);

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

  ops.Add("SelectV2", "t where the condition holds, and e elsewhere.")
      .Attrs({"T: type"})
      .Inputs({"condition: bool", "t: T", "e: T"})
      .Outputs({"output: T"})
      .Shapes(BroadcastShape)
      .Lower(LowerToMap(MapOp::kSelect));
});

}  // namespace
}  // namespace unified
