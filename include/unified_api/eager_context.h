// The context that runs each op at once.

#ifndef UNIFIED_API_EAGER_CONTEXT_H_
#define UNIFIED_API_EAGER_CONTEXT_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "unified_api/abstract_context.h"
#include "unified_api/limits.h"

namespace unified {

class CustomDevice;
class DeviceSet;
class FunctionRegistry;

// What becomes of an eager op's input that is on another device than the op.
// Strings, resources, variants, the host's scalars and a few integers go
// wherever they are needed.
enum class CopyPolicy : uint8_t {
  kSilent,
  // It is copied, with a line on the standard error.
  kWarn,
  // It is an error: the caller must copy it.
  kExplicit,
};

struct RuntimeOptions {
  // How many threads work on one op, the caller included. With 0, as many as
  // the process has cores. Results do not depend on it.
  int threads = 0;
  // The instruction set of the CPU kernels, such as "AVX2". If it is empty, the
  // environment variable UNIFIED_SIMD names it, or else the best one is taken.
  std::string simd = {};
  // Of the default random generator. One seed gives one stream in every run.
  uint64_t seed = 0;
  // Whether functions are inlined, folded and fused. Results do not depend on
  // it; turn it off to check that, or to time ops one by one.
  bool optimize = true;

  // Where ops run that name no device, such as "GPU:0". If empty, on the CPU.
  std::string device = {};
  // The driver of the GPUs: "cuda", "opencl", "opencl:cpu" or "off". If it is
  // empty, the environment variable UNIFIED_GPU names it, or else the first one
  // that has a real GPU is taken. It is loaded when a GPU is first named.
  std::string gpu = {};
  // Lets cuBLAS round the operands of float products to TF32.
  bool allow_tf32 = false;
  // How many logical CPU devices there are. They share memory and threads.
  int cpu_devices = 1;
  // Whether an op that names a device that is not there runs on `device`.
  bool soft_placement = false;
  CopyPolicy copy_policy = CopyPolicy::kSilent;

  Limits limits = {};
};

struct DeviceInfo {
  // In full, as "/job:localhost/replica:0/task:0/device:GPU:0".
  std::string name;
  // "CPU", "GPU", or that of a custom device.
  std::string type;
  // For people: the make and the driver.
  std::string description = {};
  // 0 if it is not known.
  int64_t memory_bytes = 0;
};

// What a GPU has done for one context. A CPU's are all 0.
struct DeviceStats {
  int64_t launches = 0;
  // Of arrays, between its memory and the host's.
  int64_t uploads = 0;
  int64_t downloads = 0;
  int64_t bytes_in_use = 0;
  int64_t peak_bytes = 0;
};

// Its handles are EagerTensors, or those of its custom devices. Any number of
// threads may share one.
class EagerContext final : public AbstractContext {
 public:
  // Fails if the options cannot be met.
  static absl::StatusOr<std::unique_ptr<EagerContext>> Create(
      const RuntimeOptions& options = {});

  ~EagerContext() override;

  std::unique_ptr<AbstractOperation> CreateOperation() override;
  absl::Status RegisterFunction(FunctionPtr function) override;
  absl::Status RemoveFunction(std::string_view name) override;
  FunctionPtr FindFunction(std::string_view name) const override;
  Handle random_state() override { return random_state_; }

  // Those of its options, with the defaults filled in.
  const Limits& limits() const;

  // Forgets the plans of single ops; they are made again when needed.
  void ClearCaches();

  // The CPUs, the GPUs and the custom devices. This loads the GPUs' driver.
  std::vector<DeviceInfo> ListDevices();
  // A sentence for each GPU driver that was tried and found no device.
  std::vector<std::string> ExplainMissingGpus();
  // The value of `tensor` on the named device, whatever the copy policy.
  absl::StatusOr<Handle> CopyToDevice(const Handle& tensor,
                                      std::string_view device);
  // Waits until the GPUs have done all that they were given.
  absl::Status Synchronize();
  // Fails if there is no such device.
  absl::StatusOr<DeviceStats> StatsOf(std::string_view device);
  // Hands the ops that name `name`, or take its tensors, to `device`. The name
  // needs a type and a number, as in "CUSTOM:0", and must not be taken.
  absl::Status RegisterCustomDevice(std::string_view name,
                                    std::shared_ptr<CustomDevice> device);

  // The library's own record of the devices.
  DeviceSet& devices() const { return *devices_; }

  static bool classof(const AbstractContext* context) {
    return context->kind() == Kind::kEager;
  }

 private:
  friend class EagerOperation;

  EagerContext(std::unique_ptr<DeviceSet> devices, Handle random_state);

  std::unique_ptr<DeviceSet> devices_;
  std::unique_ptr<FunctionRegistry> functions_;
  Handle random_state_;
};

}  // namespace unified

#endif  // UNIFIED_API_EAGER_CONTEXT_H_
