// What the parts of the double share.

#ifndef UNIFIED_API_TESTS_DEVICES_GPU_DRIVERS_CUDA_DOUBLE_STATE_H_
#define UNIFIED_API_TESTS_DEVICES_GPU_DRIVERS_CUDA_DOUBLE_STATE_H_

#include <cstddef>
#include <functional>
#include <mutex>
#include <string>

#include "tests/devices/gpu/drivers/cuda/double/double.h"

namespace cuda_double {

// All of these need a Call to be alive.
extern Machine machine;
extern Facts facts;

// Notes a fault unless `holds`, which it returns.
bool Expect(bool holds, const std::string& rule);
// Notes a fault unless the bytes lie in one live block of the device.
bool ExpectOnDevice(const void* address, size_t size);
void Enqueue(void* stream, std::function<void()> work);

// Holds the double's one lock.
class Call {
 public:
  explicit Call(bool needs_context = true);

 private:
  std::lock_guard<std::mutex> lock_;
};

}  // namespace cuda_double

#endif  // UNIFIED_API_TESTS_DEVICES_GPU_DRIVERS_CUDA_DOUBLE_STATE_H_
