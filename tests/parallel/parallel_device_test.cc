#include "unified_api/parallel_device.h"

#include <chrono>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "core/status.h"
#include "tests/formats/scratch.h"
#include "tests/parallel/fixture.h"
#include "unified_api/cancellation.h"
#include "unified_api/checkpoint.h"

namespace unified {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;
using ParallelDeviceTest = ParallelFixture;

TEST_F(ParallelDeviceTest, RunsEachComponentOnItsDevice) {
  const Tensor y = Both({1, 2}, {3, 4, 5}) * 10;
  EXPECT_TRUE(Holds(y, {10, 20}, {30, 40, 50}));
  EXPECT_EQ(y.shape(), Shape{kAny});
  EXPECT_THAT(Cat(parallel.Unpack(y)[1].handle()->device_name()),
              EndsWith("CPU:1"));
  EXPECT_THAT(Cat(y), HasSubstr("[30, 40, 50]} on PARALLEL:"));
  EXPECT_TRUE(Holds(parallel.Scalars({0.5, 2}), 0.5, 2.0));
  EXPECT_TRUE(Holds(parallel.Scalars({"a", "b"}), "a", "b"));
  EXPECT_TRUE(Holds(group.id(), 0, 1));
  const DeviceScope scope(parallel.name());
  EXPECT_TRUE(Holds(Constant(1) + 1, 2, 2));
}

TEST_F(ParallelDeviceTest, RefusesWhatDoesNotFit) {
  EXPECT_THROWS(ParallelDevice(runtime.context(), {}), kInvalidArgument,
                "at least one");
  EXPECT_THROWS(ParallelDevice(runtime.context(), {"CPU:9"}), kInvalidArgument,
                "CPU:9");
  EXPECT_THROWS(parallel.Pack({Constant(1)}), kInvalidArgument, "2 components");
  EXPECT_THROWS(parallel.Pack({Constant(1), Tensor()}), kInvalidArgument,
                "null");
  EXPECT_THROWS(Both(1, 2.0), kInvalidArgument, "int32", "float32");
  EXPECT_THROWS(parallel.Scalars({1, 2, 3}), kInvalidArgument, "2 scalars");
  EXPECT_THROWS(parallel.Unpack(Constant(1)), kInvalidArgument, "is not on");
}

TEST_F(ParallelDeviceTest, RefusesCopiesOffIt) {
  const Tensor x = Both(1, 1);
  EXPECT_THROWS(x.item<int>(), kFailedPrecondition, "unpack");
  EXPECT_FAILS(runtime.context().CopyToDevice(x.handle(), "CPU:0"),
               kFailedPrecondition, "unpack");
  const ParallelDevice other(runtime.context(), {"CPU:2", "CPU:3"});
  for (const std::string_view name :
       {other.name(), std::string_view("CPU:0")}) {
    const DeviceScope scope(name);
    EXPECT_THROWS(x + 1, kFailedPrecondition, "unpack");
  }
}

TEST_F(ParallelDeviceTest, MayBeAComponentOfAnother) {
  const ParallelDevice outer(runtime.context(),
                             {std::string(parallel.name()), "CPU:2"});
  const auto parts = outer.Unpack(-outer.Pack({Both(1, 2), Constant(3)}));
  EXPECT_TRUE(Holds(parts[0], -1, -2));
  EXPECT_IDENTICAL(parts[1], Constant(-3));
}

TEST_F(ParallelDeviceTest, DifferentiatesComponentsOfDifferentShapes) {
  const auto f = [](const Tensor& x) { return Mean(x * x); };
  EXPECT_TRUE(Holds(Grad(f)(Both({3.0}, {1.0, 2.0})), {6.0}, {1.0, 2.0}));
}

TEST_F(ParallelDeviceTest, ReplicasPartWaysOnlyInTraces) {
  const auto f = [](const Tensor& x) {
    return Cond(x > 0, [&] { return x * 2; }, [&] { return -x; });
  };
  EXPECT_TRUE(Holds(f(Both(1, 2)), 2, 4));
  EXPECT_THROWS(f(Both(1, -3)), kFailedPrecondition, "differ", "trace");
  EXPECT_TRUE(Holds(Trace("f", f, {{kInt32, {}}})(Both(1, -3)), 2, 3));
}

TEST_F(ParallelDeviceTest, ItsVariablesHaveAComponentPerReplica) {
  const Variable v("v", Both(1.0, 2.0));
  const auto step = [&] { v += v * 2; };
  step();
  Trace("step", step)();
  EXPECT_TRUE(Holds(v, 9.0, 18.0));
  EXPECT_EQ(Identity(v.handle()).handle().get(), v.handle().handle().get());
  EXPECT_THROWS(Trace("step", step).ToGraphDef(), kFailedPrecondition,
                "custom device");
  const Scratch scratch;
  EXPECT_THROWS(SaveVariables(scratch.Path("saved"), {v}), kFailedPrecondition,
                "differ");
}

TEST_F(ParallelDeviceTest, AnOrdinaryVariableKeepsOneValue) {
  const Variable count("count", 0);
  const auto add = [&](const Tensor& x) { count += x; };
  const Function traced = Trace("add", add, {{kInt32, {}}});
  add(Both(1, 1));
  traced(Both(10, 10));
  EXPECT_THROWS(add(Both(1, 2)), kFailedPrecondition, "different", "'count'");
  EXPECT_THROWS(traced(Both(1, 2)), kFailedPrecondition, "different");
  // The second sees what the first has done.
  const auto first = parallel.StartExecute(traced, {Constant(100)});
  parallel.StartExecute(traced, {Constant(1000)}).Join();
  EXPECT_IDENTICAL(count, Constant(1111));
}

TEST_F(ParallelDeviceTest, DrawsAreCommonUnlessTheGeneratorIsPerReplica) {
  const auto draw = [] { return RandomUniform({4}); };
  const Function traced = Trace("draw", draw);
  const Generator reference(0);
  for (const bool is_traced : {false, true}) {
    const Tensor wanted = reference.Uniform({4});
    const DeviceScope scope(parallel.name());
    for (const Tensor& part :
         parallel.Unpack(is_traced ? Tensor(traced()) : draw())) {
      EXPECT_IDENTICAL(part, wanted);
    }
  }
  const auto own = parallel.Unpack(ReplicaGenerator(7, group).Uniform({4}));
  EXPECT_IDENTICAL(own[0], Generator(7).Uniform({4}));
  EXPECT_FALSE(Identical(own[0], own[1]));
}

TEST_F(ParallelDeviceTest, AFailureCancelsTheOthersAndIsReported) {
  const Function f =
      Trace("f", [](const Tensor& x) { return Spin(Gather(Constant({5}), x)); },
            {{kInt32, {}}});
  for (int i = 0; i < 20; ++i) {
    EXPECT_THROWS(f(Both(0, 9)), kInvalidArgument, "replica 1", "Gather");
  }
  EXPECT_TRUE(Holds(-Both(1, 2), -1, -2));
}

TEST_F(ParallelDeviceTest, ADeadlineStopsAllReplicas) {
  const Function spin = Trace("spin", Spin, {{kInt32, {}}});
  const Tensor x = Both(0, 0);
  const CancellationScope limit(
      Cancellation::After(std::chrono::milliseconds(20)));
  EXPECT_THROWS(spin(x), kDeadlineExceeded, "");
}

TEST_F(ParallelDeviceTest, ExecutionsOverlapAndAreJoinedInAnyOrder) {
  const ParallelDevice other(runtime.context(), {"CPU:2", "CPU:3"});
  const Function spin = Trace("spin", Spin, {{kInt32, {}}});
  std::optional<ParallelExecution> endless(
      other.StartExecute(spin, {Constant(0)}));
  const auto queued = other.StartExecute(spin, {Constant(-5)});

  const auto op = runtime.context().CreateOperation();
  ASSERT_OK(op->Reset("Neg"));
  std::vector<ParallelExecution> started;
  for (int i = 0; i < 3; ++i) {
    op->ClearInputs();
    ASSERT_OK(op->AddInput(Both(i, 10).handle()));
    started.push_back(parallel.StartExecute(*op));
  }
  for (const int i : {2, 0, 1, 2}) {
    EXPECT_TRUE(Holds(started[i].Join()[0], -i, -10));
  }
  // Dropping one does not wait for those before it.
  static_cast<void>(other.StartExecute(spin, {Constant(0)}));
  endless.reset();
  EXPECT_IDENTICAL(other.Unpack(queued.Join()[0])[1], Constant(-5));
}

TEST_F(ParallelDeviceTest, AnOpOnAnOrdinaryVariableWaitsItsTurn) {
  const Variable count("count", 0);
  const Function add = Trace("add", [&] { count += 1; });
  std::optional<ParallelExecution> endless(parallel.StartExecute(
      Trace("spin", Spin, {{kInt32, {}}}), {Constant(0)}));
  const auto queued = parallel.StartExecute(add);
  const auto read = [&] {
    const DeviceScope scope(parallel.name());
    return count.Read();
  };
  {
    const CancellationScope limit(
        Cancellation::After(std::chrono::milliseconds(50)));
    EXPECT_THROWS(read(), kDeadlineExceeded, "");
  }
  endless.reset();
  EXPECT_IDENTICAL(read(), Constant(1));
}

TEST_F(ParallelDeviceTest, AJoinCanBeCancelled) {
  const auto endless =
      parallel.StartExecute(Trace("spin", Spin, {{kInt32, {}}}), {Constant(0)});
  const CancellationScope limit(
      Cancellation::After(std::chrono::milliseconds(5)));
  EXPECT_THROWS(endless.Join(), kDeadlineExceeded, "");
}

TEST_F(ParallelDeviceTest, ThreadsShareIt) {
  const Variable total("total", Both(0, 0));
  std::vector<std::thread> threads;
  for (int t = 0; t < 3; ++t) {
    threads.emplace_back([&] {
      const ContextScope scope(runtime.context());
      for (int i = 0; i < 50; ++i) total += AllReduce(Both(1, 2), group);
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_TRUE(Holds(total, 450, 450));
}

}  // namespace
}  // namespace unified
