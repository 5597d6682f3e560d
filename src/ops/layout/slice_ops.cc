// Ops that take evenly spaced positions along each axis. Both are views, unless
// an offset is known only at run time, as in a loop.

#include <cstdint>
#include <optional>

#include "core/op_record.h"
#include "core/program/indexing.h"
#include "core/program/lowering.h"
#include "core/status.h"
#include "ops/formula.h"
#include "ops/int_inputs.h"
#include "ops/layout/layout_gradients.h"
#include "ops/layout/slicing.h"
#include "ops/lowering_parts.h"

namespace unified {
namespace {

using SlicingRule = absl::StatusOr<Slicing> (*)(const OpContext&, const Shape&,
                                                const Bounds&);

absl::StatusOr<AxisCut> BlockCut(int axis, int64_t size, MaybeInt begin,
                                 MaybeInt count) {
  const int64_t first = begin.value_or(0);
  if (first < 0 || (size != kAny && first > size)) {
    return InvalidArgument("the block cannot begin at ", first, " along axis ",
                           axis);
  }
  if (count == -1) {
    return AxisCut{begin, begin && size != kAny ? size - first : kAny};
  }
  if (count && (*count < 0 || (size != kAny && *count > size - first))) {
    return InvalidArgument("the block cannot have the size ", *count,
                           " along axis ", axis);
  }
  return AxisCut{begin, count.value_or(kAny)};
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
        const AxisCut cut,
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

bool HasBit(const OpContext& c, std::string_view mask, size_t item) {
  return item < 32 &&
         (static_cast<uint32_t>(c.attr<int64_t>(mask)) >> item & 1U) != 0;
}

bool TakesNoAxis(const OpContext& c, size_t item) {
  return HasBit(c, "new_axis_mask", item) || HasBit(c, "ellipsis_mask", item);
}

bool IsPosition(const OpContext& c, size_t item) {
  return HasBit(c, "shrink_axis_mask", item) && !TakesNoAxis(c, item);
}

// An empty block would leave its offset unchecked.
bool BlockHasKnownSizes(const ShapeContext& c) {
  const auto bounds = ReadBounds(c, 2).value_or(std::nullopt);
  for (size_t i = 0; bounds && i < (*bounds)[0].size(); ++i) {
    const MaybeInt count = (*bounds)[1][i];
    if (!count || *count == 0 || (*count < 0 && !(*bounds)[0][i])) return false;
  }
  return bounds.has_value();
}

// A range is clipped to its axis, so its offset decides its size too.
bool OnlyPositionsAreOpen(const ShapeContext& c) {
  const auto bounds = ReadBounds(c, 3).value_or(std::nullopt);
  for (size_t i = 0; bounds && i < (*bounds)[0].size(); ++i) {
    const bool has_ends = ((*bounds)[0][i] || HasBit(c, "begin_mask", i)) &&
                          ((*bounds)[1][i] || HasBit(c, "end_mask", i));
    if (!(*bounds)[2][i] ||
        !(has_ends || IsPosition(c, i) || TakesNoAxis(c, i)))
      return false;
  }
  return bounds.has_value();
}

Bounds KnownBounds(const Lowering& c) {
  Bounds bounds;
  for (int i = 1; i < c.num_inputs(); ++i) {
    if (c.info(i).value != nullptr) {
      const Dims ints = c.ints(i);
      bounds.emplace_back(ints.begin(), ints.end());
    } else {
      bounds.push_back(c.info(i).ints);
      bounds.back().resize(c.input(i).num_elements());
    }
  }
  return bounds;
}

// The positions that `cut` takes along an axis of `size`, from `begin[item]`
// on.
absl::StatusOr<View> RunTimePositions(Lowering& c, size_t item,
                                      const AxisCut& cut, int64_t size) {
  const Formula begin =
      Formula(c, SliceAxis(c.input(1), 0, static_cast<int64_t>(item), 1))
          .Cast(kInt64);
  if (IsPosition(c, item)) {
    // One below -size stays as it is, for the message.
    const Formula counts_back =
        (begin < 0).Map(MapOp::kLogicalAnd, begin > -size - 1);
    return Choose(counts_back, begin + size, begin).view();
  }
  UNIFIED_ASSIGN_OR_RETURN(
      View steps, IndexTable(c, cut.count, [](int64_t i) { return i; }));
  return (begin + Formula(c, std::move(steps))).view();
}

absl::Status LowerSlicing(Lowering& c, SlicingRule rule) {
  const Bounds bounds = KnownBounds(c);
  View x = c.input(0);
  UNIFIED_ASSIGN_OR_RETURN(Slicing slicing, rule(c, Shape(x.dims), bounds));
  // The cuts that lack a start go with the items of `begin` that do, in order.
  size_t item = 0;
  for (int axis = 0; axis < x.rank(); ++axis) {
    AxisCut& cut = slicing.cuts[axis];
    if (cut.start) continue;
    while (bounds[0][item] || (rule != BlockSlicing && !IsPosition(c, item)))
      ++item;
    if (x.dims[axis] == 0)
      return InvalidArgument("every index is out of range for axis ", axis,
                             " of size 0");
    UNIFIED_ASSIGN_OR_RETURN(const View positions,
                             RunTimePositions(c, item++, cut, x.dims[axis]));
    x = Gather(c, x, positions, {.axis = axis});
    cut.start = 0;
  }
  return c.Return(c.Reshape(slicing.Apply(x), c.output_dims()));
}

const OpFamily kSliceOps([](OpRegistry& ops) {
  ops.Add("Slice", "A block of a tensor; a size of -1 reaches to the end.")
      .Attrs({"T: type", "Index: {int32, int64}"})
      .Inputs({"input: T", "begin: Index", "size: Index"})
      .Outputs({"output: T"})
      .ReadsValuesOf({"begin", "size"})
      .RunsWithoutValues(BlockHasKnownSizes)
      .Shapes(SliceShapes)
      .Lower([](Lowering& c) { return LowerSlicing(c, BlockSlicing); })
      .Gradient({"shapes"}, SliceGradient);
  ops.Add("StridedSlice",
          "Indexes as NumPy does, with positions, ranges, new axes and an "
          "ellipsis.")
      .Attrs({"T: type", "Index: {int16, int32, int64}", "begin_mask: int = 0",
              "end_mask: int = 0", "ellipsis_mask: int = 0",
              "new_axis_mask: int = 0", "shrink_axis_mask: int = 0"})
      .Inputs({"input: T", "begin: Index", "end: Index", "strides: Index"})
      .Outputs({"output: T"})
      .ReadsValuesOf({"begin", "end", "strides"})
      .RunsWithoutValues(OnlyPositionsAreOpen)
      .Shapes(StridedSliceShapes)
      .Lower([](Lowering& c) { return LowerSlicing(c, StridedSlicing); })
      .Gradient({"shapes"}, StridedSliceGradient);
});

}  // namespace
}  // namespace unified
