// The CPU's kernel for MapPrimitive.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_MAP_MAP_KERNEL_H_
#define UNIFIED_API_SRC_DEVICES_CPU_MAP_MAP_KERNEL_H_

#include <memory>

#include "absl/status/statusor.h"
#include "core/program/primitives.h"
#include "devices/cpu/map/register_map.h"
#include "exec/device.h"

namespace unified {

// Most programs of floats go to the register machine. The others go to an
// interpreter that runs the whole program on one tile after another, so that
// temporaries stay in the first-level cache. Both compute each instruction with
// the code that it would run alone, so fusing keeps the bits.
absl::StatusOr<std::unique_ptr<Kernel>> CompileMap(
    const Step& step, const RegisterMap::Options& options);

}  // namespace unified

#endif  // UNIFIED_API_SRC_DEVICES_CPU_MAP_MAP_KERNEL_H_
