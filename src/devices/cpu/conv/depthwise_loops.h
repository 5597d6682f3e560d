// The inner loop of depthwise convolutions and of their filters' gradients.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_CONV_DEPTHWISE_LOOPS_H_
#define UNIFIED_API_SRC_DEVICES_CPU_CONV_DEPTHWISE_LOOPS_H_

#include <cstddef>
#include <cstdint>

#include "devices/cpu/simd.h"
#include "unified_api/dtype.h"

namespace unified::conv {

// The addresses of two pixels, to be multiplied channel by channel.
struct Term {
  const std::byte* input;
  const std::byte* weights;
};

// Sums the terms from zero and in order, for each of some adjacent pixels of
// the result. From one of these to the next, all inputs move by `input_step`
// bytes and the weights stay. The sums are stored, or added if `accumulate`.
struct ChannelSums {
  const Term* terms;
  int64_t num_terms;
  int64_t channels;
  int64_t pixels;
  int64_t input_step;
  std::byte* result;
  bool accumulate;
};

using ChannelSumsFn = void (*)(const ChannelSums&);

// `dtype` is float or double.
ChannelSumsFn ChannelSumsFor(DType dtype, SimdTarget target);

}  // namespace unified::conv

#endif  // UNIFIED_API_SRC_DEVICES_CPU_CONV_DEPTHWISE_LOOPS_H_
