// The CPU's kernel for GemmPrimitive.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_GEMM_GEMM_H_
#define UNIFIED_API_SRC_DEVICES_CPU_GEMM_GEMM_H_

#include <memory>

#include "absl/status/statusor.h"
#include "core/program/primitives.h"
#include "devices/cpu/fused/epilogue.h"
#include "devices/cpu/simd.h"
#include "exec/device.h"

namespace unified {

// If `context` can keep packed constants, a constant matrix on the right, or on
// the left of a single column, is packed now rather than at every run. One in a
// variable is packed once it has proved steady; see core/memory/steady_value.h.
absl::StatusOr<std::unique_ptr<Kernel>> CompileGemm(
    const Step& step, const CompileContext& context, SimdTarget target,
    EpilogueOffer& offer);

}  // namespace unified

#endif  // UNIFIED_API_SRC_DEVICES_CPU_GEMM_GEMM_H_
