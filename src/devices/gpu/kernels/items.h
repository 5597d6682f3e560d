// Kernels that give each thread one item of work.

#ifndef UNIFIED_API_SRC_DEVICES_GPU_KERNELS_ITEMS_H_
#define UNIFIED_API_SRC_DEVICES_GPU_KERNELS_ITEMS_H_

#include <cstdint>
#include <string>

#include "core/rounding.h"
#include "devices/gpu/kernels/launch.h"

namespace unified::gpu {

// From this many elements on, moving 16 bytes a thread repays compiling a
// second text.
inline constexpr int64_t kLeastElementsToPack = 1 << 14;

// Sets the grid, and has `body` run once for each `idx item` below `count`.
inline void ForEachItem(int64_t count, const std::string& body,
                        LaunchSpec& spec) {
  spec.grid[0] = DivideRoundingUp(count, kGroupSize);
  spec.AddInt("items", count);
  spec.source.body =
      "const idx item = (idx)GROUP_X * THREADS + THREAD;\n"
      "if (item >= (idx)items) return;\n" +
      body;
}

}  // namespace unified::gpu

#endif  // UNIFIED_API_SRC_DEVICES_GPU_KERNELS_ITEMS_H_
