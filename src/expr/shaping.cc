#include "unified_api/ops/shaping.h"

#include <cstdint>
#include <vector>

#include "unified_api/ops/filling.h"
#include "unified_api/ops/slicing.h"
#include "unified_api/raw_op.h"

namespace unified {

Tensor ShapeOf(const Operand& x, DType dtype) {
  return RawOp("Shape").Input(x).Attr("out_type", dtype).Run();
}

Tensor Dim(const Operand& x, int axis, DType dtype) {
  const Shape shape = x.ToTensor().shape();
  // A size that is known needs no op. Mistakes are left for the ops to report.
  if (axis >= -shape.rank() && axis < shape.rank() &&
      (dtype == kInt32 || dtype == kInt64)) {
    const int64_t size = shape[axis < 0 ? axis + shape.rank() : axis];
    if (size != kAny) return Constant(size, dtype);
  }
  return ShapeOf(x, dtype)[Index(axis, x.location())];
}

Tensor Size(const Operand& x, DType dtype) {
  return RawOp("Size").Input(x).Attr("out_type", dtype).Run();
}

Tensor Rank(const Operand& x) { return RawOp("Rank").Input(x).Run(); }

Tensor Reshape(const Operand& x, const Ints& shape) {
  return RawOp("Reshape").Input(x).IntsInput(shape).Run();
}

Tensor ExpandDims(const Operand& x, const Operand& axis) {
  return RawOp("ExpandDims").Input(x).Input(axis).Run();
}

Tensor Squeeze(const Operand& x, const std::vector<int64_t>& axes) {
  return RawOp("Squeeze").Input(x).Attr("squeeze_dims", axes).Run();
}

Tensor BroadcastTo(const Operand& x, const Ints& shape) {
  return RawOp("BroadcastTo").Input(x).IntsInput(shape).Run();
}

Tensor Transpose(const Operand& x, const Ints& order) {
  return RawOp("Transpose").Input(x).IntsInput(order).Run();
}

Tensor Transpose(const Operand& x) {
  const int rank = x.ToTensor().shape().rank();
  if (rank < 0) return Transpose(x, Range(Rank(x))[Slice(kOpen, kOpen, -1)]);
  std::vector<int64_t> order(rank);
  for (int axis = 0; axis < rank; ++axis) order[axis] = rank - 1 - axis;
  return Transpose(x, order);
}

Tensor Concat(absl::Span<const Tensor> parts, const Operand& axis,
              SourceLocation location) {
  // The op needs two parts. Splitting in one checks the axis, and costs
  // nothing.
  if (parts.size() == 1) return Split({parts[0], location}, 1, axis)[0];
  return RawOp("ConcatV2").At(location).InputList(parts).Input(axis).Run();
}

Tensor Stack(absl::Span<const Tensor> parts, int axis,
             SourceLocation location) {
  return RawOp("Pack").At(location).InputList(parts).Attr("axis", axis).Run();
}

std::vector<Tensor> Split(const Operand& x, int64_t count,
                          const Operand& axis) {
  return RawOp("Split")
      .At(x.location())
      .Input(axis)
      .Input(x)
      .Attr("num_split", count)
      .RunAll();
}

std::vector<Tensor> Unstack(const Operand& x, int axis, int64_t count) {
  if (count == kAny) count = x.ToTensor().size(axis);
  return RawOp("Unpack")
      .Input(x)
      .Attr("axis", axis)
      .Attr("num", count)
      .RunAll();
}

Tensor StopGradient(const Operand& x) {
  return RawOp("StopGradient").Input(x).Run();
}

}  // namespace unified
