// Holds the steps that write strings to the limits.

#ifndef UNIFIED_API_SRC_EXEC_PLAN_TEXT_KERNEL_H_
#define UNIFIED_API_SRC_EXEC_PLAN_TEXT_KERNEL_H_

#include <memory>

#include "core/program/program.h"
#include "exec/device.h"

namespace unified {

// `kernel` itself if `step` has no strings. Otherwise one that stops it at a
// limit, and counts the text of its outputs as in use.
std::unique_ptr<Kernel> MeteringText(std::unique_ptr<Kernel> kernel,
                                     const Step& step);

}  // namespace unified

#endif  // UNIFIED_API_SRC_EXEC_PLAN_TEXT_KERNEL_H_
