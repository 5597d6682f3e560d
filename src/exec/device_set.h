// The devices of one eager context, each with its executor.

#ifndef UNIFIED_API_SRC_EXEC_DEVICE_SET_H_
#define UNIFIED_API_SRC_EXEC_DEVICE_SET_H_

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/context_gate.h"
#include "core/device_name.h"
#include "core/system/thread_value.h"
#include "exec/device.h"
#include "exec/executor.h"
#include "exec/run_log.h"
#include "unified_api/custom_device.h"
#include "unified_api/eager_context.h"

namespace unified {

// The GPUs that a driver has found.
struct GpuList {
  struct Gpu {
    std::string description;
    int64_t memory_bytes;
    // Takes the device's full name.
    std::function<absl::StatusOr<std::shared_ptr<Device>>(const char*)> open;
  };

  std::vector<Gpu> gpus;
  // Why there are none, or no more.
  std::vector<std::string> reasons;
};

// Thread-safe. Devices are opened when they are first named, and stay.
class DeviceSet {
 public:
  // `find_gpus` is called at most once, when they are first asked for.
  static absl::StatusOr<std::unique_ptr<DeviceSet>> Create(
      const RuntimeOptions& options, std::shared_ptr<Device> cpu,
      std::function<GpuList()> find_gpus);

  // Where ops run that name no device.
  Executor& home() const { return *home_; }
  // The executor of the built-in device that `name` matches best: `near` if it
  // matches at all. Fails if there is none, unless it is a wish, which gives
  // `near`, or placement is soft, which gives `home()`.
  absl::StatusOr<Executor*> Place(const DeviceName& name, Executor& near);
  // The same, but it always fails if there is none.
  absl::StatusOr<Executor*> Find(const DeviceName& name, Executor& near);
  // The custom device that `name` matches, or null.
  CustomDevice* FindCustom(const DeviceName& name) const;
  // The custom device of one of its tensors; fails if it is another context's.
  absl::StatusOr<CustomDevice*> OwnerOf(const CustomDeviceTensor& tensor) const;

  // The executors that have been used.
  std::vector<Executor*> executors() const;
  std::vector<DeviceInfo> List();
  std::vector<std::string> ExplainMissingGpus();

  // Logical CPUs can be added, but not taken away once they have been used.
  absl::Status SetCpuCount(int count);
  absl::Status RegisterCustom(std::string_view name,
                              std::shared_ptr<CustomDevice> device);

  // For work in the background, which the context's end must wait for.
  const std::shared_ptr<ContextGate>& gate() const { return gate_; }
  // Closes the gate first.
  void DropCustomDevices();

  const Limits& limits() const { return *limits_; }
  RunLog& run_log() { return run_log_; }

  void set_soft_placement(bool is_soft) { soft_placement_ = is_soft; }
  // That of this thread, if it has its own.
  CopyPolicy copy_policy() const;
  void SetCopyPolicyOfThread(CopyPolicy policy);

  // Whether no op has put `tensor` anywhere but on the first CPU.
  static bool IsOnFirstCpu(const EagerTensor& tensor) {
    return tensor.device_ == nullptr &&
           !tensor.array().buffer()->is_on_device();
  }
  // Notes on a new tensor that `executor` made it.
  static void Stamp(EagerTensor& tensor, const Executor& executor) {
    if (!executor.is_first_cpu())
      tensor.device_ = executor.device_name().data();
  }

 private:
  struct Custom {
    DeviceName name;
    std::shared_ptr<CustomDevice> device;
  };

  DeviceSet(const RuntimeOptions& options, std::shared_ptr<Device> cpu,
            std::function<GpuList()> find_gpus);

  // These need the lock. The first gives null if there is no such device.
  absl::StatusOr<Executor*> Open(std::string_view type, int id);
  const GpuList& Gpus();
  absl::Status NoSuchDevice(const DeviceName& name);
  absl::StatusOr<Executor*> Match(const DeviceName& name, Executor& near);

  const std::shared_ptr<Device> cpu_;
  const bool optimizes_;
  const CopyPolicy copy_policy_;
  const std::function<GpuList()> find_gpus_;
  std::atomic<bool> soft_placement_;
  const Limits* limits_ = nullptr;
  Executor* home_ = nullptr;
  RunLog run_log_;
  ThreadValue<CopyPolicy> thread_policies_;
  const std::shared_ptr<ContextGate> gate_ = std::make_shared<ContextGate>();

  mutable std::mutex mutex_;
  int cpu_count_ = 1;
  std::optional<GpuList> gpus_;
  // By number; null until it is used.
  std::vector<std::unique_ptr<Executor>> cpu_executors_;
  std::vector<std::unique_ptr<Executor>> gpu_executors_;

  std::vector<Custom> customs_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_EXEC_DEVICE_SET_H_
