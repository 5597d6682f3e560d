#include "unified_api/ops/pool.h"

#include "expr/window_attrs.h"
#include "unified_api/raw_op.h"

namespace unified {
namespace {

Tensor Run(RawOp& op, int spatial_rank, const Spatial& window,
           const PoolOptions& options) {
  const DataFormat format = options.data_format;
  const Spatial& strides =
      options.strides.values.empty() ? window : options.strides;
  SetPaddingAndFormat(op, options.padding, spatial_rank, format);
  return op.Attr("ksize", PerAxis(window, spatial_rank, format))
      .Attr("strides", PerAxis(strides, spatial_rank, format))
      .Run();
}

}  // namespace

Tensor MaxPool(const Operand& input, const Spatial& window,
               const PoolOptions& options) {
  return Run(RawOp("MaxPool").Input(input), 2, window, options);
}

Tensor AvgPool(const Operand& input, const Spatial& window,
               const PoolOptions& options) {
  return Run(RawOp("AvgPool").Input(input), 2, window, options);
}

Tensor MaxPool3D(const Operand& input, const Spatial& window,
                 const PoolOptions& options) {
  return Run(RawOp("MaxPool3D").Input(input), 3, window, options);
}

Tensor AvgPool3D(const Operand& input, const Spatial& window,
                 const PoolOptions& options) {
  return Run(RawOp("AvgPool3D").Input(input), 3, window, options);
}

Tensor MaxPoolGrad(const Operand& input, const Operand& output,
                   const Operand& gradient, const Spatial& window,
                   const PoolOptions& options) {
  RawOp op("MaxPoolGrad");
  return Run(op.Inputs(input, output, gradient), 2, window, options);
}

Tensor MaxPool3DGrad(const Operand& input, const Operand& output,
                     const Operand& gradient, const Spatial& window,
                     const PoolOptions& options) {
  RawOp op("MaxPool3DGrad");
  return Run(op.Inputs(input, output).Input(gradient), 3, window, options);
}

Tensor AvgPoolGrad(const Ints& input_shape, const Operand& gradient,
                   const Spatial& window, const PoolOptions& options) {
  RawOp op("AvgPoolGrad");
  return Run(op.IntsInput(input_shape).Input(gradient), 2, window, options);
}

Tensor AvgPool3DGrad(const Ints& input_shape, const Operand& gradient,
                     const Spatial& window, const PoolOptions& options) {
  RawOp op("AvgPool3DGrad");
  return Run(op.IntsInput(input_shape).Input(gradient), 3, window, options);
}

Tensor MaxPoolGradGrad(const Operand& input, const Operand& output,
                       const Operand& gradient, const Spatial& window,
                       const PoolOptions& options) {
  RawOp op("MaxPoolGradGrad");
  return Run(op.Inputs(input, output, gradient), 2, window, options);
}

Tensor MaxPool3DGradGrad(const Operand& input, const Operand& output,
                         const Operand& gradient, const Spatial& window,
                         const PoolOptions& options) {
  RawOp op("MaxPool3DGradGrad");
  return Run(op.Inputs(input, output, gradient), 3, window, options);
}

}  // namespace unified
