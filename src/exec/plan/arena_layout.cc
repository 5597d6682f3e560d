#include "exec/plan/arena_layout.h"

#include <algorithm>
#include <cstdint>
#include <iterator>

#include "core/rounding.h"
#include "unified_api/array.h"

namespace unified {
namespace {

int64_t Rounded(int64_t size) {
  return RoundUp(std::clamp<int64_t>(size, 1, ArenaLayout::kTooLarge),
                 Buffer::kAlignment);
}

}  // namespace

int64_t ArenaLayout::Allocate(int64_t size) {
  if (size_ >= kTooLarge) return 0;
  size = Rounded(size);
  if (const auto fit = gaps_by_size_.lower_bound({size, 0});
      fit != gaps_by_size_.end()) {
    const auto [gap_size, offset] = *fit;
    RemoveGap(gaps_.find(offset));
    if (gap_size > size) AddGap(offset + size, gap_size - size);
    return offset;
  }
  int64_t offset = size_;
  if (!gaps_.empty() &&
      gaps_.rbegin()->first + gaps_.rbegin()->second == size_) {
    offset = gaps_.rbegin()->first;
    RemoveGap(std::prev(gaps_.end()));
  }
  size_ = offset + size;
  return offset;
}

void ArenaLayout::Free(int64_t offset, int64_t size) {
  if (size_ >= kTooLarge) return;
  size = Rounded(size);
  if (const auto after = gaps_.find(offset + size); after != gaps_.end()) {
    size += after->second;
    RemoveGap(after);
  }
  if (auto before = gaps_.lower_bound(offset); before != gaps_.begin()) {
    --before;
    if (before->first + before->second == offset) {
      offset = before->first;
      size += before->second;
      RemoveGap(before);
    }
  }
  AddGap(offset, size);
}

void ArenaLayout::AddGap(int64_t offset, int64_t size) {
  gaps_.emplace(offset, size);
  gaps_by_size_.emplace(size, offset);
}

void ArenaLayout::RemoveGap(Gaps::iterator gap) {
  gaps_by_size_.erase({gap->second, gap->first});
  gaps_.erase(gap);
}

}  // namespace unified
