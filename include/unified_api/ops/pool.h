// Builders for the maxima and means of windows, and their gradients.
//
//   Tensor halved = MaxPool(x, 2);
//   Tensor y = AvgPool(x, {3, 3}, {.strides = 1, .padding = kSame});
//
// Each channel is pooled by itself, and the padding takes no part: a mean is
// that of the elements inside the image.

#ifndef UNIFIED_API_OPS_POOL_H_
#define UNIFIED_API_OPS_POOL_H_

#include "unified_api/operand.h"
#include "unified_api/ops/window.h"
#include "unified_api/tensor.h"

namespace unified {

struct PoolOptions {
  // The distance between neighbouring windows; by default, their size.
  Spatial strides = {};
  // Only MaxPool and MaxPoolGrad take amounts, each smaller than the window.
  Padding padding = kValid;
  DataFormat data_format = kChannelsLast;
};

// Pools [batch, height, width, channels]. A maximum is NaN if any element of
// its window is. As in TensorFlow, it is never below the lowest finite number.
// 16-bit floats are summed as floats.
Tensor MaxPool(const Operand& input, const Spatial& window,
               const PoolOptions& options = {});
Tensor AvgPool(const Operand& input, const Spatial& window,
               const PoolOptions& options = {});

// The same with a depth before the height.
Tensor MaxPool3D(const Operand& input, const Spatial& window,
                 const PoolOptions& options = {});
Tensor AvgPool3D(const Operand& input, const Spatial& window,
                 const PoolOptions& options = {});

// The gradient of a pool's input, from that of its `output`. As in TensorFlow,
// MaxPoolGrad gives a window's gradient to the first of its maxima, and
// MaxPool3DGrad to every element less than 1e-5 away from the output.
Tensor MaxPoolGrad(const Operand& input, const Operand& output,
                   const Operand& gradient, const Spatial& window,
                   const PoolOptions& options = {});
Tensor MaxPool3DGrad(const Operand& input, const Operand& output,
                     const Operand& gradient, const Spatial& window,
                     const PoolOptions& options = {});
Tensor AvgPoolGrad(const Ints& input_shape, const Operand& gradient,
                   const Spatial& window, const PoolOptions& options = {});
Tensor AvgPool3DGrad(const Ints& input_shape, const Operand& gradient,
                     const Spatial& window, const PoolOptions& options = {});

// For each window, the element of `gradient`, which has the input's shape, at
// the first of the input's maxima.
Tensor MaxPoolGradGrad(const Operand& input, const Operand& output,
                       const Operand& gradient, const Spatial& window,
                       const PoolOptions& options = {});
Tensor MaxPool3DGradGrad(const Operand& input, const Operand& output,
                         const Operand& gradient, const Spatial& window,
                         const PoolOptions& options = {});

}  // namespace unified

#endif  // UNIFIED_API_OPS_POOL_H_
