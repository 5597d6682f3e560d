#include "devices/gpu/discovery.h"
#include "devices/gpu/kernels/kernels.h"

namespace unified::gpu {
[[gnu::weak]] absl::Status CheckGpuOption(const RuntimeOptions&) {
  return absl::OkStatus();
}
[[gnu::weak]] Discovery FindGpus(const RuntimeOptions&) { return {}; }
[[gnu::weak]] KernelOr Compile(const MapPrimitive&, const Step&, GpuDevice&) {
  return absl::UnimplementedError("no Map kernel");
}
[[gnu::weak]] KernelOr Compile(const CopyPrimitive&, const Step&, GpuDevice&) {
  return absl::UnimplementedError("no Copy kernel");
}
[[gnu::weak]] KernelOr Compile(const ReducePrimitive&, const Step&,
                               GpuDevice&) {
  return absl::UnimplementedError("no Reduce kernel");
}
[[gnu::weak]] KernelOr Compile(const ScanPrimitive&, const Step&, GpuDevice&) {
  return absl::UnimplementedError("no Scan kernel");
}
[[gnu::weak]] KernelOr Compile(const GemmPrimitive&, const Step&, GpuDevice&) {
  return absl::UnimplementedError("no Gemm kernel");
}
[[gnu::weak]] KernelOr Compile(const ConvPrimitive&, const Step&, GpuDevice&) {
  return absl::UnimplementedError("no Conv kernel");
}
[[gnu::weak]] KernelOr Compile(const PoolPrimitive&, const Step&, GpuDevice&) {
  return absl::UnimplementedError("no Pool kernel");
}
[[gnu::weak]] KernelOr Compile(const PhiloxPrimitive&, const Step&,
                               GpuDevice&) {
  return absl::UnimplementedError("no Philox kernel");
}
[[gnu::weak]] KernelOr Compile(const GatherPrimitive&, const Step&,
                               GpuDevice&) {
  return absl::UnimplementedError("no Gather kernel");
}
[[gnu::weak]] KernelOr Compile(const ScatterPrimitive&, const Step&,
                               GpuDevice&) {
  return absl::UnimplementedError("no Scatter kernel");
}
[[gnu::weak]] KernelOr Compile(const SortPrimitive&, const Step&, GpuDevice&) {
  return absl::UnimplementedError("no Sort kernel");
}
}  // namespace unified::gpu
