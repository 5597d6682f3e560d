// What each limit bounds, and whose limits apply.

#include "core/limits.h"

#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "core/monitoring/tallies.h"
#include "core/system/machine.h"
#include "tests/formats/scratch.h"
#include "tests/safety/greedy_graphs.h"
#include "tests/support/matchers.h"
#include "unified_api/unified_api.h"

namespace unified {
namespace {

using std::chrono::milliseconds;

// Other tests may have left tensors in caches.
Limits RoomFor(int64_t bytes) {
  return {.memory_bytes = Tallies::LiveBytes() + bytes};
}

Tensor LongText() { return Constant(std::string(10'000, 'a')); }

TEST(LimitsTest, FieldsLeftAtZeroTakeTheDefaults) {
  const Runtime runtime({.limits = {.rank = 1000, .nodes = 7}});
  const Limits& limits = runtime.context().limits();
  EXPECT_EQ(limits,
            (Limits{254, int64_t{64} << 30, MachineMemoryBytes() / 8 * 7, 7,
                    100, 16'384, milliseconds::max()}));
  EXPECT_FAILS(EagerContext::Create({.limits = {.nesting = -1}}),
               kInvalidArgument, "nesting", "-1");
}

TEST(LimitsTest, TheNewestEagerScopeOfTheThreadDecides) {
  const int64_t usual = Limits::Current().nodes;
  const Runtime outer({.limits = {.nodes = 50}});
  {
    const Runtime inner({.limits = {.nodes = 60}});
    Trace("f",
          [](const Tensor& x) {
            EXPECT_EQ(Limits::Current().nodes, 60);
            return x;
          },
          {{kFloat}});
  }
  EXPECT_EQ(Limits::Current().nodes, 50);
  std::thread([&] { EXPECT_EQ(Limits::Current().nodes, usual); }).join();
  AsyncExecutor executor;
  ASSERT_OK(executor.Submit([] { EXPECT_EQ(Limits::Current().nodes, 50); }));
  EXPECT_OK(executor.Wait());
}

TEST(LimitsTest, TheEnvironmentSetsTheDefaults) {
  // The defaults of threads without a runtime are read once.
  const int64_t usual = Limits::Current().nesting;
  setenv("UNIFIED_LIMITS", "nodes=2K,tensor_bytes=1.5M,run_time=2m", 1);
  const Limits limits = *OrThrow(ResolveLimits({.nodes = 9}));
  setenv("UNIFIED_LIMITS", "noodles=3", 1);
  EXPECT_FAILS(EagerContext::Create(), kInvalidArgument, "UNIFIED_LIMITS",
               "'noodles=3'", "call_depth");
  unsetenv("UNIFIED_LIMITS");
  EXPECT_EQ(limits.nodes, 9);
  EXPECT_EQ(limits.tensor_bytes, 3 << 19);
  EXPECT_EQ(limits.run_time, milliseconds(120'000));
  EXPECT_EQ(limits.nesting, usual);
}

TEST(LimitsTest, ParsesOnlyPositiveAmounts) {
  Limits limits;
  for (const char* text : {"", "0", "-1", "K", "1KB", "nan", "1s"}) {
    EXPECT_FAILS(ParseLimit(Limit::kNodes, text, limits), kInvalidArgument,
                 "nodes", "64K");
  }
  EXPECT_OK(ParseLimit(Limit::kTensorBytes, "1e30", limits));
  EXPECT_EQ(limits.tensor_bytes, INT64_MAX);
  EXPECT_OK(ParseLimit(Limit::kRunTime, "0.25", limits));
  EXPECT_EQ(limits.run_time, milliseconds(250));
  EXPECT_OK(ParseLimit(Limit::kRunTime, "none", limits));
  EXPECT_EQ(limits.run_time, milliseconds::max());
}

TEST(LimitsTest, AControlGroupBoundsTheMemory) {
  const Scratch root;
  for (const char* folder :
       {"proc/self", "sys/fs/cgroup/a/b", "sys/fs/cgroup/memory/c"}) {
    std::filesystem::create_directories(root.Path(folder));
  }
  root.Write("sys/fs/cgroup/a/b/memory.max", "max\n");
  root.Write("sys/fs/cgroup/a/memory.max", "5000\n");
  root.Write("sys/fs/cgroup/memory/c/memory.limit_in_bytes", "4000\n");
  root.Write("proc/self/cgroup", "0::/a/b\n");
  EXPECT_EQ(MachineMemoryBytes(root.folder()), 5000);
  root.Write("proc/self/cgroup", "5:cpu:/a\n4:memory:/c\n");
  EXPECT_EQ(MachineMemoryBytes(root.folder()), 4000);
}

TEST(LimitsTest, Rank) {
  const Runtime runtime({.limits = {.rank = 2}});
  EXPECT_THROWS(ExpandDims(Zeros({1, 1}), 0), kInvalidArgument, "rank of 3",
                "rank=2", "--max-rank");
  EXPECT_FAILS(Array::Allocate(kFloat, {1, 1, 1}), kInvalidArgument, "rank=2");
}

TEST(LimitsTest, TensorBytesAlsoBoundsWhatAPlanOnlyViews) {
  const Runtime runtime({.limits = {.tensor_bytes = 4000}});
  EXPECT_EQ(Zeros({1000}).array().byte_size(), 4000);
  const auto body = [](const Tensor& x) { return Sum(BroadcastTo(x, {1001})); };
  EXPECT_THROWS(body(Constant(1.0)), kResourceExhausted, "4004 bytes",
                "tensor_bytes=4000", "RuntimeOptions::limits", "UNIFIED_LIMITS",
                "--max-tensor-bytes");
  EXPECT_THROWS(Trace("f", body, {{kFloat, {}}})(1.0), kResourceExhausted,
                "tensor_bytes=4000");
}

TEST(LimitsTest, PlansAreNotSharedBetweenLimits) {
  const Runtime generous;
  const auto trace = [] {
    return Trace("f",
                 [](const Tensor& x) { return Sum(BroadcastTo(x, {1001})); },
                 {{kFloat, {}}});
  };
  const Function planned = trace();
  const Function refused = trace();
  EXPECT_IDENTICAL(planned(1.0), Constant(1001.0));
  for (const Limits& limits : {Limits{.tensor_bytes = 4000}, {.nodes = 2}}) {
    const Runtime strict({.limits = limits});
    EXPECT_THROWS(planned(1.0), kResourceExhausted, "over the limit");
    EXPECT_THROWS(refused(1.0), kResourceExhausted, "over the limit");
  }
  EXPECT_IDENTICAL(refused(1.0), Constant(1001.0));
}

TEST(LimitsTest, MemoryIsGivenAgainOnceItIsFreed) {
  const Runtime runtime({.limits = RoomFor(3 << 20)});
  Tensor held = Zeros({1 << 19});
  EXPECT_THROWS(held + 1, kResourceExhausted, "float32[524288]", "in use",
                "memory_bytes=");
  held = Tensor();
  EXPECT_EQ(Zeros({1 << 19}).array().byte_size(), 2 << 20);
}

TEST(LimitsTest, CopiesOfAStringCount) {
  const Runtime runtime({.limits = {.tensor_bytes = 1 << 20}});
  const Tensor text = Reshape(LongText(), {1});
  const Tensor blanks = Fill({200}, Constant(""));
  const Tensor half = Tile(text, {60});
  const int64_t before = Tallies::LiveBytes();
  EXPECT_THROWS(Tile(text, {200}), kResourceExhausted, "tensor_bytes");
  EXPECT_THROWS(Gather(text, Zeros({200}, kInt32)), kResourceExhausted,
                "tensor_bytes");
  EXPECT_THROWS(blanks + text, kResourceExhausted, "tensor_bytes");
  EXPECT_THROWS(Concat({half, half}, 0), kResourceExhausted, "tensor_bytes");
  EXPECT_LT(Tallies::LiveBytes(), before + 100'000);
}

TEST(LimitsTest, OverwrittenTextStopsCounting) {
  const Runtime runtime({.limits = {.tensor_bytes = 100'000}});
  const Function f = Trace(
      "f",
      [](const Tensor& text) {
        return While([](const Tensor& i, const Tensor&) { return i < 100; },
                     [&](const Tensor& i, const Tensor&) {
                       return std::tuple(i + 1, text + text);
                     },
                     std::tuple(Constant(0), text));
      },
      {{kString, {}}});
  EXPECT_IDENTICAL(f(LongText())[0], Constant(100));
}

// Runs a traced loop that never ends, and whose value starts as `first()`.
template <typename First, typename Next>
absl::Status Forever(const First& first, const Next& next) {
  const Runtime runtime({.limits = RoomFor(1 << 20)});
  const auto body = [&] {
    return While([](const Tensor& i, const Tensor&) { return i >= 0; },
                 [&](const Tensor& i, const Tensor& value) {
                   return std::tuple(i + 1, next(i, value));
                 },
                 std::tuple(Constant(0), first()));
  };
  return Try([&] { Trace("forever", body, {})(); });
}

TEST(LimitsTest, MemoryBoundsWhatALoopGrows) {
  using T = const Tensor&;
  EXPECT_FAILS(Forever(LongText, [](T, T text) { return text + text; }),
               kResourceExhausted, "memory_bytes");
  const auto new_list = [] {
    return RawOp("EmptyTensorList")
        .Inputs(-1, -1)
        .Attr("element_dtype", kInt32)
        .Run();
  };
  EXPECT_FAILS(
      Forever(new_list,
              [](T i, T list) {
                return RawOp("TensorListPushBack").Input(list).Input(i).Run();
              }),
      kResourceExhausted, "list", "memory_bytes");
  EXPECT_FAILS(Forever([] { return RawOp("OptionalNone").Run(); },
                       [](T, T inner) {
                         return RawOp("OptionalFromValue").Input(inner).Run();
                       }),
               kResourceExhausted, "optional", "memory_bytes");
  const auto new_stack = [] {
    return RawOp("StackV2").Input(-1).Attr("elem_type", kInt32).Run();
  };
  EXPECT_FAILS(Forever(new_stack,
                       [](T i, T stack) {
                         RawOp("StackPushV2").Input(stack).Input(i).Run();
                         return stack;
                       }),
               kResourceExhausted, "stack", "memory_bytes");
}

TEST(LimitsTest, MemoryBoundsTablesAndArraysOfItems) {
  const Runtime runtime({.limits = RoomFor(1 << 20)});
  EXPECT_THROWS(RawOp("TensorListReserve")
                    .Inputs(-1, 1 << 30)
                    .Attr("element_dtype", kFloat)
                    .Run(),
                kResourceExhausted, "1073741824 items", "over the limit");
  EXPECT_THROWS(
      RawOp("TensorArrayV3").Input(1 << 20).Attr("dtype", kFloat).RunAll(),
      kResourceExhausted, "memory_bytes");
  for (const bool has_long_keys : {false, true}) {
    const LookupTable table = LookupTable::Mutable("t", kString, kString);
    const auto fill = [&] {
      for (int i = 0; i < 1000; ++i) {
        const Tensor number = Constant(std::to_string(i));
        table.Insert(has_long_keys ? LongText() + number : number,
                     has_long_keys ? number : LongText());
      }
    };
    EXPECT_FAILS(Try(fill), kResourceExhausted, "memory_bytes");
  }
}

TEST(LimitsTest, NodesBoundTracesAndImports) {
  const Runtime runtime({.limits = {.nodes = 10}});
  const auto chain = [](Tensor x) {
    for (int i = 0; i < 10; ++i) x = -x;
    return x;
  };
  EXPECT_THROWS(Trace("f", chain, {{kFloat}}), kResourceExhausted, "11 nodes",
                "nodes=10");
  EXPECT_THROWS(Function::FromGraphDef(greedy::RepeatedConstants(1, 10)),
                kResourceExhausted, "11 nodes", "nodes=10");
}

TEST(LimitsTest, NestingAndCallDepth) {
  const Function branches = Function::FromGraphDef(greedy::NestedBranches(5));
  const Function calls = Function::FromGraphDef(greedy::Doubling(5));
  {
    const Runtime runtime({.limits = {.nesting = 5, .call_depth = 6}});
    EXPECT_IDENTICAL(branches(3.0), Constant(3.0));
    EXPECT_IDENTICAL(calls(3.0), Constant(3.0));
  }
  const Runtime runtime({.limits = {.nesting = 4, .call_depth = 5}});
  EXPECT_THROWS(branches(3.0), kResourceExhausted, "5 deep", "nesting=4");
  EXPECT_THROWS(calls(3.0), kResourceExhausted, "6 deep", "call_depth=5");
}

TEST(LimitsTest, AttributesNestOnlySoFar) {
  const Runtime runtime;
  const auto nested = [](int levels, bool doubles) {
    FunctionAttr function = {"f"};
    for (int i = 0; i < levels; ++i) {
      AttrMap attrs = {{"a", function}};
      if (doubles) attrs.Set("b", function);
      function.attrs = std::make_shared<AttrMap>(std::move(attrs));
    }
    return function;
  };
  const auto op = runtime.context().CreateOperation();
  ASSERT_OK(op->Reset("PartitionedCall"));
  EXPECT_OK(op->SetAttr("f", nested(100, false)));
  EXPECT_FAILS(op->SetAttr("f", nested(101, false)), kResourceExhausted,
               "attributes", "nesting=100");
  EXPECT_FAILS(op->SetAttr("f", nested(60, true)), kResourceExhausted,
               "more than 1024");
}

TEST(LimitsTest, RunTimeStopsAnEndlessLoopAndNoLaterCall) {
  const Function loop = Function::FromGraphDef(greedy::EndlessLoop());
  const Runtime runtime({.limits = {.run_time = milliseconds(20)}});
  EXPECT_THROWS(loop(1.0), kDeadlineExceeded, "run_time=20ms",
                "--max-run-time");
  const Runtime patient({.limits = {.run_time = std::chrono::hours(1)}});
  EXPECT_IDENTICAL(loop(0.0), Constant(0.0));
  const CancellationScope own(Cancellation::After(milliseconds(1)));
  EXPECT_THAT(std::string(Try([&] { loop(1.0); }).message()),
              ::testing::EndsWith("the deadline has passed"));
}

TEST(LimitsTest, RunTimeBoundsHostKernels) {
  const Runtime patient;
  const Tensor boxes = Zeros({300'000, 4});
  const Tensor scores = Zeros({300'000});
  const Tensor matrix = Zeros({2000, 2000});
  const Runtime runtime({.limits = {.run_time = milliseconds(20)}});
  EXPECT_THROWS(RawOp("NonMaxSuppression")
                    .Input(boxes)
                    .Input(scores)
                    .Input(300'000)
                    .Run(),
                kDeadlineExceeded, "run_time=20ms");
  EXPECT_THROWS(MatrixDeterminant(matrix), kDeadlineExceeded, "run_time=20ms");
}

}  // namespace
}  // namespace unified
