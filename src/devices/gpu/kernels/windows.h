// The windows of a convolution or a pool, as a kernel's arguments.

#ifndef UNIFIED_API_SRC_DEVICES_GPU_KERNELS_WINDOWS_H_
#define UNIFIED_API_SRC_DEVICES_GPU_KERNELS_WINDOWS_H_

#include <array>
#include <cstdint>

#include "devices/gpu/kernels/indexing.h"
#include "devices/gpu/kernels/launch.h"

namespace unified::gpu {

struct SpatialAxis {
  // Of the image.
  int64_t size = 1;
  int64_t windows = 1;
  int64_t taps = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t padding = 0;
};

// z, y and x. An image with fewer axes has the last ones, so that one text
// serves every rank.
using SpatialAxes = std::array<SpatialAxis, 3>;

// For IndexType: a bound on the positions of taps, in the padding too.
int64_t ReachOf(const SpatialAxes& axes);

// Adds z_size, z_windows, z_taps and z_stride as divisors, z_dilation and
// z_padding as numbers, and the same for y and x. Defines, for `axis` z, y or
// x:
//   START(axis, window)    The position of the window's first tap.
//   INSIDE(axis, position) Whether it is in the image.
void AddWindows(const SpatialAxes& axes, IndexType index, LaunchSpec& spec);

}  // namespace unified::gpu

#endif  // UNIFIED_API_SRC_DEVICES_GPU_KERNELS_WINDOWS_H_
