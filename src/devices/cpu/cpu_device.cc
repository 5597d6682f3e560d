#include "devices/cpu/cpu_device.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <variant>

#include "core/status.h"
#include "devices/cpu/conv/conv.h"
#include "devices/cpu/copy_kernel.h"
#include "devices/cpu/core_count.h"
#include "devices/cpu/float_mode.h"
#include "devices/cpu/fused/epilogue.h"
#include "devices/cpu/fused/rows_kernel.h"
#include "devices/cpu/fused/scalars_kernel.h"
#include "devices/cpu/gemm/gemm.h"
#include "devices/cpu/index_kernels.h"
#include "devices/cpu/map/map_kernel.h"
#include "devices/cpu/philox_kernel.h"
#include "devices/cpu/pool_kernel.h"
#include "devices/cpu/reduce_kernel.h"
#include "devices/cpu/scan_kernel.h"
#include "devices/cpu/sort_kernel.h"
#include "unified_api/eager_context.h"

namespace unified {
namespace {

absl::StatusOr<SimdTarget> ChooseTarget(const RuntimeOptions& options) {
  constexpr const char* kVariable = "UNIFIED_SIMD";
  const char* name = std::getenv(kVariable);
  if (!options.simd.empty() || name == nullptr) {
    return FindSimdTarget(options.simd);
  }
  absl::StatusOr<SimdTarget> target = FindSimdTarget(name);
  if (!target.ok()) return Annotate(target.status(), kVariable);
  return target;
}

// One overload per primitive.
struct KernelCompiler {
  using Result = absl::StatusOr<std::unique_ptr<Kernel>>;

  Result operator()(const MapPrimitive& /*map*/) const {
    return CompileMap(step, {target, context.constants});
  }

  Result operator()(const CopyPrimitive& /*copy*/) const {
    return CompileCopy(step, target);
  }

  Result operator()(const ReducePrimitive& reduce) const {
    return CompileReduce(reduce.op, step, target);
  }

  Result operator()(const ScanPrimitive& scan) const {
    return CompileScan(scan, step, target);
  }

  Result operator()(const PoolPrimitive& pool) const {
    return CompilePool(pool, step, target);
  }

  Result operator()(const GemmPrimitive& /*gemm*/) const {
    return CompileGemm(step, context, target, offer);
  }

  Result operator()(const ConvPrimitive& conv) const {
    return CompileConv(conv, step, context, target, offer);
  }

  Result operator()(const GatherPrimitive& gather) const {
    return CompileGather(gather, step);
  }

  Result operator()(const ScatterPrimitive& scatter) const {
    return CompileScatter(scatter, step, target);
  }

  Result operator()(const SortPrimitive& /*sort*/) const {
    return CompileSort(step);
  }

  Result operator()(const PhiloxPrimitive& /*philox*/) const {
    return CompilePhilox(step, target);
  }

  Result operator()(const HostPrimitive& /*host*/) const {
    return Internal("a host step was given to a device");
  }

  const Step& step;
  const CompileContext& context;
  SimdTarget target;
  EpilogueOffer& offer;
};

}  // namespace

absl::StatusOr<std::unique_ptr<CpuDevice>> CpuDevice::Create(
    const RuntimeOptions& options) {
  if (options.threads < 0 || options.threads > kMaxThreads) {
    return InvalidArgument("the number of threads must be from 1 to ",
                           kMaxThreads, ", or 0 for one per core, but is ",
                           options.threads);
  }
  UNIFIED_ASSIGN_OR_RETURN(const SimdTarget target, ChooseTarget(options));
  const int threads = options.threads > 0
                          ? options.threads
                          : std::min(AvailableCores(), kMaxThreads);
  return std::make_unique<CpuDevice>(target, threads);
}

absl::StatusOr<std::unique_ptr<Kernel>> CpuDevice::Compile(
    const Step& step, const CompileContext& context) {
  EpilogueOffer none;
  return std::visit(KernelCompiler{step, context, target_, none},
                    step.primitive);
}

absl::StatusOr<std::unique_ptr<Kernel>> CpuDevice::CompileFused(
    const FusedStep& step, const CompileContext& context) {
  if (step.fusion == Fusion::kScalars)
    return CompileScalars(step, context, target_);
  if (step.fusion == Fusion::kRows) return CompileRows(step, context, *this);
  return CompileEpilogue(
      step, context, target_,
      [&](const Step& sums, const CompileContext& own, EpilogueOffer& offer) {
        return std::visit(KernelCompiler{sums, own, target_, offer},
                          sums.primitive);
      });
}

uint64_t CpuDevice::Enter() { return EnterKernelFloatMode(); }

void CpuDevice::Leave(uint64_t token) { RestoreFloatMode(token); }

}  // namespace unified
