// Running work in the background, in order, and hearing of its failure later.
//
//   AsyncExecutor executor;
//   OrThrow(executor.Submit([&] { loss = step(images, labels); }));
//   ...
//   OrThrow(executor.Wait());

#ifndef UNIFIED_API_ASYNC_EXECUTOR_H_
#define UNIFIED_API_ASYNC_EXECUTOR_H_

#include <functional>
#include <memory>

#include "absl/status/status.h"

namespace unified {

// Runs tasks one after another on a thread of its own. Once a task throws, the
// executor has failed: it drops those that wait and refuses new ones, until the
// error is cleared. Any threads may share one.
class AsyncExecutor {
 public:
  using Task = std::function<void()>;
  // Hears how a task ended, or why it was dropped. What it throws is lost.
  using Done = std::function<void(const absl::Status&)>;

  // Submit waits while `max_pending` tasks are unfinished; 0 is no limit.
  explicit AsyncExecutor(int max_pending = 0);
  AsyncExecutor(const AsyncExecutor&) = delete;
  AsyncExecutor& operator=(const AsyncExecutor&) = delete;
  // Waits for its tasks, so cancel an endless one first.
  ~AsyncExecutor();

  // The task runs in the caller's CancellationScope and DeviceScope, and in its
  // current context if that is an eager one, or a tape on one. Destroying the
  // context waits for a task that runs, and fails those that have not begun. No
  // tape or trace sees the task. If this fails, as when the scope cancels its
  // wait for room, neither function is called.
  absl::Status Submit(Task task, Done done = nullptr);

  // Waits for the tasks submitted so far, and gives the executor's error. A
  // task cannot wait for its own executor: that is FailedPrecondition. The
  // caller's CancellationScope ends the wait with its own status, while tasks
  // may still be running.
  absl::Status Wait();

  // Lets it take tasks again.
  void ClearError();

 private:
  class Queue;

  const std::shared_ptr<Queue> queue_;
};

}  // namespace unified

#endif  // UNIFIED_API_ASYNC_EXECUTOR_H_
