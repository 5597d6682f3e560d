#include "core/memory/host_memory.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>
#include <utility>

#include "absl/base/config.h"
#include "core/memory/host_memory_counts.h"
#include "core/memory/host_memory_gate.h"
#include "core/memory/memory_charge.h"
#include "core/memory/page_pool.h"
#include "core/monitoring/tallies.h"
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
// Smaller blocks are given past memory_bytes, so that ops can still run that
// free memory. What keeps any number of them, such as a list, asks by itself.
constexpr size_t kLeastLimitedSize = size_t{4} << 10;
constexpr size_t kImpossibleSize = size_t{1} << 47;

constinit PagePool page_pool;
constinit std::atomic<HostMemoryGate> host_memory_gate = nullptr;
constinit std::atomic<int64_t> large_bytes = 0;
[[gnu::tls_model(
    "initial-exec")]] constinit thread_local int64_t blocks_without_malloc = 0;

void* AllocateLarge(size_t size) {
  void* block = page_pool.Allocate(size);
  if (block == nullptr) return nullptr;
  ++blocks_without_malloc;
  Tallies::CountBytes(static_cast<int64_t>(size));
  large_bytes += static_cast<int64_t>(size);
  return block;
}

[[gnu::noinline]] void FreeLarge(void* block, size_t size) {
  Tallies::CountBytes(-static_cast<int64_t>(size));
  large_bytes -= static_cast<int64_t>(size);
  page_pool.Free(block, size);
}

void* AllocateExact(size_t size) {
  void* block = nullptr;
  const int error =
      posix_memalign(&block, kAlignment, std::max<size_t>(size, 1));
  if (error != 0) return nullptr;
  Tallies::CountBytes(static_cast<int64_t>(size));
  return block;
}

void FreeExact(void* block, size_t size) {
  Tallies::CountBytes(-static_cast<int64_t>(size));
  std::free(block);
}

// Small blocks are whole cache lines, so that threads never share one.
size_t LinesFor(size_t size) { return (size + kAlignment - 1) / kAlignment; }

// malloc is several times faster than posix_memalign. The byte before a small
// block says how far back its allocation begins.
void* AllocateLines(size_t lines) {
  auto* raw = static_cast<uint8_t*>(std::malloc((lines + 1) * kAlignment));
  if (raw == nullptr) return nullptr;
  Tallies::CountBytes(static_cast<int64_t>(lines * kAlignment));
  const size_t padding =
      kAlignment - reinterpret_cast<uintptr_t>(raw) % kAlignment;
  raw[padding - 1] = static_cast<uint8_t>(padding);
  return raw + padding;
}

// Spares count as in use, so that reusing them counts nothing.
[[gnu::noinline]] void FreeLines(void* block, size_t lines) {
  Tallies::CountBytes(-static_cast<int64_t>(lines * kAlignment));
  auto* bytes = static_cast<uint8_t*>(block);
  std::free(bytes - bytes[-1]);
}

// The last few blocks of each tiny size that a thread has freed. An op on
// scalars would otherwise spend a fifth of its time in malloc and free.
class Spares {
 public:
  static constexpr size_t kMostBytes = 2048;

  // Null before Start, and once the thread is ending.
  static Spares* Local() { return local; }
  static void Start() {
    if (!std::exchange(has_started, true)) Owned();
  }
  // While they are not in use, every block is allocated anew.
  static void SetInUse(bool in_use) {
    if (kExactBlocks) return;
    has_started = true;
    Spares* spares = Owned();
    local = in_use ? spares : nullptr;
  }

  Spares(const Spares&) = delete;
  Spares& operator=(const Spares&) = delete;
  ~Spares() {
    local = nullptr;
    for (size_t lines = 0; lines < by_lines_.size(); ++lines) {
      while (void* block = Take(lines)) FreeLines(block, lines);
    }
  }

  // Null if there is none.
  void* Take(size_t lines) {
    Stack& stack = by_lines_[lines];
    return stack.size == 0 ? nullptr : stack.blocks[--stack.size];
  }

  // Whether there was room for it.
  bool Keep(void* block, size_t lines) {
    Stack& stack = by_lines_[lines];
    if (stack.size == stack.blocks.size()) return false;
    stack.blocks[stack.size++] = block;
    return true;
  }

 private:
  struct Stack {
    size_t size = 0;
    std::array<void*, 3> blocks = {};
  };

  Spares() { local = this; }

  static Spares* Owned() {
    thread_local const std::unique_ptr<Spares> spares(new (std::nothrow)
                                                          Spares);
    return spares.get();
  }

  [[gnu::tls_model(
      "initial-exec")]] static inline constinit thread_local Spares* local =
      nullptr;
  [[gnu::tls_model(
      "initial-exec")]] static inline constinit thread_local bool has_started =
      false;

  std::array<Stack, kMostBytes / kAlignment + 1> by_lines_;
};

[[gnu::noinline]] void* AllocateAnew(size_t size) {
  if (size >= kImpossibleSize) return nullptr;
  if (const HostMemoryGate gate = host_memory_gate; gate != nullptr && !gate())
    return nullptr;
  if (size >= kLeastLimitedSize && !FitsInMemory(size)) return nullptr;
  if (kExactBlocks) return AllocateExact(size);
  if (size >= kLargeSize) return AllocateLarge(size);
  Spares::Start();
  return AllocateLines(LinesFor(size));
}

}  // namespace

void* AllocateHostMemory(size_t size) {
  if (Spares* spares = Spares::Local();
      spares != nullptr && size <= Spares::kMostBytes) {
    if (void* block = spares->Take(LinesFor(size))) {
      ++blocks_without_malloc;
      return block;
    }
  }
  return AllocateAnew(size);
}

void FreeHostMemory(void* block, size_t size) {
  if (block == nullptr) return;
  if (kExactBlocks) return FreeExact(block, size);
  if (size >= kLargeSize) return FreeLarge(block, size);
  Spares* spares = Spares::Local();
  if (spares == nullptr || size > Spares::kMostBytes ||
      !spares->Keep(block, LinesFor(size))) {
    FreeLines(block, LinesFor(size));
  }
}

void SetHostMemoryGate(HostMemoryGate gate) {
  Spares::SetInUse(gate == nullptr);
  host_memory_gate = gate;
}

void TrimHostMemory() { page_pool.Trim(); }

int64_t LargeBlockBytes() { return large_bytes; }

int64_t BlocksWithoutMalloc() { return blocks_without_malloc; }

}  // namespace unified
