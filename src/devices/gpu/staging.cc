#include "devices/gpu/staging.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <mutex>

#include "core/rounding.h"
#include "core/status.h"

namespace unified::gpu {

absl::Status Staging::Upload(void* to, const void* from, size_t size) {
  constexpr int64_t kAlignment = 256;
  const std::lock_guard lock(mutex_);
  for (size_t done = 0; done < size;) {
    if (used_ == kSlabSize) UNIFIED_RETURN_IF_ERROR(NextSlab());
    const size_t part = std::min(size - done, kSlabSize - used_);
    char* const staged = slabs_[current_].bytes + used_;
    std::memcpy(staged, static_cast<const char*>(from) + done, part);
    used_ += RoundUp(static_cast<int64_t>(part), kAlignment);
    UNIFIED_RETURN_IF_ERROR(
        EnqueueCopy(static_cast<char*>(to) + done, staged, part));
    done += part;
  }
  return absl::OkStatus();
}

absl::Status Staging::NextSlab() {
  if (Slab& full = slabs_[current_]; full.bytes != nullptr) {
    UNIFIED_RETURN_IF_ERROR(EnqueueFence(full));
  }
  const size_t next = (current_ + 1) % kNumSlabs;
  Slab& slab = slabs_[next];
  UNIFIED_RETURN_IF_ERROR(slab.bytes == nullptr ? Create(slab)
                                                : AwaitFence(slab));
  current_ = next;
  used_ = 0;
  return absl::OkStatus();
}

}  // namespace unified::gpu
