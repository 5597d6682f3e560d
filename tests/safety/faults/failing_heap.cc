#include "tests/safety/faults/failing_heap.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <new>

namespace unified {
namespace {

constexpr size_t kNoSize = std::numeric_limits<size_t>::max();

constinit std::atomic<size_t> least_failing_size = kNoSize;
constinit std::atomic<int64_t> allocations_left = 0;

void* AllocateOrNull(size_t size) {
  if (size >= least_failing_size && --allocations_left < 0) return nullptr;
  return std::malloc(std::max<size_t>(size, 1));
}

}  // namespace

FailingHeap::FailingHeap(int64_t granted, size_t least_size) {
  allocations_left = granted;
  least_failing_size = least_size;
}

FailingHeap::~FailingHeap() { least_failing_size = kNoSize; }

bool FailingHeap::HasRefused() { return allocations_left < 0; }

FailingThreads::FailingThreads() {
  pthread_getattr_default_np(&usual_);
  pthread_attr_t impossible;
  pthread_attr_init(&impossible);
  pthread_attr_setstacksize(&impossible, size_t{1} << 60);
  pthread_setattr_default_np(&impossible);
  pthread_attr_destroy(&impossible);
}

FailingThreads::~FailingThreads() {
  pthread_setattr_default_np(&usual_);
  pthread_attr_destroy(&usual_);
}

}  // namespace unified

// A sanitizer has its own of each form, so all must be replaced together.
void* operator new(size_t size) {
  if (void* block = unified::AllocateOrNull(size)) return block;
  throw std::bad_alloc();
}
void* operator new[](size_t size) { return operator new(size); }
void* operator new(size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return unified::AllocateOrNull(size);
}
void* operator new[](size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return unified::AllocateOrNull(size);
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete[](void* block) noexcept { std::free(block); }
void operator delete(void* block, size_t /*size*/) noexcept {
  std::free(block);
}
void operator delete[](void* block, size_t /*size*/) noexcept {
  std::free(block);
}
