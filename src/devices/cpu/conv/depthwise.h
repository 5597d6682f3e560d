// Convolutions of floats or doubles whose groups have one channel each. Vectors
// run across the groups.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_CONV_DEPTHWISE_H_
#define UNIFIED_API_SRC_DEVICES_CPU_CONV_DEPTHWISE_H_

#include <memory>

#include "devices/cpu/conv/geometry.h"
#include "devices/cpu/fused/epilogue.h"
#include "devices/cpu/simd.h"
#include "exec/device.h"

namespace unified::conv {

std::unique_ptr<Kernel> CompileDepthwise(const Geometry& geometry, DType dtype,
                                         SimdTarget target,
                                         EpilogueOffer& offer);

std::unique_ptr<Kernel> CompileDepthwiseFilterGradient(const Geometry& geometry,
                                                       DType dtype,
                                                       SimdTarget target);

}  // namespace unified::conv

#endif  // UNIFIED_API_SRC_DEVICES_CPU_CONV_DEPTHWISE_H_
