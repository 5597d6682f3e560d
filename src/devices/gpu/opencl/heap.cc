#include "devices/gpu/opencl/heap.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <mutex>

#include "core/rounding.h"
#include "core/status.h"

namespace unified::gpu::opencl {
namespace {

constexpr int64_t kAlignment = 256;
constexpr size_t kMebibyte = size_t{1} << 20;

// Large blocks come in eight sizes per doubling, so that near sizes share them.
// Small ones are exact, so that a simulator sees a kernel overrun them.
size_t BlockSize(size_t size) {
  if (size <= kMebibyte) return size;
  return RoundUp(static_cast<int64_t>(size),
                 static_cast<int64_t>(std::bit_floor(size) / 8));
}

}  // namespace

Heap::~Heap() {
  for (const auto& [address, block] : blocks_) {
    Cl().release_buffer(block.buffer);
  }
}

absl::StatusOr<void*> Heap::Allocate(size_t size) {
  if (size > target_.max_block) {
    return ResourceExhausted("cannot allocate ", size, " bytes: a buffer of ",
                             "this OpenCL device holds at most ",
                             target_.max_block);
  }
  const size_t rounded = std::min(BlockSize(size), target_.max_block);
  const std::lock_guard lock(mutex_);
  void* address = freed_.Take(rounded);
  if (address == nullptr) {
    UNIFIED_ASSIGN_OR_RETURN(address, NewBlock(rounded));
  }
  if (address == nullptr) {
    ReleaseFreed();
    UNIFIED_RETURN_IF_ERROR(Check(Cl().finish(queue_), "finish its work"));
    UNIFIED_ASSIGN_OR_RETURN(address, NewBlock(rounded));
  }
  if (address == nullptr) {
    return ResourceExhausted(
        "out of memory: cannot allocate ", size, " bytes, with ", bytes_in_use_,
        " of the OpenCL device's ", target_.info.memory_bytes, " in use");
  }
  bytes_in_use_ += rounded;
  peak_in_use_ = std::max(peak_in_use_, bytes_in_use_);
  return address;
}

void Heap::Free(void* address) {
  const std::lock_guard lock(mutex_);
  const size_t size = blocks_.at(reinterpret_cast<uintptr_t>(address)).size;
  bytes_in_use_ -= size;
  freed_.Put(address, size);
  if (freed_.Exceeds(2 * peak_in_use_ + 64 * kMebibyte)) ReleaseFreed();
}

void Heap::Trim() {
  {
    const std::lock_guard lock(mutex_);
    ReleaseFreed();
  }
  Cl().finish(queue_);
}

absl::StatusOr<Place> Heap::Locate(const void* address, size_t size) const {
  const auto number = reinterpret_cast<uintptr_t>(address);
  const std::lock_guard lock(mutex_);
  if (auto found = blocks_.upper_bound(number); found != blocks_.begin()) {
    const auto& [start, block] = *--found;
    const size_t offset = number - start;
    if (offset <= block.size && size <= block.size - offset) {
      return Place{block.buffer, offset};
    }
  }
  return Internal("the ", size, " bytes at ", address,
                  " are not in a buffer of the OpenCL device");
}

absl::StatusOr<void*> Heap::NewBlock(size_t size) {
  // Some implementations promise more than there is, and fail much later.
  if (bytes_held_ + size > static_cast<size_t>(target_.info.memory_bytes)) {
    return nullptr;
  }
  // PoCL then allocates at once. If it fails to later, it aborts.
  const cl_mem_flags flags =
      CL_MEM_READ_WRITE | (target_.is_cpu ? CL_MEM_ALLOC_HOST_PTR : 0);
  cl_int code = CL_SUCCESS;
  cl_mem buffer =
      Cl().create_buffer(target_.context, flags, size, nullptr, &code);
  if (code == CL_SUCCESS) {
    // Most find the memory only for a buffer's first command.
    code = Cl().enqueue_migrate(queue_, 1, &buffer,
                                CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0,
                                nullptr, nullptr);
    if (code != CL_SUCCESS) Cl().release_buffer(buffer);
  }
  const absl::Status status = Check(code, "create a buffer");
  if (absl::IsResourceExhausted(status)) return nullptr;
  UNIFIED_RETURN_IF_ERROR(status);

  const uintptr_t address = next_address_;
  // With a gap, so that the end of one block is not the start of the next.
  next_address_ += RoundUp(static_cast<int64_t>(size) + 1, kAlignment);
  blocks_.emplace(address, Block{buffer, size});
  bytes_held_ += size;
  return reinterpret_cast<void*>(address);
}

void Heap::ReleaseFreed() {
  for (void* address : freed_.TakeAll()) {
    const auto found = blocks_.find(reinterpret_cast<uintptr_t>(address));
    // OpenCL keeps it for the commands that still use it.
    Cl().release_buffer(found->second.buffer);
    bytes_held_ -= found->second.size;
    blocks_.erase(found);
  }
}

}  // namespace unified::gpu::opencl
