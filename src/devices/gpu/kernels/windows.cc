#include "devices/gpu/kernels/windows.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>

namespace unified::gpu {

int64_t ReachOf(const SpatialAxes& axes) {
  // Anything from 2^31 on needs 64 bits, so the terms may stop there.
  const auto capped = [](int64_t x) { return std::min(x, int64_t{1} << 31); };
  int64_t reach = 0;
  for (const SpatialAxis& axis : axes) {
    const int64_t starts = capped(capped(axis.windows) * capped(axis.stride));
    const int64_t span = capped(capped(axis.taps) * capped(axis.dilation));
    reach = std::max(reach, std::max(starts + span, capped(axis.size)) +
                                capped(std::abs(axis.padding)));
  }
  return reach;
}

void AddWindows(const SpatialAxes& axes, IndexType index, LaunchSpec& spec) {
  for (size_t i = 0; i < axes.size(); ++i) {
    const std::string name(1, "zyx"[i]);
    spec.AddInt(name + "_size", index.Divisor(axes[i].size));
    spec.AddInt(name + "_windows", index.Divisor(axes[i].windows));
    spec.AddInt(name + "_taps", index.Divisor(axes[i].taps));
    spec.AddInt(name + "_stride", index.Divisor(axes[i].stride));
    spec.AddInt(name + "_dilation", axes[i].dilation);
    spec.AddInt(name + "_padding", axes[i].padding);
  }
  spec.source.definitions += R"(
#define START(axis, window) \
  ((window) * SizeOf(axis##_stride) - (idx)axis##_padding)
#define INSIDE(axis, position) \
  ((position) >= 0 && (position) < SizeOf(axis##_size))
)";
}

}  // namespace unified::gpu
