// A setting that each thread may make for itself.

#ifndef UNIFIED_API_SRC_CORE_SYSTEM_THREAD_VALUE_H_
#define UNIFIED_API_SRC_CORE_SYSTEM_THREAD_VALUE_H_

#include <cstdint>

#include "core/system/per_thread.h"
#include "core/system/thread_serial.h"

namespace unified {

// A new thread takes the room of one that has ended, but not its value. So the
// memory depends only on how many threads live at once.
template <typename T>
class ThreadValue {
 public:
  void Set(T value) { slots_.Local() = {ThisThreadsSerial(), value}; }

  // This thread's, or `fallback` if it has set none.
  T Get(T fallback) const {
    const Slot& slot = slots_.Local();
    return slot.thread == ThisThreadsSerial() ? slot.value : fallback;
  }

 private:
  struct Slot {
    int64_t thread = 0;
    T value = {};
  };

  mutable PerThread<Slot> slots_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_SYSTEM_THREAD_VALUE_H_
