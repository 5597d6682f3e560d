// What callers can rely on when ops and functions run.

#include <array>
#include <cstdint>
#include <memory>
#include <thread>
#include <vector>

#include "graph/extract.h"
#include "tests/support/matchers.h"
#include "unified_api/ops.h"
#include "unified_api/runtime.h"
#include "unified_api/testing.h"

namespace unified {
namespace {

class Execution : public ::testing::Test {
 protected:
  Runtime runtime_;
};

TEST_F(Execution, ShapesMayDependOnComputedValues) {
  const auto body = [](const Tensor& x) {
    const Tensor count = Dim(Where(x > 0), 0);
    const Tensor largest = Cast(Max(x), kInt32);
    return Sum(Fill({count, largest}, 1.0)) + x;
  };
  const Function f = Trace("f", body, {{kFloat, {3}}});
  EXPECT_IDENTICAL(f(Constant({2.0, 0.0, 3.0})), Constant({8.0, 6.0, 9.0}));
  EXPECT_IDENTICAL(f(Constant({0.0, 0.0, 5.0})), Constant({5.0, 5.0, 10.0}));
  EXPECT_IDENTICAL(f(Constant({0.0, 0.0, 0.0})), Constant({0.0, 0.0, 0.0}));
}

TEST_F(Execution, AFunctionMayEndWithAnOutputOfUnknownSize) {
  const auto results = RunInAllModes([](const Tensor& x) { return Where(x); },
                                     {Constant({false, true})});
  ASSERT_OK(results);
  EXPECT_IDENTICAL(results->front(), Constant({{1}}, kInt64));
}

TEST_F(Execution, ResultsMayRepeatInputsAndConstants) {
  const auto body = [](const Tensor& x) {
    const Tensor y = -x;
    return std::vector{
        y, x, Reshape(y, {2, 1}), y, Constant("c"), y[Slice(0, 0)]};
  };
  const auto results = RunInAllModes(body, {Constant({1, 2})});
  ASSERT_OK(results);
  EXPECT_IDENTICAL((*results)[2], Constant({{-1}, {-2}}));
  EXPECT_IDENTICAL((*results)[3], Constant({-1, -2}));
}

TEST_F(Execution, FusionSplitsAtItsLimits) {
  const auto body = [](const std::vector<Tensor>& inputs) {
    std::vector<Tensor> running = {inputs[0]};
    for (int i = 1; i < 600; ++i)
      running.push_back(running.back() + inputs[i % inputs.size()]);
    return std::vector(running.begin() + 500, running.end());
  };
  std::vector<Tensor> inputs;
  inputs.reserve(100);
  for (int i = 0; i < 100; ++i) inputs.push_back(Constant({i}));
  const auto results = RunInAllModes(body, inputs);
  ASSERT_OK(results);
  EXPECT_IDENTICAL(results->back(), Constant({6 * 4950}));
}

TEST_F(Execution, NothingIsKeptFromMemoryThatTheCallerRefills) {
  std::array<int32_t, 2> memory = {2, 1};
  const Tensor lent(
      *Array::Borrow(kInt32, {2}, memory.data(), sizeof memory, nullptr));
  const auto body = [](const Tensor& x) { return Fill(x, 1) * Sum(x); };
  const Function f = Trace("f", body, {{kInt32}});
  EXPECT_IDENTICAL(f(lent), Constant({{3}, {3}}));
  EXPECT_IDENTICAL(body(lent), Constant({{3}, {3}}));
  memory = {1, 3};
  EXPECT_IDENTICAL(f(lent), Constant({{4, 4, 4}}));
  EXPECT_IDENTICAL(body(lent), Constant({{4, 4, 4}}));
  EXPECT_IDENTICAL(f(Constant({2, 1})), Constant({{3}, {3}}));
}

TEST_F(Execution, AnErrorFoundWhilePlanningWaitsForItsTurn) {
  const auto body = [](const Tensor& ok, const Tensor& x) {
    Assert(ok, "the earlier error");
    return MatMul(x, x);
  };
  const Function f = Trace("f", body, {{kBool}, {kFloat}});
  const Tensor wide = Ones({2, 3});
  EXPECT_THROWS(f(false, wide), kInvalidArgument, "the earlier error");
  EXPECT_THROWS(f(true, wide), kInvalidArgument, "in function 'f'",
                "MatMul(float32[2,3], float32[2,3]) in node 'MatMul'",
                "execution_test.cc");
}

TEST_F(Execution, AFailingStepSpeaksBeforeALaterPlanningError) {
  const auto body = [](const Tensor& a, const Tensor& b) {
    return Transpose(a / a) + b;
  };
  const Function f = Trace("f", body, {{kInt32}, {kInt32}});
  EXPECT_THROWS(f(Constant({0, 1}), Constant({1, 2, 3})), kInvalidArgument,
                "division by zero");
  EXPECT_THROWS(f(Constant({1, 1}), Constant({1, 2, 3})), kInvalidArgument,
                "broadcast");
}

TEST_F(Execution, WritingToAResultLeavesLaterOnesAlone) {
  const Function f = Trace("f", [] { return Constant({2, 3}) * 1; });
  for (int turn = 0; turn < 2; ++turn) {
    for (const Tensor& result : {ShapeOf(Ones({2, 3})), f()[0]}) {
      EXPECT_IDENTICAL(result, Constant({2, 3}));
      Array(result.array()).mutable_values<int32_t>()[0] = -1;
    }
  }
}

TEST_F(Execution, AFeedInPlaceOfAnUnknownOpHasItsDTypeChecked) {
  Graph graph;
  Node* unknown = *graph.Add({.name = "unknown"});
  unknown->mutable_outputs().resize(1);
  Node* x = *graph.AddPlaceholder("x", kDouble, Shape::Unknown());
  Node* pack = *graph.Add(
      {"pack", OpRegistry::Global().Find("Pack"), {{x, 0}, {unknown, 0}}});
  const Function f(std::make_shared<GraphFunction>(
      *ExtractFunction(graph, {"f", {{x, 0}, {unknown, 0}}, {{pack, 0}}})));
  EXPECT_IDENTICAL(f(1, Constant(2, kDouble)), Constant({1, 2}, kDouble));
  EXPECT_THROWS(f(1, Constant(2, kInt8)), kInvalidArgument, "int8",
                "must be (float64, float64)");
}

TEST_F(Execution, AFailingKernelNamesItsNode) {
  const Function f =
      Trace("f", [](const Tensor& x) { return (7 / (x - 1)) + 1; }, {{kInt32}});
  EXPECT_IDENTICAL(f(3), Constant(4));
  EXPECT_THROWS(f(1), kInvalidArgument, "Div(int32[], int32[]) in node",
                "zero");
}

TEST_F(Execution, ATensorOverTheLimitIsAnError) {
  const auto body = [](const Tensor& x) {
    return Sum(Exp(BroadcastTo(x, {1 << 24, 1 << 24})));
  };
  EXPECT_THROWS(body(Constant(1.0)), kResourceExhausted, "tensor_bytes");
  EXPECT_THROWS(Trace("f", body, {{kFloat}})(1.0), kResourceExhausted,
                "tensor_bytes");
}

TEST_F(Execution, ALongChainNeedsNoDeepStack) {
  const auto body = [](Tensor x, const Tensor& one) {
    for (int i = 0; i < 100'000; ++i) x += one;
    return x;
  };
  EXPECT_IDENTICAL(Trace("f", body, {{kInt32}, {kInt32}})(5, 1),
                   Constant(100'005));
}

TEST_F(Execution, AFunctionOutlivesTheRuntimeThatPlannedIt) {
  const Tensor weights = Ones({100, 100});
  const Function f =
      Trace("f", [&](const Tensor& x) { return Sum(MatMul(x, weights)); },
            {{kFloat}});
  for (const int threads : {2, 1, 3}) {
    const Runtime runtime({.threads = threads});
    EXPECT_IDENTICAL(f(weights), Constant(1e6));
  }
}

TEST_F(Execution, ThreadsShareAContextAndAFunction) {
  const Function f =
      Trace("f", [](const Tensor& x) { return Sum(x * 2); }, {{kInt32}});
  std::vector<std::jthread> threads;
  threads.reserve(8);
  for (int id = 0; id < 8; ++id) {
    threads.emplace_back([&, id] {
      const ContextScope scope(runtime_.context());
      for (int size = 0; size < 300; ++size) {
        EXPECT_OK(runtime_.context().RegisterFunction(f.get()));
        EXPECT_EQ(f(Fill({size}, id))[0].item<int32_t>(), 2 * id * size);
      }
    });
  }
}

}  // namespace
}  // namespace unified
