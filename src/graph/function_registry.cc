#include "graph/function_registry.h"

#include <mutex>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/status.h"
#include "graph/function_def.h"
#include "graph/recursion.h"

namespace unified {

absl::Status FunctionRegistry::Register(FunctionPtr function) {
  UNIFIED_ASSIGN_OR_RETURN(const GraphFunctionPtr added,
                           AsGraphFunction(std::move(function)));
  if (OpRegistry::Global().Find(added->name()) != nullptr) {
    return InvalidArgument("cannot register the function ",
                           Quoted(added->name()),
                           ": an op with the same name already exists");
  }
  // Dropped after the lock, as captures may run their owner's code.
  std::vector<Closed> stale;
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = functions_.try_emplace(added->name(), added);
  const GraphFunctionPtr& known = entry->second.original();
  if (is_new) {
    stale.swap(closed_);
    ++version_;
  } else if (known != added && (!SameDefinition(*known, *added) ||
                                known->captures() != added->captures())) {
    return InvalidArgument(
        "cannot register the function ", Quoted(added->name()),
        ": a different function with the same name already exists");
  }
  return absl::OkStatus();
}

absl::Status FunctionRegistry::Remove(std::string_view name) {
  std::vector<Closed> stale;
  GraphFunctionPtr removed;
  const std::lock_guard lock(mutex_);
  const auto entry = functions_.find(name);
  if (entry == functions_.end()) {
    return InvalidArgument("no function named ", Quoted(name),
                           " is registered");
  }
  removed = entry->second.original();
  functions_.erase(entry);
  stale.swap(closed_);
  ++version_;
  return absl::OkStatus();
}

GraphFunctionPtr FunctionRegistry::Find(std::string_view name) const {
  const std::shared_lock lock(mutex_);
  const auto entry = functions_.find(name);
  return entry == functions_.end() ? nullptr : entry->second.Local();
}

std::vector<GraphFunctionPtr> FunctionRegistry::functions() const {
  const std::shared_lock lock(mutex_);
  std::vector<GraphFunctionPtr> all;
  all.reserve(functions_.size());
  for (const auto& [name, function] : functions_)
    all.push_back(function.original());
  return all;
}

absl::StatusOr<GraphFunctionPtr> FunctionRegistry::Close(
    const GraphFunctionPtr& function, const AttrMap& attrs) const {
  if (function->is_closed()) return function;
  int64_t version = 0;
  {
    const std::shared_lock lock(mutex_);
    for (const Closed& closed : closed_) {
      if (closed.original == function && closed.attrs == attrs)
        return closed.copy;
    }
    version = version_;
  }
  UNIFIED_ASSIGN_OR_RETURN(
      GraphFunctionPtr copy,
      SpecializeWithCycles(
          function, attrs, [this](std::string_view name) { return Find(name); },
          /*to_run=*/true));

  constexpr size_t kMostRemembered = 64;
  const std::lock_guard lock(mutex_);
  if (version == version_) {
    if (closed_.size() == kMostRemembered) closed_.erase(closed_.begin());
    closed_.push_back({function, attrs, copy});
  }
  return copy;
}

}  // namespace unified
