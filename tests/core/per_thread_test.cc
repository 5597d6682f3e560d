#include "core/system/per_thread.h"

#include <cstddef>
#include <latch>
#include <memory>
#include <mutex>
#include <set>
#include <shared_mutex>
#include <thread>
#include <vector>

#include "gtest/gtest.h"

namespace unified {
namespace {

// More than PerThread has in one group, or ReadMostlyMutex has stripes.
constexpr int kThreads = 40;

// Calls `work(i)` on threads that are all alive at one time.
template <typename Work>
void OnThreads(const Work& work) {
  std::latch done(kThreads);
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (int i = 0; i < kThreads; ++i) {
    threads.emplace_back([&, i] {
      work(i);
      done.arrive_and_wait();
    });
  }
}

TEST(PerThread, LiveThreadsHaveTheirOwn) {
  PerThread<int> items;
  std::vector<int*> found(kThreads);
  OnThreads([&](int i) {
    found[i] = &items.Local();
    EXPECT_EQ(&items.Local(), found[i]);
  });
  EXPECT_EQ(std::set(found.begin(), found.end()).size(), kThreads);
}

TEST(PerThread, ThreadsThatComeAndGoTakeNoMoreRoom) {
  PerThread<int> visits;
  int last = 0;
  for (int i = 0; i < 100; ++i) {
    std::thread([&] { last = ++visits.Local(); }).join();
  }
  EXPECT_EQ(last, 100);
}

TEST(ThreadShared, TheObjectLivesAsLongAsAnyCopy) {
  auto object = std::make_shared<int>(7);
  const std::weak_ptr<int> watch = object;
  std::shared_ptr<int> copy;
  {
    const ThreadShared<int> shared(std::move(object));
    OnThreads([&](int i) {
      EXPECT_EQ(shared.Local().use_count(), 1);
      if (i == 0) copy = shared.Local();
    });
  }
  EXPECT_EQ(copy, watch.lock());
  EXPECT_EQ(*copy, 7);
  copy.reset();
  EXPECT_TRUE(watch.expired());
}

TEST(ReadMostlyMutex, ReadersNeverSeeAWriteHalfDone) {
  ReadMostlyMutex mutex;
  int value = 0;
  OnThreads([&](int) {
    {
      const std::lock_guard lock(mutex);
      ++value;
      std::this_thread::yield();
      ++value;
    }
    const std::shared_lock lock(mutex);
    EXPECT_EQ(value % 2, 0);
  });
  EXPECT_EQ(value, 2 * kThreads);
}

}  // namespace
}  // namespace unified
