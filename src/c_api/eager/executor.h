// Which executor a thread's ops go to.

#ifndef UNIFIED_API_SRC_C_API_EAGER_EXECUTOR_H_
#define UNIFIED_API_SRC_C_API_EAGER_EXECUTOR_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "absl/status/status.h"
#include "unified_api/async_executor.h"

namespace unified::c_api {

// A synchronous executor is an empty one.
using ExecutorPtr = std::shared_ptr<std::optional<AsyncExecutor>>;

// Those of one context. Thread-safe.
class Executors {
 public:
  // Whether the process has ever had an asynchronous one. Until then no handle
  // is pending, and ops need not look for their executor.
  static bool AreInUse() { return are_in_use.load(std::memory_order_relaxed); }
  static ExecutorPtr New(bool is_async, int most_pending = 0);

  // Must precede any other use.
  void set_own(ExecutorPtr executor) { own_ = std::move(executor); }

  ExecutorPtr OfThread();
  void SetOfThread(const ExecutorPtr& executor);

  // Waits for all of them, and clears their errors. Gives the first. One for
  // which a cancellation ends the wait keeps its error.
  absl::Status WaitAndClear();
  // Waits for the context's own, as it is being deleted.
  void Drain();

 private:
  struct Choice {
    std::weak_ptr<std::optional<AsyncExecutor>> executor;
    // A later thread with this number shows that the chooser has ended.
    size_t thread_number;
  };

  static inline constinit std::atomic<bool> are_in_use = false;

  ExecutorPtr own_;
  std::mutex mutex_;
  // By ThisThreadsSerial.
  std::map<int64_t, Choice> of_threads_;
};

}  // namespace unified::c_api

#endif  // UNIFIED_API_SRC_C_API_EAGER_EXECUTOR_H_
