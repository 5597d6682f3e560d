#include "unified_api/ops/rearranging.h"

#include <vector>

#include "unified_api/raw_op.h"

namespace unified {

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

}  // namespace unified
