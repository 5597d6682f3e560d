#include "devices/gpu/opencl/host_guard.h"

#include <dlfcn.h>

#include <cfenv>
#include <csignal>
#include <iterator>
#include <string_view>

namespace unified::gpu::opencl {
namespace {

// Another thread of the host may have set a handler meanwhile, which stays.
bool IsIntruder(const struct sigaction& action) {
  Dl_info place = {};
  if (dladdr(reinterpret_cast<void*>(action.sa_handler), &place) == 0) {
    return false;
  }
  const std::string_view path = place.dli_fname;
  const std::string_view file = path.substr(path.rfind('/') + 1);
  return file.starts_with("libpocl") || file.starts_with("libLLVM");
}

}  // namespace

HostGuard::HostGuard() {
  std::fegetenv(&float_mode_);
  std::fesetenv(FE_DFL_ENV);
  sigaltstack(nullptr, &signal_stack_);
  for (int number = 1; number < std::ssize(handlers_); ++number) {
    sigaction(number, nullptr, &handlers_[number]);
  }
}

HostGuard::~HostGuard() {
  for (int number = 1; number < std::ssize(handlers_); ++number) {
    const struct sigaction& before = handlers_[number];
    struct sigaction now = {};
    sigaction(number, nullptr, &now);
    if (now.sa_handler != before.sa_handler && IsIntruder(now)) {
      sigaction(number, &before, nullptr);
    }
  }
  sigaltstack(&signal_stack_, nullptr);
  std::fesetenv(&float_mode_);
}

}  // namespace unified::gpu::opencl
