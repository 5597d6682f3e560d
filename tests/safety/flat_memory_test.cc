// A process that serves for a long time does not grow.

#include <gtest/gtest.h>

#include <chrono>
#include <cstdint>
#include <string>
#include <thread>

#include "core/status.h"
#include "tests/formats/scratch.h"
#include "tests/support/live_heap.h"
#include "tests/support/matchers.h"
#include "tests/support/tensors.h"
#include "unified_api/unified_api.h"

namespace unified {
namespace {

class FlatMemory : public ::testing::Test {
 protected:
  // Each test has enough turns for one small block a turn to come to more.
  static constexpr int64_t kSlack = UnlessSanitized(32 << 10, 2 << 10);

  Runtime runtime_{{.threads = 1}};
  Variable total_{"total", 0};
  Function add_ = Trace("add",
                        [this](const Tensor& x) {
                          total_ += 1;
                          return Sum(x);
                        },
                        {{kInt32, {kAny}}});
  Tensor pair_ = Constant({1, 2});
};

TEST_F(FlatMemory, AMillionCalls) {
  constexpr int kCalls = UnlessSanitized(1'000'000, 5000);
  EXPECT_LT(BytesKeptBy(10, kCalls, [&](int) { add_(pair_); }), kSlack);
  EXPECT_IDENTICAL(total_.Read(), Constant(kCalls + 10));
}

TEST_F(FlatMemory, TenThousandTracesWithNewNamesAndShapes) {
  const auto turn = [&](int i) {
    const std::string name = Cat("function_", i);
    const auto model = [&](const Tensor& x) {
      const NameScope scope(name);
      return add_(Reshape(x, {-1}))[0] + i;
    };
    const Function f = Trace(name, model, {{kInt32, {i, 0}, name + "_x"}});
    ASSERT_OK(runtime_.context().RegisterFunction(f.get()));
    EXPECT_IDENTICAL(f(Counting({i, 0})), Constant(i));
    ASSERT_OK(runtime_.context().RemoveFunction(name));
  };
  EXPECT_LT(BytesKeptBy(10, UnlessSanitized(10'000, 200), turn), kSlack);
}

TEST_F(FlatMemory, GradientsErrorsAndDeadlines) {
  const Function square =
      Trace("square", [](const Tensor& x) { return x * x; }, {{kFloat, {}}});
  const auto slope = Grad([&](const Tensor& x) { return square(x)[0]; });
  const auto turn = [&](int i) {
    const CancellationScope scope(Cancellation::After(std::chrono::hours(1)));
    EXPECT_IDENTICAL(slope(Constant(i, kFloat)), Constant(2 * i, kFloat));
    EXPECT_THROWS(Reshape(pair_, {i + 3}), kInvalidArgument);
  };
  EXPECT_LT(BytesKeptBy(10, UnlessSanitized(3000, 100), turn), kSlack);
}

// The caches hold two generations, so they are equally full a whole number of
// generations apart. Which plans each thread has at hand differs a little.
TEST_F(FlatMemory, EagerOpsOnEverNewShapes) {
  constexpr int kGeneration = 2048;
  const auto turn = [](int i) {
    EXPECT_EQ(Identity(Counting({i, 0})).size(0), i);
  };
  EXPECT_LT(
      BytesKeptBy(2 * kGeneration, UnlessSanitized(10, 1) * kGeneration, turn),
      kSlack);
}

TEST_F(FlatMemory, EverNewThreads) {
  const auto turn = [&](int /*i*/) {
    std::jthread([&] {
      const ContextScope scope(runtime_.context());
      EXPECT_IDENTICAL(add_(pair_)[0] + 1, Constant(4));
    }).join();
  };
  EXPECT_LT(BytesKeptBy(10, UnlessSanitized(2000, 200), turn), kSlack);
}

TEST_F(FlatMemory, OneFunctionInEverNewRuntimes) {
  const auto turn = [&](int /*i*/) {
    const Runtime runtime({.device = "CPU:1", .cpu_devices = 2});
    EXPECT_IDENTICAL(add_(pair_), Constant(3));
  };
  EXPECT_LT(BytesKeptBy(10, UnlessSanitized(2000, 100), turn), kSlack);
}

TEST_F(FlatMemory, LoadingAModelAgainAndAgain) {
  const Scratch scratch;
  Save(scratch.Path("model"), {{"serving_default", add_}});
  const auto turn = [&](int /*i*/) {
    EXPECT_IDENTICAL(Load(scratch.Path("model")).signature()(pair_),
                     Constant(3));
  };
  EXPECT_LT(BytesKeptBy(5, UnlessSanitized(1000, 70), turn), kSlack);
}

}  // namespace
}  // namespace unified
