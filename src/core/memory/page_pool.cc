#include "core/memory/page_pool.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <utility>

namespace unified {
namespace {

constexpr size_t kHugePageSize = size_t{2} << 20;
// Mapping this much at a time leaves few huge pages partly used.
constexpr size_t kLeastMapped = size_t{64} << 20;

size_t WholePages(size_t size) {
  static const size_t kPageSize = sysconf(_SC_PAGESIZE);
  return (size + kPageSize - 1) & ~(kPageSize - 1);
}

}  // namespace

char* PagePool::Range::CutFront(size_t count) {
  size -= count;
  return std::exchange(start, start + count);
}

// At least `size` bytes that begin with a huge page, or none.
PagePool::Range PagePool::Map(size_t size) {
  size += kHugePageSize;
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return {};
  Range range{static_cast<char*>(start), size};
  const size_t padding = -reinterpret_cast<uintptr_t>(start) % kHugePageSize;
  Unmap({range.CutFront(padding), padding});
#ifdef MADV_HUGEPAGE
  madvise(range.start, range.size, MADV_HUGEPAGE);
#endif
  return range;
}

void PagePool::Unmap(Range range) {
  // Making a hole fails once the process has too many mappings.
  if (range.size > 0 && munmap(range.start, range.size) != 0) {
    madvise(range.start, range.size, MADV_DONTNEED);
  }
}

void* PagePool::Allocate(size_t size) {
  size = WholePages(size);
  const std::lock_guard lock(mutex_);
  void* block = TakeKept(size);
  return block != nullptr ? block : TakeFresh(size);
}

void PagePool::Free(void* block, size_t size) {
  Range range{static_cast<char*>(block), WholePages(size)};
  if (range.size > kMostKeptBytes) return Unmap(range);
  const std::lock_guard lock(mutex_);
  while (kept_bytes_ + range.size > kMostKeptBytes) Unmap(Remove(0));
  for (size_t i = num_kept_; i-- > 0;) {
    if (kept_[i].end() == range.start || kept_[i].start == range.end()) {
      const Range other = Remove(i);
      range = {std::min(range.start, other.start), range.size + other.size};
    }
  }
  if (num_kept_ == kept_.size()) Unmap(Remove(0));
  kept_[num_kept_++] = range;
  kept_bytes_ += range.size;
}

void PagePool::Trim() {
  const std::lock_guard lock(mutex_);
  UnmapUnused();
}

// From the smallest range that fits. Of equal ones, the newest is the most
// likely to be in the caches.
void* PagePool::TakeKept(size_t size) {
  size_t best = num_kept_;
  for (size_t i = 0; i < num_kept_; ++i) {
    if (kept_[i].size >= size &&
        (best == num_kept_ || kept_[i].size <= kept_[best].size)) {
      best = i;
    }
  }
  if (best == num_kept_) return nullptr;
  void* block = kept_[best].CutFront(size);
  kept_bytes_ -= size;
  if (kept_[best].size == 0) Remove(best);
  return block;
}

void* PagePool::TakeFresh(size_t size) {
  // Pages that were freed at the edge of the fresh ones can be the first part.
  for (size_t i = 0; i < num_kept_; ++i) {
    if (kept_[i].end() == fresh_.start && kept_[i].size + fresh_.size >= size) {
      const Range first = Remove(i);
      fresh_.CutFront(size - first.size);
      return first.start;
    }
  }
  if (fresh_.size < size) {
    Unmap(fresh_);
    fresh_ = Map(std::max(size, kLeastMapped));
  }
  if (fresh_.size < size) {
    UnmapUnused();
    fresh_ = Map(size);
  }
  return fresh_.size < size ? nullptr : fresh_.CutFront(size);
}

PagePool::Range PagePool::Remove(size_t index) {
  const Range range = kept_[index];
  std::copy(kept_.begin() + index + 1, kept_.begin() + num_kept_,
            kept_.begin() + index);
  --num_kept_;
  kept_bytes_ -= range.size;
  return range;
}

void PagePool::UnmapUnused() {
  while (num_kept_ > 0) Unmap(Remove(num_kept_ - 1));
  Unmap(std::exchange(fresh_, {}));
}

}  // namespace unified
