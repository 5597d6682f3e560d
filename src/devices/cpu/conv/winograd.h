// 3 x 3 convolutions of floats by Winograd's algorithm, which takes 2.25 or 4
// times fewer multiplications.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_CONV_WINOGRAD_H_
#define UNIFIED_API_SRC_DEVICES_CPU_CONV_WINOGRAD_H_

#include <memory>

#include "absl/status/statusor.h"
#include "devices/cpu/conv/geometry.h"
#include "devices/cpu/fused/epilogue.h"
#include "devices/cpu/simd.h"
#include "exec/device.h"

namespace unified::conv {

// Whether the algorithm fits and pays. The batch and the padding play no part,
// so that neither changes an image's bits.
bool SuitsWinograd(const Geometry& geometry);

// The transforms would spread an infinity or a NaN over a whole tile. If one
// comes up, `direct` computes the result anew, with the same `epilogue`.
absl::StatusOr<std::unique_ptr<Kernel>> CompileWinograd(
    const Geometry& geometry, const View& filter, const CompileContext& context,
    SimdTarget target, EpilogueCode epilogue, std::unique_ptr<Kernel> direct);

}  // namespace unified::conv

#endif  // UNIFIED_API_SRC_DEVICES_CPU_CONV_WINOGRAD_H_
