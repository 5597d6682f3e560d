#include "exec/device_set.h"

#include <algorithm>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/limits.h"
#include "core/status.h"

namespace unified {
namespace {

constexpr int kMostCpus = 4096;

bool Matches(const DeviceName& pattern, std::string_view full_name) {
  if (!pattern.type) return true;
  const std::string part = Cat("/device:", *pattern.type, ":");
  return pattern.id ? full_name.ends_with(Cat(part, *pattern.id))
                    : full_name.find(part) != std::string_view::npos;
}

}  // namespace

absl::StatusOr<std::unique_ptr<DeviceSet>> DeviceSet::Create(
    const RuntimeOptions& options, std::shared_ptr<Device> cpu,
    std::function<GpuList()> find_gpus) {
  std::unique_ptr<DeviceSet> devices(
      new DeviceSet(options, std::move(cpu), std::move(find_gpus)));
  UNIFIED_ASSIGN_OR_RETURN(devices->limits_, ResolveLimits(options.limits));
  UNIFIED_RETURN_IF_ERROR(devices->SetCpuCount(options.cpu_devices));
  UNIFIED_ASSIGN_OR_RETURN(const DeviceName name,
                           DeviceName::Parse(options.device));
  UNIFIED_ASSIGN_OR_RETURN(devices->home_, devices->Open(kCpuType, 0));
  UNIFIED_ASSIGN_OR_RETURN(devices->home_,
                           devices->Place(name, devices->home()));
  return devices;
}

DeviceSet::DeviceSet(const RuntimeOptions& options, std::shared_ptr<Device> cpu,
                     std::function<GpuList()> find_gpus)
    : cpu_(std::move(cpu)),
      optimizes_(options.optimize),
      copy_policy_(options.copy_policy),
      find_gpus_(std::move(find_gpus)),
      soft_placement_(options.soft_placement) {}

absl::StatusOr<Executor*> DeviceSet::Place(const DeviceName& name,
                                           Executor& near) {
  const std::lock_guard lock(mutex_);
  UNIFIED_ASSIGN_OR_RETURN(Executor * found, Match(name, near));
  if (found != nullptr) return found;
  if (name.is_wish) return &near;
  if (soft_placement_ && name.is_local()) return home_;
  return NoSuchDevice(name);
}

absl::StatusOr<Executor*> DeviceSet::Find(const DeviceName& name,
                                          Executor& near) {
  const std::lock_guard lock(mutex_);
  UNIFIED_ASSIGN_OR_RETURN(Executor * found, Match(name, near));
  if (found != nullptr) return found;
  return NoSuchDevice(name);
}

absl::StatusOr<Executor*> DeviceSet::Match(const DeviceName& name,
                                           Executor& near) {
  if (!name.is_local()) return nullptr;
  if (!name.type) return &near;
  if (!name.id && Matches(name, near.device_name())) return &near;
  return Open(*name.type, name.id.value_or(0));
}

absl::StatusOr<Executor*> DeviceSet::Open(std::string_view type, int id) {
  const bool is_cpu = type == kCpuType;
  if (!is_cpu && type != kGpuType) return nullptr;
  if (id >= (is_cpu ? cpu_count_ : std::ssize(Gpus().gpus))) return nullptr;
  auto& executors = is_cpu ? cpu_executors_ : gpu_executors_;
  if (id >= std::ssize(executors)) executors.resize(id + 1);
  if (executors[id] == nullptr) {
    const char* const name = DeviceName::OfLocal(type, id);
    absl::StatusOr<std::shared_ptr<Device>> device =
        is_cpu ? cpu_ : Gpus().gpus[id].open(name);
    if (!device.ok()) return Annotate(device.status(), Cat("opening ", name));
    executors[id] =
        std::make_unique<Executor>(*std::move(device), optimizes_, name, this);
  }
  return executors[id].get();
}

const GpuList& DeviceSet::Gpus() {
  if (!gpus_) gpus_ = find_gpus_();
  return *gpus_;
}

absl::Status DeviceSet::NoSuchDevice(const DeviceName& name) {
  std::string message = Cat("there is no device ", Quoted(name.text));
  if (!name.is_local()) {
    message += "; all are in '/job:localhost/replica:0/task:0'";
  } else if (name.type == kCpuType) {
    message += "; the runtime has " + Count(cpu_count_, "CPU device");
  } else if (name.type == kGpuType) {
    message += "; the runtime has " + Count(Gpus().gpus.size(), "GPU");
    for (const std::string& reason : Gpus().reasons) message += "; " + reason;
  } else {
    message += "; the types are CPU, GPU and those of custom devices";
  }
  return InvalidArgument(message);
}

CustomDevice* DeviceSet::FindCustom(const DeviceName& name) const {
  const std::lock_guard lock(mutex_);
  if (!name.type) return nullptr;
  for (const auto& [own, device] : customs_) {
    // A bare "CPU" or "GPU" means a built-in one.
    const bool may_omit_id = name.type != kCpuType && name.type != kGpuType;
    if (name.type == own.type && (name.id || may_omit_id) &&
        name.Within(own).text == own.text) {
      return device.get();
    }
  }
  return nullptr;
}

absl::StatusOr<CustomDevice*> DeviceSet::OwnerOf(
    const CustomDeviceTensor& tensor) const {
  UNIFIED_ASSIGN_OR_RETURN(const DeviceName name,
                           DeviceName::Parse(tensor.device_name()));
  if (CustomDevice* device = FindCustom(name)) return device;
  return InvalidArgument("the tensor is on ", Quoted(tensor.device_name()),
                         ", which is not a device of this context");
}

std::vector<Executor*> DeviceSet::executors() const {
  const std::lock_guard lock(mutex_);
  std::vector<Executor*> all;
  for (const auto* executors : {&cpu_executors_, &gpu_executors_}) {
    for (const auto& executor : *executors) {
      if (executor != nullptr) all.push_back(executor.get());
    }
  }
  return all;
}

std::vector<DeviceInfo> DeviceSet::List() {
  const std::lock_guard lock(mutex_);
  std::vector<DeviceInfo> all;
  all.reserve(cpu_count_);
  for (int id = 0; id < cpu_count_; ++id) {
    all.push_back({DeviceName::OfLocal(kCpuType, id), kCpuType});
  }
  for (int id = 0; const GpuList::Gpu& gpu : Gpus().gpus) {
    all.push_back({DeviceName::OfLocal(kGpuType, id++), kGpuType,
                   gpu.description, gpu.memory_bytes});
  }
  for (const Custom& custom : customs_) {
    all.push_back({custom.name.text, custom.name.type.value_or("")});
  }
  return all;
}

std::vector<std::string> DeviceSet::ExplainMissingGpus() {
  const std::lock_guard lock(mutex_);
  return Gpus().reasons;
}

absl::Status DeviceSet::SetCpuCount(int count) {
  const std::lock_guard lock(mutex_);
  if (count < 1 || count > kMostCpus) {
    return InvalidArgument("there can be 1 to ", kMostCpus,
                           " CPU devices, not ", count);
  }
  if (count < std::ssize(cpu_executors_)) {
    return FailedPrecondition(
        "there cannot be only ", Count(count, "CPU device"), ", since ",
        cpu_executors_.back()->device_name(), " has been used");
  }
  cpu_count_ = count;
  return absl::OkStatus();
}

absl::Status DeviceSet::RegisterCustom(std::string_view name,
                                       std::shared_ptr<CustomDevice> device) {
  if (device == nullptr) return InvalidArgument("the custom device is null");
  UNIFIED_ASSIGN_OR_RETURN(const DeviceName given, DeviceName::Parse(name));
  if (!given.type || !given.id) {
    return InvalidArgument(
        "the name of a custom device needs a type and a "
        "number, as in 'CUSTOM:0', which ",
        Quoted(name), " lacks");
  }
  DeviceName full = given.Within({.job = "localhost", .replica = 0, .task = 0});
  const std::lock_guard lock(mutex_);
  const bool is_built_in =
      full.is_local() &&
      ((full.type == kCpuType && *given.id < cpu_count_) ||
       (full.type == kGpuType && *given.id < std::ssize(Gpus().gpus)));
  if (is_built_in || std::ranges::any_of(customs_, [&](const Custom& other) {
        return other.name.text == full.text;
      })) {
    return absl::AlreadyExistsError(
        Cat("there already is a device ", Quoted(full.text)));
  }
  customs_.push_back({std::move(full), std::move(device)});
  return absl::OkStatus();
}

void DeviceSet::DropCustomDevices() {
  gate_->Close();
  std::vector<Custom> dropped;
  const std::lock_guard lock(mutex_);
  dropped.swap(customs_);
}

CopyPolicy DeviceSet::copy_policy() const {
  return thread_policies_.Get(copy_policy_);
}

void DeviceSet::SetCopyPolicyOfThread(CopyPolicy policy) {
  thread_policies_.Set(policy);
}

}  // namespace unified
