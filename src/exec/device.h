// What a device gives the executor: a kernel for each primitive step.

#ifndef UNIFIED_API_SRC_EXEC_DEVICE_H_
#define UNIFIED_API_SRC_EXEC_DEVICE_H_

#include <cstdint>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/program/primitives.h"
#include "unified_api/array.h"

namespace unified {

class Device;
class DeviceMemory;
class PackedConstants;
struct FusedStep;

// One step, prepared for its dims and strides. It is immutable, may run on many
// threads at once, and may outlive the device that compiled it.
class Kernel {
 public:
  virtual ~Kernel() = default;

  // `operands` holds the address of element (0, 0, ...) of each input, then of
  // each output. They are aligned for their element type only, and nothing
  // outside the views may be touched. `device` has the compiler's `plan_key()`,
  // and has been entered on this thread.
  virtual absl::Status Run(Device& device, void* const* operands) const = 0;
};

// What is known about a step beyond its views.
struct CompileContext {
  // For each input, the constant that its view looks into, or null. A kernel
  // may prepare a copy of it in another layout.
  absl::Span<const Array* const> constants;
  // Shares such copies among the plans of a function; null for a single op.
  PackedConstants* packed = nullptr;
};

// Thread-safe.
class Device {
 public:
  virtual ~Device() = default;

  // Null for the CPU, whose kernels work on host memory.
  DeviceMemory* memory() const { return memory_.get(); }
  // The CPU, which runs the steps that this device does not.
  Device& host() { return host_ != nullptr ? *host_ : *this; }

  // Equal for devices that can run each other's kernels.
  virtual int64_t plan_key() const = 0;

  // It must not depend on the step's strides, nor change when maps are fused.
  virtual bool Supports(const Step& /*step*/) const { return true; }

  virtual absl::StatusOr<std::unique_ptr<Kernel>> Compile(
      const Step& step, const CompileContext& context) = 0;
  // For a step that has parts. Only the CPU is given any.
  virtual absl::StatusOr<std::unique_ptr<Kernel>> CompileFused(
      const FusedStep& step, const CompileContext& context) = 0;

  // Bracket the kernels that one thread runs, to set the floating-point mode.
  // Leave gets what Enter returned.
  virtual uint64_t Enter() = 0;
  virtual void Leave(uint64_t token) = 0;

  // A GPU's kernels return before they have run. This gives the first failure
  // of those that this thread has begun since, and waits only if one can fail.
  virtual absl::Status Settle(int& /*failed_origin*/) {
    return absl::OkStatus();
  }
  virtual int64_t num_launches() const { return 0; }

 protected:
  Device() = default;
  Device(std::shared_ptr<DeviceMemory> memory, std::shared_ptr<Device> host)
      : memory_(std::move(memory)), host_(std::move(host)) {}

 private:
  std::shared_ptr<DeviceMemory> memory_;
  std::shared_ptr<Device> host_;
};

// Enters a device for the length of a scope.
class EnteredDevice {
 public:
  explicit EnteredDevice(Device& device)
      : device_(device), token_(device.Enter()) {}
  EnteredDevice(const EnteredDevice&) = delete;
  EnteredDevice& operator=(const EnteredDevice&) = delete;
  ~EnteredDevice() { device_.Leave(token_); }

 private:
  Device& device_;
  uint64_t token_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_EXEC_DEVICE_H_
