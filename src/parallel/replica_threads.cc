#include "parallel/replica_threads.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <memory>
#include <mutex>
#include <system_error>
#include <utility>

#include "core/cancellable_wait.h"
#include "core/status.h"
#include "devices/cpu/fellow_callers.h"

namespace unified {
namespace {

constinit thread_local const ReplicaThreads* own_threads = nullptr;

}  // namespace

ReplicaThreads::~ReplicaThreads() {
  if (!CheckHasThreads().ok()) {
    // Destroying the old one would wait for those that were waiting on it.
    std::construct_at(&changed_);
    return;
  }
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  changed_.notify_all();
  threads_.clear();
}

absl::Status ReplicaThreads::CheckHasThreads() const {
  const OwnThread* first = first_thread_;
  if (first == nullptr || !first->is_lost()) return absl::OkStatus();
  return FailedPrecondition(
      "the parallel device's threads did not survive fork(); make a new "
      "device");
}

absl::Status ReplicaThreads::Add(std::shared_ptr<ParallelCall> call) {
  UNIFIED_RETURN_IF_ERROR(CheckHasThreads());
  if (own_threads == this) {
    return FailedPrecondition("a replica cannot use its own parallel device");
  }
  {
    const std::lock_guard lock(mutex_);
    try {
      while (std::ssize(threads_) < count_) {
        const int replica = static_cast<int>(threads_.size());
        threads_.emplace_back([this, replica] { Serve(replica); });
        first_thread_ = &threads_.front();
      }
    } catch (const std::system_error& error) {
      return ResourceExhausted("the thread of replica ", threads_.size(),
                               " cannot be started: ", error.what());
    }
    calls_.push_back(std::move(call));
  }
  changed_.notify_all();
  return absl::OkStatus();
}

absl::Status ReplicaThreads::AwaitCalls() {
  if (own_threads != nullptr) return absl::OkStatus();
  UNIFIED_RETURN_IF_ERROR(CheckHasThreads());
  std::unique_lock lock(mutex_);
  const uint64_t goal = num_removed_ + calls_.size();
  return WaitUnlessCancelled(call_removed_, lock,
                             [&] { return num_removed_ >= goal; });
}

void ReplicaThreads::Serve(int replica) {
  own_threads = this;
  fellow_callers = std::max(on_cpus_ - 1, 0);
  std::unique_lock lock(mutex_);
  for (uint64_t next = 0;; ++next) {
    changed_.wait(lock, [&] {
      return is_stopping_ || (num_removed_ == next && !calls_.empty());
    });
    if (is_stopping_) return;
    std::shared_ptr<ParallelCall> call = calls_.front();
    lock.unlock();
    call->Run(replica);
    lock.lock();
    if (++num_through_ == count_) {
      calls_.pop_front();
      num_through_ = 0;
      ++num_removed_;
      call_removed_.notify_all();
      if (!calls_.empty()) changed_.notify_all();
    }
    // The results may die with the call, and run their owners' code.
    lock.unlock();
    call.reset();
    lock.lock();
  }
}

}  // namespace unified
