#include "devices/gpu/gpu_device.h"

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "core/status.h"
#include "devices/gpu/kernel_dump.h"
#include "devices/gpu/kernels/kernels.h"
#include "exec/fused_step.h"

namespace unified::gpu {
namespace {

struct PendingReport {
  Array words;
  int origin;
  std::function<absl::Status(const Report&)> explain;
};

// A plan settles before it calls a host kernel, which alone could reach another
// device. So all of these are of one device. It is null between plans, since
// one may run in a destructor after the thread's objects have ended.
constinit thread_local std::vector<PendingReport>* pending_reports = nullptr;

// The CPUs' keys are not negative.
int64_t NewPlanKey() {
  static constinit std::atomic<int64_t> last = 0;
  return --last;
}

bool OnlyMoves(const Primitive& primitive) {
  const auto* scatter = std::get_if<ScatterPrimitive>(&primitive);
  return std::holds_alternative<CopyPrimitive>(primitive) ||
         std::holds_alternative<GatherPrimitive>(primitive) ||
         (scatter != nullptr && scatter->op == ScatterOp::kAssign);
}

}  // namespace

GpuDevice::GpuDevice(std::shared_ptr<Driver> driver, const char* name,
                     std::shared_ptr<Device> host)
    : Device(std::make_shared<DeviceMemory>(driver, name), std::move(host)),
      driver_(std::move(driver)),
      plan_key_(NewPlanKey()) {}

GpuDevice::~GpuDevice() { memory()->Close(); }

absl::StatusOr<std::shared_ptr<const Module>> GpuDevice::Load(
    const KernelSource& source) {
  std::string text = Render(source, driver_->info().api);
  {
    const std::lock_guard lock(modules_mutex_);
    const auto known = modules_.find(text);
    if (known != modules_.end()) return known->second;
  }
  UNIFIED_RETURN_IF_ERROR(DumpKernel(source));
  UNIFIED_ASSIGN_OR_RETURN(std::shared_ptr<const Module> module,
                           driver_->Load(source, text));
  const std::lock_guard lock(modules_mutex_);
  return modules_.try_emplace(std::move(text), std::move(module)).first->second;
}

absl::Status GpuDevice::Launch(const Module& module, const Grid& grid,
                               absl::Span<const void* const> buffers,
                               absl::Span<const int64_t> ints) {
  launches_.fetch_add(1, std::memory_order_relaxed);
  return driver_->Launch(module, grid, buffers, ints);
}

absl::Status GpuDevice::Gemm(const GemmCall& call) {
  launches_.fetch_add(1, std::memory_order_relaxed);
  return driver_->Gemm(call);
}

absl::StatusOr<Array> GpuDevice::Scratch(size_t bytes) {
  return memory()->Allocate(kUInt8, {static_cast<int64_t>(bytes)});
}

absl::StatusOr<void*> GpuDevice::NewReport(
    int origin, std::function<absl::Status(const Report&)> explain) {
  UNIFIED_ASSIGN_OR_RETURN(Array words, Scratch(sizeof(Report)));
  void* const address = AddressOf(words);
  UNIFIED_RETURN_IF_ERROR(driver_->Clear(address, sizeof(Report)));
  if (pending_reports == nullptr)
    pending_reports = new std::vector<PendingReport>;
  pending_reports->push_back({std::move(words), origin, std::move(explain)});
  return address;
}

absl::Status GpuDevice::Settle(int& failed_origin) {
  const std::unique_ptr<std::vector<PendingReport>> reports(
      std::exchange(pending_reports, nullptr));
  if (reports == nullptr) return absl::OkStatus();
  for (const PendingReport& pending : *reports) {
    Report report = {};
    UNIFIED_RETURN_IF_ERROR(driver_->Download(
        report.data(), AddressOf(pending.words), sizeof report));
    if (report != Report{}) {
      failed_origin = pending.origin;
      return pending.explain(report);
    }
  }
  return absl::OkStatus();
}

bool GpuDevice::Supports(const Step& step) const {
  const bool only_moves = OnlyMoves(step.primitive);
  bool is_supported = true;
  ForEachView(step, [&](const View& view) {
    const DType dtype = view.dtype;
    if (IsComplex(dtype)) {
      is_supported &= only_moves;
    } else if (dtype == kDouble) {
      is_supported &= only_moves || driver_->info().has_double;
    } else {
      is_supported &= dtype == kBool || IsInteger(dtype) || IsFloating(dtype);
    }
  });
  return is_supported;
}

absl::StatusOr<std::unique_ptr<Kernel>> GpuDevice::Compile(
    const Step& step, const CompileContext& /*context*/) {
  return std::visit(
      [&]<typename P>(const P& primitive) -> KernelOr {
        if constexpr (std::is_same_v<P, HostPrimitive>) {
          return Internal("a GPU was given a host kernel");
        } else {
          return gpu::Compile(primitive, step, *this);
        }
      },
      step.primitive);
}

absl::StatusOr<std::unique_ptr<Kernel>> GpuDevice::CompileFused(
    const FusedStep& /*step*/, const CompileContext& /*context*/) {
  return Internal("a GPU was given a step that has parts");
}

}  // namespace unified::gpu
