// Ops that take evenly spaced positions along each axis. Both are views.

#include <cstdint>
#include <optional>

#include "core/lowering.h"
#include "core/op_record.h"
#include "core/status.h"
#include "ops/int_inputs.h"
#include "ops/slicing.h"

namespace unified {
namespace {

using SlicingRule = absl::StatusOr<Slicing> (*)(const OpContext&, const Shape&,
                                                const Bounds&);

absl::StatusOr<Cut> BlockCut(int axis, int64_t size, MaybeInt begin,
                             MaybeInt count) {
  const int64_t first = begin.value_or(0);
  if (first < 0 || (size != kAny && first > size)) {
    return InvalidArgument("the block cannot begin at ", first, " along axis ",
                           axis);
  }
  if (count == -1) {
    return Cut{begin, begin && size != kAny ? size - first : kAny};
  }
  if (count && (*count < 0 || (size != kAny && *count > size - first))) {
    return InvalidArgument("the block cannot have the size ", *count,
                           " along axis ", axis);
  }
  return Cut{begin, count.value_or(kAny)};
}

absl::StatusOr<Slicing> BlockSlicing(const OpContext& /*unused*/,
                                     const Shape& input, const Bounds& bounds) {
  const int length = static_cast<int>(bounds[0].size());
  if (input.has_rank() && input.rank() != length) {
    return InvalidArgument("begin and size must have one item per axis, ",
                           input.rank(), " in all, but have ", length);
  }
  Slicing slicing;
  for (int axis = 0; axis < length; ++axis) {
    UNIFIED_ASSIGN_OR_RETURN(
        const Cut cut,
        BlockCut(axis, input[axis], bounds[0][axis], bounds[1][axis]));
    slicing.cuts.push_back(cut);
    slicing.output.push_back(cut.count);
  }
  return slicing;
}

absl::Status SetSliced(ShapeContext& c, SlicingRule rule,
                       const Bounds& bounds) {
  UNIFIED_ASSIGN_OR_RETURN(const Slicing slicing, rule(c, c.shape(0), bounds));
  c.set_output(0, Shape(slicing.output));
  if (slicing.is_known()) {
    FollowInts(c, 0, 0, [&](const View& x) { return slicing.Apply(x); });
  }
  return absl::OkStatus();
}

absl::Status SliceShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const std::optional<Bounds> bounds,
                           ReadBounds(c, 2));
  if (bounds) return SetSliced(c, BlockSlicing, *bounds);
  if (c.shape(0).has_rank()) c.set_output(0, Shape::OfRank(c.shape(0).rank()));
  return absl::OkStatus();
}

absl::Status StridedSliceShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const std::optional<Bounds> bounds,
                           ReadBounds(c, 3));
  if (!bounds || !c.shape(0).has_rank()) return absl::OkStatus();
  return SetSliced(c, StridedSlicing, *bounds);
}

absl::Status LowerSlicing(Lowering& c, SlicingRule rule) {
  UNIFIED_ASSIGN_OR_RETURN(
      const Slicing slicing,
      rule(c, Shape(c.input(0).dims), BoundsOf(c, c.num_inputs() - 1)));
  return c.Return(c.Reshape(slicing.Apply(c.input(0)), c.output_dims()));
}

const OpFamily kFamily([](OpRegistry& ops) {
  ops.Add("Slice", "A block of a tensor; a size of -1 reaches to the end.")
      .Attrs({"T: type", "Index: {int32, int64}"})
      .Inputs({"input: T", "begin: Index", "size: Index"})
      .Outputs({"output: T"})
      .ReadsValuesOf({"begin", "size"})
      .Shapes(SliceShapes)
      .Lower([](Lowering& c) { return LowerSlicing(c, BlockSlicing); });
  ops.Add("StridedSlice",
          "Indexes as NumPy does, with positions, ranges, new axes and an "
          "ellipsis.")
      .Attrs({"T: type", "Index: {int16, int32, int64}", "begin_mask: int = 0",
              "end_mask: int = 0", "ellipsis_mask: int = 0",
              "new_axis_mask: int = 0", "shrink_axis_mask: int = 0"})
      .Inputs({"input: T", "begin: Index", "end: Index", "strides: Index"})
      .Outputs({"output: T"})
      .ReadsValuesOf({"begin", "end", "strides"})
      .Shapes(StridedSliceShapes)
      .Lower([](Lowering& c) { return LowerSlicing(c, StridedSlicing); });
});

}  // namespace
}  // namespace unified
