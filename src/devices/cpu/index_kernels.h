// The kernels of GatherPrimitive and ScatterPrimitive.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_INDEX_KERNELS_H_
#define UNIFIED_API_SRC_DEVICES_CPU_INDEX_KERNELS_H_

#include <memory>

#include "absl/status/statusor.h"
#include "core/program/primitives.h"
#include "devices/cpu/simd.h"
#include "exec/device.h"

namespace unified {

std::unique_ptr<Kernel> CompileGather(const GatherPrimitive& gather,
                                      const Step& step);

absl::StatusOr<std::unique_ptr<Kernel>> CompileScatter(
    const ScatterPrimitive& scatter, const Step& step, SimdTarget target);

}  // namespace unified

#endif  // UNIFIED_API_SRC_DEVICES_CPU_INDEX_KERNELS_H_
