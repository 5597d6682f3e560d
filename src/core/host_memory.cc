#include "core/host_memory.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "absl/base/config.h"
#include "core/page_pool.h"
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
constexpr size_t kImpossibleSize = size_t{1} << 47;

constinit PagePool page_pool;

void* AllocateExact(size_t size) {
  void* block = nullptr;
  const int error =
      posix_memalign(&block, kAlignment, std::max<size_t>(size, 1));
  return error == 0 ? block : nullptr;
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

}  // namespace

void* AllocateHostMemory(size_t size) {
  if (size >= kImpossibleSize) return nullptr;
  if (kExactBlocks) return AllocateExact(size);
  return size < kLargeSize ? AllocateSmall(size) : page_pool.Allocate(size);
}

void FreeHostMemory(void* block, size_t size) {
  if (block == nullptr) return;
  if (kExactBlocks) return std::free(block);
  if (size < kLargeSize) return FreeSmall(block);
  page_pool.Free(block, size);
}

void TrimHostMemory() { page_pool.Trim(); }

}  // namespace unified
