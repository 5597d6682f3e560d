// Writing without the risk of a signal that ends the process.

#ifndef UNIFIED_API_SRC_CORE_SYSTEM_QUIET_WRITES_H_
#define UNIFIED_API_SRC_CORE_SYSTEM_QUIET_WRITES_H_

#include <csignal>

namespace unified {

// While it lasts, this thread's writes to a closed pipe, or past the limit on a
// file's size, only fail: SIGPIPE and SIGXFSZ are blocked, and then dropped. It
// changes no handler, since those belong to the host, and keeps `errno`.
class QuietWrites {
 public:
  QuietWrites();
  QuietWrites(const QuietWrites&) = delete;
  QuietWrites& operator=(const QuietWrites&) = delete;
  ~QuietWrites();

 private:
  // Without those that the thread had blocked already.
  sigset_t blocked_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_SYSTEM_QUIET_WRITES_H_
