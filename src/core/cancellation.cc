#include "unified_api/cancellation.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <forward_list>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <system_error>
#include <thread>
#include <utility>

#include "core/interruption.h"
#include "core/status.h"
#include "core/system/own_thread.h"
#include "unified_api/error.h"

namespace unified {
namespace {

constinit thread_local CancellationScope* innermost_scope = nullptr;

}  // namespace

class Cancellation::State : public std::enable_shared_from_this<State> {
 public:
  State() = default;
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State();

  const std::atomic<bool>& flag() const { return is_cancelled_; }
  absl::Status status() const {
    return is_cancelled_ ? reason_ : absl::OkStatus();
  }

  // These two must precede any sharing.
  void Follow(const Cancellation& parent);
  void ExpireAt(Clock::time_point deadline);

  // The caller must hold a reference that no callback can drop.
  void Cancel(const absl::Status& reason);
  void Expire() {
    Cancel(MakeStatus(absl::StatusCode::kDeadlineExceeded,
                      {"the deadline has passed"}));
  }

  // Returns false if it is too late.
  bool Add(CancellationCallback& callback);
  void Remove(CancellationCallback& callback);

 private:
  void Unlink(CancellationCallback& callback);

  std::atomic<bool> is_cancelled_ = false;
  // Written once, before the flag.
  absl::Status reason_;
  std::optional<Clock::time_point> deadline_;
  std::forward_list<CancellationCallback> parents_;

  std::mutex mutex_;
  CancellationCallback* first_ = nullptr;
  const CancellationCallback* running_ = nullptr;
  std::thread::id canceller_;
  std::condition_variable callback_ended_;
};

// The deadlines that are yet to come. They have a thread while there are any,
// so that running code never reads a clock.
class Cancellation::Alarms {
 public:
  // Never destroyed, as its thread may outlive main.
  static Alarms& Global() {
    static auto* const alarms = new Alarms;
    return *alarms;
  }

  // Throws if the system has no thread to give.
  void Add(Clock::time_point deadline, State& state) {
    const std::lock_guard lock(mutex_);
    pending_.emplace(std::pair(deadline, &state), state.weak_from_this());
    if (!has_thread_) {
      OwnThread([this] { Serve(); }).Detach();
      has_thread_ = true;
    } else if (deadline < next_look_) {
      changed_.notify_one();
    }
  }

  void Remove(Clock::time_point deadline, State& state) {
    const std::lock_guard lock(mutex_);
    pending_.erase({deadline, &state});
  }

 private:
  // How long the thread outlasts the last deadline, at most.
  static constexpr std::chrono::seconds kLongestSleep{1};

  // The child of a fork starts a new thread with its first deadline.
  Alarms() {
    const auto in_child = [] {
      Alarms& alarms = Global();
      alarms.has_thread_ = false;
      // The old one counts a waiter that is no longer there.
      std::construct_at(&alarms.changed_);
      alarms.mutex_.unlock();
    };
    pthread_atfork([] { Global().mutex_.lock(); },
                   [] { Global().mutex_.unlock(); }, in_child);
  }

  void Serve() {
    std::unique_lock lock(mutex_);
    while (!pending_.empty()) {
      const auto first = pending_.begin();
      const Clock::time_point deadline = first->first.first;
      if (const Clock::time_point now = Clock::now(); now < deadline) {
        next_look_ = std::min(deadline, now + kLongestSleep);
        changed_.wait_until(lock, next_look_);
        continue;
      }
      const std::weak_ptr<State> due = std::move(first->second);
      pending_.erase(first);
      lock.unlock();
      if (const std::shared_ptr<State> state = due.lock()) state->Expire();
      lock.lock();
    }
    has_thread_ = false;
  }

  std::mutex mutex_;
  std::map<std::pair<Clock::time_point, State*>, std::weak_ptr<State>> pending_;
  bool has_thread_ = false;
  Clock::time_point next_look_;
  std::condition_variable changed_;
};

Cancellation::State::~State() {
  if (deadline_) Alarms::Global().Remove(*deadline_, *this);
}

void Cancellation::State::Follow(const Cancellation& parent) {
  parents_.emplace_front(
      parent, [self = weak_from_this(), source = parent.state_.get()] {
        if (const std::shared_ptr<State> child = self.lock()) {
          child->Cancel(source->status());
        }
      });
}

void Cancellation::State::ExpireAt(Clock::time_point deadline) {
  if (deadline <= Clock::now()) return Expire();
  deadline_ = deadline;
  try {
    Alarms::Global().Add(deadline, *this);
  } catch (const std::system_error& error) {
    Cancel(ResourceExhausted("no thread can watch the deadline: ",
                             error.code().message()));
  }
}

void Cancellation::State::Cancel(const absl::Status& reason) {
  std::unique_lock lock(mutex_);
  if (is_cancelled_) return;
  reason_ = reason.ok() ? MakeStatus(absl::StatusCode::kCancelled,
                                     {"the work was cancelled"})
                        : reason;
  canceller_ = std::this_thread::get_id();
  is_cancelled_ = true;
  while (first_ != nullptr) {
    running_ = first_;
    // The callback may destroy its own CancellationCallback.
    std::function<void()> callback = std::exchange(first_->callback_, nullptr);
    Unlink(*first_);
    lock.unlock();
    Try(callback).IgnoreError();
    callback = nullptr;
    lock.lock();
    running_ = nullptr;
    callback_ended_.notify_all();
  }
}

bool Cancellation::State::Add(CancellationCallback& callback) {
  const std::lock_guard lock(mutex_);
  if (is_cancelled_) return false;
  callback.next_ = std::exchange(first_, &callback);
  if (callback.next_ != nullptr) callback.next_->previous_ = &callback;
  return true;
}

void Cancellation::State::Remove(CancellationCallback& callback) {
  std::unique_lock lock(mutex_);
  if (first_ == &callback || callback.previous_ != nullptr) {
    Unlink(callback);
  } else if (canceller_ != std::this_thread::get_id()) {
    callback_ended_.wait(lock, [&] { return running_ != &callback; });
  }
}

void Cancellation::State::Unlink(CancellationCallback& callback) {
  CancellationCallback* previous = std::exchange(callback.previous_, nullptr);
  CancellationCallback* next = std::exchange(callback.next_, nullptr);
  (previous != nullptr ? previous->next_ : first_) = next;
  if (next != nullptr) next->previous_ = previous;
}

Cancellation::Cancellation() : state_(std::make_shared<State>()) {}

Cancellation Cancellation::At(Clock::time_point deadline) {
  Cancellation timed;
  if (deadline != Clock::time_point::max()) timed.state_->ExpireAt(deadline);
  return timed;
}

Cancellation Cancellation::After(Clock::duration timeout) {
  const Clock::time_point now = Clock::now();
  return At(now + std::min(timeout, Clock::time_point::max() - now));
}

Cancellation Cancellation::Child() const {
  Cancellation child;
  child.state_->Follow(*this);
  return child;
}

Cancellation Cancellation::Either(const Cancellation& a,
                                  const Cancellation& b) {
  Cancellation child = a.Child();
  child.state_->Follow(b);
  return child;
}

void Cancellation::Cancel(const absl::Status& reason) const {
  // A callback may destroy this object.
  std::shared_ptr<State>(state_)->Cancel(reason);
}

bool Cancellation::is_cancelled() const { return state_->flag(); }

absl::Status Cancellation::status() const { return state_->status(); }

CancellationCallback::CancellationCallback(const Cancellation& cancellation,
                                           std::function<void()> callback)
    : state_(cancellation.state_), callback_(std::move(callback)) {
  if (!state_->Add(*this)) Try(callback_).IgnoreError();
}

CancellationCallback::~CancellationCallback() { state_->Remove(*this); }

CancellationScope::CancellationScope(const Cancellation& cancellation)
    : older_(innermost_scope),
      older_flag_(Interruption::flag()),
      combined_(older_ == nullptr
                    ? cancellation
                    : Cancellation::Either(older_->combined_, cancellation)) {
  innermost_scope = this;
  Interruption::Watch(&combined_.state_->flag());
}

CancellationScope::~CancellationScope() {
  if (innermost_scope == this) {
    Interruption::Watch(older_flag_);
    innermost_scope = older_;
    return;
  }
  // Scopes inside objects on the heap need not end in the order they began.
  for (CancellationScope* newer = innermost_scope; newer != nullptr;
       newer = newer->older_) {
    if (newer->older_ == this) newer->older_ = older_;
    if (newer->older_flag_ == &combined_.state_->flag()) {
      newer->older_flag_ = older_flag_;
    }
  }
}

Cancellation CancellationScope::Current() {
  return innermost_scope == nullptr ? Cancellation()
                                    : innermost_scope->combined_;
}

absl::Status CancellationScope::Check() {
  return innermost_scope == nullptr ? absl::OkStatus()
                                    : innermost_scope->combined_.status();
}

absl::Status Interruption::Reason() { return CancellationScope::Check(); }

}  // namespace unified
