#include "devices/cpu/thread_pool.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <latch>
#include <set>
#include <thread>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace unified {
namespace {

using ::testing::Each;

// Far longer than a thread spins before it sleeps.
constexpr std::chrono::milliseconds kLongPause(20);

// The threads that ran one task each. Hangs unless all of the pool's take part.
std::set<std::thread::id> Gather(ThreadPool& pool) {
  std::vector<std::thread::id> ids(pool.threads());
  std::latch all_here(pool.threads());
  pool.ParallelFor(pool.threads(), [&](int64_t /*task*/, int thread) {
    ids.at(thread) = std::this_thread::get_id();
    all_here.arrive_and_wait();
  });
  return {ids.begin(), ids.end()};
}

TEST(ThreadPool, RunsEachTaskOnce) {
  for (const int threads : {1, 2, 5}) {
    ThreadPool pool(threads);
    for (const int count : {0, 1, 2, 3, 5, 1000}) {
      std::vector<int> runs(count);
      pool.ParallelFor(count, [&](int64_t task, int thread) {
        EXPECT_LT(thread, std::min(threads, count));
        ++runs.at(task);
      });
      EXPECT_THAT(runs, Each(1));
    }
  }
}

TEST(ThreadPool, EachThreadBeginsWithItsOwnRunOfTasks) {
  ThreadPool pool(3);
  std::vector<int64_t> firsts(3, -1);
  std::latch all_here(3);
  pool.ParallelFor(11, [&](int64_t task, int thread) {
    if (firsts[thread] >= 0) return;
    firsts[thread] = task;
    all_here.arrive_and_wait();
  });
  EXPECT_THAT(firsts, ::testing::ElementsAre(0, 4, 8));
}

TEST(ThreadPool, OneThreadIsTheCaller) {
  ThreadPool pool(1);
  const std::thread::id caller = std::this_thread::get_id();
  pool.ParallelFor(100, [&](int64_t /*task*/, int /*thread*/) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
  });
}

TEST(ThreadPool, WakesTheSameWorkersAfterTheySlept) {
  ThreadPool pool(5);
  const std::set<std::thread::id> first = Gather(pool);
  EXPECT_EQ(first.size(), 5);
  EXPECT_TRUE(first.contains(std::this_thread::get_id()));
  std::this_thread::sleep_for(kLongPause);
  EXPECT_EQ(Gather(pool), first);
}

TEST(ThreadPool, WaitsForASlowWorker) {
  ThreadPool pool(2);
  std::latch both_here(2);
  bool finished = false;
  pool.ParallelFor(2, [&](int64_t /*task*/, int thread) {
    both_here.arrive_and_wait();
    if (thread == 0) return;
    std::this_thread::sleep_for(kLongPause);
    finished = true;
  });
  EXPECT_TRUE(finished);
}

TEST(ThreadPool, IdleWorkersStopUsingTheProcessor) {
  ThreadPool pool(3);
  Gather(pool);
  const std::clock_t before = std::clock();
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  EXPECT_LT(std::clock() - before, CLOCKS_PER_SEC / 50);
}

TEST(ThreadPool, ServesManyCallersWhoseCallsNest) {
  constexpr int kCallers = 4;
  constexpr int kCalls = 2000;
  ThreadPool pool(3);
  std::atomic<int64_t> total = 0;
  const auto call_often = [&] {
    for (int i = 0; i < kCalls; ++i) {
      pool.ParallelFor(3, [&](int64_t outer, int /*thread*/) {
        pool.ParallelFor(2, [&](int64_t inner, int /*thread*/) {
          total += (2 * outer) + inner;
        });
      });
    }
  };
  std::vector<std::thread> callers(kCallers);
  for (std::thread& caller : callers) caller = std::thread(call_often);
  for (std::thread& caller : callers) caller.join();
  EXPECT_EQ(total, kCallers * kCalls * (0 + 1 + 2 + 3 + 4 + 5));
}

// Leaves this process too little address space for another thread's stack.
[[noreturn]] void SumWithoutRoomForThreads() {
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  const rlim_t bytes = (pages * getpagesize()) + (1 << 20);
  const rlimit limit = {bytes, bytes};
  if (setrlimit(RLIMIT_AS, &limit) != 0) std::_Exit(1);
  ThreadPool pool(200);
  std::atomic<int64_t> total = 0;
  pool.ParallelFor(1000, [&](int64_t task, int /*thread*/) { total += task; });
  std::_Exit(total == 499500 ? 0 : 2);
}

TEST(ThreadPoolDeathTest, CarriesOnIfThreadsCannotStart) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "sanitizers abort when address space runs out";
#endif
  EXPECT_EXIT(SumWithoutRoomForThreads(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace unified
