// Holding memory outside AllocateHostMemory to the limits: the text of strings,
// the entries of tables and lists, and the vectors of kernels.

#ifndef UNIFIED_API_SRC_CORE_MEMORY_MEMORY_CHARGE_H_
#define UNIFIED_API_SRC_CORE_MEMORY_MEMORY_CHARGE_H_

#include <cstdint>
#include <string_view>
#include <utility>

#include "absl/status/status.h"

namespace unified {

// Fails unless `count` items of `size` bytes fit in tensor_bytes, and in what
// is left of memory_bytes. Ask before sizing a string or a vector by a value,
// and with the running total while a result grows. The product may overflow.
// `what` is a noun, as in "the joined strings". It takes a few instructions.
absl::Status CheckRoomFor(uint64_t count, uint64_t size, std::string_view what);

// Counts bytes as in use for as long as it lives. Not thread-safe.
class MemoryCharge {
 public:
  MemoryCharge() = default;
  MemoryCharge(MemoryCharge&& other) noexcept
      : bytes_(std::exchange(other.bytes_, 0)) {}
  MemoryCharge& operator=(MemoryCharge&& other) noexcept {
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~MemoryCharge() { Remove(bytes_); }

  int64_t bytes() const { return bytes_; }

  // Fails, and adds nothing, unless they fit in what is left of memory_bytes.
  absl::Status Add(uint64_t count, uint64_t size, std::string_view what);
  // At most what has been added.
  void Remove(int64_t bytes);

 private:
  int64_t bytes_ = 0;
};

// Whether `bytes` more fit in memory_bytes. The count of those in use may lag
// by 64 KiB a thread.
bool FitsInMemory(uint64_t bytes);

// Why `what` was not given its `bytes`: the limit, or else the system.
[[gnu::cold]] absl::Status NoMemoryFor(std::string_view what, uint64_t bytes);

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_MEMORY_MEMORY_CHARGE_H_
