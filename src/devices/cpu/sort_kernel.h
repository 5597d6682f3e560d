// The kernel of SortPrimitive.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_SORT_KERNEL_H_
#define UNIFIED_API_SRC_DEVICES_CPU_SORT_KERNEL_H_

#include <memory>

#include "absl/status/statusor.h"
#include "core/program/primitives.h"
#include "exec/device.h"

namespace unified {

absl::StatusOr<std::unique_ptr<Kernel>> CompileSort(const Step& step);

}  // namespace unified

#endif  // UNIFIED_API_SRC_DEVICES_CPU_SORT_KERNEL_H_
