// The kernels of ConvPrimitive.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_CONV_CONV_H_
#define UNIFIED_API_SRC_DEVICES_CPU_CONV_CONV_H_

#include <memory>

#include "absl/status/statusor.h"
#include "core/program/primitives.h"
#include "devices/cpu/fused/epilogue.h"
#include "devices/cpu/simd.h"
#include "exec/device.h"

namespace unified {

absl::StatusOr<std::unique_ptr<Kernel>> CompileConv(
    const ConvPrimitive& conv, const Step& step, const CompileContext& context,
    SimdTarget target, EpilogueOffer& offer);

}  // namespace unified

#endif  // UNIFIED_API_SRC_DEVICES_CPU_CONV_CONV_H_
