// Convolutions in which every channel is a group. Vectors run along channels.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_CONV_DEPTHWISE_H_
#define UNIFIED_API_SRC_DEVICES_CPU_CONV_DEPTHWISE_H_

#include <memory>

#include "core/primitives.h"
#include "devices/cpu/conv/geometry.h"
#include "devices/cpu/simd.h"
#include "exec/device.h"

namespace unified::conv {

// `dtype` is float or double.
std::unique_ptr<Kernel> CompileDepthwise(const Geometry& geometry,
                                         ConvResult result, DType dtype,
                                         SimdTarget target);

}  // namespace unified::conv

#endif  // UNIFIED_API_SRC_DEVICES_CPU_CONV_DEPTHWISE_H_
