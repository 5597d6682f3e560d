#include "devices/gpu/block_cache.h"

#include <cstddef>
#include <vector>

namespace unified::gpu {

void* BlockCache::Take(size_t size) {
  const auto found = by_size_.find(size);
  if (found == by_size_.end() || found->second.empty()) return nullptr;
  void* const address = found->second.back();
  found->second.pop_back();
  bytes_ -= size;
  --count_;
  return address;
}

void BlockCache::Put(void* address, size_t size) {
  by_size_[size].push_back(address);
  bytes_ += size;
  ++count_;
}

std::vector<void*> BlockCache::TakeAll() {
  std::vector<void*> all;
  all.reserve(count_);
  for (const auto& [size, blocks] : by_size_) {
    all.insert(all.end(), blocks.begin(), blocks.end());
  }
  *this = BlockCache();
  return all;
}

bool BlockCache::Exceeds(size_t bytes) const {
  constexpr size_t kMaxEntries = 8192;
  return bytes_ > bytes || count_ + by_size_.size() > kMaxEntries;
}

}  // namespace unified::gpu
