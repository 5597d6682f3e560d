// For lowerings: a convolution and its gradients, in primitives.
//
// The tensors are laid out as ConvPrimitive's, but have any strides. None is
// empty, and they share a dtype that it takes.

#ifndef UNIFIED_API_SRC_OPS_NN_CONVOLUTION_H_
#define UNIFIED_API_SRC_OPS_NN_CONVOLUTION_H_

#include "absl/status/statusor.h"
#include "core/program/lowering.h"
#include "core/program/view.h"
#include "ops/nn/window.h"

namespace unified {

View Convolve(ProgramBuilder& builder, const View& input, const View& filter,
              const Windows& windows);

View ConvFilterGradient(ProgramBuilder& builder, const View& input,
                        const Dims& filter_dims, const View& output_gradient,
                        const Windows& windows);

// Fails if strides and filter are both so large that the plan would be too.
absl::StatusOr<View> ConvInputGradient(ProgramBuilder& builder,
                                       const Dims& input_dims,
                                       const View& filter,
                                       const View& output_gradient,
                                       const Windows& windows);

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_NN_CONVOLUTION_H_
