// The kernel of ScanPrimitive.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_SCAN_KERNEL_H_
#define UNIFIED_API_SRC_DEVICES_CPU_SCAN_KERNEL_H_

#include <memory>

#include "absl/status/statusor.h"
#include "core/program/primitives.h"
#include "devices/cpu/simd.h"
#include "exec/device.h"

namespace unified {

absl::StatusOr<std::unique_ptr<Kernel>> CompileScan(const ScanPrimitive& scan,
                                                    const Step& step,
                                                    SimdTarget target);

}  // namespace unified

#endif  // UNIFIED_API_SRC_DEVICES_CPU_SCAN_KERNEL_H_
