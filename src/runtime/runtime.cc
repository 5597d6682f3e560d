#include "unified_api/runtime.h"

#include <memory>
#include <utility>

#include "core/exceptions.h"
#include "core/status.h"
#include "core/variable_state.h"
#include "devices/cpu/cpu_device.h"
#include "devices/gpu/discovery.h"
#include "devices/gpu/gpu_device.h"
#include "exec/device_set.h"
#include "unified_api/error.h"

namespace unified {

namespace {

GpuList ListGpus(const RuntimeOptions& options,
                 const std::shared_ptr<Device>& cpu) {
  gpu::Discovery found = gpu::FindGpus(options);
  GpuList list = {.reasons = std::move(found.reasons)};
  for (gpu::FoundGpu& gpu : found.gpus) {
    const auto open =
        [cpu, open_driver = std::move(gpu.open)](
            const char* name) -> absl::StatusOr<std::shared_ptr<Device>> {
      UNIFIED_ASSIGN_OR_RETURN(auto driver, open_driver());
      return std::make_shared<gpu::GpuDevice>(std::move(driver), name, cpu);
    };
    list.gpus.push_back({gpu.info.description, gpu.info.memory_bytes, open});
  }
  return list;
}

}  // namespace

absl::StatusOr<std::unique_ptr<EagerContext>> EagerContext::Create(
    const RuntimeOptions& options) try {
  UNIFIED_RETURN_IF_ERROR(OpRegistry::Global().status());
  UNIFIED_RETURN_IF_ERROR(gpu::CheckGpuOption(options));
  UNIFIED_ASSIGN_OR_RETURN(const std::shared_ptr<Device> cpu,
                           CpuDevice::Create(options));
  UNIFIED_ASSIGN_OR_RETURN(std::unique_ptr<DeviceSet> devices,
                           DeviceSet::Create(options, cpu, [options, cpu] {
                             return ListGpus(options, cpu);
                           }));
  UNIFIED_ASSIGN_OR_RETURN(Array random_state, NewRandomState(options.seed));
  return std::unique_ptr<EagerContext>(new EagerContext(
      std::move(devices), MakeRef<EagerTensor>(std::move(random_state))));
} catch (...) {
  return StatusOfCurrentException();
}

Runtime::Runtime(const RuntimeOptions& options)
    : context_(OrThrow(EagerContext::Create(options))), scope_(*context_) {}

}  // namespace unified
