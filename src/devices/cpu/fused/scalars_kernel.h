// The CPU's kernel for Fusion::kScalars.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_FUSED_SCALARS_KERNEL_H_
#define UNIFIED_API_SRC_DEVICES_CPU_FUSED_SCALARS_KERNEL_H_

#include <memory>

#include "absl/status/statusor.h"
#include "devices/cpu/simd.h"
#include "exec/device.h"
#include "exec/fused_step.h"

namespace unified {

// Unrolls the parts into one instruction per element, over a file of cells.
// Copies only give a cell another name, and so cost nothing.
absl::StatusOr<std::unique_ptr<Kernel>> CompileScalars(
    const FusedStep& step, const CompileContext& context, SimdTarget target);

}  // namespace unified

#endif  // UNIFIED_API_SRC_DEVICES_CPU_FUSED_SCALARS_KERNEL_H_
