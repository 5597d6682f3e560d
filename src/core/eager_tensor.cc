#include <cstddef>
#include <string_view>

#include "core/device_name.h"
#include "core/memory/device_memory.h"
#include "core/memory/in_host_memory.h"
#include "unified_api/abstract_tensor_handle.h"

namespace unified {

std::string_view EagerTensor::device_name() const {
  if (device_ != nullptr) return device_;
  const DeviceBuffer* buffer = DeviceBuffer::Of(array_);
  return buffer != nullptr ? buffer->memory().device_name() : kCpuName;
}

// NOLINTNEXTLINE(*-new-delete-*,cert-dcl54-cpp): its partner takes the size.
void* EagerTensor::operator new(size_t size) {
  return InHostMemory::operator new(size);
}

void EagerTensor::operator delete(void* block, size_t size) {
  InHostMemory::operator delete(block, size);
}

}  // namespace unified
