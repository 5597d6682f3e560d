#include "unified_api/cancellation.h"

#include <atomic>
#include <chrono>
#include <ctime>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/matchers.h"
#include "tests/support/tensors.h"
#include "unified_api/async_executor.h"
#include "unified_api/unified_api.h"

namespace unified {
namespace {

using std::chrono::hours;
using std::chrono::microseconds;
using std::chrono::milliseconds;
using ::testing::ElementsAre;
using Work = std::function<void()>;

absl::Status Within(Cancellation::Clock::duration timeout, const Work& work) {
  const CancellationScope scope(Cancellation::After(timeout));
  return Try(work);
}

// Unlike the time that passes, this does not depend on the machine's load.
double CpuSeconds() {
  return static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

// For work that would take far longer.
void ExpectStopped(const Work& work) {
  const double start = CpuSeconds();
  EXPECT_FAILS(Within(milliseconds(30), work), kDeadlineExceeded, "deadline");
  EXPECT_LT(CpuSeconds() - start, 3);
}

Tensor FlipForever(const Tensor& start) {
  return While([](const Tensor& x) { return NotEqual(x, 0); },
               [](const Tensor& x) { return -x; }, start);
}

void Await(const std::atomic<bool>& flag) {
  while (!flag) std::this_thread::sleep_for(milliseconds(1));
}

TEST(Cancellation, KeepsItsFirstReason) {
  const Cancellation cancellation;
  const Cancellation copy = cancellation;  // NOLINT(performance-*)
  EXPECT_FALSE(copy.is_cancelled());
  EXPECT_OK(copy.status());
  cancellation.Cancel(absl::AbortedError("first"));
  cancellation.Cancel();
  EXPECT_TRUE(copy.is_cancelled());
  EXPECT_FAILS(copy.status(), kAborted, "first");
}

TEST(Cancellation, ReachesChildrenButNotParents) {
  const Cancellation parent;
  parent.Child().Cancel();
  EXPECT_OK(parent.status());
  const Cancellation grandchild = parent.Child().Child();
  parent.Cancel();
  EXPECT_FAILS(grandchild.status(), kCancelled, "cancelled");
  EXPECT_TRUE(parent.Child().is_cancelled());
}

TEST(Cancellation, ExpiresInTheOrderOfDeadlines) {
  EXPECT_FAILS(Cancellation::After(-hours(1)).status(), kDeadlineExceeded);
  const auto never = Cancellation::After(Cancellation::Clock::duration::max());
  const auto late = Cancellation::After(hours(1));
  std::atomic<bool> has_expired = false;
  const CancellationCallback callback(Cancellation::After(milliseconds(5)),
                                      [&] { has_expired = true; });
  Await(has_expired);
  EXPECT_FALSE(late.is_cancelled() || never.is_cancelled());
}

TEST(CancellationCallback, IsCalledOnceIfItLives) {
  const Cancellation cancellation;
  int calls = 0;
  const auto count = [&] { ++calls; };
  const CancellationCallback kept(cancellation, count);
  std::optional<CancellationCallback> dropped(std::in_place, cancellation,
                                              count);
  const CancellationCallback throwing(cancellation,
                                      [] { throw std::runtime_error("lost"); });
  dropped.reset();
  cancellation.Cancel();
  cancellation.Cancel();
  EXPECT_EQ(calls, 1);
  const CancellationCallback late(cancellation, count);
  EXPECT_EQ(calls, 2);
}

TEST(CancellationCallback, MayDestroyItselfAndItsCancellation) {
  std::optional<Cancellation> cancellation(std::in_place);
  std::optional<CancellationCallback> callback;
  callback.emplace(*cancellation, [&] {
    callback.reset();
    cancellation.reset();
  });
  cancellation->Cancel();
  EXPECT_FALSE(cancellation.has_value());
}

TEST(CancellationCallback, WaitsForItsCallWhenDestroyed) {
  const Cancellation cancellation;
  std::atomic<bool> has_begun = false;
  bool has_ended = false;
  std::optional<CancellationCallback> callback(
      std::in_place, cancellation, [&] {
        has_begun = true;
        std::this_thread::sleep_for(milliseconds(20));
        has_ended = true;
      });
  const std::jthread canceller([&] { cancellation.Cancel(); });
  Await(has_begun);
  callback.reset();
  EXPECT_TRUE(has_ended);
}

TEST(CancellationScope, ObeysEveryScopeAroundItWhileItLives) {
  const Runtime runtime;
  const Tensor one = Constant(1.0);
  const Cancellation outer;
  {
    const CancellationScope outer_scope(outer);
    EXPECT_FAILS(Within({}, [&] { one + one; }), kDeadlineExceeded, "AddV2");
    EXPECT_OK(Try([&] { one + one; }));
    const Cancellation inner;
    const CancellationScope inner_scope(inner);
    outer.Cancel();
    EXPECT_THROWS(Identity(one), kCancelled);
    EXPECT_FAILS(CancellationScope::Check(), kCancelled);
    EXPECT_TRUE(CancellationScope::Current().is_cancelled());
    EXPECT_FALSE(inner.is_cancelled());
  }
  EXPECT_OK(CancellationScope::Check());
  EXPECT_EQ((one + one).item<float>(), 2);
}

TEST(CancellationScope, StopsEndlessLoops) {
  const Runtime runtime;
  const Function traced = Trace("flip", FlipForever, {Spec{kFloat, {}}});
  ExpectStopped([] { FlipForever(Constant(1.0)); });
  ExpectStopped([&] { traced(Constant(1.0)); });
  EXPECT_EQ(Tensor(traced(Constant(0.0))).item<float>(), 0);
}

TEST(CancellationScope, StopsLoopsWithoutOps) {
  const Runtime runtime;
  const auto same = [](const Tensor& x) { return x; };
  const auto spin = [&](const Tensor& x) { return While(same, same, x); };
  const Function traced = Trace("spin", spin, {Spec{kBool, {}}});
  ExpectStopped([&] { spin(Constant(true)); });
  ExpectStopped([&] { traced(Constant(true)); });
}

TEST(CancellationScope, StopsAChainOfSteps) {
  const Runtime runtime;
  const auto chain = [](Tensor x) {
    for (int i = 0; i < 400; ++i) x = MatMul(x, x);
    return x;
  };
  const Tensor x = Ones({384, 384}, kInt64);
  const Function traced = Trace("chain", chain, {Spec{kInt64, x.shape()}});
  ExpectStopped([&] { traced(x); });
}

class CancelKernels : public ::testing::TestWithParam<int> {
 protected:
  const Runtime runtime_{{.threads = GetParam()}};
};
INSTANTIATE_TEST_SUITE_P(Threads, CancelKernels, ::testing::Values(1, 3));

TEST_P(CancelKernels, StopsOneLongKernel) {
  const Tensor matrix = Ones({3072, 3072}, kInt64);
  ExpectStopped([&] { MatMul(matrix, matrix); });
  const Tensor image = Ones({1, 640, 640, 16});
  const Tensor filter = Ones({129, 129, 16, 16});
  ExpectStopped([&] { Conv2D(image, filter); });
}

// Runs `compute` with ever more time until it finishes.
Tensor RetryUntilDone(const std::function<Tensor()>& compute) {
  std::optional<Tensor> result;
  for (microseconds timeout(20); !result; timeout += timeout / 2) {
    const absl::Status status = Within(timeout, [&] { result = compute(); });
    if (!status.ok() && !absl::IsDeadlineExceeded(status)) OrThrow(status);
  }
  return *result;
}

TEST_P(CancelKernels, GivesWholeResultsOrNone) {
  const Tensor x = Tile(Noise({64, 512}), {80, 1});
  const Tensor image = Reshape(x, {5, 128, 128, 32});
  const Tensor filter = Noise({3, 3, 32, 32});
  const std::vector<std::function<Tensor()>> cases = {
      [&] { return ArgMax(Reshape(x, {-1}), 0); }, [&] { return Softmax(x); },
      [&] { return Tanh(x) * x; }, [&] { return TopK(x, 3).indices; },
      [&] { return Conv2D(image, filter); }};
  for (const auto& compute : cases) {
    EXPECT_IDENTICAL(RetryUntilDone(compute), compute());
  }
}

TEST_P(CancelKernels, KeepsNothingHalfFolded) {
  const Tensor weights = Noise({512, 512});
  const auto model = [&](const Tensor& x) {
    return MatMul(x, MatMul(weights, MatMul(weights, weights)));
  };
  const Tensor x = Noise({8, 512});
  const Function traced = Trace("model", model, {Spec{kFloat, x.shape()}});
  EXPECT_IDENTICAL(RetryUntilDone([&] { return Tensor(traced(x)); }), model(x));
}

TEST_P(CancelKernels, UpdatesAVariableWhollyOrNotAtAll) {
  const Tensor ones = Ones({1 << 22});
  const Variable variable(ZerosLike(ones));
  int updates = 0;
  for (int i = 1; i <= 8; ++i) {
    const absl::Status status = Within(microseconds(700 * i), [&] {
      for (;; ++updates) variable += ones;
    });
    EXPECT_FAILS(status, kDeadlineExceeded);
    EXPECT_EQ(Min(variable).item<float>(), updates);
    EXPECT_EQ(Max(variable).item<float>(), updates);
  }
}

TEST(AsyncExecutor, RunsTasksInOrderInTheCallersScopes) {
  const Runtime runtime({.cpu_devices = 2});
  Tensor x = Constant(1.0);
  {
    AsyncExecutor executor;
    const DeviceScope second("CPU:1");
    EXPECT_OK(executor.Submit([&] { x = x + 1; }));
    EXPECT_OK(executor.Submit([&] { x = x * 10; }));
  }
  EXPECT_EQ(x.item<float>(), 20);
  EXPECT_THAT(std::string(x.handle()->device_name()),
              ::testing::EndsWith("CPU:1"));
}

TEST(AsyncExecutor, DropsAndRefusesTasksUntilItsErrorIsCleared) {
  AsyncExecutor executor;
  std::atomic<bool> may_fail = false;
  int runs = 0;
  std::vector<absl::StatusCode> ends;
  const auto count = [&] { ++runs; };
  const auto note = [&](const absl::Status& end) {
    ends.push_back(end.code());
  };
  const auto fail = [&] {
    Await(may_fail);
    throw Error(absl::DataLossError("gone"));
  };
  EXPECT_OK(executor.Submit(fail, note));
  EXPECT_OK(executor.Submit(count, note));
  may_fail = true;
  EXPECT_FAILS(executor.Wait(), kDataLoss, "gone");
  EXPECT_FAILS(executor.Submit(count, note), kDataLoss, "gone");
  executor.ClearError();
  EXPECT_FAILS(executor.Submit(nullptr), kInvalidArgument, "empty");
  EXPECT_OK(executor.Submit(count, note));
  EXPECT_OK(executor.Wait());
  EXPECT_EQ(runs, 1);
  using enum absl::StatusCode;
  EXPECT_THAT(ends, ElementsAre(kDataLoss, kDataLoss, kOk));
}

TEST(AsyncExecutor, LetsTheSubmitterCancel) {
  const Runtime runtime;
  AsyncExecutor executor;
  const Cancellation cancellation;
  std::atomic<bool> has_begun = false;
  {
    const CancellationScope scope(cancellation);
    EXPECT_OK(executor.Submit([&] {
      has_begun = true;
      FlipForever(Constant(1.0));
    }));
  }
  Await(has_begun);
  cancellation.Cancel();
  EXPECT_FAILS(executor.Wait(), kCancelled);
}

TEST(AsyncExecutor, BoundsItsPendingTasks) {
  AsyncExecutor executor(2);
  std::atomic<int> finished = 0;
  for (int i = 0; i < 6; ++i) {
    EXPECT_OK(executor.Submit([&] {
      std::this_thread::sleep_for(milliseconds(2));
      ++finished;
    }));
    EXPECT_GE(finished, i - 1);
  }
  EXPECT_OK(executor.Wait());
}

TEST(AsyncExecutor, LetsADeadlineEndTheWaitsForIt) {
  std::atomic<bool> may_end = false;
  AsyncExecutor executor(1);
  EXPECT_OK(executor.Submit([&] { Await(may_end); }));
  ExpectStopped([&] { OrThrow(executor.Submit([] { ADD_FAILURE(); })); });
  ExpectStopped([&] { OrThrow(executor.Wait()); });
  may_end = true;
  EXPECT_OK(executor.Wait());
}

TEST(AsyncExecutor, GivesATaskTheContextUnderATape) {
  const Runtime runtime;
  AsyncExecutor executor;
  const AbstractContext* seen = nullptr;
  Grad([&](const Tensor& x) {
    EXPECT_OK(executor.Submit([&] { seen = ContextScope::Current(); }));
    return x * x;
  })(Constant(1.0));
  EXPECT_OK(executor.Wait());
  EXPECT_EQ(seen, &runtime.context());
}

TEST(AsyncExecutor, NeverWaitsForItself) {
  std::optional<AsyncExecutor> executor(std::in_place, 1);
  EXPECT_OK(executor->Submit([&] { OrThrow(executor->Wait()); }));
  EXPECT_FAILS(executor->Wait(), kFailedPrecondition, "its own executor");
  executor->ClearError();
  std::atomic<bool> is_submitted = false;
  std::atomic<bool> has_ended = false;
  EXPECT_OK(executor->Submit([&] {
    Await(is_submitted);
    OrThrow(executor->Submit([&] { has_ended = true; }));
    executor.reset();
  }));
  is_submitted = true;
  Await(has_ended);
}

}  // namespace
}  // namespace unified
