#include "unified_api/async_executor.h"

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <system_error>
#include <thread>
#include <utility>

#include "core/cancellable_wait.h"
#include "core/context_gate.h"
#include "core/exceptions.h"
#include "core/interruption.h"
#include "core/status.h"
#include "core/system/own_thread.h"
#include "exec/device_set.h"
#include "unified_api/cancellation.h"
#include "unified_api/casting.h"
#include "unified_api/eager_context.h"
#include "unified_api/error.h"
#include "unified_api/scopes.h"

namespace unified {
namespace {

// A task with the scopes of the thread that submitted it.
class Job {
 public:
  Job(AsyncExecutor::Task task, AsyncExecutor::Done done)
      : task_(std::move(task)),
        done_(std::move(done)),
        device_(DeviceScope::Current()) {
    // Tapes and traces belong to one thread.
    if (AbstractContext* current = ContextScope::Current()) {
      context_ = dyn_cast<EagerContext>(&current->innermost());
    }
    if (context_ != nullptr) gate_ = context_->devices().gate();
    if (Interruption::flag() != nullptr) {
      cancellation_ = CancellationScope::Current();
    }
  }

  absl::Status Run() const {
    return Try([&] {
      ContextGate::Pass pass;
      std::optional<CancellationScope> cancellation;
      std::optional<ContextScope> context;
      std::optional<DeviceScope> device;
      if (cancellation_) cancellation.emplace(*cancellation_);
      if (context_ != nullptr) {
        pass = OrThrow(gate_->Enter(std::this_thread::get_id()));
        context.emplace(*context_);
      }
      if (!device_.empty()) device.emplace(device_);
      OrThrow(CancellationScope::Check());
      task_();
    });
  }

  void Report(const absl::Status& status) const {
    if (done_) Try([&] { done_(status); }).IgnoreError();
  }

 private:
  AsyncExecutor::Task task_;
  AsyncExecutor::Done done_;
  EagerContext* context_ = nullptr;
  std::shared_ptr<ContextGate> gate_;
  std::string device_;
  std::optional<Cancellation> cancellation_;
};

}  // namespace

// Its thread shares it, since a task may hold the last reference to whatever
// owns the executor.
class AsyncExecutor::Queue : public std::enable_shared_from_this<Queue> {
 public:
  explicit Queue(int max_pending) : max_pending_(max_pending) {}

  absl::Status Push(Job job) {
    UNIFIED_RETURN_IF_ERROR(CheckHasThread());
    std::unique_lock lock(mutex_);
    if (max_pending_ > 0 && !IsOwnThread()) {
      UNIFIED_RETURN_IF_ERROR(WaitUnlessCancelled(progressed_, lock, [&] {
        return submitted_ - finished_ < max_pending_ || !error_.ok();
      }));
    }
    UNIFIED_RETURN_IF_ERROR(error_);
    try {
      if (!thread_) {
        thread_.emplace([self = shared_from_this()] { self->Serve(); },
                        OwnThread::Signals::kInherited);
        has_started_ = true;
      }
    } catch (const std::system_error& error) {
      return ResourceExhausted("the executor cannot start its thread: ",
                               error.code().message());
    }
    jobs_.push_back(std::move(job));
    ++submitted_;
    has_news_.notify_one();
    return absl::OkStatus();
  }

  absl::Status Wait() {
    UNIFIED_RETURN_IF_ERROR(CheckHasThread());
    std::unique_lock lock(mutex_);
    if (IsOwnThread()) {
      return FailedPrecondition("a task cannot wait for its own executor");
    }
    const int64_t goal = submitted_;
    UNIFIED_RETURN_IF_ERROR(WaitUnlessCancelled(
        progressed_, lock, [&] { return finished_ >= goal; }));
    return error_;
  }

  void ClearError() {
    if (IsLost()) return;
    const std::lock_guard lock(mutex_);
    error_ = absl::OkStatus();
  }

  void Close() {
    // The lost thread's reference keeps this from being destroyed.
    if (IsLost()) return;
    std::unique_lock lock(mutex_);
    is_closed_ = true;
    if (!thread_) return;
    if (IsOwnThread()) return thread_->Detach();
    has_news_.notify_one();
    // Its tasks may still submit more, and so look at `thread_`.
    progressed_.wait(lock, [&] { return finished_ == submitted_; });
    lock.unlock();
    thread_.reset();
  }

 private:
  bool IsOwnThread() const { return thread_ && thread_->is_this_thread(); }

  // These take no lock, which a lost thread may hold.
  bool IsLost() const { return has_started_ && thread_->is_lost(); }
  absl::Status CheckHasThread() const {
    if (!IsLost()) return absl::OkStatus();
    return FailedPrecondition(
        "the executor's thread did not survive fork(); make a new executor");
  }

  // Users' code, destructors included, runs without the lock.
  void Serve() {
    std::unique_lock lock(mutex_);
    while (true) {
      has_news_.wait(lock, [&] { return !jobs_.empty() || is_closed_; });
      if (jobs_.empty()) return;
      std::optional<Job> job = std::move(jobs_.front());
      jobs_.pop_front();
      lock.unlock();
      const absl::Status status = job->Run();
      int64_t count = 1;
      if (status.ok()) {
        job->Report(status);
      } else {
        // Whoever hears of the failure must find the executor failed.
        const std::list<Job> dropped = Fail(status);
        job->Report(status);
        for (const Job& other : dropped) other.Report(status);
        count += std::ssize(dropped);
      }
      job.reset();
      lock.lock();
      finished_ += count;
      progressed_.notify_all();
    }
  }

  std::list<Job> Fail(const absl::Status& status) {
    const std::lock_guard lock(mutex_);
    error_ = status;
    return std::exchange(jobs_, {});
  }

  const int max_pending_;
  std::mutex mutex_;
  std::condition_variable has_news_;
  std::condition_variable progressed_;
  // Unlike a deque, it allocates nothing on the thread that serves it.
  std::list<Job> jobs_;
  int64_t submitted_ = 0;
  int64_t finished_ = 0;
  absl::Status error_;
  bool is_closed_ = false;
  // It starts with the first task.
  std::optional<OwnThread> thread_;
  std::atomic<bool> has_started_ = false;
};

AsyncExecutor::AsyncExecutor(int max_pending)
    : queue_(std::make_shared<Queue>(max_pending)) {}

AsyncExecutor::~AsyncExecutor() { queue_->Close(); }

absl::Status AsyncExecutor::Submit(Task task, Done done) try {
  if (!task) return InvalidArgument("the task is empty");
  return queue_->Push({std::move(task), std::move(done)});
} catch (...) {
  return StatusOfCurrentException();
}

absl::Status AsyncExecutor::Wait() try { return queue_->Wait(); } catch (...) {
  return StatusOfCurrentException();
}

void AsyncExecutor::ClearError() { queue_->ClearError(); }

}  // namespace unified
