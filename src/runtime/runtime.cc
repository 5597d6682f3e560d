#include "unified_api/runtime.h"

#include <memory>
#include <utility>

#include "core/status.h"
#include "core/variable_state.h"
#include "devices/cpu/cpu_device.h"
#include "exec/executor.h"
#include "unified_api/error.h"

namespace unified {

absl::StatusOr<std::unique_ptr<EagerContext>> EagerContext::Create(
    const RuntimeOptions& options) {
  UNIFIED_RETURN_IF_ERROR(OpRegistry::Global().status());
  UNIFIED_ASSIGN_OR_RETURN(std::unique_ptr<CpuDevice> device,
                           CpuDevice::Create(options));
  UNIFIED_ASSIGN_OR_RETURN(Array random_state, NewRandomState(options.seed));
  return std::make_unique<EagerContext>(
      std::make_unique<Executor>(std::move(device), options.optimize),
      MakeRef<EagerTensor>(std::move(random_state)));
}

Runtime::Runtime(const RuntimeOptions& options)
    : context_(OrThrow(EagerContext::Create(options))), scope_(*context_) {}

}  // namespace unified
