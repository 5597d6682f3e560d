// Running one body on many threads at once.

#ifndef UNIFIED_API_TESTS_SUPPORT_MANY_THREADS_H_
#define UNIFIED_API_TESTS_SUPPORT_MANY_THREADS_H_

#include <gtest/gtest.h>

#include <exception>
#include <functional>
#include <latch>
#include <thread>
#include <vector>

namespace unified {

inline constexpr int kManyThreads = 8;

// Each is passed its number, and all begin together.
inline void OnManyThreads(const std::function<void(int)>& body) {
  std::latch start(kManyThreads);
  std::vector<std::jthread> threads;
  threads.reserve(kManyThreads);
  for (int thread = 0; thread < kManyThreads; ++thread) {
    threads.emplace_back([&, thread] {
      start.arrive_and_wait();
      try {
        body(thread);
      } catch (const std::exception& error) {
        ADD_FAILURE() << "thread " << thread << " threw: " << error.what();
      }
    });
  }
}

}  // namespace unified

#endif  // UNIFIED_API_TESTS_SUPPORT_MANY_THREADS_H_
