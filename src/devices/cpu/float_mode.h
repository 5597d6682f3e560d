// The floating-point mode that kernels run in: denormal inputs and results are
// zero, as in TensorFlow.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_FLOAT_MODE_H_
#define UNIFIED_API_SRC_DEVICES_CPU_FLOAT_MODE_H_

#include <cstdint>

#include "core/system/float_mode.h"  // IWYU pragma: export

namespace unified {

// Returns the mode before it, for RestoreFloatMode.
inline uint64_t EnterKernelFloatMode() {
  return EnterFloatMode(Denormals::kFlush);
}

}  // namespace unified

#endif  // UNIFIED_API_SRC_DEVICES_CPU_FLOAT_MODE_H_
