#include "unified_api/ops/filling.h"

#include "unified_api/raw_op.h"

namespace unified {

Tensor Fill(const Ints& shape, const Operand& value, DType dtype) {
  return RawOp("Fill").IntsInput(shape).Input(value, dtype).Run();
}

Tensor Zeros(const Ints& shape, DType dtype) {
  return dtype == kString ? Fill(shape, Constant("")) : Fill(shape, 0, dtype);
}

Tensor Ones(const Ints& shape, DType dtype) { return Fill(shape, 1, dtype); }

Tensor ZerosLike(const Operand& x) { return RawOp("ZerosLike").Input(x).Run(); }

Tensor OnesLike(const Operand& x) { return RawOp("OnesLike").Input(x).Run(); }

Tensor Range(const Operand& start, const Operand& limit, const Operand& delta) {
  return RawOp("Range").Inputs(start, limit, delta).Run();
}

Tensor Range(const Operand& limit) {
  return Range(Operand(0, limit.location()), limit);
}

Tensor LinSpace(const Operand& start, const Operand& stop,
                const Operand& count) {
  RawOp op("LinSpace");
  if (start.number() != nullptr && stop.number() != nullptr) {
    // Whole numbers would otherwise become int32, which the op does not take.
    op.Input(start, kFloat).Input(stop, kFloat);
  } else {
    op.Inputs(start, stop);
  }
  return op.Input(count).Run();
}

}  // namespace unified
