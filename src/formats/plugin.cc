#include "formats/plugin.h"

#include <dlfcn.h>

#include <array>
#include <climits>
#include <map>
#include <mutex>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "core/status.h"
#include "core/system/float_mode.h"
#include "custom/registrations.h"
#include "formats/byte_source.h"
#include "formats/file.h"
#include "formats/folder.h"
#include "unified_api/custom_op.h"
#include "unified_api/error.h"

namespace unified {
namespace {

constexpr const char* kCppEntry = "UnifiedPluginMain";
constexpr const char* kCEntry = "TF_InitKernel";

// Where src/c_api/CMakeLists.txt puts the plugin host, beside libunified_api.
constexpr const char* kHostFolder = "/unified_api/plugin_host/";
constexpr std::array kCLibraries = {"libtensorflow.so.2",
                                    "libtensorflow_framework.so.2"};

struct Loader {
  // A plugin may load another.
  std::recursive_mutex mutex;
  std::map<void*, absl::StatusOr<Plugin>> plugins;
  bool has_host = false;
};

Loader& TheLoader() {
  static auto* const loader = new Loader;
  return *loader;
}

absl::StatusOr<void*> OpenLibrary(const std::string& file, int scope) {
  // One that was linked with -ffast-math changes the mode as it is loaded.
  const DefaultFloatMode float_mode;
  UNIFIED_RETURN_IF_ERROR(CheckPath(file));
  // The loader would wait for a pipe's writer.
  if (file.find('/') != std::string::npos && Exists(file)) {
    UNIFIED_RETURN_IF_ERROR(ByteSource::Open(file).status());
  }
  if (void* library = dlopen(file.c_str(), RTLD_NOW | scope)) return library;
  std::string_view reason = dlerror();
  if (reason.starts_with(file + ": ")) reason.remove_prefix(file.size() + 2);
  return NotFound(reason);
}

// The answer is needed before it is loaded. The names that a library imports
// are plain text in it, and a chance match only loads the host in vain.
bool CallsCApi(const std::string& file) {
  const absl::StatusOr<std::string> bytes = ReadRegularFile(file);
  return bytes.ok() &&
         (bytes->find("TF_RegisterOpDefinition") != std::string::npos ||
          bytes->find("TF_RegisterKernelBuilder") != std::string::npos);
}

// Of this library, as it was when that was loaded.
absl::StatusOr<std::string> OwnFolder() {
  Dl_info info;
  void* self = nullptr;
  std::array<char, PATH_MAX> folder = {};
  if (dladdr1(kHostFolder, &info, &self, RTLD_DL_LINKMAP) != 0 &&
      dlinfo(self, RTLD_DI_ORIGIN, folder.data()) == 0) {
    return folder.data();
  }
  return NotFound("the folder of libunified_api is not known");
}

// A plugin would bring libunified_api.so along, and register its ops there.
absl::Status CheckIsSharedLibrary() {
  Dl_info info;
  if (dladdr(kHostFolder, &info) != 0) {
    const std::string_view file = info.dli_fname;
    if (file.substr(file.rfind('/') + 1).starts_with("libunified_api.so")) {
      return absl::OkStatus();
    }
  }
  return FailedPrecondition(
      "this program links unified_api statically, so it would not see what a "
      "shared library registers; link unified_api::shared, or compile that "
      "library's sources into the program");
}

absl::Status OpenPluginHost() {
  Loader& loader = TheLoader();
  const std::lock_guard lock(loader.mutex);
  if (loader.has_host) return absl::OkStatus();
  for (const char* name : kCLibraries) {
    if (void* other = dlopen(name, RTLD_LAZY | RTLD_NOLOAD)) {
      dlclose(other);
      return FailedPrecondition(
          "it is written against the C library, and this process has ", name,
          ", whose ops the C++ API cannot see; load it with TF_LoadLibrary");
    }
  }
  UNIFIED_ASSIGN_OR_RETURN(const std::string folder, OwnFolder());
  for (const char* name : kCLibraries) {
    const std::string file = Cat(folder, kHostFolder, name);
    // Global, for plugins that leave the C functions to whoever loads them.
    UNIFIED_RETURN_IF_ERROR(
        Annotate(OpenLibrary(file, RTLD_GLOBAL).status(),
                 "a plugin written in C needs " + Quoted(file)));
  }
  loader.has_host = true;
  return absl::OkStatus();
}

absl::Status CallIfDefined(void* library, const char* name) {
  void* const function = dlsym(library, name);
  if (function == nullptr) return absl::OkStatus();
  return Try(reinterpret_cast<void (*)()>(function));
}

// `start` is called the first time, once the static initialisers have run.
absl::StatusOr<const Plugin*> Open(
    const std::string& file,
    absl::FunctionRef<absl::Status(void*, const Registrations&)> start) {
  Loader& loader = TheLoader();
  const std::lock_guard lock(loader.mutex);
  Registrations added;
  UNIFIED_ASSIGN_OR_RETURN(void* const library, OpenLibrary(file, RTLD_LOCAL));
  const auto [entry, is_new] = loader.plugins.try_emplace(
      library, FailedPrecondition("it loads itself"));
  absl::StatusOr<Plugin>& plugin = entry->second;
  if (is_new) {
    const absl::Status started = start(library, added);
    if (!added.status().ok()) {
      plugin = added.status();
    } else if (!started.ok()) {
      plugin = started;
    } else {
      plugin = Plugin{library, added.ops(), added.has_kernels()};
    }
  }
  if (!plugin.ok()) return plugin.status();
  return &*plugin;
}

absl::StatusOr<std::vector<std::string>> OpsOfPlugin(const std::string& path) {
  UNIFIED_ASSIGN_OR_RETURN(const Plugin* plugin, OpenPlugin(path));
  if (plugin->ops.empty() && !plugin->has_kernels &&
      dlsym(plugin->library, kCppEntry) == nullptr) {
    return NotFound("it defines no ", kCppEntry,
                    ", and registers no op or kernel");
  }
  std::vector<std::string> names;
  for (const OpRecord* op : plugin->ops) names.push_back(op->name());
  return names;
}

}  // namespace

absl::StatusOr<const Plugin*> OpenPlugin(const std::string& path) {
  UNIFIED_RETURN_IF_ERROR(CheckIsSharedLibrary());
  // A bare name would be searched for among the system's libraries.
  const std::string file =
      path.find('/') == std::string::npos ? "./" + path : path;
  if (CallsCApi(file)) UNIFIED_RETURN_IF_ERROR(OpenPluginHost());
  return Open(file, [](void* library, const Registrations& added) {
    // Its static initialisers may have called that already.
    if (!added.has_kernels()) {
      UNIFIED_RETURN_IF_ERROR(CallIfDefined(library, kCEntry));
    }
    return CallIfDefined(library, kCppEntry);
  });
}

absl::StatusOr<const Plugin*> OpenPluginFromC(const std::string& name) {
  return Open(name, [](void* library, const Registrations&) {
    if (dlsym(library, kCppEntry) == nullptr) return absl::OkStatus();
    return FailedPrecondition(
        "it is written against libunified_api, whose ops the C library cannot "
        "see; load it with unified::LoadPlugin");
  });
}

std::vector<std::string> LoadPlugin(const std::string& path) {
  absl::StatusOr<std::vector<std::string>> ops = OpsOfPlugin(path);
  OrThrow(Annotate(ops.status(), "cannot load the plugin " + Quoted(path)));
  return *std::move(ops);
}

}  // namespace unified
