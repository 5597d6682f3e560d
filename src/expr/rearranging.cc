#include "unified_api/ops/rearranging.h"

#include <algorithm>
#include <vector>

#include "unified_api/ops/cast.h"
#include "unified_api/raw_op.h"

namespace unified {
namespace {

// Finishes `op` with the integer `vectors`, the slice's own, and `value`. The
// vectors share a dtype, so all become int64 if one is.
Tensor WriteSlice(RawOp& op, std::vector<Tensor> vectors,
                  const SliceBounds& slice, const Tensor& value) {
  vectors.insert(vectors.end(), {slice.begin.ToTensor(), slice.end.ToTensor(),
                                 slice.strides.ToTensor()});
  const bool widen = std::ranges::count(vectors, kInt64, &Tensor::dtype) > 0;
  for (const Tensor& vector : vectors) {
    op.Input(widen && vector.dtype() == kInt32 ? Cast(vector, kInt64) : vector);
  }
  return op.Input(value)
      .Attr("begin_mask", slice.begin_mask)
      .Attr("end_mask", slice.end_mask)
      .Attr("ellipsis_mask", slice.ellipsis_mask)
      .Attr("new_axis_mask", slice.new_axis_mask)
      .Attr("shrink_axis_mask", slice.shrink_axis_mask)
      .Run();
}

}  // namespace

Tensor Tile(const Operand& x, const Ints& multiples) {
  return RawOp("Tile").Input(x).IntsInput(multiples).Run();
}

Tensor Reverse(const Operand& x, const Ints& axes) {
  return RawOp("ReverseV2").Input(x).IntsInput(axes).Run();
}

Tensor ReverseSequence(const Operand& x, const Ints& lengths, int sequence_axis,
                       int batch_axis) {
  return RawOp("ReverseSequence")
      .Input(x)
      .IntsInput(lengths)
      .Attr("seq_dim", sequence_axis)
      .Attr("batch_dim", batch_axis)
      .Run();
}

Tensor Roll(const Operand& x, const Ints& shifts, const Ints& axes) {
  return RawOp("Roll").Input(x).IntsInput(shifts).IntsInput(axes).Run();
}

Tensor ConjugateTranspose(const Operand& x, const Ints& order) {
  return RawOp("ConjugateTranspose").Input(x).IntsInput(order).Run();
}

std::vector<Tensor> SplitInto(const Operand& x, const Ints& sizes,
                              const Operand& axis) {
  const Tensor list = sizes.ToTensor();
  return RawOp("SplitV")
      .Input(x)
      .Input(list)
      .Input(axis)
      .Attr("num_split", list.size(0))
      .RunAll();
}

Tensor UpdateSlice(const Operand& x, const SliceBounds& slice,
                   const Operand& value) {
  return WriteSlice(RawOp("TensorStridedSliceUpdate").Input(x), {}, slice,
                    value.ToTensor(x.dtype()));
}

Tensor StridedSliceGrad(const Ints& shape, const SliceBounds& slice,
                        const Operand& dy) {
  return WriteSlice(RawOp("StridedSliceGrad").At(dy.location()),
                    {shape.ToTensor()}, slice, dy.ToTensor());
}

}  // namespace unified
