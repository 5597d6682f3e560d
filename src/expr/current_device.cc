#include "expr/current_device.h"

#include <memory>
#include <string_view>
#include <utility>

#include "unified_api/error.h"
#include "unified_api/scopes.h"

namespace unified {
namespace {

[[gnu::tls_model("initial-exec")]] constinit thread_local DeviceScope* newest =
    nullptr;
// That of the newest scope; null if there is none.
[[gnu::tls_model("initial-exec")]] constinit thread_local const std::shared_ptr<
    const DeviceName>* current = nullptr;

}  // namespace

DeviceScope::DeviceScope(std::string_view name)
    : device_(OrThrow(DeviceName::ParseShared(name))), older_(newest) {
  if (device_ != nullptr && older_ != nullptr && older_->device_ != nullptr) {
    device_ =
        std::make_shared<const DeviceName>(device_->Within(*older_->device_));
  }
  newest = this;
  current = &device_;
}

DeviceScope::~DeviceScope() {
  // Scopes inside objects on the heap need not end in the order they began.
  DeviceScope** link = &newest;
  while (*link != nullptr && *link != this) link = &(*link)->older_;
  if (*link == this) *link = older_;
  current = newest != nullptr ? &newest->device_ : nullptr;
}

std::string_view DeviceScope::Current() {
  if (current == nullptr || *current == nullptr) return {};
  return (*current)->text;
}

std::shared_ptr<const DeviceName> CurrentDevice() {
  return current != nullptr ? *current : nullptr;
}

void PlaceInScope(AbstractOperation& operation) {
  if (current != nullptr) operation.set_device(*current);
}

}  // namespace unified
