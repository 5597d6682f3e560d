#include "ops/elementwise.h"

#include <optional>
#include <utility>

#include "core/program/lowering.h"
#include "core/shape_inference.h"
#include "core/shapes.h"
#include "core/status.h"

namespace unified {
namespace {

void FollowInts(ShapeContext& c, IntFunction function) {
  const auto has_ints = [&](int i) {
    return c.input(i).value != nullptr || !c.input(i).ints.empty();
  };
  if (c.dtype(0) != kInt32 && c.dtype(0) != kInt64) return;
  if (!has_ints(0) || !has_ints(1)) return;
  const int64_t count = c.output(0).shape.num_elements();
  if (count <= 0 || count > kMaxFollowedInts) return;

  const std::optional<PartialInts> x = c.partial_ints(0);
  const std::optional<PartialInts> y = c.partial_ints(1);
  const auto is_whole_or_single = [&](const std::optional<PartialInts>& ints) {
    return ints && (ints->size() == 1 || std::ssize(*ints) == count);
  };
  if (!is_whole_or_single(x) || !is_whole_or_single(y)) return;

  PartialInts result(count);
  for (size_t i = 0; i < result.size(); ++i) {
    const std::optional<int64_t> a = (*x)[i % x->size()];
    const std::optional<int64_t> b = (*y)[i % y->size()];
    if (a && b) result[i] = function(*a, *b);
  }
  SetOutputIntsThatFit(c, std::move(result));
}

}  // namespace

absl::Status UnchangedShape(ShapeContext& c) {
  c.set_output(0, c.shape(0));
  return absl::OkStatus();
}

absl::Status BroadcastShape(ShapeContext& c) {
  Shape& shape = c.output(0).shape;
  shape = c.shape(0);
  for (int i = 1; i < c.num_inputs(); ++i) {
    if (c.shape(i).rank() == 0 || c.shape(i) == shape) continue;
    UNIFIED_ASSIGN_OR_RETURN(shape, BroadcastShapes(shape, c.shape(i)));
  }
  return absl::OkStatus();
}

absl::Status CommonShape(ShapeContext& c) {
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

ShapeRule BroadcastAndFollow(IntFunction function) {
  return [function](ShapeContext& c) {
    absl::Status status = BroadcastShape(c);
    if (status.ok()) FollowInts(c, function);
    return status;
  };
}

void SetOutputIntsThatFit(ShapeContext& c, PartialInts ints) {
  if (c.output(0).dtype == kInt32) {
    for (std::optional<int64_t>& value : ints) {
      if (value && !std::in_range<int32_t>(*value)) value.reset();
    }
  }
  c.set_output_ints(0, std::move(ints));
}

LoweringRule LowerToMap(MapOp op) {
  return [op](Lowering& c) {
    switch (c.num_inputs()) {
      case 1:
        return c.Return(c.Map(op, {c.input(0)}));
      case 2:
        return c.Return(c.Map(op, {c.input(0), c.input(1)}));
      default:
        return c.Return(c.Map(op, {c.input(0), c.input(1), c.input(2)}));
    }
  };
}

}  // namespace unified
