// A runtime on the GPU under test, and what it has done.

#ifndef UNIFIED_API_TESTS_DEVICES_GPU_GPU_RUNTIME_H_
#define UNIFIED_API_TESTS_DEVICES_GPU_GPU_RUNTIME_H_

#include <cstdlib>

#include "absl/functional/function_ref.h"
#include "unified_api/error.h"
#include "unified_api/runtime.h"

namespace unified {

// OpenCL on the CPU, unless UNIFIED_GPU names a driver.
inline RuntimeOptions OnGpu(const char* device = "GPU:0") {
  return {.device = device,
          .gpu = std::getenv("UNIFIED_GPU") != nullptr ? "" : "opencl:cpu"};
}

inline DeviceStats StatsOf(const Runtime& runtime) {
  return OrThrow(runtime.context().StatsOf("GPU:0"));
}

// What `work` adds to the counts.
inline DeviceStats CostOf(const Runtime& runtime,
                          absl::FunctionRef<void()> work) {
  const DeviceStats before = StatsOf(runtime);
  work();
  const DeviceStats after = StatsOf(runtime);
  return {after.launches - before.launches, after.uploads - before.uploads,
          after.downloads - before.downloads,
          after.bytes_in_use - before.bytes_in_use};
}

}  // namespace unified

#endif  // UNIFIED_API_TESTS_DEVICES_GPU_GPU_RUNTIME_H_
