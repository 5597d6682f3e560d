// Threads trace, call, differentiate, register and export on one runtime.

#include <atomic>
#include <chrono>
#include <string>
#include <tuple>
#include <vector>

#include "core/status.h"
#include "tests/threads/one_runtime.h"

namespace unified {
namespace {

using T = const Tensor&;

// x * 2^count, by a loop with a branch.
Tensor Doubled(T x, T count) {
  const auto turn = [](T i, T y) {
    return std::tuple(
        i + 1, Cond(i % 2 == 0, [&] { return y * 2; }, [&] { return y + y; }));
  };
  return std::get<1>(While([&](T i, T) { return i < count; }, turn,
                           std::tuple(Constant(0), x)));
}

TEST_F(OneRuntime, ThreadsTraceAroundASharedFunction) {
  const Function shared =
      Trace("shared", Doubled, {{kFloat, {}}, {kInt32, {}}});
  Together(10, [&](int thread, int round) {
    const auto model = [&](T x) {
      const NameScope name("own");
      return shared(x, round)[0] + thread;
    };
    const Function own = Trace("same_name", model, {{kFloat, {}}});
    EXPECT_IDENTICAL(own(1.0), Constant((1 << round) + thread, kFloat));
  });
}

// With more sizes than a function keeps plans for, and enough ops to be run op
// by op the first time.
TEST_F(OneRuntime, ThreadsEvictEachOthersPlans) {
  const auto model = [](Tensor x) {
    for (int i = 0; i < 4; ++i) x = (x * 3) - (x + x);
    return Sum(x);
  };
  const Function f = Trace("f", model, {{kInt32, {kAny}}});
  Together(100, [&](int thread, int round) {
    const int size = ((thread / 2) * 100) + round;
    EXPECT_IDENTICAL(f(Counting({size})), Constant(size * (size - 1) / 2));
    if (round % 25 == thread) context().ClearCaches();
  });
}

TEST_F(OneRuntime, ThreadsPlanSegmentsThatDependOnValues) {
  const auto model = [](T count) { return Sum(Range(Sum(count))); };
  const Function f = Trace("f", model, {{kInt32, {2}}});
  Together(40, [&](int thread, int round) {
    const int count = thread + round;
    EXPECT_IDENTICAL(f(Constant({thread, round})),
                     Constant(count * (count - 1) / 2));
  });
}

TEST_F(OneRuntime, ThreadsSharePackedWeightsAndThePool) {
  const Tensor weights = Noise({128, 128});
  const auto model = [&](T x) { return Tanh(MatMul(x, weights)); };
  const Function f = Trace("f", model, {{kFloat, {kAny, 128}}});
  std::vector<Tensor> inputs;
  std::vector<Tensor> expected;
  for (const int rows : {1, 7, 64, 160}) {
    inputs.push_back(Noise({rows, 128}, kFloat, rows));
    expected.push_back(model(inputs.back()));
  }
  Together(4, [&](int thread, int round) {
    const size_t i = (thread + round) % inputs.size();
    EXPECT_IDENTICAL(f(inputs[i]), expected[i]);
    EXPECT_IDENTICAL(model(inputs[i]), expected[i]);
  });
}

TEST_F(OneRuntime, ThreadsDifferentiateOneFunctionAtOneTensor) {
  const Function f = Trace("f", Doubled, {{kFloat, {}}, {kInt32, {}}});
  const Tensor x = Constant(3.0);
  Together(3, [&](int /*thread*/, int round) {
    const auto slope = Grad([&](T y) { return f(y * y, round)[0]; });
    const Tensor expected = Constant(6 << round, kFloat);
    EXPECT_IDENTICAL(slope(x), expected);
    const auto dense = [&](T y) { return slope(y).Dense(); };
    EXPECT_IDENTICAL(Trace("slope", dense, {{kFloat, {}}})(x), expected);
  });
}

TEST_F(OneRuntime, ThreadsRegisterCallAndRemoveByName) {
  const auto adder = [](const std::string& name, int amount) {
    return Trace(name, [=](T x) { return x + amount; }, {{kInt32, {}}});
  };
  const Function contested = adder("contested", 100);
  Together(30, [&](int thread, int round) {
    const std::string name = Cat("own_", thread);
    ASSERT_OK(context().RegisterFunction(adder(name, round).get()));
    EXPECT_IDENTICAL(RawOp(name).Inputs(thread).Run(),
                     Constant(thread + round));
    ASSERT_OK(context().RemoveFunction(name));
    EXPECT_EQ(context().FindFunction(name), nullptr);

    // Another thread may remove it at any time, but not from under a call.
    ASSERT_OK(context().RegisterFunction(contested.get()));
    const auto sum = Try([&] { return RawOp("contested").Inputs(1).Run(); });
    if (sum.ok()) {
      EXPECT_IDENTICAL(*sum, Constant(101));
    } else {
      EXPECT_FAILS(sum, kNotFound, "contested");
    }
    context().RemoveFunction("contested").IgnoreError();
  });
}

TEST_F(OneRuntime, ThreadsExportImportAndPrintOneFunction) {
  const Function f = Trace("f", Doubled, {{kFloat, {}}, {kInt32, {}}});
  std::vector<std::string> texts(kManyThreads);
  Together(2, [&](int thread, int round) {
    const std::string bytes = f.ToGraphDef(
        {.encoding = round == 0 ? Encoding::kText : Encoding::kBinary});
    EXPECT_IDENTICAL(Function::FromGraphDef(bytes)(1.0, thread),
                     Constant(1 << thread, kFloat));
    texts[thread] = Cat(f, f.ToDot(), bytes);
  });
  for (const std::string& text : texts) EXPECT_EQ(text, texts[0]);
}

TEST_F(OneRuntime, ThreadsRegisterOpsWhileOthersRunThem) {
  static std::atomic<int> count = 0;
  Together(3, [&](int thread, int /*round*/) {
    const std::string name = Cat("ThreadsOwnOp", ++count);
    RegisterOp({.name = name,
                .inputs = {"x: int32"},
                .outputs = {"y: int32"},
                .kernel = [](KernelCall& call) {
                  call.set_output(0, call.input(0));
                }});
    EXPECT_IDENTICAL(RawOp(name).Inputs(thread).Run() + 1,
                     Constant(thread + 1));
  });
}

TEST_F(OneRuntime, ThreadsShareAnExecutorAParallelDeviceAndDeadlines) {
  const ParallelDevice pair(context(), {"CPU:0", "CPU:1"});
  const Variable total("total", 0);
  AsyncExecutor executor(4);
  Together(10, [&](int thread, int round) {
    const CancellationScope deadline(
        Cancellation::After(std::chrono::hours(1)));
    ASSERT_OK(executor.Submit([&] { total += 1; }));
    const Tensor sums = pair.Scalars({thread, -thread}) + round;
    EXPECT_IDENTICAL(pair.Unpack(sums)[1], Constant(round - thread));
    EXPECT_NE(monitoring::ToPrometheusText(), "");
  });
  ASSERT_OK(executor.Wait());
  EXPECT_IDENTICAL(total.Read(), Constant(10 * kManyThreads));
}

}  // namespace
}  // namespace unified
