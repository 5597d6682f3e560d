// The library's threads and drivers leave the host its signals, and the child
// of a fork can go on working.

#include <gtest/gtest.h>
#include <signal.h>  // NOLINT(modernize-deprecated-headers): for POSIX's part.
#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tests/devices/gpu/gpu_runtime.h"
#include "tests/support/matchers.h"
#include "unified_api/unified_api.h"

namespace unified {
namespace {

// The handlers, this thread's mask, and its stack for handlers.
std::vector<intptr_t> SignalSettings() {
  sigset_t mask;
  pthread_sigmask(SIG_SETMASK, nullptr, &mask);
  stack_t stack = {};
  sigaltstack(nullptr, &stack);
  std::vector<intptr_t> settings = {reinterpret_cast<intptr_t>(stack.ss_sp)};
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction action = {};
    sigaction(number, nullptr, &action);
    settings.push_back(reinterpret_cast<intptr_t>(action.sa_handler));
    settings.push_back(sigismember(&mask, number));
  }
  return settings;
}

// It is large enough for the pool.
bool PoolComputes() {
  return Sum(MatMul(Ones({128, 128}), Ones({128, 128}))).item<float>() ==
         128 * 128 * 128;
}

absl::Status LoopUntilDeadline() {
  const CancellationScope scope(
      Cancellation::After(std::chrono::milliseconds(5)));
  return Try([] {
    While([](const Tensor& x) { return x == 0; },
          [](const Tensor& x) { return x * 1; }, Constant(0));
  });
}

void StartAllThreadsAndAwaitASignal() {
  const std::vector<intptr_t> before = SignalSettings();
  const Runtime gpu(OnGpu());
  EXPECT_IDENTICAL(Constant(1.0) + 1, Constant(2.0));
  const Runtime cpu({.threads = 2, .cpu_devices = 2});
  const CancellationScope deadline(Cancellation::After(std::chrono::hours(1)));
  const ParallelDevice pair(cpu.context(), {"CPU:0", "CPU:1"});
  EXPECT_TRUE(PoolComputes());
  EXPECT_IDENTICAL(pair.Unpack(pair.Scalars({1, 2}) + 1)[1], Constant(3));
  EXPECT_EQ(SignalSettings(), before);

  // It would end the process if any thread took it.
  sigset_t awaited;
  sigemptyset(&awaited);
  sigaddset(&awaited, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &awaited, nullptr);
  kill(getpid(), SIGTERM);
  int number = 0;
  sigwait(&awaited, &number);
  std::_Exit(::testing::Test::HasFailure() ? 1 : 0);
}

TEST(CallersSignals, AreLeftToItsOwnThreadsAndHandlers) {
  // This style starts the program anew.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(StartAllThreadsAndAwaitASignal(), ::testing::ExitedWithCode(0),
              "");
}

TEST(Fork, TheChildUsesAndEndsWhatHadThreads) {
  std::optional<Runtime> runtime(
      RuntimeOptions{.threads = 3, .cpu_devices = 2});
  std::optional<AsyncExecutor> executor(std::in_place);
  std::optional<ParallelDevice> pair;
  pair.emplace(runtime->context(), std::vector<std::string>{"CPU:0", "CPU:1"});
  const Cancellation distant = Cancellation::After(std::chrono::hours(1));
  const Tensor parts = pair->Scalars({1, 2}) + 1;
  ASSERT_TRUE(PoolComputes());
  ASSERT_OK(executor->Submit([] {}));
  ASSERT_OK(executor->Wait());

  const auto child = [&] {
    // Turns a hang into a failure.
    alarm(60);
    EXPECT_TRUE(PoolComputes());
    EXPECT_FAILS(LoopUntilDeadline(), kDeadlineExceeded);
    EXPECT_FAILS(executor->Submit([] {}), kFailedPrecondition, "fork()");
    EXPECT_THROWS(parts + 1, kFailedPrecondition, "fork()");
    executor.emplace();
    EXPECT_OK(executor->Submit([] { EXPECT_TRUE(PoolComputes()); }));
    executor.reset();
    pair.reset();
    runtime.reset();
    std::_Exit(HasFailure() ? 1 : 0);
  };
  // This style only forks.
  GTEST_FLAG_SET(death_test_style, "fast");
  EXPECT_EXIT(child(), ::testing::ExitedWithCode(0), "");
  EXPECT_TRUE(PoolComputes());
  EXPECT_FAILS(LoopUntilDeadline(), kDeadlineExceeded);
}

}  // namespace
}  // namespace unified
