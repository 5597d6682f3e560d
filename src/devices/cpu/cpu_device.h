// The device that runs primitives on the host's cores.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_CPU_DEVICE_H_
#define UNIFIED_API_SRC_DEVICES_CPU_CPU_DEVICE_H_

#include <algorithm>
#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "devices/cpu/simd.h"
#include "devices/cpu/thread_pool.h"
#include "exec/device.h"

namespace unified {

struct RuntimeOptions;

// Devices with one SIMD target share kernels, whatever their numbers of
// threads. So a kernel is compiled from the target alone, and divides its work
// among threads only when it runs.
class CpuDevice final : public Device {
 public:
  static constexpr int kMaxThreads = 1024;
  // In tasks of the least size. A longer one would be slow to interrupt.
  static constexpr int64_t kLongestTask = 128;

  // Fails if the options cannot be met.
  static absl::StatusOr<std::unique_ptr<CpuDevice>> Create(
      const RuntimeOptions& options);

  // The device that a CPU kernel's Run is given.
  static CpuDevice& Of(Device& device) {
    return static_cast<CpuDevice&>(device);
  }

  // `target` must be supported, and `threads` from 1 to kMaxThreads.
  CpuDevice(SimdTarget target, int threads) : target_(target), pool_(threads) {}

  SimdTarget target() const { return target_; }
  int threads() const { return pool_.threads(); }

  // See ThreadPool. A task should be worth a few microseconds.
  void ParallelFor(int64_t count, ThreadPool::Task task) {
    pool_.ParallelFor(count, task);
  }

  // Into how many tasks to cut work that is worth `most` of the least size.
  int64_t TasksFor(int64_t most, int64_t per_thread) const {
    return std::min(most,
                    std::max(threads() * per_thread, most / kLongestTask));
  }

  int64_t plan_key() const override { return static_cast<int64_t>(target_); }
  absl::StatusOr<std::unique_ptr<Kernel>> Compile(
      const Step& step, const CompileContext& context) override;
  absl::StatusOr<std::unique_ptr<Kernel>> CompileFused(
      const FusedStep& step, const CompileContext& context) override;
  uint64_t Enter() override;
  void Leave(uint64_t token) override;

 private:
  SimdTarget target_;
  ThreadPool pool_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_DEVICES_CPU_CPU_DEVICE_H_
