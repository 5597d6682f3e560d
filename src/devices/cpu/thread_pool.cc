#include "devices/cpu/thread_pool.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>
#include <limits>
#include <memory>
#include <thread>
#include <utility>

#include "absl/types/span.h"
#include "core/interruption.h"
#include "core/limits.h"
#include "core/system/own_thread.h"
#include "devices/cpu/fellow_callers.h"
#include "devices/cpu/float_mode.h"

namespace unified {
namespace {

constexpr size_t kCacheLine = 64;

// Waking a sleeper takes tens of microseconds, so a thread spins over shorter
// gaps. After the first part it offers its core to any thread that wants one.
constexpr std::chrono::microseconds kBusySpin(20);
constexpr std::chrono::microseconds kWholeSpin(200);

void Pause() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");
#endif
}

// Returns false if `done` stayed false for as long as spinning is worthwhile.
template <typename Predicate>
bool SpinUntil(Predicate done) {
  constexpr int kChecksPerClockRead = 32;
  const auto done_soon = [&] {
    for (int i = 0; i < kChecksPerClockRead; ++i) {
      if (done()) return true;
      Pause();
    }
    return false;
  };
  if (done_soon()) return true;
  const auto start = std::chrono::steady_clock::now();
  while (!done_soon()) {
    const auto waited = std::chrono::steady_clock::now() - start;
    if (waited > kWholeSpin) return false;
    if (waited > kBusySpin) std::this_thread::yield();
  }
  return true;
}

}  // namespace

// The tasks that are meant for one thread. It takes them from the front, and
// the others, once they have none left, from the back.
class ThreadPool::Share {
 public:
  static constexpr int64_t kMostTasks = std::numeric_limits<int32_t>::max();

  void Assign(int64_t begin, int64_t end) {
    begin_ = begin;
    size_ = end - begin;
    taken_.store(0, std::memory_order_relaxed);
  }

  // These give -1 if none is left.
  int64_t TakeFirst() {
    const uint64_t taken = taken_.fetch_add(1, std::memory_order_relaxed);
    return HasMore(taken) ? begin_ + static_cast<uint32_t>(taken) : -1;
  }
  int64_t TakeLast() {
    // Only looking leaves the cache line with its owner.
    if (!HasMore(taken_.load(std::memory_order_relaxed))) return -1;
    const uint64_t taken =
        taken_.fetch_add(uint64_t{1} << 32, std::memory_order_relaxed);
    if (!HasMore(taken)) return -1;
    return begin_ + size_ - 1 - static_cast<int64_t>(taken >> 32);
  }

 private:
  bool HasMore(uint64_t taken) const {
    return std::cmp_less(static_cast<uint32_t>(taken) + (taken >> 32), size_);
  }

  int64_t begin_ = 0;
  int64_t size_ = 0;
  // From the front in the low half, and from the back in the high one.
  std::atomic<uint64_t> taken_ = 0;
};

struct alignas(kCacheLine) ThreadPool::Job {
  void RunTasks(int thread, Share& own) noexcept;

  const Task task;
  // The threads after the caller.
  const absl::Span<const std::unique_ptr<Worker>> helpers;
  Interruption::Flag* const interruption = Interruption::flag();
  const Limits& limits = LimitsScope::InForce();
  Share callers = {};
  std::atomic<bool> has_failed = false;
  // What the first task to fail has thrown.
  std::exception_ptr failure = nullptr;
};

// A thread with a mailbox. A job is only offered, and the offer is withdrawn
// when the tasks have run out, so nobody waits for a worker to wake up.
class alignas(kCacheLine) ThreadPool::Worker {
 public:
  explicit Worker(int number) : thread_([this, number] { Serve(number); }) {}
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() { Post(kStopped); }

  bool is_lost() const { return thread_.is_lost(); }
  Share& share() { return share_; }

  void Offer(Job& job) {
    job_ = &job;
    Post(kOffered);
  }

  // Returns once the worker can no longer touch the job.
  void Withdraw() {
    if (Change(kOffered, kIdle)) return;
    if (SpinUntil([this] { return state_ != kWorking; })) return;
    if (Change(kWorking, kAwaited)) state_.wait(kAwaited);
  }

 private:
  enum State : int {  // NOLINT(performance-enum-size): the size of a futex.
    kIdle,
    kAsleep,
    kOffered,
    kWorking,
    kAwaited,  // Working, and the caller sleeps until that ends.
    kStopped,
  };

  bool Change(int from, int to) {
    return state_.compare_exchange_strong(from, to);
  }

  void Post(State state) {
    if (state_.exchange(state) == kAsleep) state_.notify_all();
  }

  void Serve(int number) {
    EnterKernelFloatMode();
    while (state_ != kStopped) {
      if (!SpinUntil([this] { return state_ != kIdle; })) {
        if (Change(kIdle, kAsleep)) state_.wait(kAsleep);
      } else if (Change(kOffered, kWorking)) {
        const LimitsScope limits(job_->limits);
        Interruption::Watch(job_->interruption);
        job_->RunTasks(number, share_);
        Interruption::Watch(nullptr);
        if (state_.exchange(kIdle) == kAwaited) state_.notify_all();
      }
    }
  }

  std::atomic<int> state_ = kIdle;
  Job* job_ = nullptr;
  Share share_;
  OwnThread thread_;
};

void ThreadPool::Job::RunTasks(int thread, Share& own) noexcept try {
  for (int64_t i = own.TakeFirst(); i >= 0; i = own.TakeFirst()) {
    if (Interruption::IsRequested()) return;
    task(i, thread);
  }
  for (size_t other = thread, left = helpers.size(); left > 0; --left) {
    other = other == helpers.size() ? 0 : other + 1;
    Share& share = other == 0 ? callers : helpers[other - 1]->share();
    for (int64_t i = share.TakeLast(); i >= 0; i = share.TakeLast()) {
      if (Interruption::IsRequested()) return;
      task(i, thread);
    }
  }
} catch (...) {
  if (!has_failed.exchange(true)) failure = std::current_exception();
}

ThreadPool::ThreadPool(int threads) : threads_(threads) {}

ThreadPool::~ThreadPool() = default;

int ThreadPool::StartWorkers(int wanted) {
  if (!workers_.empty() && workers_.front()->is_lost()) workers_.clear();
  const auto started = [this] { return static_cast<int>(workers_.size()); };
  try {
    while (can_start_workers_ && started() < wanted) {
      workers_.push_back(std::make_unique<Worker>(started() + 1));
    }
  } catch (const std::exception&) {
    // The system has no more threads to give. Results do not depend on them.
    can_start_workers_ = false;
  }
  return std::min(wanted, started());
}

bool ThreadPool::TryToShare(int64_t count, Task task) {
  const int usable = threads_ - fellow_callers;
  if (usable <= 1 || count > Share::kMostTasks ||
      busy_.load(std::memory_order_relaxed) ||
      busy_.exchange(true, std::memory_order_acquire)) {
    return false;
  }
  const int helpers =
      StartWorkers(static_cast<int>(std::min<int64_t>(count, usable)) - 1);
  Job job{task, absl::MakeConstSpan(workers_).first(helpers)};
  // These fit 32 bits, whose division is several times faster.
  const uint32_t each = static_cast<uint32_t>(count) / (helpers + 1U);
  const int64_t rest = count - (int64_t{each} * (helpers + 1));
  const auto start_of = [&](int64_t thread) {
    return (thread * each) + std::min(thread, rest);
  };
  job.callers.Assign(0, start_of(1));
  for (int i = 0; i < helpers; ++i) {
    workers_[i]->share().Assign(start_of(i + 1), start_of(i + 2));
  }
  for (int i = 0; i < helpers; ++i) workers_[i]->Offer(job);
  job.RunTasks(0, job.callers);
  for (int i = 0; i < helpers; ++i) workers_[i]->Withdraw();
  busy_.store(false, std::memory_order_release);
  if (job.failure != nullptr) std::rethrow_exception(job.failure);
  return true;
}

}  // namespace unified
