// Ops that add margins to a tensor: of a constant, or of its mirror image.

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/op_record.h"
#include "core/program/indexing.h"
#include "core/program/lowering.h"
#include "core/shapes.h"
#include "core/status.h"
#include "ops/int_inputs.h"
#include "ops/layout/layout_gradients.h"
#include "ops/layout/margins.h"
#include "ops/lowering_parts.h"

namespace unified {
namespace {

// The size of an axis of the output, from that of the input and its margin.
using AxisRule = absl::StatusOr<int64_t> (*)(const OpContext&, int64_t,
                                             const Margin&);

absl::Status SetPadded(ShapeContext& c, AxisRule rule) {
  const Shape& input = c.shape(0);
  int64_t rank = input.rank();
  if (rank < 0 && c.shape(1).rank() == 2) rank = c.shape(1)[0];
  if (rank < 0 || rank > kMaxRank) return absl::OkStatus();
  UNIFIED_ASSIGN_OR_RETURN(
      const std::vector<Margin> margins,
      ReadMargins(c, 1, static_cast<int>(rank), "paddings"));
  Dims dims(rank);
  for (int axis = 0; axis < rank; ++axis) {
    UNIFIED_ASSIGN_OR_RETURN(dims[axis], rule(c, input[axis], margins[axis]));
  }
  c.set_output(0, Shape(std::move(dims)));
  return absl::OkStatus();
}

absl::Status PadShapes(ShapeContext& c) {
  if (c.num_inputs() > 2) {
    UNIFIED_RETURN_IF_ERROR(CheckScalar(c, 2, "the value"));
  }
  return SetPadded(c, [](const OpContext&, int64_t size, const Margin& margin) {
    return margin.Around(size);
  });
}

absl::Status LowerPad(Lowering& c) {
  UNIFIED_ASSIGN_OR_RETURN(
      const View value,
      c.num_inputs() > 2 ? c.input(2) : ZerosOf(c, c.output_dtype(), {}));
  return c.Return(Padded(c, c.input(0), MarginsOf(c, 1), value));
}

// How many elements at an edge its mirror image leaves out.
int64_t EdgeGap(const OpContext& c) {
  return c.attr<std::string>("mode") == "REFLECT" ? 1 : 0;
}

absl::Status CheckMirrored(const OpContext& c, int64_t size,
                           const Margin& margin) {
  const int64_t widest = std::max(margin.before, margin.after);
  if (size == kAny || widest <= size - EdgeGap(c)) return absl::OkStatus();
  return InvalidArgument("an axis of size ", size,
                         " is too short for a margin of ", widest,
                         " in the mode ", c.attr<std::string>("mode"));
}

absl::StatusOr<int64_t> MirroredSize(const OpContext& c, int64_t size,
                                     const Margin& margin) {
  UNIFIED_RETURN_IF_ERROR(CheckMirrored(c, size, margin));
  return margin.Around(size);
}

absl::StatusOr<int64_t> UnmirroredSize(const OpContext& c, int64_t size,
                                       const Margin& margin) {
  UNIFIED_ASSIGN_OR_RETURN(const int64_t inner, margin.Within(size));
  UNIFIED_RETURN_IF_ERROR(CheckMirrored(c, inner, margin));
  return inner;
}

absl::Status LowerMirrorPad(Lowering& c) {
  const int64_t gap = EdgeGap(c);
  const std::vector<Margin> margins = MarginsOf(c, 1);
  View x = c.input(0);
  for (int axis = 0; axis < x.rank(); ++axis) {
    const auto [before, after] = margins[axis];
    if (before + after == 0) continue;
    x = c.Concat({SliceAxis(x, axis, before - 1 + gap, before, -1), x,
                  SliceAxis(x, axis, x.dims[axis] - 1 - gap, after, -1)},
                 axis);
  }
  return c.Return(x);
}

// Folds each margin back, and adds it to the elements that it mirrors.
absl::Status LowerMirrorPadGrad(Lowering& c) {
  const int64_t gap = EdgeGap(c);
  const std::vector<Margin> margins = MarginsOf(c, 1);
  View dy = c.input(0);
  for (int axis = 0; axis < dy.rank(); ++axis) {
    const int64_t before = margins[axis].before;
    const int64_t after = margins[axis].after;
    if (before + after == 0) continue;
    const int64_t size = c.output_dims()[axis];
    UNIFIED_ASSIGN_OR_RETURN(
        const View sources, IndexTable(c, before + after, [&](int64_t i) {
          return i < before ? before - 1 + gap - i
                            : size - 1 - gap - (i - before);
        }));
    const View outside = c.Concat({SliceAxis(dy, axis, 0, before),
                                   SliceAxis(dy, axis, before + size, after)},
                                  axis);
    dy = Scatter(c, ScatterOp::kAdd, SliceAxis(dy, axis, before, size), sources,
                 outside, {.axis = axis});
  }
  return c.Return(dy);
}

OpBuilder Padding(OpBuilder op, std::string_view type = "T: type") {
  return op.Attrs({type, "Tpaddings: {int32, int64} = int32"})
      .Inputs({"input: T", "paddings: Tpaddings"})
      .Outputs({"output: T"})
      .ReadsValuesOf({"paddings"});
}

const OpFamily kPadOps([](OpRegistry& ops) {
  constexpr std::string_view kMode = "mode: {'REFLECT', 'SYMMETRIC'}";
  Padding(ops.Add("Pad", "Adds zeros before and after each axis."))
      .Shapes(PadShapes)
      .Lower(UnlessEmpty(LowerPad))
      .Gradient({"shapes"}, PadGradient);
  Padding(ops.Add("PadV2", "Adds a constant before and after each axis."))
      .Inputs({"constant_values: T"})
      .Shapes(PadShapes)
      .Lower(UnlessEmpty(LowerPad))
      .Gradient({"shapes"}, PadGradient);
  Padding(ops.Add("MirrorPad", "Extends each axis with its mirror image."))
      .Attrs({kMode})
      .Shapes([](ShapeContext& c) { return SetPadded(c, MirroredSize); })
      .Lower(UnlessEmpty(LowerMirrorPad))
      .Gradient({}, TransposedBy("MirrorPadGrad"));
  Padding(ops.Add("MirrorPadGrad", "The gradient of MirrorPad."), "T: {number}")
      .Attrs({kMode})
      .Shapes([](ShapeContext& c) { return SetPadded(c, UnmirroredSize); })
      .Lower(UnlessEmpty(LowerMirrorPadGrad))
      .Gradient({}, TransposedBy("MirrorPad"));
});

}  // namespace
}  // namespace unified
