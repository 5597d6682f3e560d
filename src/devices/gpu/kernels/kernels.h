// The GPU's kernel for each primitive. Each has a file of its name.

#ifndef UNIFIED_API_SRC_DEVICES_GPU_KERNELS_KERNELS_H_
#define UNIFIED_API_SRC_DEVICES_GPU_KERNELS_KERNELS_H_

#include <memory>

#include "absl/status/statusor.h"
#include "core/program/primitives.h"
#include "devices/gpu/gpu_device.h"
#include "exec/device.h"

namespace unified::gpu {

using KernelOr = absl::StatusOr<std::unique_ptr<Kernel>>;

// These take every step of their primitive, at any rank and size, whose dtypes
// are bool, integers or real floats. A copy, a gather and an assigning scatter
// also take complex numbers.
KernelOr Compile(const MapPrimitive& map, const Step& step, GpuDevice& device);
KernelOr Compile(const CopyPrimitive& copy, const Step& step,
                 GpuDevice& device);
KernelOr Compile(const ReducePrimitive& reduce, const Step& step,
                 GpuDevice& device);
KernelOr Compile(const ScanPrimitive& scan, const Step& step,
                 GpuDevice& device);
KernelOr Compile(const GemmPrimitive& gemm, const Step& step,
                 GpuDevice& device);
KernelOr Compile(const ConvPrimitive& conv, const Step& step,
                 GpuDevice& device);
KernelOr Compile(const PoolPrimitive& pool, const Step& step,
                 GpuDevice& device);
KernelOr Compile(const PhiloxPrimitive& philox, const Step& step,
                 GpuDevice& device);
KernelOr Compile(const GatherPrimitive& gather, const Step& step,
                 GpuDevice& device);
KernelOr Compile(const ScatterPrimitive& scatter, const Step& step,
                 GpuDevice& device);
KernelOr Compile(const SortPrimitive& sort, const Step& step,
                 GpuDevice& device);

}  // namespace unified::gpu

#endif  // UNIFIED_API_SRC_DEVICES_GPU_KERNELS_KERNELS_H_
