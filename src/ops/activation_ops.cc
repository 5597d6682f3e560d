// What follows the product in a layer: the bias and the rectifiers.

#include <string>
#include <string_view>
#include <utility>

#include "core/lowering.h"
#include "core/op_record.h"
#include "core/shape_inference.h"
#include "core/status.h"
#include "ops/elementwise.h"

namespace unified {
namespace {

int ChannelAxis(const OpContext& c, int rank) {
  return c.attr<std::string>("data_format") == "NCHW" ? 1 : rank - 1;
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
  const int axis = ChannelAxis(c, value.rank());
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
  Dims dims(value.rank() - ChannelAxis(c, value.rank()), 1);
  dims.front() = bias.dims[0];
  return c.Return(c.Map(MapOp::kAdd, {value, c.Reshape(bias, dims)}));
}

View Rectify(Lowering& c) {
  return c.Map(MapOp::kMaximum, {c.input(0), c.Number(c.output_dtype(), 0)});
}

absl::Status LowerRelu6(Lowering& c) {
  return c.Return(
      c.Map(MapOp::kMinimum, {Rectify(c), c.Number(c.output_dtype(), 6)}));
}

absl::Status LowerLeakyRelu(Lowering& c) {
  const View& x = c.input(0);
  const View alpha = c.Cast(c.Number(kFloat, c.attr<float>("alpha")), x.dtype);
  const View is_positive = c.Map(MapOp::kLess, {c.Number(x.dtype, 0), x});
  return c.Return(
      c.Map(MapOp::kSelect, {is_positive, x, c.Map(MapOp::kMul, {x, alpha})}));
}

const OpFamily kFamily([](OpRegistry& ops) {
  ops.Add("BiasAdd", "Adds a vector along the channel axis.")
      .Attrs({"T: {number}", "data_format: {'NHWC', 'NCHW'} = 'NHWC'"})
      .Inputs({"value: T", "bias: T"})
      .Outputs({"output: T"})
      .Shapes(BiasAddShape)
      .Lower(LowerBiasAdd);

  const auto rectifier = [&](std::string_view name, std::string_view summary,
                             OpBuilder::Specs attrs, LoweringRule lowering) {
    ops.Add(name, summary)
        .Attrs(attrs)
        .Inputs({"features: T"})
        .Outputs({"activations: T"})
        .Shapes(UnchangedShape)
        .Lower(std::move(lowering));
  };
  rectifier("Relu", "Replaces negative numbers with 0.", {"T: {real}"},
            [](Lowering& c) { return c.Return(Rectify(c)); });
  rectifier("Relu6", "Clamps numbers to [0, 6].", {"T: {real}"}, LowerRelu6);
  rectifier("LeakyRelu", "Multiplies negative numbers by alpha.",
            {"alpha: float = 0.2", "T: {floating} = float"}, LowerLeakyRelu);
});

}  // namespace
}  // namespace unified
