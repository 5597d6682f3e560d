// The device that runs primitives on a GPU, through either driver.

#ifndef UNIFIED_API_SRC_DEVICES_GPU_GPU_DEVICE_H_
#define UNIFIED_API_SRC_DEVICES_GPU_GPU_DEVICE_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/memory/device_memory.h"
#include "devices/gpu/dialect.h"
#include "devices/gpu/driver.h"
#include "exec/device.h"

namespace unified::gpu {

// Kernels that values can make fail write to a report, which starts as zeros.
// They have failed if any of its words is not 0.
using Report = std::array<int64_t, 4>;

// A kernel's operands are addresses of the driver's, and its `device` is this.
class GpuDevice final : public Device {
 public:
  // `name` must last as long as the process.
  GpuDevice(std::shared_ptr<Driver> driver, const char* name,
            std::shared_ptr<Device> host);
  ~GpuDevice() override;

  static GpuDevice& Of(Device& device) {
    return static_cast<GpuDevice&>(device);
  }

  Driver& driver() const { return *driver_; }

  // Compiles each text once. A kernel does this when it is made, or when it
  // first needs a variant.
  absl::StatusOr<std::shared_ptr<const Module>> Load(
      const KernelSource& source);
  // As the driver's, but counted.
  absl::Status Launch(const Module& module, const Grid& grid,
                      absl::Span<const void* const> buffers,
                      absl::Span<const int64_t> ints);
  absl::Status Gemm(const GemmCall& call);

  // Memory for a kernel's own use. It may be dropped right after the launch.
  absl::StatusOr<Array> Scratch(size_t bytes);
  static void* AddressOf(const Array& array) {
    return DeviceBuffer::Of(array)->address();
  }

  // The address of a new Report, which this thread's next Settle reads.
  // `explain` then gives the error of the step with this `origin`. Later
  // kernels run meanwhile, so a failing one must leave harmless values.
  absl::StatusOr<void*> NewReport(
      int origin, std::function<absl::Status(const Report&)> explain);

  int64_t plan_key() const override { return plan_key_; }
  bool Supports(const Step& step) const override;
  absl::StatusOr<std::unique_ptr<Kernel>> Compile(
      const Step& step, const CompileContext& context) override;
  absl::StatusOr<std::unique_ptr<Kernel>> CompileFused(
      const FusedStep& step, const CompileContext& context) override;
  absl::Status Settle(int& failed_origin) override;
  int64_t num_launches() const override { return launches_; }
  uint64_t Enter() override { return host().Enter(); }
  void Leave(uint64_t token) override { host().Leave(token); }

 private:
  std::shared_ptr<Driver> driver_;
  const int64_t plan_key_;
  std::atomic<int64_t> launches_ = 0;
  std::mutex modules_mutex_;
  absl::flat_hash_map<std::string, std::shared_ptr<const Module>> modules_;
};

}  // namespace unified::gpu

#endif  // UNIFIED_API_SRC_DEVICES_GPU_GPU_DEVICE_H_
