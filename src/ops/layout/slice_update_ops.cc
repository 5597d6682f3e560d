// Ops that write to the positions that StridedSlice reads.

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "core/op_record.h"
#include "core/program/lowering.h"
#include "core/status.h"
#include "ops/int_inputs.h"
#include "ops/layout/layout_gradients.h"
#include "ops/layout/slicing.h"
#include "ops/lowering_parts.h"

namespace unified {
namespace {

// Both ops take the whole tensor or its shape, the bounds, and then the value.
constexpr int kNumBounds = 3;
constexpr int kValue = 4;

absl::StatusOr<Shape> SliceShape(const ShapeContext& c, const Shape& whole) {
  UNIFIED_ASSIGN_OR_RETURN(const std::optional<Bounds> bounds,
                           ReadBounds(c, kNumBounds));
  if (!bounds || !whole.has_rank()) return Shape::Unknown();
  UNIFIED_ASSIGN_OR_RETURN(Slicing slicing, StridedSlicing(c, whole, *bounds));
  return Shape(std::move(slicing.output));
}

absl::Status GradShapes(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckVector(c, 0, "shape"));
  UNIFIED_ASSIGN_OR_RETURN(Shape whole, ShapeFromInput(c, 0, "shape"));
  UNIFIED_ASSIGN_OR_RETURN(const Shape slice, SliceShape(c, whole));
  if (!slice.IsCompatibleWith(c.shape(kValue))) {
    return InvalidArgument("the slice has shape ", slice,
                           ", but its gradient has shape ", c.shape(kValue));
  }
  c.set_output(0, std::move(whole));
  return absl::OkStatus();
}

// As in NumPy's assignment, the value may have extra leading axes of size 1.
bool Fills(const Shape& value, const Shape& slice) {
  if (!slice.has_rank()) return true;
  for (int axis = 0; axis < value.rank(); ++axis) {
    const int target = axis + slice.rank() - value.rank();
    const int64_t wanted = target < 0 ? 1 : slice[target];
    const int64_t size = value[axis];
    if (size != wanted && size != 1 && size != kAny && wanted != kAny) {
      return false;
    }
  }
  return true;
}

absl::Status UpdateShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const Shape slice, SliceShape(c, c.shape(0)));
  if (!Fills(c.shape(kValue), slice)) {
    return InvalidArgument("cannot broadcast the value, ", c.shape(kValue),
                           ", to the slice, ", slice);
  }
  c.set_output(0, c.shape(0));
  return absl::OkStatus();
}

absl::Status ReturnUpdated(Lowering& c, const View& base) {
  UNIFIED_ASSIGN_OR_RETURN(
      const Slicing slicing,
      StridedSlicing(c, Shape(base.dims), BoundsOf(c, kNumBounds)));
  const int64_t count = Shape(slicing.output).num_elements();
  if (count == 0) return c.Return(base);
  View value = c.input(kValue);
  if (const int extra = value.rank() - std::ssize(slicing.output); extra > 0) {
    value = c.Reshape(value, absl::MakeConstSpan(value.dims).subspan(extra));
  }
  const View result = c.Allocate(base.dtype, base.dims);
  if (count < base.num_elements()) c.CopyInto(base, result);
  const View slice = slicing.Apply(result);
  c.CopyInto(c.Reshape(Broadcast(value, slicing.output), slice.dims), slice);
  return c.Return(result);
}

absl::Status LowerGrad(Lowering& c) {
  UNIFIED_ASSIGN_OR_RETURN(const View zeros,
                           ZerosOf(c, c.output_dtype(), c.output_dims()));
  return ReturnUpdated(c, zeros);
}

OpBuilder Writer(OpBuilder op, std::string_view whole, std::string_view value) {
  return op
      .Attrs({"T: type", "Index: {int32, int64}", "begin_mask: int = 0",
              "end_mask: int = 0", "ellipsis_mask: int = 0",
              "new_axis_mask: int = 0", "shrink_axis_mask: int = 0"})
      .Inputs({whole, "begin: Index", "end: Index", "strides: Index", value})
      .Outputs({"output: T"});
}

const OpFamily kSliceUpdateOps([](OpRegistry& ops) {
  Writer(ops.Add("StridedSliceGrad", "The gradient of StridedSlice."),
         "shape: Index", "dy: T")
      .ReadsValuesOf({"shape", "begin", "end", "strides"})
      .Shapes(GradShapes)
      .Lower(LowerGrad)
      .Gradient({}, StridedSliceGradGradient);
  Writer(ops.Add("TensorStridedSliceUpdate",
                 "A copy of a tensor with a slice replaced."),
         "input: T", "value: T")
      .ReadsValuesOf({"begin", "end", "strides"})
      .Shapes(UpdateShapes)
      .Lower([](Lowering& c) { return ReturnUpdated(c, c.input(0)); })
      .Gradient({"shapes"}, SliceUpdateGradient);
});

}  // namespace
}  // namespace unified
