// What outlives its runtime, its trace or its thread works or fails, and never
// touches freed memory.

#include <gtest/gtest.h>

#include <atomic>
#include <cstdlib>
#include <latch>
#include <memory>
#include <optional>
#include <thread>
#include <utility>

#include "tests/devices/gpu/gpu_runtime.h"
#include "tests/formats/scratch.h"
#include "tests/support/matchers.h"
#include "unified_api/unified_api.h"

namespace unified {
namespace {

// One of each thing that needs no runtime. All have been used in one.
struct Survivors {
  Survivors() {
    table.Insert(1, 10);
    EXPECT_IDENTICAL(function(tensor), Constant(16.0));
  }

  // Needs a runtime.
  bool Work() const {
    return function(tensor)[0].item<float>() == 16 &&
           list.Push(tensor).Size().item<int>() == 3 &&
           Gather(Constant({4, 5}), Constant(1)).item<int>() == 5;
  }

  Tensor tensor = Constant(1.0) + 1;
  Variable variable{"v", tensor + 1};
  LookupTable table = LookupTable::Mutable("t", kInt32, kInt32);
  TensorList list = TensorList::Unstack(Constant({1.0, 2.0}));
  Function function =
      Trace("f",
            [this](const Tensor& x) {
              return (x * variable) + Cast(table.Find(1, 0), kFloat);
            },
            {{kFloat, {}}});
};

std::unique_ptr<AbstractOperation> NegationIn(AbstractContext& context) {
  std::unique_ptr<AbstractOperation> op = context.CreateOperation();
  OrThrow(op->Reset("Neg"));
  OrThrow(op->AddInput(Constant(1.0).handle()));
  return op;
}

void ExpectOrphaned(AbstractOperation& op) {
  EXPECT_FAILS(op.Execute(), kFailedPrecondition, "has been destroyed");
  EXPECT_EQ(op.type(), "Neg");
}

TEST(Lifetimes, ValuesAndFunctionsWorkInALaterRuntime) {
  const RuntimeOptions second_cpu{.device = "CPU:1", .cpu_devices = 2};
  for (const RuntimeOptions& first : {RuntimeOptions{}, second_cpu, OnGpu()}) {
    std::optional<Survivors> survivors;
    std::jthread([&] {
      const Runtime runtime(first);
      survivors.emplace();
    }).join();
    EXPECT_EQ(survivors->tensor.item<float>(), 2);
    EXPECT_THROWS(survivors->Work(), kFailedPrecondition, "no context");
    for (const RuntimeOptions& later : {first, RuntimeOptions{}}) {
      const Runtime runtime(later);
      EXPECT_TRUE(survivors->Work());
    }
  }
}

TEST(Lifetimes, ALoadedSignatureAndAPullbackOutliveTheirRuntime) {
  const Scratch scratch;
  std::optional<Runtime> runtime(std::in_place);
  Save(scratch.Path("model"), {{"serving_default", Survivors().function}});
  const Function signature = Load(scratch.Path("model")).signature();
  const auto [y, pullback] =
      Vjp([&](const Tensor& x) { return signature(x)[0]; }, Constant(2.0));
  runtime.reset();
  EXPECT_THROWS(pullback(y), kFailedPrecondition, "no context");
  runtime.emplace();
  EXPECT_IDENTICAL(signature(2.0), Constant(16.0));
  EXPECT_IDENTICAL(pullback(Constant(1.0)), Constant(3.0));
}

TEST(Lifetimes, AnOperationOutlivesItsContext) {
  std::unique_ptr<AbstractContext> eager = OrThrow(EagerContext::Create());
  std::unique_ptr<AbstractContext> trace = OrThrow(CreateTracingContext("f"));
  std::unique_ptr<AbstractContext> tape = std::make_unique<TapeContext>(*eager);
  for (auto* context : {&tape, &trace, &eager}) {
    const auto op = NegationIn(**context);
    context->reset();
    // It may get the address of the one before.
    const auto successor = OrThrow(EagerContext::Create());
    EXPECT_FALSE(op->has_context());
    ExpectOrphaned(*op);
    EXPECT_FAILS(op->Reset("some_function"), kFailedPrecondition, "destroyed");
    EXPECT_FAILS(op->AddInput(op->inputs()[0]), kFailedPrecondition);
    EXPECT_FAILS(op->CompletedAttrs(), kFailedPrecondition);
    EXPECT_FAILS(ReplayOn("", *op, op->inputs()), kFailedPrecondition);
    MaybeSetOpName(*op, "name").IgnoreError();
  }
}

TEST(Lifetimes, ATapeOutlivesWhatItWraps) {
  auto eager = OrThrow(EagerContext::Create());
  TapeContext tape(*eager);
  TapeContext outermost(tape);
  const auto op = NegationIn(outermost);
  const Handle x = op->inputs()[0];
  ASSERT_OK(tape.Watch(x));
  ASSERT_OK(outermost.Watch(x));
  const HandleList y = OrThrow(op->Execute());
  eager.reset();
  ExpectOrphaned(*op);
  ExpectOrphaned(*NegationIn(tape));
  EXPECT_FAILS(tape.Gradients(y, {x}), kFailedPrecondition, "destroyed");
  EXPECT_FAILS(outermost.Gradients(y, {x}), kFailedPrecondition, "destroyed");
  EXPECT_FAILS(outermost.RemoveFunction("f"), kFailedPrecondition);
  EXPECT_EQ(outermost.FindFunction("f"), nullptr);
}

TEST(Lifetimes, ATraceOutlivesTheContextThatItBeganIn) {
  auto eager = OrThrow(EagerContext::Create());
  const auto trace = OrThrow(CreateTracingContext("f", eager.get()));
  eager.reset();
  EXPECT_EQ(trace->FindFunction("g"), nullptr);
  const Function f(
      OrThrow(trace->Finalize({{OrThrow(NegationIn(*trace)->Execute())[0]}})));
  const Runtime runtime;
  EXPECT_IDENTICAL(f(), Constant(-1.0));
}

TEST(Lifetimes, AGraphTensorAndScopesOutliveTheirTrace) {
  const Runtime runtime;
  auto trace = OrThrow(CreateTracingContext("f"));
  const Tensor x(OrThrow(trace->AddParameter({kFloat, {2}})));
  {
    const ContextScope scope(*trace);
    const NameScope name("layer");
    trace.reset();
    EXPECT_THROWS(Constant(1) + 1, kFailedPrecondition, "has been destroyed");
  }
  EXPECT_EQ(x.shape(), Shape{2});
  EXPECT_THROWS(x + 1, kInvalidArgument, "graph tensor");
  EXPECT_THROWS(Trace("g", [&] { return x + 1; }), kFailedPrecondition,
                "has finished");
}

TEST(Lifetimes, RuntimesEndInAnyOrderAndOnAnyThread) {
  const int64_t usual_rank = Limits::Current().rank;
  auto first = std::make_unique<Runtime>(RuntimeOptions{.limits = {.rank = 5}});
  auto second = std::make_unique<Runtime>();
  auto third = std::make_unique<Runtime>();
  second.reset();
  EXPECT_EQ(ContextScope::Current(), &third->context());
  std::jthread([&] { third.reset(); }).join();
  EXPECT_EQ(ContextScope::Current(), &first->context());
  EXPECT_EQ(Limits::Current().rank, 5);
  std::jthread([&] { first.reset(); }).join();
  EXPECT_THROWS(Constant(1) + 1, kFailedPrecondition, "no context");
  EXPECT_EQ(Limits::Current().rank, usual_rank);

  std::jthread([&] { first = std::make_unique<Runtime>(); }).join();
  const ContextScope scope(first->context());
  EXPECT_IDENTICAL(Constant(1) + 1, Constant(2));
  first.reset();
  EXPECT_THROWS(Constant(1) + 1, kFailedPrecondition, "has been destroyed");
}

TEST(Lifetimes, CancellationScopesEndInAnyOrder) {
  const Runtime runtime;
  const Cancellation stop;
  auto outer = std::make_unique<CancellationScope>(Cancellation());
  auto inner = std::make_unique<CancellationScope>(stop);
  outer.reset();
  stop.Cancel();
  EXPECT_THROWS(Constant(1) + 1, kCancelled);
  inner.reset();
  EXPECT_IDENTICAL(Constant(1) + 1, Constant(2));
}

TEST(Lifetimes, ARuntimeWaitsForTheTaskThatIsUsingIt) {
  AsyncExecutor executor;
  std::optional<Runtime> runtime(std::in_place);
  std::latch has_begun(1);
  std::atomic<int> sum = 0;
  ASSERT_OK(executor.Submit([&] {
    has_begun.count_down();
    for (int i = 0; i < 1000; ++i) sum = (Constant(i) + 1).item<int>();
  }));
  has_begun.wait();
  runtime.reset();
  EXPECT_EQ(sum, 1000);
}

TEST(Lifetimes, ATaskMayEndItsRuntimeAndLaterOnesFail) {
  AsyncExecutor executor;
  auto runtime = std::make_unique<Runtime>();
  std::latch all_submitted(1);
  ASSERT_OK(executor.Submit([&] {
    all_submitted.wait();
    runtime.reset();
  }));
  EXPECT_OK(executor.Submit([] { ADD_FAILURE() << "it has no context"; }));
  all_submitted.count_down();
  EXPECT_FAILS(executor.Wait(), kFailedPrecondition, "has been destroyed");
}

TEST(Lifetimes, AParallelDeviceAndItsWorkOutliveTheirRuntime) {
  std::optional<Runtime> runtime(RuntimeOptions{.cpu_devices = 2});
  const ParallelDevice pair(runtime->context(), {"CPU:0", "CPU:1"});
  const Function count =
      Trace("count",
            [](const Tensor& limit) {
              return While([&](const Tensor& i) { return i < limit; },
                           [](const Tensor& i) { return i + 1; }, Constant(0));
            },
            {{kInt32, {}}});
  const Tensor limits = pair.Scalars({1000, 2000});
  const ParallelExecution execution = pair.StartExecute(count, {limits});
  runtime.reset();
  EXPECT_IDENTICAL(pair.Unpack(execution.Join()[0])[1], Constant(2000));
  EXPECT_THROWS(pair.Scalars({1, 2}), kFailedPrecondition, "destroyed");
  EXPECT_THROWS(pair.StartExecute(count, {limits}), kFailedPrecondition,
                "destroyed");
}

// Is made before the library has any state for its thread or its process, and
// so is destroyed after that.
struct LastToEnd {
  LastToEnd() = default;
  LastToEnd(const LastToEnd&) = delete;
  LastToEnd& operator=(const LastToEnd&) = delete;
  ~LastToEnd() {
    if (!Try([&] { return survivors->Work(); }).value_or(false)) std::abort();
  }

  void Fill(const RuntimeOptions& options) {
    runtime.emplace(options);
    EXPECT_TRUE(survivors.emplace().Work());
  }

  std::optional<Runtime> runtime;
  std::optional<Survivors> survivors;
};

TEST(Lifetimes, AllWorksInTheDestructorsOfAThread) {
  for (const RuntimeOptions& options : {RuntimeOptions{}, OnGpu()}) {
    std::jthread([&] {
      thread_local LastToEnd last;
      last.Fill(options);
    }).join();
  }
}

TEST(Lifetimes, AllWorksInTheDestructorsOfStaticObjects) {
  // This style starts the program anew.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto program = [](const RuntimeOptions& options) {
    static LastToEnd last;
    last.Fill(options);
    std::exit(0);
  };
  EXPECT_EXIT(program({.threads = 2}), ::testing::ExitedWithCode(0), "");
  EXPECT_EXIT(program(OnGpu()), ::testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace unified
