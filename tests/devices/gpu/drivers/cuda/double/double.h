// A stand-in for NVIDIA's driver, NVRTC and cuBLAS, for tests of the host code.
//
// It does a stream's work as late as CUDA may: when the host waits for it. It
// runs kernels by compiling their CUDA text for the host. It notes each call
// that CUDA would refuse, or that would be a race there. It shows nothing about
// cubins or speed.

#ifndef UNIFIED_API_TESTS_DEVICES_GPU_DRIVERS_CUDA_DOUBLE_DOUBLE_H_
#define UNIFIED_API_TESTS_DEVICES_GPU_DRIVERS_CUDA_DOUBLE_DOUBLE_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace cuda_double {

struct Machine {
  int version = 13000;
  int num_devices = 1;
  int architecture = 90;
  size_t memory_bytes = size_t{256} << 20;
};

struct Facts {
  std::vector<std::string> faults;
  // Streams, events, pools, blocks, modules, programs and handles.
  int64_t live_objects = 0;
  // In the pools, freed or not.
  size_t reserved_bytes = 0;
  int64_t pending_work = 0;
  int64_t calls = 0;
  int64_t allocations = 0;
  int64_t compilations = 0;
  int64_t products = 0;
  std::vector<std::string> compiler_options;
};

// Starts anew. Nothing may be alive.
void Reset(const Machine& machine);
Facts Look();

// Another library in the process: its memory, which is never freed, its work,
// which is done when the context is waited for, and its own context.
void* AllocateForeign(size_t size);
void EnqueueForeign(std::function<void()> work);
void* CurrentContext();
void SetCurrentContext(void* context);

}  // namespace cuda_double

#endif  // UNIFIED_API_TESTS_DEVICES_GPU_DRIVERS_CUDA_DOUBLE_DOUBLE_H_
