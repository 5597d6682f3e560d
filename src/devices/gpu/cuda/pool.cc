#include "devices/gpu/cuda/pool.h"

#include <cstddef>
#include <mutex>

#include "core/status.h"

namespace unified::gpu::cuda {
namespace {

constexpr size_t kLargestCached = size_t{1} << 20;
constexpr size_t kCacheBytes = size_t{64} << 20;

}  // namespace

Pool::~Pool() {
  const ContextScope scope(context_);
  Trim();
  Cu().destroy_pool(pool_);
}

absl::StatusOr<void*> Pool::Allocate(size_t size) {
  if (size <= kLargestCached) {
    const std::lock_guard lock(mutex_);
    if (void* const address = cache_.Take(size)) return address;
  }
  const ContextScope scope(context_);
  Address address = 0;
  Code code = Cu().allocate(&address, size, pool_, stream_);
  if (code == kOutOfMemory) {
    Trim();
    code = Cu().allocate(&address, size, pool_, stream_);
  }
  if (code != 0) return Cu().Failure(code, Cat("allocate ", size, " bytes"));
  return reinterpret_cast<void*>(address);
}

void Pool::Free(void* address, size_t size) {
  const std::lock_guard lock(mutex_);
  if (const auto loan = loans_.find(address); loan != loans_.end()) {
    loan->second.freed_size = size;
  } else {
    Recycle(address, size);
  }
}

void Pool::Trim() {
  const ContextScope scope(context_);
  {
    const std::lock_guard lock(mutex_);
    EmptyCache();
  }
  // The pool counts a block as free only once the host has seen that it is.
  Cu().await_stream(stream_);
  Cu().trim_pool(pool_, 0);
}

void Pool::Lend(void* address) {
  const std::lock_guard lock(mutex_);
  ++loans_[address].count;
}

void Pool::Return(void* address) {
  const std::lock_guard lock(mutex_);
  Loan& loan = loans_[address];
  if (--loan.count > 0) return;
  if (loan.freed_size > 0) Recycle(address, loan.freed_size);
  loans_.erase(address);
}

void Pool::Recycle(void* address, size_t size) {
  if (size <= kLargestCached) {
    cache_.Put(address, size);
    if (cache_.Exceeds(kCacheBytes)) EmptyCache();
  } else {
    const ContextScope scope(context_);
    Cu().free(ToAddress(address), stream_);
  }
}

void Pool::EmptyCache() {
  const ContextScope scope(context_);
  for (void* address : cache_.TakeAll()) Cu().free(ToAddress(address), stream_);
}

}  // namespace unified::gpu::cuda
