#include "core/host_memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <mutex>

#include "absl/base/config.h"
#include "unified_api/array.h"

namespace unified {
namespace {

#ifdef ABSL_HAVE_ADDRESS_SANITIZER
// Exact blocks that are never reused let the sanitizer see every fault.
constexpr bool kExactBlocks = true;
#else
constexpr bool kExactBlocks = false;
#endif

constexpr size_t kAlignment = Buffer::kAlignment;
// From about this size on, malloc hands freed pages back to the system.
constexpr size_t kLargeSize = size_t{64} << 10;
constexpr size_t kHugePageSize = size_t{2} << 20;
constexpr size_t kImpossibleSize = size_t{1} << 47;

void* AllocateAligned(size_t alignment, size_t size) {
  void* block = nullptr;
  return posix_memalign(&block, alignment, size) == 0 ? block : nullptr;
}

// malloc is several times faster than posix_memalign. The byte before a small
// block says how far back its allocation begins.
void* AllocateSmall(size_t size) {
  auto* raw = static_cast<uint8_t*>(std::malloc(size + kAlignment));
  if (raw == nullptr) return nullptr;
  const size_t padding =
      kAlignment - reinterpret_cast<uintptr_t>(raw) % kAlignment;
  raw[padding - 1] = static_cast<uint8_t>(padding);
  return raw + padding;
}

void FreeSmall(void* block) {
  auto* bytes = static_cast<uint8_t*>(block);
  std::free(bytes - bytes[-1]);
}

// Eight sizes per doubling, so that near sizes can share a block.
size_t SizeClass(size_t size) {
  const size_t step = std::bit_floor(size) / 8;
  return (size + step - 1) / step * step;
}

// Large blocks that were freed, oldest first.
class KeptBlocks {
 public:
  void* Take(size_t size) {
    const std::lock_guard lock(mutex_);
    for (size_t i = count_; i-- > 0;) {
      if (blocks_[i].size == size) return Remove(i);
    }
    return nullptr;
  }

  void Keep(void* data, size_t size) {
    if (size > kMaxBytes) return std::free(data);
    const std::lock_guard lock(mutex_);
    while (count_ == blocks_.size() || bytes_ + size > kMaxBytes)
      std::free(Remove(0));
    blocks_[count_++] = {data, size};
    bytes_ += size;
  }

  void FreeAll() {
    const std::lock_guard lock(mutex_);
    while (count_ > 0) std::free(Remove(count_ - 1));
  }

 private:
  static constexpr size_t kMaxBytes = size_t{256} << 20;

  struct Block {
    void* data;
    size_t size;
  };

  void* Remove(size_t index) {
    const Block block = blocks_[index];
    std::copy(blocks_.begin() + index + 1, blocks_.begin() + count_,
              blocks_.begin() + index);
    --count_;
    bytes_ -= block.size;
    return block.data;
  }

  std::mutex mutex_;
  std::array<Block, 32> blocks_ = {};
  size_t count_ = 0;
  size_t bytes_ = 0;
};

constinit KeptBlocks kept_blocks;

void* AllocateLarge(size_t size) {
  if (void* block = kept_blocks.Take(size)) return block;
  const bool huge = size >= 2 * kHugePageSize;
  void* block = AllocateAligned(huge ? kHugePageSize : kAlignment, size);
  if (block == nullptr) {
    kept_blocks.FreeAll();
    return AllocateAligned(kAlignment, size);
  }
#ifdef MADV_HUGEPAGE
  if (huge) madvise(block, size, MADV_HUGEPAGE);
#endif
  return block;
}

}  // namespace

void* AllocateHostMemory(size_t size) {
  if (size >= kImpossibleSize) return nullptr;
  if (kExactBlocks)
    return AllocateAligned(kAlignment, std::max<size_t>(size, 1));
  return size < kLargeSize ? AllocateSmall(size)
                           : AllocateLarge(SizeClass(size));
}

void FreeHostMemory(void* block, size_t size) {
  if (block == nullptr) return;
  if (kExactBlocks) return std::free(block);
  if (size < kLargeSize) return FreeSmall(block);
  kept_blocks.Keep(block, SizeClass(size));
}

void TrimHostMemory() { kept_blocks.FreeAll(); }

}  // namespace unified
