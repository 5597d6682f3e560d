// Waiting on a condition variable under a CancellationScope.

#ifndef UNIFIED_API_SRC_CORE_CANCELLABLE_WAIT_H_
#define UNIFIED_API_SRC_CORE_CANCELLABLE_WAIT_H_

#include <condition_variable>
#include <mutex>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/interruption.h"
#include "unified_api/cancellation.h"

namespace unified {

// Like `changed.wait(lock, is_done)`, but fails if it would have to wait while
// the thread's CancellationScope is cancelled, unless that is Uninterrupted.
inline absl::Status WaitUnlessCancelled(std::condition_variable& changed,
                                        std::unique_lock<std::mutex>& lock,
                                        absl::FunctionRef<bool()> is_done) {
  if (Interruption::flag() == nullptr) changed.wait(lock, is_done);
  while (!is_done()) {
    const Cancellation stop = CancellationScope::Current();
    if (stop.is_cancelled()) return stop.status();
    // The callback takes the lock, so it is made and destroyed without it.
    lock.unlock();
    {
      const CancellationCallback wake(stop, [&changed, mutex = lock.mutex()] {
        const std::lock_guard held(*mutex);
        changed.notify_all();
      });
      std::unique_lock held(*lock.mutex());
      changed.wait(held, [&] { return is_done() || stop.is_cancelled(); });
    }
    lock.lock();
  }
  return absl::OkStatus();
}

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_CANCELLABLE_WAIT_H_
