// Generates the kernel of a Map program.

#ifndef UNIFIED_API_SRC_DEVICES_GPU_KERNELS_MAP_SOURCE_H_
#define UNIFIED_API_SRC_DEVICES_GPU_KERNELS_MAP_SOURCE_H_

#include <cstdint>
#include <vector>

#include "core/program/primitives.h"
#include "core/program/view.h"
#include "devices/gpu/kernels/launch.h"

namespace unified::gpu {

// The words of a map's Report.
inline constexpr int kDividedByZero = 0;
inline constexpr int kRaisedToNegativePower = 1;

bool CanFail(const MapPrimitive& map);

// In all of these, `views` are the coalesced inputs and then outputs.

// How many neighbouring elements a thread should compute: a power of two.
int PreferredWidth(const MapPrimitive& map, const std::vector<View>& views);

// Whether each `width` elements of `view` lie together, and are aligned if its
// first ones are.
bool HasPacks(const View& view, int width);

// Bit i of `packed` says that view i is moved `width` elements at once. Every
// output must be, unless the width is 1. The buffers are the views, and then a
// Report if the map can fail.
LaunchSpec DescribeMap(const MapPrimitive& map, const std::vector<View>& views,
                       int width, uint64_t packed);

}  // namespace unified::gpu

#endif  // UNIFIED_API_SRC_DEVICES_GPU_KERNELS_MAP_SOURCE_H_
