// The threads that share the work of one kernel.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_THREAD_POOL_H_
#define UNIFIED_API_SRC_DEVICES_CPU_THREAD_POOL_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/interruption.h"

namespace unified {

// Thread-safe. Workers start when they are first needed, spin briefly after
// each job so that the next one finds them awake, and then sleep. They run in
// the kernels' floating-point mode.
class ThreadPool {
 public:
  // `thread` is below both `threads()` and the number of tasks. It differs
  // between those of one call that run together, so it can select scratch
  // space.
  using Task = absl::FunctionRef<void(int64_t task, int thread)>;

  // `threads` counts the caller, so a pool of 1 never starts a thread.
  explicit ThreadPool(int threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  int threads() const { return threads_; }

  // Runs tasks 0 to `count` - 1, and returns when all have finished, or throws
  // what one threw. The caller takes tasks like any worker. It takes them all
  // if the workers serve another call or cannot be started, so calls may nest.
  //
  // Each thread begins with its own run of neighbouring tasks, the same in
  // every call. So it finds in its cache what it read or wrote the last time.
  //
  // Tasks see the caller's Interruption, and are skipped once it is requested.
  // So what they should have written may then be anything.
  void ParallelFor(int64_t count, Task task) {
    if (count > 1 && threads_ > 1 && TryToShare(count, task)) return;
    for (int64_t i = 0; i < count && !Interruption::IsRequested(); ++i) {
      task(i, 0);
    }
  }

 private:
  class Share;
  struct Job;
  class Worker;

  bool TryToShare(int64_t count, Task task);
  // Returns how many of the `wanted` workers exist afterwards.
  int StartWorkers(int wanted);

  const int threads_;
  // Set by the one caller that may use the members below.
  std::atomic<bool> busy_ = false;
  bool can_start_workers_ = true;
  std::vector<std::unique_ptr<Worker>> workers_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_DEVICES_CPU_THREAD_POOL_H_
