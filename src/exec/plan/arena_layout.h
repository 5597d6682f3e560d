// Places the temporaries of a plan in one block, reusing the space of dead
// ones.

#ifndef UNIFIED_API_SRC_EXEC_PLAN_ARENA_LAYOUT_H_
#define UNIFIED_API_SRC_EXEC_PLAN_ARENA_LAYOUT_H_

#include <cstdint>
#include <map>
#include <set>
#include <utility>

namespace unified {

// A best-fit allocator of offsets, run once while a plan is compiled.
class ArenaLayout {
 public:
  // No machine has this much; a layout that reaches it is of no use.
  static constexpr int64_t kTooLarge = int64_t{1} << 47;

  // The offset of `size` bytes, aligned to Buffer::kAlignment.
  int64_t Allocate(int64_t size);
  void Free(int64_t offset, int64_t size);

  // The most that was ever in use, gaps included.
  int64_t size() const { return size_; }

 private:
  using Gaps = std::map<int64_t, int64_t>;

  void AddGap(int64_t offset, int64_t size);
  void RemoveGap(Gaps::iterator gap);

  int64_t size_ = 0;
  // Sizes by offset. No two gaps touch.
  Gaps gaps_;
  std::set<std::pair<int64_t, int64_t>> gaps_by_size_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_EXEC_PLAN_ARENA_LAYOUT_H_
