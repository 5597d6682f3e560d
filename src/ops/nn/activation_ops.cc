// What follows the product in a layer: the bias, and the activations with their
// gradients.

#include <string>
#include <string_view>
#include <utility>

#include "core/op_record.h"
#include "core/program/lowering.h"
#include "core/shape_inference.h"
#include "core/status.h"
#include "ops/accumulation.h"
#include "ops/chain_rule.h"
#include "ops/elementwise.h"
#include "ops/formula.h"
#include "ops/shape_rules.h"
#include "unified_api/ops/activation.h"
#include "unified_api/ops/elementwise_grad.h"
#include "unified_api/ops/logic.h"
#include "unified_api/ops/losses.h"
#include "unified_api/ops/math.h"
#include "unified_api/ops/operators.h"
#include "unified_api/ops/rounding.h"

namespace unified {
namespace {

DataFormat FormatOf(const OpContext& c) {
  // BiasAddV1 has no format.
  const auto* format = c.attrs().FindAs<std::string>("data_format");
  return format != nullptr && *format == "NCHW" ? kChannelsFirst
                                                : kChannelsLast;
}

int BiasAxis(const OpContext& c, int rank) {
  return FormatOf(c) == kChannelsFirst ? 1 : rank - 1;
}

absl::Status BiasAddShape(ShapeContext& c) {
  const Shape& value = c.shape(0);
  const Shape& bias = c.shape(1);
  if (bias.has_rank() && bias.rank() != 1) {
    return InvalidArgument("the bias must be a vector, but its shape is ",
                           bias);
  }
  if (!value.has_rank()) return absl::OkStatus();
  if (value.rank() < 2) {
    return InvalidArgument("the value needs at least 2 axes, but its shape is ",
                           value);
  }
  const int axis = BiasAxis(c, value.rank());
  Dims dims = value.dims();
  if (dims[axis] == kAny) {
    dims[axis] = bias[0];
  } else if (bias[0] != kAny && bias[0] != dims[axis]) {
    return InvalidArgument("the bias has shape ", bias, ", but axis ", axis,
                           " of ", value, " has size ", dims[axis]);
  }
  c.set_output(0, Shape(std::move(dims)));
  return absl::OkStatus();
}

absl::Status LowerBiasAdd(Lowering& c) {
  const View& value = c.input(0);
  const View& bias = c.input(1);
  Dims dims(value.rank() - BiasAxis(c, value.rank()), 1);
  dims.front() = bias.dims[0];
  return c.Return(c.Map(MapOp::kAdd, {value, c.Reshape(bias, dims)}));
}

absl::Status BiasAddGradShape(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckRankAtLeast(c, 0, 2, "the gradient"));
  c.set_output(0, {c.shape(0)[BiasAxis(c, c.shape(0).rank())]});
  return absl::OkStatus();
}

absl::Status LowerBiasAddGrad(Lowering& c) {
  const View dy = c.Cast(c.input(0), AccumulatorType(c.output_dtype()));
  Dims others;
  for (int axis = 0; axis < dy.rank(); ++axis) {
    if (axis != BiasAxis(c, dy.rank())) others.push_back(axis);
  }
  const View sums = c.Reduce(ReduceOp::kSum, dy, others);
  return c.Return(c.Reshape(c.Cast(sums, c.output_dtype()), c.output_dims()));
}

// SELU's constants, under which activations keep mean 0 and variance 1.
constexpr double kSeluScale = 1.0507009873554805;
constexpr double kSeluFloor = -1.7580993408473768;

Formula Relu(const Formula& x) { return x.Map(MapOp::kMaximum, 0); }
Formula Relu6(const Formula& x) { return Relu(x).Map(MapOp::kMinimum, 6); }
Formula Elu(const Formula& x) { return Choose(x < 0, x.Map(MapOp::kExpm1), x); }
Formula Selu(const Formula& x) {
  return Choose(x < 0, x.Map(MapOp::kExpm1) * -kSeluFloor, x * kSeluScale);
}
Formula Softsign(const Formula& x) { return x / (x.Map(MapOp::kAbs) + 1); }

// max(x, 0) + log(1 + exp(-|x|)), in which nothing overflows.
Formula Softplus(const Formula& features) {
  const Formula x = features.Cast(AccumulatorType(features.dtype()));
  const Formula bend =
      (-x.Map(MapOp::kAbs)).Map(MapOp::kExp).Map(MapOp::kLog1p);
  return (Relu(x) + bend).Cast(features.dtype());
}

// These two multiply, as TensorFlow does, so that a gradient of NaN shows.
Formula ReluGrad(const Formula& dy, const Formula& x) {
  return dy * (x > 0).Cast(dy.dtype());
}
Formula Relu6Grad(const Formula& dy, const Formula& x) {
  return dy * (x > 0).Map(MapOp::kLogicalAnd, x < 6).Cast(dy.dtype());
}
Formula EluGrad(const Formula& dy, const Formula& y) {
  return Choose(y < 0, dy * (y + 1), dy);
}
Formula SeluGrad(const Formula& dy, const Formula& y) {
  return Choose(y < 0, dy * (y - kSeluFloor), dy * kSeluScale);
}
Formula SoftplusGrad(const Formula& dy, const Formula& x) {
  return dy * x.Map(MapOp::kSigmoid);
}
Formula SoftsignGrad(const Formula& dy, const Formula& x) {
  return dy / (x.Map(MapOp::kAbs) + 1).Map(MapOp::kSquare);
}

// Scales the first input wherever the last is not positive.
absl::Status LowerLeak(Lowering& c) {
  const Formula value(c, c.inputs().front());
  const Formula x(c, c.inputs().back());
  const Formula alpha(c, c.Number(kFloat, c.attr<float>("alpha")));
  return c.Return(Choose(x > 0, value, value * alpha.Cast(x.dtype())).view());
}

void BiasAddGradient(Backward& b) {
  const Tensor dy = b.dy();
  b.set(0, dy);
  b.Give(1, [&] { return BiasAddGrad(dy, FormatOf(b)); });
}

// The builder of an activation's gradient op.
using GradientOp = Tensor (*)(const Operand& dy, const Operand& point);

GradientRule ByFeatures(GradientOp op) {
  return [op](Backward& b) { b.set(0, op(b.dy(), b.input(0))); };
}
// Where either will do, this keeps only what the next layer keeps anyway.
GradientRule ByActivations(GradientOp op) {
  return [op](Backward& b) { b.set(0, op(b.dy(), b.output())); };
}

// The rule of a gradient op, which is linear in its first input. `curvature`
// gives the gradient of the second.
GradientRule SecondOrder(GradientOp op, Tensor (*curvature)(const Backward&)) {
  return [op, curvature](Backward& b) {
    b.Give(0, [&] { return op(b.dy(), b.input(1)); });
    b.Give(1, [&] { return curvature(b); });
  };
}

Tensor NoCurvature(const Backward& b) { return b.zeros(1); }
Tensor EluCurvature(const Backward& b) {
  const Tensor product = b.dy() * b.input(0);
  return Select(b.input(1) < 0, product, 0);
}
Tensor SoftplusCurvature(const Backward& b) {
  const Tensor product = b.dy() * b.output();
  return product * Sigmoid(-b.input(1));
}
Tensor SoftsignCurvature(const Backward& b) {
  const Tensor& x = b.input(1);
  const Tensor product = -2 * b.dy() * b.output();
  return product / (Abs(x) + 1) * Sign(x);
}

// For LeakyRelu and its gradient op, whose inputs are as LowerLeak takes them.
void LeakGradient(Backward& b) {
  b.Give(0, [&] {
    return LeakyReluGrad(b.dy(), b.input(b.num_inputs() - 1),
                         b.attr<float>("alpha"));
  });
  if (b.num_inputs() == 2) b.Give(1, [&] { return NoCurvature(b); });
}

void AddBiasOps(OpRegistry& ops) {
  const auto bias = [&](std::string_view name, std::string_view summary,
                        OpBuilder::Specs attrs) {
    ops.Add(name, summary)
        .Attrs(attrs)
        .Inputs({"value: T", "bias: T"})
        .Outputs({"output: T"})
        .Shapes(BiasAddShape)
        .Lower(LowerBiasAdd)
        .Gradient({}, BiasAddGradient);
  };
  bias("BiasAdd", "Adds a vector along the channel axis.",
       {"T: {number}", "data_format: {'NHWC', 'NCHW'} = 'NHWC'"});
  bias("BiasAddV1", "Adds a vector along the last axis.", {"T: {number}"});
  ops.Add("BiasAddGrad", "The gradient of BiasAdd with respect to the bias.")
      .Attrs({"T: {number}", "data_format: {'NHWC', 'NCHW'} = 'NHWC'"})
      .Inputs({"out_backprop: T"})
      .Outputs({"output: T"})
      .Shapes(BiasAddGradShape)
      .Lower(LowerBiasAddGrad)
      .Gradient({"shapes"}, [](Backward& b) {
        b.set(0, BiasAdd(b.zeros(0), b.dy(), FormatOf(b)));
      });
}

const OpFamily kActivationOps([](OpRegistry& ops) {
  AddBiasOps(ops);

  const OpBuilder::Specs real = {"T: {real}"};
  const OpBuilder::Specs floating = {"T: {floating}"};
  const OpBuilder::Specs leaky = {"alpha: float = 0.2",
                                  "T: {floating} = float"};

  const auto activation = [&](std::string_view name, std::string_view summary,
                              OpBuilder::Specs attrs, LoweringRule lowering) {
    return ops.Add(name, summary)
        .Attrs(attrs)
        .Inputs({"features: T"})
        .Outputs({"activations: T"})
        .Shapes(UnchangedShape)
        .Lower(std::move(lowering));
  };
  activation("Relu", "Replaces negative numbers with 0.", real,
             LowerToFormula(Relu))
      .Gradient({"activations"}, ByActivations(unified::ReluGrad));
  activation("Relu6", "Clamps numbers to [0, 6].", real, LowerToFormula(Relu6))
      .Gradient({"activations"}, ByActivations(unified::Relu6Grad));
  activation("LeakyRelu", "Multiplies negative numbers by alpha.", leaky,
             LowerLeak)
      .Gradient({"features"}, LeakGradient);
  activation("Elu", "Replaces a negative x with exp(x) - 1.", floating,
             LowerToFormula(Elu))
      .Gradient({"activations"}, ByActivations(unified::EluGrad));
  activation("Selu", "Elu, scaled to keep mean 0 and variance 1.", floating,
             LowerToFormula(Selu))
      .Gradient({"activations"}, ByActivations(unified::SeluGrad));
  activation("Softplus", "log(1 + exp(x)).", floating, LowerToFormula(Softplus))
      .Gradient({"features"}, ByFeatures(unified::SoftplusGrad));
  activation("Softsign", "x / (1 + |x|).", floating, LowerToFormula(Softsign))
      .Gradient({"features"}, ByFeatures(unified::SoftsignGrad));

  constexpr std::string_view kFeatures = "features: T";
  constexpr std::string_view kOutputs = "outputs: T";
  const auto gradient = [&](std::string_view name, std::string_view summary,
                            OpBuilder::Specs attrs, std::string_view point,
                            LoweringRule lowering) {
    return ops.Add(name, summary)
        .Attrs(attrs)
        .Inputs({"gradients: T", point})
        .Outputs({"backprops: T"})
        .Shapes(CommonShape)
        .Lower(std::move(lowering));
  };
  gradient("ReluGrad", "The gradient of Relu.", real, kFeatures,
           LowerToFormula(ReluGrad))
      .Gradient({"features"}, SecondOrder(unified::ReluGrad, NoCurvature));
  gradient("Relu6Grad", "The gradient of Relu6.", real, kFeatures,
           LowerToFormula(Relu6Grad))
      .Gradient({"features"}, SecondOrder(unified::Relu6Grad, NoCurvature));
  gradient("LeakyReluGrad", "The gradient of LeakyRelu.", leaky, kFeatures,
           LowerLeak)
      .Gradient({"features"}, LeakGradient);
  gradient("EluGrad", "The gradient of Elu, from its outputs.", floating,
           kOutputs, LowerToFormula(EluGrad))
      .Gradient({"outputs", "gradients for outputs"},
                SecondOrder(unified::EluGrad, EluCurvature));
  gradient("SeluGrad", "The gradient of Selu, from its outputs.", floating,
           kOutputs, LowerToFormula(SeluGrad))
      .Gradient({"outputs", "gradients for outputs"},
                SecondOrder(unified::SeluGrad, EluCurvature));
  gradient("SoftplusGrad", "The gradient of Softplus.", floating, kFeatures,
           LowerToFormula(SoftplusGrad))
      .Gradient({"features", "backprops for features"},
                SecondOrder(unified::SoftplusGrad, SoftplusCurvature));
  gradient("SoftsignGrad", "The gradient of Softsign.", floating, kFeatures,
           LowerToFormula(SoftsignGrad))
      .Gradient({"features", "backprops for features"},
                SecondOrder(unified::SoftsignGrad, SoftsignCurvature));
});

}  // namespace
}  // namespace unified
