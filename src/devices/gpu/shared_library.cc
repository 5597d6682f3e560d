#include "devices/gpu/shared_library.h"

#include <dlfcn.h>

#include <string>
#include <utility>

#include "core/status.h"
#include "core/system/float_mode.h"

namespace unified::gpu {

SharedLibrary::SharedLibrary(std::string file) : file_(std::move(file)) {
  // One that was linked with -ffast-math changes the mode as it is loaded.
  const DefaultFloatMode float_mode;
  handle_ = dlopen(file_.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (handle_ == nullptr) status_ = absl::NotFoundError(dlerror());
}

void* SharedLibrary::FindSymbol(const char* symbol) {
  if (!status_.ok()) return nullptr;
  void* const address = dlsym(handle_, symbol);
  if (address == nullptr) {
    status_ = FailedPrecondition(file_, " is too old: it lacks ", symbol);
  }
  return address;
}

}  // namespace unified::gpu
