// Ops that normalise scores along the last axis, and the losses built on that.

#include "core/op_record.h"
#include "core/program/indexing.h"
#include "core/program/lowering.h"
#include "core/shape_inference.h"
#include "core/shapes.h"
#include "core/status.h"
#include "ops/accumulation.h"
#include "ops/chain_rule.h"
#include "ops/int_inputs.h"
#include "ops/shape_rules.h"
#include "unified_api/ops/math.h"
#include "unified_api/ops/operators.h"
#include "unified_api/ops/reduction.h"
#include "unified_api/ops/shaping.h"
#include "unified_api/ops/softmax.h"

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
View ShiftedLogits(Lowering& c, const View& logits) {
  const View x = c.Cast(logits, AccumulatorType(c.output_dtype()));
  return c.Map(MapOp::kSub, {x, ReduceRows(c, ReduceOp::kMax, x)});
}

absl::Status LowerSoftmax(Lowering& c) {
  const View weights = c.Map(MapOp::kExp, {ShiftedLogits(c, c.input(0))});
  const View total = ReduceRows(c, ReduceOp::kSum, weights);
  // As in TensorFlow, a row costs one division.
  const View scale = c.Map(MapOp::kReciprocal, {total});
  return c.Return(
      c.Cast(c.Map(MapOp::kMul, {weights, scale}), c.output_dtype()));
}

absl::Status LowerLogSoftmax(Lowering& c) {
  const View shifted = ShiftedLogits(c, c.input(0));
  const View total =
      ReduceRows(c, ReduceOp::kSum, c.Map(MapOp::kExp, {shifted}));
  const View result =
      c.Map(MapOp::kSub, {shifted, c.Map(MapOp::kLog, {total})});
  return c.Return(c.Cast(result, c.output_dtype()));
}

absl::Status SetLossAndGradient(ShapeContext& c, const Shape& logits) {
  if (!logits.IsCompatibleWith({kAny, kAny})) {
    return InvalidArgument(
        "the logits must be [batch, classes], but have shape ", logits);
  }
  c.set_output(0, {logits[0]});
  c.set_output(1, {logits[0], logits[1]});
  return absl::OkStatus();
}

absl::Status DenseLossShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const Shape both,
                           BroadcastShapes(c.shape(0), c.shape(1)));
  return SetLossAndGradient(c, both);
}

absl::Status SparseLossShapes(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(SetLossAndGradient(c, c.shape(0)));
  UNIFIED_RETURN_IF_ERROR(CheckVector(c, 1, "the labels"));
  UNIFIED_RETURN_IF_ERROR(
      AxesAfter(c, 0, "the logits", 1, "the labels").status());
  if (c.shape(0)[1] == 0) {
    return InvalidArgument("there must be at least one class");
  }
  if (c.shape(0)[0] == kAny) {
    return SetLossAndGradient(c, {c.shape(1)[0], c.shape(0)[1]});
  }
  return absl::OkStatus();
}

// What both cross entropies are made of, in the accumulator's dtype.
struct Scores {
  explicit Scores(Lowering& c)
      : shifted(ShiftedLogits(c, Broadcast(c.input(0), c.output_dims(1)))) {
    const View weights = c.Map(MapOp::kExp, {shifted});
    const View total = ReduceRows(c, ReduceOp::kSum, weights);
    log_total = c.Map(MapOp::kLog, {total});
    probabilities = c.Map(MapOp::kDiv, {weights, total});
  }

  View shifted;
  View log_total;
  View probabilities;
};

absl::Status ReturnLossAndGradient(Lowering& c, const View& loss,
                                   const View& gradient) {
  c.set_output(0, c.Reshape(c.Cast(loss, c.output_dtype()), c.output_dims(0)));
  c.set_output(1, c.Cast(gradient, c.output_dtype()));
  return absl::OkStatus();
}

absl::Status LowerDenseLoss(Lowering& c) {
  const Scores scores(c);
  const View labels = c.Cast(c.input(1), scores.shifted.dtype);
  const View surprise = c.Map(MapOp::kSub, {scores.log_total, scores.shifted});
  return ReturnLossAndGradient(
      c, ReduceRows(c, ReduceOp::kSum, c.Map(MapOp::kMul, {labels, surprise})),
      c.Map(MapOp::kSub, {scores.probabilities, labels}));
}

// Gather and Scatter both check the labels, so either result alone does.
absl::Status LowerSparseLoss(Lowering& c) {
  const Scores scores(c);
  const View labels = c.Reshape(c.input(1), scores.log_total.dims);
  const Indexing per_row = {.axis = 1, .batch_axes = 1};
  return ReturnLossAndGradient(
      c,
      c.Map(MapOp::kSub,
            {scores.log_total, Gather(c, scores.shifted, labels, per_row)}),
      Scatter(c, ScatterOp::kAdd, scores.probabilities, labels,
              c.Number(scores.shifted.dtype, -1), per_row));
}

Tensor RowSums(const Tensor& x) { return Sum(x, -1, {.keep_dims = true}); }

Tensor ThroughSoftmax(const Tensor& dy, const Tensor& y) {
  return (dy - RowSums(dy * y)) * y;
}

Tensor ThroughLogSoftmax(const Tensor& dy, const Tensor& y) {
  const Tensor sums = RowSums(dy);
  return dy - sums * Exp(y);
}

// The logits of a cross entropy, once they are broadcast against the labels.
Tensor WholeLogits(const Backward& b) {
  return BroadcastTo(b.input(0), ShapeOf(b.output(1)));
}

// The second output is the loss's gradient, if each row of labels sums to 1. It
// has a gradient of its own only in higher derivatives.
Tensor LogitsGradient(const Backward& b) {
  Gradient sum;
  if (b.output_gradient(0).has_value()) {
    sum = ExpandDims(b.dy(0), 1) * b.output(1);
  }
  if (b.output_gradient(1).has_value()) {
    const Tensor probabilities = Softmax(WholeLogits(b));
    sum.Accumulate(ThroughSoftmax(b.dy(1), probabilities));
  }
  return sum;
}

void DenseLossGradient(Backward& b) {
  GiveSummed(b, 0, [&] { return LogitsGradient(b); });
  GiveSummed(b, 1, [&] {
    const Tensor logarithms = LogSoftmax(WholeLogits(b));
    const Tensor sum = ExpandDims(b.dy(0), 1) * logarithms;
    return -(b.output_gradient(1).has_value() ? sum + b.dy(1) : sum);
  });
}

void AddLosses(OpRegistry& ops) {
  ops.Add("SoftmaxCrossEntropyWithLogits",
          "The cross entropy of each row, and its gradient.")
      .Attrs({"T: {floating}"})
      .Inputs({"features: T", "labels: T"})
      .Outputs({"loss: T", "backprop: T"})
      .Shapes(DenseLossShapes)
      .Lower(LowerDenseLoss)
      .Gradient({"features", "backprop", "shapes"}, DenseLossGradient);
  ops.Add("SparseSoftmaxCrossEntropyWithLogits",
          "The cross entropy of each row with one class, and its gradient.")
      .Attrs({"T: {floating}", "Tlabels: {int32, int64} = int64"})
      .Inputs({"features: T", "labels: Tlabels"})
      .Outputs({"loss: T", "backprop: T"})
      .Shapes(SparseLossShapes)
      .Lower(LowerSparseLoss)
      .Gradient({"features", "backprop"},
                [](Backward& b) { b.set(0, LogitsGradient(b)); });
}

const OpFamily kSoftmaxOps([](OpRegistry& ops) {
  AddLosses(ops);
  ops.Add("Softmax", "Turns scores along the last axis into probabilities.")
      .Attrs({"T: {floating}"})
      .Inputs({"logits: T"})
      .Outputs({"softmax: T"})
      .Shapes(SoftmaxShape)
      .Lower(LowerSoftmax)
      .Gradient({"softmax"}, AtOutput(ThroughSoftmax));
  ops.Add("LogSoftmax", "The logarithm of Softmax, without its underflow.")
      .Attrs({"T: {floating}"})
      .Inputs({"logits: T"})
      .Outputs({"logsoftmax: T"})
      .Shapes(SoftmaxShape)
      .Lower(LowerLogSoftmax)
      .Gradient({"logsoftmax"}, AtOutput(ThroughLogSoftmax));
});

}  // namespace
}  // namespace unified
