#include "exec/run_log.h"

#include <mutex>
#include <string_view>
#include <utility>
#include <vector>

#include "core/status.h"
#include "core/system/log.h"
#include "exec/device_set.h"
#include "graph/graph_function.h"
#include "unified_api/casting.h"
#include "unified_api/debugging.h"
#include "unified_api/eager_context.h"

namespace unified {

void RunLog::Enable(Subject subject, bool enabled) {
  if (enabled) {
    subjects_ |= subject;
    return;
  }
  subjects_ &= ~subject;
  if (subject == kFunctions) Functions(/*clear=*/true);
}

std::vector<FunctionPtr> RunLog::Functions(bool clear) {
  const std::lock_guard lock(mutex_);
  if (!clear) return functions_;
  collected_.clear();
  return std::exchange(functions_, {});
}

void RunLog::Note(const AbstractOperation& operation, std::string_view device) {
  if ((subjects_ & kPlacement) != 0) {
    Log(Cat("Executing op ", operation.type(), " in device ", device));
  }
  if (operation.callee() == nullptr) return;
  const auto* callee = dyn_cast<GraphFunction>(operation.callee().get());
  if (callee != nullptr && callee->is_closed()) Collect(operation.callee());
}

void RunLog::Collect(const FunctionPtr& function) {
  const std::lock_guard lock(mutex_);
  if ((subjects_ & kFunctions) == 0) return;
  if (collected_.insert(function.get()).second) functions_.push_back(function);
}

void SetPlacementLogging(EagerContext& context, bool enabled) {
  context.devices().run_log().Enable(RunLog::kPlacement, enabled);
}

void SetFunctionCollection(EagerContext& context, bool enabled) {
  context.devices().run_log().Enable(RunLog::kFunctions, enabled);
}

std::vector<FunctionPtr> CollectedFunctions(EagerContext& context) {
  return context.devices().run_log().Functions(/*clear=*/false);
}

std::vector<FunctionPtr> TakeCollectedFunctions(EagerContext& context) {
  return context.devices().run_log().Functions(/*clear=*/true);
}

}  // namespace unified
