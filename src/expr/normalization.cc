#include "unified_api/ops/normalization.h"

#include "unified_api/raw_op.h"

namespace unified {
namespace {

// TensorFlow infers shapes only if the format fits the rank, which need not be
// known here; an unknown one is taken to be 4.
Outputs Run(RawOp& op, const Tensor& x, const BatchNormOptions& options) {
  const bool first = options.data_format == kChannelsFirst;
  if (x.shape().rank() == 5) {
    op.Attr("data_format", first ? "NCDHW" : "NDHWC");
  } else if (first) {
    op.Attr("data_format", "NCHW");
  }
  return op.Attr("epsilon", options.epsilon)
      .Attr("is_training", options.is_training)
      .RunAll();
}

Tensor Run(RawOp& op, const LrnOptions& options) {
  return op.Attr("depth_radius", options.depth_radius)
      .Attr("bias", options.bias)
      .Attr("alpha", options.alpha)
      .Attr("beta", options.beta)
      .Run();
}

}  // namespace

BatchNormResult FusedBatchNorm(const Operand& x, const Operand& scale,
                               const Operand& offset, const Operand& mean,
                               const Operand& variance,
                               const BatchNormOptions& options) {
  RawOp op("FusedBatchNormV3");
  op.Input(x)
      .Inputs(scale, offset, mean, variance)
      .Attr("exponential_avg_factor", options.average_factor);
  const Outputs outputs = Run(op, x.ToTensor(), options);
  return {outputs[0], outputs[1], outputs[2], outputs[3], outputs[4]};
}

BatchNormGradients FusedBatchNormGrad(const Operand& gradient, const Operand& x,
                                      const Operand& scale, const Operand& mean,
                                      const Operand& variance,
                                      const BatchNormOptions& options) {
  RawOp op("FusedBatchNormGradV3");
  // The last input is scratch space of TensorFlow's GPU kernels.
  op.Inputs(gradient, x).Inputs(scale, mean, variance, Operand(0.0F));
  const Outputs outputs = Run(op, x.ToTensor(), options);
  return {outputs[0], outputs[1], outputs[2]};
}

Tensor LRN(const Operand& x, const LrnOptions& options) {
  return Run(RawOp("LRN").Input(x), options);
}

Tensor LRNGrad(const Operand& gradient, const Operand& x, const Operand& y,
               const LrnOptions& options) {
  return Run(RawOp("LRNGrad").Inputs(gradient, x, y), options);
}

}  // namespace unified
