// Keeps a context from ending under work that its caller does not wait for.

#ifndef UNIFIED_API_SRC_CORE_CONTEXT_GATE_H_
#define UNIFIED_API_SRC_CORE_CONTEXT_GATE_H_

#include <condition_variable>
#include <memory>
#include <mutex>
#include <set>
#include <thread>

#include "absl/status/statusor.h"

namespace unified {

// Thread-safe. Whoever may outlive the context shares the gate.
class ContextGate : public std::enable_shared_from_this<ContextGate> {
 public:
  // The context lasts until its last copy is gone.
  using Pass = std::shared_ptr<const void>;

  // FailedPrecondition once it is closed. Name the thread that does the work if
  // that may itself destroy the context.
  absl::StatusOr<Pass> Enter(std::thread::id worker = {});

  // Refuses new passes, and waits for those that are not this thread's.
  void Close();

 private:
  class Visit;

  std::mutex mutex_;
  std::condition_variable left_;
  std::multiset<std::thread::id> workers_;
  bool is_closed_ = false;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_CONTEXT_GATE_H_
