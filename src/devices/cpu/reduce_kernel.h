// The kernel of ReducePrimitive.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_REDUCE_KERNEL_H_
#define UNIFIED_API_SRC_DEVICES_CPU_REDUCE_KERNEL_H_

#include <memory>

#include "absl/status/statusor.h"
#include "core/program/primitives.h"
#include "devices/cpu/simd.h"
#include "exec/device.h"

namespace unified {

absl::StatusOr<std::unique_ptr<Kernel>> CompileReduce(ReduceOp op,
                                                      const Step& step,
                                                      SimdTarget target);

}  // namespace unified

#endif  // UNIFIED_API_SRC_DEVICES_CPU_REDUCE_KERNEL_H_
