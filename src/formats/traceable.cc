#include "unified_api/traceable.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <mutex>

#include "core/status.h"
#include "formats/file.h"
#include "formats/plugin.h"

namespace unified {
namespace {

struct Registry {
  std::mutex mutex;
  std::vector<const Traceable*> functions;
};

// Never destroyed, since libraries may be unloaded after this one's statics.
Registry& TheRegistry() {
  static auto* const registry = new Registry;
  return *registry;
}

absl::StatusOr<const link_map*> Load(const std::string& path) {
  // Its functions may use ops of its own.
  UNIFIED_ASSIGN_OR_RETURN(const Plugin* plugin, OpenPlugin(path));
  link_map* map = nullptr;
  if (dlinfo(plugin->library, RTLD_DI_LINKMAP, &map) == 0) return map;
  return Internal(dlerror());
}

bool LiesIn(const link_map* library, const Traceable* function) {
  Dl_info info;
  void* owner = nullptr;
  return dladdr1(function, &info, &owner, RTLD_DL_LINKMAP) != 0 &&
         owner == library;
}

std::vector<const Traceable*> AllFunctions() {
  const std::lock_guard lock(TheRegistry().mutex);
  return TheRegistry().functions;
}

absl::StatusOr<std::vector<const Traceable*>> FunctionsOf(
    const std::string& path) {
  UNIFIED_ASSIGN_OR_RETURN(const link_map* library, Load(path));
  std::vector<const Traceable*> functions = AllFunctions();
  std::erase_if(functions, [&](const Traceable* function) {
    return !LiesIn(library, function);
  });
  if (functions.empty()) {
    return NotFound("it registers no function with UNIFIED_TRACEABLE");
  }
  std::ranges::sort(functions, {}, &Traceable::name);
  const auto twin = std::ranges::adjacent_find(functions, {}, &Traceable::name);
  if (twin != functions.end()) {
    return InvalidArgument("it registers two functions named ",
                           Quoted((*twin)->name()));
  }
  return functions;
}

}  // namespace

Traceable::Traceable(std::string_view name, Tracer tracer)
    : name_(name), tracer_(tracer) {
  const std::lock_guard lock(TheRegistry().mutex);
  TheRegistry().functions.push_back(this);
}

Traceable::~Traceable() {
  const std::lock_guard lock(TheRegistry().mutex);
  std::erase(TheRegistry().functions, this);
}

std::vector<const Traceable*> Traceable::LoadLibrary(const std::string& path) {
  return OrThrow(WhileReading(path, FunctionsOf(path)));
}

}  // namespace unified
