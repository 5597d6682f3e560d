// The tracing engines of the process, by name.

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/exceptions.h"
#include "core/status.h"
#include "unified_api/error.h"
#include "unified_api/graph_context.h"
#include "unified_api/tracing_context.h"

namespace unified {
namespace {

struct Engines {
  std::mutex mutex;
  // Never erased from, so a pointer to an engine stays good without the lock.
  std::map<std::string, TracingEngine, std::less<>> by_name = {
      {"graphdef", GraphContext::Create}};
  const TracingEngine* chosen = &by_name.begin()->second;
};

Engines& GlobalEngines() {
  static auto* const kEngines = new Engines;
  return *kEngines;
}

const TracingEngine& DefaultEngine() {
  Engines& engines = GlobalEngines();
  const std::lock_guard lock(engines.mutex);
  return *engines.chosen;
}

}  // namespace

absl::Status RegisterTracingEngine(std::string_view name,
                                   TracingEngine engine) try {
  if (!engine)
    return InvalidArgument("the tracing engine ", Quoted(name), " is empty");
  Engines& engines = GlobalEngines();
  const std::lock_guard lock(engines.mutex);
  if (engines.by_name.emplace(name, std::move(engine)).second)
    return absl::OkStatus();
  return InvalidArgument("a tracing engine named ", Quoted(name),
                         " is registered already");
} catch (...) {
  return StatusOfCurrentException();
}

absl::Status SetDefaultTracingEngine(std::string_view name) try {
  Engines& engines = GlobalEngines();
  const std::lock_guard lock(engines.mutex);
  const auto engine = engines.by_name.find(name);
  if (engine == engines.by_name.end()) {
    std::vector<std::string_view> names;
    for (const auto& [known, unused] : engines.by_name)
      names.emplace_back(known);
    return InvalidArgument("there is no tracing engine named ", Quoted(name),
                           "; there are: ", Join(names));
  }
  engines.chosen = &engine->second;
  return absl::OkStatus();
} catch (...) {
  return StatusOfCurrentException();
}

absl::StatusOr<std::unique_ptr<TracingContext>> CreateTracingContext(
    std::string_view function_name, AbstractContext* outer) try {
  absl::StatusOr<std::unique_ptr<TracingContext>> context;
  UNIFIED_RETURN_IF_ERROR(
      Try([&] { context = DefaultEngine()(function_name, outer); }));
  if (context.ok() && *context == nullptr)
    return InvalidArgument("the tracing engine gave no context");
  return context;
} catch (...) {
  return StatusOfCurrentException();
}

}  // namespace unified
