// The CPU's kernel for MapPrimitive.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_MAP_MAP_KERNEL_H_
#define UNIFIED_API_SRC_DEVICES_CPU_MAP_MAP_KERNEL_H_

#include <memory>

#include "absl/status/statusor.h"
#include "core/primitives.h"
#include "devices/cpu/simd.h"
#include "exec/device.h"

namespace unified {

// An interpreter that runs the whole program on one tile after another, so that
// temporaries stay in the first-level cache. A program of many instructions
// calls the very functions that each would call alone, so fusing keeps the
// bits.
absl::StatusOr<std::unique_ptr<Kernel>> CompileMap(const Step& step,
                                                   SimdTarget target);

}  // namespace unified

#endif  // UNIFIED_API_SRC_DEVICES_CPU_MAP_MAP_KERNEL_H_
