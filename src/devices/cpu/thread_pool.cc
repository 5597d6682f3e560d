#include "devices/cpu/thread_pool.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>
#include <memory>
#include <thread>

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

struct alignas(kCacheLine) ThreadPool::Job {
  void RunTasks(int thread) noexcept {
    for (int64_t i = Claim(); i < count; i = Claim()) task(i, thread);
  }
  int64_t Claim() { return next.fetch_add(1, std::memory_order_relaxed); }

  const Task task;
  const int64_t count;
  std::atomic<int64_t> next = 0;
};

// A thread with a mailbox. A job is only offered, and the offer is withdrawn
// when the tasks have run out, so nobody waits for a worker to wake up.
class alignas(kCacheLine) ThreadPool::Worker {
 public:
  explicit Worker(int number) : thread_([this, number] { Serve(number); }) {}
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() {
    Post(kStopped);
    thread_.join();
  }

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
        job_->RunTasks(number);
        if (state_.exchange(kIdle) == kAwaited) state_.notify_all();
      }
    }
  }

  std::atomic<int> state_ = kIdle;
  Job* job_ = nullptr;
  std::thread thread_;
};

ThreadPool::ThreadPool(int threads) : threads_(threads) {}

ThreadPool::~ThreadPool() = default;

int ThreadPool::StartWorkers(int wanted) {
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
  if (busy_.exchange(true, std::memory_order_acquire)) return false;
  const int helpers =
      StartWorkers(static_cast<int>(std::min<int64_t>(count, threads_)) - 1);
  Job job{task, count};
  for (int i = 0; i < helpers; ++i) workers_[i]->Offer(job);
  job.RunTasks(0);
  for (int i = 0; i < helpers; ++i) workers_[i]->Withdraw();
  busy_.store(false, std::memory_order_release);
  return true;
}

}  // namespace unified
