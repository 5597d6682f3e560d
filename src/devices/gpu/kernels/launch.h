// A kernel's text together with the sizes that it is launched with.

#ifndef UNIFIED_API_SRC_DEVICES_GPU_KERNELS_LAUNCH_H_
#define UNIFIED_API_SRC_DEVICES_GPU_KERNELS_LAUNCH_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "devices/gpu/dialect.h"
#include "devices/gpu/driver.h"
#include "devices/gpu/gpu_device.h"
#include "exec/device.h"

namespace unified::gpu {

// The size of a group, unless its source says otherwise.
inline constexpr int kGroupSize = 256;
// OpenCL promises 1024 bytes of arguments, of which a buffer takes 16. One more
// buffer may be needed for the ints.
inline constexpr int kMaxBuffers = 63;

// The greatest power of two up to 16 that divides `address`.
inline size_t AlignmentOf(const void* address) {
  const uintptr_t bits = reinterpret_cast<uintptr_t>(address) | 16U;
  return bits & (~bits + 1);
}

struct LaunchSpec {
  void AddInt(std::string name, int64_t value) {
    source.ints.push_back(std::move(name));
    ints.push_back(value);
  }

  KernelSource source;
  Grid grid = {1, 1, 1};
  // The value of each of the source's ints, which may be any number of them.
  std::vector<int64_t> ints = {};
};

// A compiled LaunchSpec, which lacks only the buffers.
class Launch {
 public:
  static absl::StatusOr<Launch> Prepare(GpuDevice& device, LaunchSpec spec);

  absl::Status Run(GpuDevice& device,
                   absl::Span<const void* const> buffers) const;

 private:
  Launch() = default;

  std::shared_ptr<const Module> module_;
  Grid grid_ = {};
  std::vector<int64_t> ints_;
  // Whether the ints are too many for arguments, and go in a buffer.
  bool has_table_ = false;
};

// A kernel of one launch, whose buffers are its operands in their order.
absl::StatusOr<std::unique_ptr<Kernel>> CompileLaunch(LaunchSpec spec,
                                                      GpuDevice& device);

// The launches among which a kernel chooses as it runs, say by the alignment of
// its operands. Each is compiled when it is first chosen. Thread-safe.
class LaunchVariants {
 public:
  absl::Status Run(GpuDevice& device, uint64_t key,
                   absl::FunctionRef<LaunchSpec()> describe,
                   absl::Span<const void* const> buffers) const;

 private:
  mutable std::mutex mutex_;
  mutable std::map<uint64_t, Launch> launches_;
};

}  // namespace unified::gpu

#endif  // UNIFIED_API_SRC_DEVICES_GPU_KERNELS_LAUNCH_H_
