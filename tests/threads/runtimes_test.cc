// Runtimes and threads come and go while others work.

#include <latch>
#include <memory>
#include <thread>
#include <vector>

#include "tests/threads/one_runtime.h"

namespace unified {
namespace {

TEST_F(OneRuntime, OutlastsOthersThatShareItsFunctionsAndVariables) {
  const Variable total("total", 0);
  const Function add = Trace("add", [&] {
    total += 1;
    const DeviceScope second("CPU:1");
    return Sum(Ones({100, 200}) * Cast(total.Read() > 0, kFloat));
  });
  Together(10, [&](int thread, int round) {
    std::unique_ptr<Runtime> own;
    if (thread > 1) {
      own = std::make_unique<Runtime>(RuntimeOptions{
          .threads = 2, .optimize = round % 2 == 0, .cpu_devices = 2});
    }
    EXPECT_IDENTICAL(add(), Constant(20000.0));
  });
  EXPECT_IDENTICAL(total.Read(), Constant(10 * kManyThreads));
}

TEST(ManyRuntimes, EndOnOtherThreadsWhileTheirCreatorGoesOn) {
  std::vector<std::unique_ptr<Runtime>> older(kManyThreads);
  for (auto& runtime : older) runtime = std::make_unique<Runtime>();
  const Runtime newest;
  const std::jthread ender(
      [&] { OnManyThreads([&](int thread) { older[thread].reset(); }); });
  for (int i = 0; i < 200; ++i) {
    const ContextScope scope(newest.context());
    EXPECT_IDENTICAL(Constant(i) + 1, Constant(i + 1));
  }
}

TEST(ManyRuntimes, AFunctionEndsWhileItsRuntimeDoes) {
  for (int i = 0; i < 20; ++i) {
    auto runtime = std::make_unique<Runtime>(
        RuntimeOptions{.device = "CPU:1", .cpu_devices = 2});
    auto f = std::make_unique<Function>(
        Trace("f", [](const Tensor& x) { return x + 1; }, {{kInt32, {}}}));
    EXPECT_IDENTICAL((*f)(i), Constant(i + 1));
    const std::jthread ender([&] { f.reset(); });
    runtime.reset();
  }
}

// That is more than have a line of tallies, or fit the first group of slots.
TEST_F(OneRuntime, ServesAHundredThreadsAtOnce) {
  constexpr int kCount = 100;
  const Variable total("total", 0);
  const Function add = Trace("add", [&] { total += 1; });
  std::latch all_there(kCount);
  std::vector<std::jthread> threads(kCount);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      const ContextScope scope(context());
      add();
      all_there.arrive_and_wait();
      total += 1;
    });
  }
  threads.clear();
  EXPECT_IDENTICAL(total.Read(), Constant(2 * kCount));
}

}  // namespace
}  // namespace unified
