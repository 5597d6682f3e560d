#include "parallel/process_group.h"

#include <memory>
#include <mutex>

namespace unified {
namespace {

struct Registration {
  std::mutex mutex;
  std::shared_ptr<ProcessGroup> group;
};

Registration& TheRegistration() {
  static auto* const kRegistration = new Registration();
  return *kRegistration;
}

}  // namespace

std::shared_ptr<ProcessGroup> ProcessGroup::Current() {
  Registration& registration = TheRegistration();
  const std::lock_guard lock(registration.mutex);
  return registration.group;
}

void ProcessGroup::SetCurrent(std::shared_ptr<ProcessGroup> group) {
  Registration& registration = TheRegistration();
  const std::lock_guard lock(registration.mutex);
  registration.group.swap(group);
}

}  // namespace unified
