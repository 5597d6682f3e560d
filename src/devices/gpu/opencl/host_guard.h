// Keeps an OpenCL implementation and its host from changing each other's state.

#ifndef UNIFIED_API_SRC_DEVICES_GPU_OPENCL_HOST_GUARD_H_
#define UNIFIED_API_SRC_DEVICES_GPU_OPENCL_HOST_GUARD_H_

#include <array>
#include <cfenv>
#include <csignal>

#include "core/system/own_thread.h"

namespace unified::gpu::opencl {

// Encloses calls that start an implementation or its compiler.
//
// They run in the default floating-point mode and with signals blocked, which
// new threads inherit. And afterwards the signal handlers that PoCL and its
// LLVM have installed give way to the host's again: PoCL's would skip over
// every division by zero.
class HostGuard {
 public:
  HostGuard();
  HostGuard(const HostGuard&) = delete;
  HostGuard& operator=(const HostGuard&) = delete;
  ~HostGuard();

 private:
  SignalsBlocked blocked_;
  std::fenv_t float_mode_;
  // LLVM gives the thread one for its handlers.
  stack_t signal_stack_ = {};
  // Of the standard signals, by number.
  std::array<struct sigaction, 32> handlers_ = {};
};

}  // namespace unified::gpu::opencl

#endif  // UNIFIED_API_SRC_DEVICES_GPU_OPENCL_HOST_GUARD_H_
