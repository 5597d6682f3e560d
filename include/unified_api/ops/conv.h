// Builders for convolutions and their gradients.
//
//   Tensor y = Conv2D(x, w, {.strides = 2, .padding = kSame});
//
// As is usual in neural networks, the filter is not flipped. 16-bit floats are
// summed as floats and rounded once. A constant filter of a traced function is
// rearranged for speed once, rather than at every call.

#ifndef UNIFIED_API_OPS_CONV_H_
#define UNIFIED_API_OPS_CONV_H_

#include "unified_api/operand.h"
#include "unified_api/ops/window.h"
#include "unified_api/tensor.h"

namespace unified {

struct ConvOptions {
  // The distance between neighbouring windows.
  Spatial strides = 1;
  // Conv3D takes only kValid and kSame.
  Padding padding = kValid;
  // The distance between neighbouring taps of the filter.
  Spatial dilations = 1;
  // That of the input and the output; filters have only one layout.
  DataFormat data_format = kChannelsLast;
};

// Convolves [batch, height, width, channels] with [filter height, filter width,
// channels, outputs], giving [batch, rows, columns, outputs]. If the filter has
// only 1/g of the input's channels, the input's and the outputs are split into
// g groups, and each group of outputs sees one of inputs.
Tensor Conv2D(const Operand& input, const Operand& filter,
              const ConvOptions& options = {});

// The same with a depth before the height.
Tensor Conv3D(const Operand& input, const Operand& filter,
              const ConvOptions& options = {});

// Convolves each channel by itself. The filter is [height, width, channels, n],
// and channel c gives the outputs from c * n on. The op is
// DepthwiseConv2dNative.
Tensor DepthwiseConv2D(const Operand& input, const Operand& filter,
                       const ConvOptions& options = {});

// The gradients of a convolution's input and filter, from that of its output
// and with its options. The first is also known as a transposed convolution.
Tensor Conv2DBackpropInput(const Ints& input_shape, const Operand& filter,
                           const Operand& gradient,
                           const ConvOptions& options = {});
Tensor Conv2DBackpropFilter(const Operand& input, const Ints& filter_shape,
                            const Operand& gradient,
                            const ConvOptions& options = {});
Tensor Conv3DBackpropInput(const Ints& input_shape, const Operand& filter,
                           const Operand& gradient,
                           const ConvOptions& options = {});
Tensor Conv3DBackpropFilter(const Operand& input, const Ints& filter_shape,
                            const Operand& gradient,
                            const ConvOptions& options = {});
Tensor DepthwiseConv2DBackpropInput(const Ints& input_shape,
                                    const Operand& filter,
                                    const Operand& gradient,
                                    const ConvOptions& options = {});
Tensor DepthwiseConv2DBackpropFilter(const Operand& input,
                                     const Ints& filter_shape,
                                     const Operand& gradient,
                                     const ConvOptions& options = {});

}  // namespace unified

#endif  // UNIFIED_API_OPS_CONV_H_
