#include "unified_api/ops/losses.h"

#include <string_view>

#include "unified_api/ops/shaping.h"
#include "unified_api/ops/slicing.h"
#include "unified_api/raw_op.h"

namespace unified {
namespace {

LossAndGradient RunLoss(std::string_view type, const Operand& logits,
                        const Operand& labels) {
  const Outputs outputs = RawOp(type).Input(logits).Input(labels).RunAll();
  return {outputs[0], outputs[1]};
}

}  // namespace

LossAndGradient SoftmaxCrossEntropyWithLogits(const Operand& logits,
                                              const Operand& probabilities) {
  return RunLoss("SoftmaxCrossEntropyWithLogits", logits, probabilities);
}

LossAndGradient SparseSoftmaxCrossEntropyWithLogits(const Operand& logits,
                                                    const Operand& classes) {
  return RunLoss("SparseSoftmaxCrossEntropyWithLogits", logits, classes);
}

Tensor CrossEntropy(const Operand& logits, const Operand& labels) {
  const bool is_sparse = IsInteger(labels.dtype());
  const auto op = is_sparse ? SparseSoftmaxCrossEntropyWithLogits
                            : SoftmaxCrossEntropyWithLogits;
  const int rank = logits.ToTensor().shape().rank();
  if (rank <= 0 || rank == 2) return op(logits, labels).loss;

  const SourceLocation location = logits.location();
  const Tensor shape = ShapeOf(logits);
  const Tensor batch = shape[Slice(0, -1)];
  const Ints matrix = {-1, Dim(logits, -1)};
  const Tensor each = BroadcastTo(labels, is_sparse ? batch : shape);
  const Tensor rows = Reshape(each, is_sparse ? Ints{-1} : matrix);
  return Reshape(op({Reshape(logits, matrix), location}, rows).loss, batch);
}

Tensor L2Loss(const Operand& x) { return RawOp("L2Loss").Input(x).Run(); }

Tensor BiasAddGrad(const Operand& dy, DataFormat data_format) {
  return RawOp("BiasAddGrad")
      .Input(dy)
      .Attr("data_format", data_format == kChannelsFirst ? "NCHW" : "NHWC")
      .Run();
}

}  // namespace unified
