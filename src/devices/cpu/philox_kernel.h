// The kernel of PhiloxPrimitive.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_PHILOX_KERNEL_H_
#define UNIFIED_API_SRC_DEVICES_CPU_PHILOX_KERNEL_H_

#include <memory>

#include "core/program/primitives.h"
#include "devices/cpu/simd.h"
#include "exec/device.h"

namespace unified {

std::unique_ptr<Kernel> CompilePhilox(const Step& step, SimdTarget target);

}  // namespace unified

#endif  // UNIFIED_API_SRC_DEVICES_CPU_PHILOX_KERNEL_H_
