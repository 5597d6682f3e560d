// Ops that normalise scores along the last axis.

#include "core/lowering.h"
#include "core/op_record.h"
#include "core/shape_inference.h"
#include "core/status.h"
#include "ops/accumulation.h"

namespace unified {
namespace {

absl::Status SoftmaxShape(ShapeContext& c) {
  if (c.shape(0).rank() == 0) {
    return InvalidArgument(
        "the logits need at least one axis, but are a scalar");
  }
  c.set_output(0, c.shape(0));
  return absl::OkStatus();
}

View ReduceRows(Lowering& c, ReduceOp op, const View& x) {
  return c.Reduce(op, x, {x.rank() - 1});
}

// The logits less each row's greatest, so that no exponential overflows.
View ShiftedLogits(Lowering& c) {
  const View x = c.Cast(c.input(0), AccumulatorType(c.output_dtype()));
  return c.Map(MapOp::kSub, {x, ReduceRows(c, ReduceOp::kMax, x)});
}

absl::Status LowerSoftmax(Lowering& c) {
  const View weights = c.Map(MapOp::kExp, {ShiftedLogits(c)});
  const View total = ReduceRows(c, ReduceOp::kSum, weights);
  return c.Return(
      c.Cast(c.Map(MapOp::kDiv, {weights, total}), c.output_dtype()));
}

absl::Status LowerLogSoftmax(Lowering& c) {
  const View shifted = ShiftedLogits(c);
  const View total =
      ReduceRows(c, ReduceOp::kSum, c.Map(MapOp::kExp, {shifted}));
  const View result =
      c.Map(MapOp::kSub, {shifted, c.Map(MapOp::kLog, {total})});
  return c.Return(c.Cast(result, c.output_dtype()));
}

const OpFamily kFamily([](OpRegistry& ops) {
  ops.Add("Softmax", "Turns scores along the last axis into probabilities.")
      .Attrs({"T: {floating}"})
      .Inputs({"logits: T"})
      .Outputs({"softmax: T"})
      .Shapes(SoftmaxShape)
      .Lower(LowerSoftmax);
  ops.Add("LogSoftmax", "The logarithm of Softmax, without its underflow.")
      .Attrs({"T: {floating}"})
      .Inputs({"logits: T"})
      .Outputs({"logsoftmax: T"})
      .Shapes(SoftmaxShape)
      .Lower(LowerLogSoftmax);
});

}  // namespace
}  // namespace unified
