// Whole pages for large blocks of host memory.

#ifndef UNIFIED_API_SRC_CORE_MEMORY_PAGE_POOL_H_
#define UNIFIED_API_SRC_CORE_MEMORY_PAGE_POOL_H_

#include <array>
#include <cstddef>
#include <mutex>

namespace unified {

// Touching a fresh page costs more than most kernels spend on it. So fresh
// blocks are cut side by side from huge pages, which fault far less often,
// and freed ones are kept, to be joined and cut again. Thread-safe.
class PagePool {
 public:
  // The most that is kept; beyond it, the oldest pages go back to the system.
  static constexpr size_t kMostKeptBytes = size_t{256} << 20;

  // Null if memory has run out. `size` is neither 0 nor near the type's limit.
  void* Allocate(size_t size);
  // `size` must be what was asked for.
  void Free(void* block, size_t size);
  // Returns the kept pages to the system.
  void Trim();

 private:
  struct Range {
    char* end() const { return start + size; }
    char* CutFront(size_t count);

    char* start = nullptr;
    size_t size = 0;
  };

  static Range Map(size_t size);
  static void Unmap(Range range);

  void* TakeKept(size_t size);
  void* TakeFresh(size_t size);
  Range Remove(size_t index);
  void UnmapUnused();

  std::mutex mutex_;
  // Oldest first. No two are neighbours.
  std::array<Range, 64> kept_ = {};
  size_t num_kept_ = 0;
  size_t kept_bytes_ = 0;
  // Mapped, but never handed out.
  Range fresh_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_MEMORY_PAGE_POOL_H_
