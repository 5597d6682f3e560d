// Transposed inputs of a Map. A tile is a run of the output, so in such an
// input each of its elements lies on another cache line. Copying the input
// first, in square blocks, is several times faster.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_MAP_TRANSPOSED_INPUT_H_
#define UNIFIED_API_SRC_DEVICES_CPU_MAP_TRANSPOSED_INPUT_H_

#include <memory>

#include "core/program/primitives.h"
#include "devices/cpu/simd.h"
#include "exec/device.h"

namespace unified {

// Whether a coalesced input is worth that copy.
bool IsLargeAndTransposed(const View& input);

// A kernel for `step`. It copies input `index` to dense memory, and then runs
// `next`, which was compiled for that.
std::unique_ptr<Kernel> WithCopiedInput(const Step& step, int index,
                                        SimdTarget target,
                                        std::unique_ptr<Kernel> next);

}  // namespace unified

#endif  // UNIFIED_API_SRC_DEVICES_CPU_MAP_TRANSPOSED_INPUT_H_
