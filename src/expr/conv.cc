#include "unified_api/ops/conv.h"

#include "expr/window_attrs.h"
#include "unified_api/raw_op.h"

namespace unified {
namespace {

Tensor Run(RawOp& op, int spatial_rank, const ConvOptions& options) {
  const DataFormat format = options.data_format;
  SetPaddingAndFormat(op, options.padding, spatial_rank, format);
  return op.Attr("strides", PerAxis(options.strides, spatial_rank, format))
      .Attr("dilations", PerAxis(options.dilations, spatial_rank, format))
      .Run();
}

}  // namespace

Tensor Conv2D(const Operand& input, const Operand& filter,
              const ConvOptions& options) {
  return Run(RawOp("Conv2D").Inputs(input, filter), 2, options);
}

Tensor Conv3D(const Operand& input, const Operand& filter,
              const ConvOptions& options) {
  return Run(RawOp("Conv3D").Inputs(input, filter), 3, options);
}

Tensor DepthwiseConv2D(const Operand& input, const Operand& filter,
                       const ConvOptions& options) {
  return Run(RawOp("DepthwiseConv2dNative").Inputs(input, filter), 2, options);
}

Tensor Conv2DBackpropInput(const Ints& input_shape, const Operand& filter,
                           const Operand& gradient,
                           const ConvOptions& options) {
  RawOp op("Conv2DBackpropInput");
  return Run(op.IntsInput(input_shape).Inputs(filter, gradient), 2, options);
}

Tensor Conv2DBackpropFilter(const Operand& input, const Ints& filter_shape,
                            const Operand& gradient,
                            const ConvOptions& options) {
  RawOp op("Conv2DBackpropFilter");
  return Run(op.Input(input).IntsInput(filter_shape).Input(gradient), 2,
             options);
}

Tensor Conv3DBackpropInput(const Ints& input_shape, const Operand& filter,
                           const Operand& gradient,
                           const ConvOptions& options) {
  RawOp op("Conv3DBackpropInputV2");
  return Run(op.IntsInput(input_shape).Inputs(filter, gradient), 3, options);
}

Tensor Conv3DBackpropFilter(const Operand& input, const Ints& filter_shape,
                            const Operand& gradient,
                            const ConvOptions& options) {
  RawOp op("Conv3DBackpropFilterV2");
  return Run(op.Input(input).IntsInput(filter_shape).Input(gradient), 3,
             options);
}

Tensor DepthwiseConv2DBackpropInput(const Ints& input_shape,
                                    const Operand& filter,
                                    const Operand& gradient,
                                    const ConvOptions& options) {
  RawOp op("DepthwiseConv2dNativeBackpropInput");
  return Run(op.IntsInput(input_shape).Inputs(filter, gradient), 2, options);
}

Tensor DepthwiseConv2DBackpropFilter(const Operand& input,
                                     const Ints& filter_shape,
                                     const Operand& gradient,
                                     const ConvOptions& options) {
  RawOp op("DepthwiseConv2dNativeBackpropFilter");
  return Run(op.Input(input).IntsInput(filter_shape).Input(gradient), 2,
             options);
}

}  // namespace unified
