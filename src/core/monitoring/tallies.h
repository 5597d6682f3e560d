// The counts behind RuntimeMetrics. Each thread keeps its own, on a cache line
// that no other writes, and a reader adds them up.

#ifndef UNIFIED_API_SRC_CORE_MONITORING_TALLIES_H_
#define UNIFIED_API_SRC_CORE_MONITORING_TALLIES_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "core/system/per_thread.h"

namespace unified {

class Tallies {
 public:
  enum Kind : uint8_t { kOps, kTraces, kPlanHits, kPlanMisses, kNumKinds };

  static void Count(Kind kind) {
    const size_t thread = ThreadNumber::Get();
    if (thread >= kOwnLines) [[unlikely]] {
      ++lines[kOwnLines].counts[kind];
      return;
    }
    // The only writer needs no locked instruction.
    std::atomic<int64_t>& count = lines[thread].counts[kind];
    count.store(count.load(std::memory_order_relaxed) + 1,
                std::memory_order_relaxed);
  }

  // Of host memory that was allocated, or freed if it is negative.
  static void CountBytes(int64_t bytes);

  static int64_t Total(Kind kind);
  static int64_t LiveBytes();
  // The same in one load, without up to 64 KiB of each thread.
  static int64_t RoughLiveBytes();
  // The most that were live, now included.
  static int64_t PeakBytes();

 private:
  // Threads with higher numbers share one more.
  static constexpr size_t kOwnLines = 256;

  struct alignas(kCacheLineSize) Line {
    std::array<std::atomic<int64_t>, kNumKinds> counts;
    // Those that have yet to be added to the count of all threads.
    std::atomic<int64_t> bytes;
  };

  [[gnu::visibility("hidden")]] static std::array<Line, kOwnLines + 1> lines;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_MONITORING_TALLIES_H_
