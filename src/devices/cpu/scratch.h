// Memory that a kernel needs only while it runs.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_SCRATCH_H_
#define UNIFIED_API_SRC_DEVICES_CPU_SCRATCH_H_

#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"
#include "core/memory/host_memory.h"
#include "core/memory/memory_charge.h"
#include "unified_api/array.h"

namespace unified {

// Calls `body` with `size` bytes, aligned as a Buffer's. A few kilobytes come
// from the stack.
template <typename Body>
absl::Status WithScratch(int64_t size, Body body) {
  constexpr int64_t kStackScratch = 16 << 10;
  if (size <= kStackScratch) {
    alignas(Buffer::kAlignment) std::byte scratch[kStackScratch];
    body(scratch);
    return absl::OkStatus();
  }
  const HostBlock scratch(size);
  if (scratch.data() == nullptr) {
    return NoMemoryFor("a kernel's scratch space", size);
  }
  body(static_cast<std::byte*>(scratch.data()));
  return absl::OkStatus();
}

}  // namespace unified

#endif  // UNIFIED_API_SRC_DEVICES_CPU_SCRATCH_H_
