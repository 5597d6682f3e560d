// Stopping work that is under way, on request or at a deadline.
//
//   CancellationScope limit(Cancellation::After(std::chrono::seconds(2)));
//   Tensor y = model(x);  // throws DeadlineExceeded if it takes longer

#ifndef UNIFIED_API_CANCELLATION_H_
#define UNIFIED_API_CANCELLATION_H_

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>

#include "absl/status/status.h"

namespace unified {

// A request to stop, which is made at most once and never taken back. Copies
// are the same request, and any threads may share them.
class Cancellation {
 public:
  using Clock = std::chrono::steady_clock;

  // One that has not been made yet.
  Cancellation();
  // There is no empty state, so moving copies.
  Cancellation(const Cancellation&) = default;
  Cancellation& operator=(const Cancellation&) = default;

  // These cancel themselves, with DeadlineExceeded, when the time has come.
  static Cancellation At(Clock::time_point deadline);
  static Cancellation After(Clock::duration timeout);

  // A new one that is cancelled whenever this is, but not the other way round.
  Cancellation Child() const;

  // The first call sets the status and then runs the callbacks, on this thread.
  // Later ones do nothing. An OK `reason` stands for plain Cancelled.
  void Cancel(const absl::Status& reason = absl::OkStatus()) const;

  bool is_cancelled() const;
  // OK until it is cancelled, and then the reason.
  absl::Status status() const;

 private:
  friend class CancellationCallback;
  friend class CancellationScope;
  class State;
  class Alarms;

  // A new one that is cancelled with either.
  static Cancellation Either(const Cancellation& a, const Cancellation& b);

  std::shared_ptr<State> state_;
};

// While it lives, cancelling calls `callback`, once. If that has happened
// already, the constructor calls it. It must be brief, since one thread serves
// all deadlines, and what it throws is lost.
class CancellationCallback {
 public:
  CancellationCallback(const Cancellation& cancellation,
                       std::function<void()> callback);
  CancellationCallback(const CancellationCallback&) = delete;
  CancellationCallback& operator=(const CancellationCallback&) = delete;
  // Waits if another thread is in the callback, so hold no lock that it takes.
  ~CancellationCallback();

 private:
  friend class Cancellation::State;

  std::shared_ptr<Cancellation::State> state_;
  std::function<void()> callback_;
  // Its neighbours among those that have yet to be called.
  CancellationCallback* previous_ = nullptr;
  CancellationCallback* next_ = nullptr;
};

// While it lives, this thread's ops and functions fail with the status of
// `cancellation`, or of a scope around this one, once that is cancelled. Those
// that are running stop early. It must be destroyed on the thread that created
// it.
class CancellationScope {
 public:
  [[nodiscard]] explicit CancellationScope(const Cancellation& cancellation);
  CancellationScope(const CancellationScope&) = delete;
  CancellationScope& operator=(const CancellationScope&) = delete;
  ~CancellationScope();

  // What stops this thread, to hand to other threads or to give a callback.
  // Outside all scopes it is a new one.
  static Cancellation Current();
  // The status of that. It is cheap enough to ask for in a long loop.
  static absl::Status Check();

 private:
  CancellationScope* older_;
  const std::atomic<bool>* older_flag_;
  const Cancellation combined_;
};

}  // namespace unified

#endif  // UNIFIED_API_CANCELLATION_H_
