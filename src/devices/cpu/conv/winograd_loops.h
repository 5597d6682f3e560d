// The three transforms of Winograd's F(m x m, 3 x 3), for floats. A tile of
// m x m outputs becomes (m + 2)^2 points, at each of which the convolution is a
// product over the channels alone.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_CONV_WINOGRAD_LOOPS_H_
#define UNIFIED_API_SRC_DEVICES_CPU_CONV_WINOGRAD_LOOPS_H_

#include <cstdint>

#include "devices/cpu/simd.h"

namespace unified::conv {

// Numbers of channels must be multiples of this.
inline constexpr int64_t kWinogradChannels = 16;

// Pixels and points are runs of `channels` floats, and come in row-major order.
struct WinogradLoops {
  // From the nine taps, `tap_stride` apart.
  void (*filter)(const float* taps, int64_t tap_stride, int64_t channels,
                 float* points, int64_t point_stride);
  // From the (m + 2)^2 pixels that a tile reads.
  void (*input)(const float* const* pixels, int64_t channels, float* points,
                int64_t point_stride);
  // To the tile's m^2 pixels. Returns whether they are all finite.
  bool (*output)(const float* points, int64_t point_stride, int64_t channels,
                 float* const* pixels);
};

// `m` is 2 or 4.
const WinogradLoops& WinogradLoopsFor(int m, SimdTarget target);

}  // namespace unified::conv

#endif  // UNIFIED_API_SRC_DEVICES_CPU_CONV_WINOGRAD_LOOPS_H_
