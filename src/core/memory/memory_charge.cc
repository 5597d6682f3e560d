#include "core/memory/memory_charge.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <string_view>
#include <utility>

#include "core/limits.h"
#include "core/memory/steady_value.h"
#include "core/monitoring/tallies.h"
#include "core/status.h"

namespace unified {
namespace {

uint64_t BytesOfItems(uint64_t count, uint64_t size) {
  uint64_t bytes = 0;
  return __builtin_mul_overflow(count, size, &bytes)
             ? std::numeric_limits<uint64_t>::max()
             : bytes;
}

bool FitsAsItIs(uint64_t bytes) {
  const int64_t left = LimitsScope::InForce().memory_bytes -
                       std::max<int64_t>(Tallies::RoughLiveBytes(), 0);
  return left >= 0 && bytes <= static_cast<uint64_t>(left);
}

}  // namespace

bool FitsInMemory(uint64_t bytes) {
  if (FitsAsItIs(bytes)) return true;
  // Packed weights give way, unless no amount of room would be enough.
  if (std::cmp_greater(bytes, LimitsScope::InForce().memory_bytes))
    return false;
  SteadyValue::DropCopies();
  return FitsAsItIs(bytes);
}

absl::Status NoMemoryFor(std::string_view what, uint64_t bytes) {
  if (FitsAsItIs(bytes)) {
    return ResourceExhausted("out of memory for ", what, ": ", bytes, " bytes");
  }
  return PastLimit(Limit::kMemoryBytes,
                   Cat("out of memory for ", what, ": ", bytes, " bytes while ",
                       Tallies::LiveBytes(), " are in use"));
}

absl::Status CheckRoomFor(uint64_t count, uint64_t size,
                          std::string_view what) {
  const uint64_t bytes = BytesOfItems(count, size);
  if (bytes > static_cast<uint64_t>(LimitsScope::InForce().tensor_bytes)) {
    return PastLimit(Limit::kTensorBytes,
                     Cat("out of memory for ", what, ": ", bytes, " bytes"));
  }
  return FitsInMemory(bytes) ? absl::OkStatus() : NoMemoryFor(what, bytes);
}

absl::Status MemoryCharge::Add(uint64_t count, uint64_t size,
                               std::string_view what) {
  const uint64_t bytes = BytesOfItems(count, size);
  if (!FitsInMemory(bytes)) return NoMemoryFor(what, bytes);
  Tallies::CountBytes(static_cast<int64_t>(bytes));
  bytes_ += static_cast<int64_t>(bytes);
  return absl::OkStatus();
}

void MemoryCharge::Remove(int64_t bytes) {
  bytes = std::min(bytes, bytes_);
  if (bytes == 0) return;
  Tallies::CountBytes(-bytes);
  bytes_ -= bytes;
}

}  // namespace unified
