// Dividing equal items of work among threads.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_RANGES_H_
#define UNIFIED_API_SRC_DEVICES_CPU_RANGES_H_

#include <algorithm>
#include <cstdint>

#include "core/rounding.h"
#include "devices/cpu/cpu_device.h"

namespace unified {

// Calls `work(begin, end)` for ranges that cover [0, count) once. An item
// touches about `item_bytes` of memory, which decides how many are worth waking
// a thread for. Some may be skipped, as by ThreadPool::ParallelFor.
template <typename Work>
void ForEachRange(Device& device, int64_t count, int64_t item_bytes,
                  const Work& work) {
  constexpr int64_t kTaskBytes = int64_t{128} << 10;
  CpuDevice& cpu = CpuDevice::Of(device);
  // One thread divides its work only so that it can be interrupted.
  const int64_t task_bytes = cpu.threads() > 1 ? kTaskBytes : 16 * kTaskBytes;
  if (count * item_bytes < 2 * task_bytes) {
    work(0, count);
    return;
  }
  const int64_t grain = DivideRoundingUp(task_bytes, item_bytes);
  cpu.ParallelFor(DivideRoundingUp(count, grain), [&](int64_t task, int) {
    work(task * grain, std::min(count, (task + 1) * grain));
  });
}

}  // namespace unified

#endif  // UNIFIED_API_SRC_DEVICES_CPU_RANGES_H_
