// A kernel's CUDA text, compiled for the host.

#ifndef UNIFIED_API_TESTS_DEVICES_GPU_DRIVERS_CUDA_DOUBLE_HOST_KERNEL_H_
#define UNIFIED_API_TESTS_DEVICES_GPU_DRIVERS_CUDA_DOUBLE_HOST_KERNEL_H_

#include <cstdint>
#include <string>

namespace cuda_double {

struct Extent {
  unsigned x, y, z;
};

// Not thread-safe.
class HostKernel {
 public:
  // Compiles each text once. Null if that fails.
  static const HostKernel* Of(const std::string& text, const std::string& name);

  // For each parameter, 'p' for a pointer or 'i' for an integer.
  std::string kinds() const;
  void Run(Extent grid, unsigned threads, const uint64_t* arguments) const;

 private:
  void* library_ = nullptr;
};

}  // namespace cuda_double

#endif  // UNIFIED_API_TESTS_DEVICES_GPU_DRIVERS_CUDA_DOUBLE_HOST_KERNEL_H_
