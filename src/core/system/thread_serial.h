// Tells threads apart for good. The system's ids are used again.

#ifndef UNIFIED_API_SRC_CORE_SYSTEM_THREAD_SERIAL_H_
#define UNIFIED_API_SRC_CORE_SYSTEM_THREAD_SERIAL_H_

#include <atomic>
#include <cstdint>

namespace unified {

inline int64_t ThisThreadsSerial() {
  static constinit std::atomic<int64_t> last = 0;
  thread_local const int64_t serial = ++last;
  return serial;
}

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_SYSTEM_THREAD_SERIAL_H_
