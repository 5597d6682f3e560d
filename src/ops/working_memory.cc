#include "ops/working_memory.h"

#include <algorithm>
#include <limits>

#include "absl/numeric/int128.h"
#include "core/memory/memory_charge.h"
#include "core/status.h"
#include "unified_api/error.h"

namespace unified {
namespace {

uint64_t Saturated(absl::uint128 bytes) {
  return absl::Uint128Low64(
      std::min<absl::uint128>(bytes, std::numeric_limits<uint64_t>::max()));
}

}  // namespace

void* AllocateWorkingMemory(size_t size) {
  if (void* block = AllocateHostMemory(size)) return block;
  internal::Throw(NoMemoryFor("the kernel's working memory", size));
}

absl::Status TextMeter::Add(uint64_t count, uint64_t size) {
  bytes_ = Saturated(absl::uint128(count) * size + bytes_);
  return CheckRoomFor(bytes_, 1, "the text of the result");
}

absl::Status CheckRoomToUnroll(int64_t turns, int steps) {
  // With its views, its storage and its kernel, while it is being planned.
  constexpr int kBytesPerStep = 2048;
  const uint64_t bytes =
      Saturated(absl::uint128(turns) * steps * kBytesPerStep);
  if (FitsInMemory(bytes)) return absl::OkStatus();
  return NoMemoryFor(Cat("a plan of ", turns, " times ", steps, " steps"),
                     bytes);
}

}  // namespace unified
