#include "unified_api/ops/shape_vectors.h"

#include <utility>
#include <vector>

#include "unified_api/raw_op.h"

namespace unified {

std::vector<Tensor> ShapeN(absl::Span<const Tensor> tensors, DType dtype) {
  return RawOp("ShapeN").InputList(tensors).Attr("out_type", dtype).RunAll();
}

Tensor BroadcastArgs(const Ints& a, const Ints& b) {
  return RawOp("BroadcastArgs").IntsInput(a).IntsInput(b).Run();
}

std::pair<Tensor, Tensor> BroadcastGradientArgs(const Ints& a, const Ints& b) {
  const Outputs axes =
      RawOp("BroadcastGradientArgs").IntsInput(a).IntsInput(b).RunAll();
  return {axes[0], axes[1]};
}

std::vector<Tensor> ConcatOffset(absl::Span<const Tensor> shapes,
                                 const Operand& axis) {
  return RawOp("ConcatOffset").Input(axis).InputList(shapes).RunAll();
}

Tensor InvertPermutation(const Ints& x) {
  return RawOp("InvertPermutation").IntsInput(x).Run();
}

}  // namespace unified
