// The inner loops of depthwise convolutions and of their filters' gradients.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_CONV_DEPTHWISE_LOOPS_H_
#define UNIFIED_API_SRC_DEVICES_CPU_CONV_DEPTHWISE_LOOPS_H_

#include <cstddef>
#include <cstdint>

#include "devices/cpu/simd.h"
#include "unified_api/dtype.h"

namespace unified::conv {

// The loops take output pixels in groups of this many.
inline constexpr int64_t kPixelGroup = 4;

// Adjacent pixels of an output, as sums over rows of taps: from zero, in order,
// and channel by channel. They are stored, or added if `accumulate`.
struct DepthwiseRun {
  // Tap t of row r meets, for output pixel i, the input pixel at
  // `inputs[r * inputs_per_row + i * stride + t]`. That holds up to the end of
  // the last group of pixels.
  const std::byte* const* inputs;
  int64_t inputs_per_row;
  int64_t rows;
  // The pixels of the filter, in the order of the taps.
  const std::byte* weights;
  int64_t channels;
  int64_t pixels;
  std::byte* result;
  bool accumulate;
};

struct DepthwiseLoop {
  void (*run)(const DepthwiseRun&);
  // Those of a row, which it is compiled for.
  int64_t taps;
  int64_t stride;
};

// The loop for such rows of taps, or else that for rows of one tap and a stride
// of 1. `dtype` is float or double, here and below.
DepthwiseLoop DepthwiseLoopFor(int64_t taps, int64_t stride, DType dtype,
                               SimdTarget target);

// The addresses of two pixels, to be multiplied channel by channel.
struct Term {
  const std::byte* input;
  const std::byte* weights;
};

// Sums the terms from zero and in order, to one pixel that is stored, or added
// if `accumulate`.
struct ChannelSums {
  const Term* terms;
  int64_t num_terms;
  int64_t channels;
  std::byte* result;
  bool accumulate;
};

using ChannelSumsFn = void (*)(const ChannelSums&);

ChannelSumsFn ChannelSumsFor(DType dtype, SimdTarget target);

}  // namespace unified::conv

#endif  // UNIFIED_API_SRC_DEVICES_CPU_CONV_DEPTHWISE_LOOPS_H_
