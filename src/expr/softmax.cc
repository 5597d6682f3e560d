#include "unified_api/ops/softmax.h"

#include "unified_api/raw_op.h"

namespace unified {

Tensor Softmax(const Operand& logits) {
  return RawOp("Softmax").Input(logits).Run();
}

Tensor LogSoftmax(const Operand& logits) {
  return RawOp("LogSoftmax").Input(logits).Run();
}

}  // namespace unified
