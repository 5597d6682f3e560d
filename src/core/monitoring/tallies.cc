#include "core/monitoring/tallies.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

namespace unified {
namespace {

// A peak needs one count for all threads. Each adds to it in such steps, which
// cost it far more to allocate and fill.
constexpr int64_t kBytesPerStep = int64_t{64} << 10;

constinit std::atomic<int64_t> common_bytes = 0;
constinit std::atomic<int64_t> peak_bytes = 0;

int64_t RaisePeak(int64_t bytes) {
  int64_t peak = peak_bytes;
  while (peak < bytes && !peak_bytes.compare_exchange_weak(peak, bytes)) {
  }
  return std::max(peak, bytes);
}

}  // namespace

constinit std::array<Tallies::Line, Tallies::kOwnLines + 1> Tallies::lines = {};

void Tallies::CountBytes(int64_t bytes) {
  if (const size_t thread = ThreadNumber::Get(); thread < kOwnLines) {
    std::atomic<int64_t>& own = lines[thread].bytes;
    bytes += own.load(std::memory_order_relaxed);
    const bool is_small = std::abs(bytes) < kBytesPerStep;
    own.store(is_small ? bytes : 0, std::memory_order_relaxed);
    if (is_small) return;
  }
  RaisePeak(common_bytes += bytes);
}

int64_t Tallies::Total(Kind kind) {
  int64_t total = 0;
  for (const Line& line : lines) total += line.counts[kind];
  return total;
}

int64_t Tallies::LiveBytes() {
  int64_t total = common_bytes;
  for (const Line& line : lines) total += line.bytes;
  // Others may allocate and free while the lines are read.
  return std::max<int64_t>(total, 0);
}

int64_t Tallies::RoughLiveBytes() {
  return common_bytes.load(std::memory_order_relaxed);
}

int64_t Tallies::PeakBytes() { return RaisePeak(LiveBytes()); }

}  // namespace unified
