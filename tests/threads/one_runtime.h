// A runtime that many threads share.

#ifndef UNIFIED_API_TESTS_THREADS_ONE_RUNTIME_H_
#define UNIFIED_API_TESTS_THREADS_ONE_RUNTIME_H_

#include <gtest/gtest.h>

#include <functional>

#include "tests/support/many_threads.h"
#include "tests/support/matchers.h"
#include "tests/support/tensors.h"
#include "unified_api/unified_api.h"

namespace unified {

class OneRuntime : public ::testing::Test {
 protected:
  // Each thread calls `body` with its number and each round's.
  void Together(int rounds, const std::function<void(int, int)>& body) const {
    OnManyThreads([&](int thread) {
      const ContextScope scope(context());
      for (int round = 0; round < rounds; ++round) body(thread, round);
    });
  }

  EagerContext& context() const { return runtime_.context(); }

 private:
  Runtime runtime_{{.threads = 3, .seed = 7, .cpu_devices = 2}};
};

}  // namespace unified

#endif  // UNIFIED_API_TESTS_THREADS_ONE_RUNTIME_H_
