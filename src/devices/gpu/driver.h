// What the GPU device needs of CUDA or of OpenCL.

#ifndef UNIFIED_API_SRC_DEVICES_GPU_DRIVER_H_
#define UNIFIED_API_SRC_DEVICES_GPU_DRIVER_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/memory/device_memory.h"
#include "devices/gpu/dialect.h"
#include "unified_api/dtype.h"

namespace unified::gpu {

struct DriverInfo {
  Api api;
  // For people, as "NVIDIA H100, CUDA 13.0".
  std::string description;
  int64_t memory_bytes;
  bool has_double;
  // CUDA's number of the device.
  int ordinal = 0;
};

// A compiled KernelSource. It may outlive its driver, and is useless then.
class Module {
 public:
  virtual ~Module() = default;
};

// How many work-groups there are: under 2^31 along x, and under 2^16 along y
// and z. None is 0.
using Grid = std::array<int64_t, 3>;

// C = A B for each of `batch` items. All three are dense and row-major.
struct GemmCall {
  static constexpr uintptr_t kAlignment = 256;

  DType dtype;
  int64_t batch, m, n, k;
  const void* a;
  const void* b;
  void* c;
};

// One GPU with one queue. Thread-safe.
class Driver : public MemoryDriver {
 public:
  virtual const DriverInfo& info() const = 0;

  // Compiles `text`, which is Render(source, info().api), or takes it from the
  // cache on disk.
  virtual absl::StatusOr<std::shared_ptr<const Module>> Load(
      const KernelSource& source, const std::string& text) = 0;

  // Does not wait. The arguments are as the source lists them.
  virtual absl::Status Launch(const Module& module, const Grid& grid,
                              absl::Span<const void* const> buffers,
                              absl::Span<const int64_t> ints) = 0;

  // Sets `size` bytes to 0. Does not wait.
  virtual absl::Status Clear(void* address, size_t size) = 0;

  // Whether a vendor's library multiplies matrices of `dtype`. It picks the
  // order of its sums by layout and alignment too, so it takes only operands
  // that are aligned to GemmCall::kAlignment and not empty.
  virtual bool HasGemm(DType /*dtype*/) { return false; }
  virtual absl::Status Gemm(const GemmCall& /*call*/) {
    return absl::UnimplementedError("this driver has no library for products");
  }

  // Waits for all work, and lets another library use the block at `address`. It
  // stays, even if it is freed, until the result is dropped.
  virtual absl::StatusOr<std::shared_ptr<void>> Lend(void* /*address*/) {
    return absl::UnimplementedError("only CUDA memory can be shared");
  }
  // Checks that another library's `size` bytes are on this GPU, and waits for
  // the work that may be filling them.
  virtual absl::Status Accept(const void* /*address*/, size_t /*size*/) {
    return absl::UnimplementedError("only CUDA memory can be shared");
  }
};

}  // namespace unified::gpu

#endif  // UNIFIED_API_SRC_DEVICES_GPU_DRIVER_H_
