// Builders that normalise features or the channels of images, and gradients.
//
//   Tensor y = FusedBatchNorm(x, scale, offset, mean, variance,
//                             {.is_training = false}).y;
//
// Images are float32 or 16-bit floats, which are computed as float32.

#ifndef UNIFIED_API_OPS_NORMALIZATION_H_
#define UNIFIED_API_OPS_NORMALIZATION_H_

#include <cstdint>

#include "unified_api/operand.h"
#include "unified_api/ops/window.h"
#include "unified_api/tensor.h"

namespace unified {

struct BatchNormOptions {
  // Whether to normalise by the batch's own mean and variance, or by the given.
  bool is_training = true;
  // Added to the variance.
  float epsilon = 1e-4F;
  // The weight of the batch's statistics in the running ones. In training with
  // a weight of 1, the given statistics are not read, and may be empty.
  float average_factor = 1;
  DataFormat data_format = kChannelsLast;
};

struct BatchNormResult {
  Tensor y;
  // The given statistics, in training moved towards the batch's. Here the
  // batch's variance is the unbiased one, with n - 1 as its divisor.
  Tensor running_mean;
  Tensor running_variance;
  // Those that x was normalised by, for FusedBatchNormGrad.
  Tensor mean;
  Tensor variance;
};

// y = (x - mean) / sqrt(variance + epsilon) * scale + offset. `x` has rank 4 or
// 5, and the others are float32 vectors with a number for each channel. The op
// is FusedBatchNormV3.
BatchNormResult FusedBatchNorm(const Operand& x, const Operand& scale,
                               const Operand& offset, const Operand& mean,
                               const Operand& variance,
                               const BatchNormOptions& options = {});

struct BatchNormGradients {
  Tensor x;
  Tensor scale;
  Tensor offset;
};

// From the gradient of y, and the `mean` and `variance` of a BatchNormResult.
BatchNormGradients FusedBatchNormGrad(const Operand& gradient, const Operand& x,
                                      const Operand& scale, const Operand& mean,
                                      const Operand& variance,
                                      const BatchNormOptions& options = {});

struct LayerNormOptions {
  // Added to the variance.
  float epsilon = 1e-5F;
};

// (x - mean) / sqrt(variance + epsilon) * scale + offset, with the mean and the
// biased variance of `x` along its last axis. `scale` and `offset` broadcast
// with `x`, and have its floating-point dtype. It is made of several ops, which
// compute 16-bit floats as float32.
Tensor LayerNorm(const Operand& x, const Operand& scale, const Operand& offset,
                 LayerNormOptions options = {});

struct LrnOptions {
  int64_t depth_radius = 5;
  float bias = 1;
  float alpha = 1;
  float beta = 0.5F;
};

// Local response normalisation of [batch, height, width, channels]: divides
// each element by (bias + alpha * s)^beta, where s is the sum of the squares of
// its pixel's channels up to depth_radius away.
Tensor LRN(const Operand& x, const LrnOptions& options = {});

// The gradient of x, from that of y = LRN(x).
Tensor LRNGrad(const Operand& gradient, const Operand& x, const Operand& y,
               const LrnOptions& options = {});

}  // namespace unified

#endif  // UNIFIED_API_OPS_NORMALIZATION_H_
