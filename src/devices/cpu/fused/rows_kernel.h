// The CPU's kernel for Fusion::kRows.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_FUSED_ROWS_KERNEL_H_
#define UNIFIED_API_SRC_DEVICES_CPU_FUSED_ROWS_KERNEL_H_

#include <memory>

#include "absl/status/statusor.h"
#include "devices/cpu/cpu_device.h"
#include "exec/device.h"
#include "exec/fused_step.h"

namespace unified {

// Runs the parts' ordinary kernels on one band of rows after another, so that
// what they hand each other stays in the cache. Threads take different bands.
absl::StatusOr<std::unique_ptr<Kernel>> CompileRows(
    const FusedStep& step, const CompileContext& context, CpuDevice& device);

}  // namespace unified

#endif  // UNIFIED_API_SRC_DEVICES_CPU_FUSED_ROWS_KERNEL_H_
