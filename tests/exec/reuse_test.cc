// What calls keep for later ones changes no result, and dies in time.

#include <cstdint>
#include <latch>
#include <memory>
#include <thread>
#include <tuple>
#include <utility>

#include "graph/passes.h"
#include "tests/exec/heap_watch.h"
#include "tests/support/matchers.h"
#include "tests/support/tensors.h"
#include "unified_api/control_flow.h"
#include "unified_api/ops.h"
#include "unified_api/raw_op.h"
#include "unified_api/runtime.h"

namespace unified {
namespace {

using T = const Tensor&;

class Reuse : public ::testing::Test {
 protected:
  Tensor Layers(Tensor x) const {
    for (int i = 0; i < 20; ++i) x = x + Softmax(MatMul(x, weights_));
    return x;
  }
  Function TraceLayers() const {
    return Trace("layers", [&](T x) { return Layers(x); }, {{kFloat}});
  }

  Runtime runtime_{{.threads = 1}};
  Tensor weights_ = Noise({4, 4});
};

TEST_F(Reuse, NewShapesArePlannedWhenTheyComeAgain) {
  const Function f = TraceLayers();
  f(Noise({1, 4}));
  const Tensor x = Noise({2, 4});
  const Tensor expected = Layers(x);
  const auto growth_in_call = [&] {
    const int64_t before = HeapBytesInUse();
    EXPECT_IDENTICAL(f(x), expected);
    return HeapBytesInUse() - before;
  };
  const int64_t unplanned = growth_in_call();
  EXPECT_GT(growth_in_call(), unplanned);
  EXPECT_LT(AllocationsIn([&] { f(x); }), 20);
}

TEST_F(Reuse, NewShapesFailAsTheFirstWould) {
  const auto error_of = [](const Function& f) {
    return Try([&] { f(Noise({2, 3})); });
  };
  const Function fresh = TraceLayers();
  const Function used = TraceLayers();
  used(Noise({1, 4}));
  EXPECT_FALSE(error_of(fresh).ok());
  EXPECT_EQ(error_of(used), error_of(fresh));
}

TEST_F(Reuse, NewShapesGiveNoConstantAway) {
  const Function f =
      Trace("f", [&](T x) { return std::tuple(Layers(x), weights_ * 2); },
            {{kFloat}});
  f(Noise({1, 4}));
  const Outputs first = f(Noise({2, 4}));
  const Outputs second = f(Noise({3, 4}));
  EXPECT_IDENTICAL(first[1], weights_ * 2);
  EXPECT_NE(first[1].array().data(), second[1].array().data());
}

TEST_F(Reuse, AnIdleThreadKeepsNoFunctionAlive) {
  std::weak_ptr<const AbstractFunction> watch;
  std::latch has_called(1);
  std::latch may_end(1);
  std::jthread thread;
  {
    FunctionPtr inner = std::make_shared<const GraphFunction>(
        Prune(static_cast<const GraphFunction&>(*TraceLayers().get()).body()));
    watch = inner;
    ASSERT_OK(runtime_.context().RegisterFunction(inner));
    const Function f(std::move(inner));
    thread = std::jthread([&] {
      const ContextScope scope(runtime_.context());
      for (int i = 0; i < 3; ++i) {
        EXPECT_IDENTICAL(f(weights_), RawOp("layers").Input(weights_).Run());
      }
      has_called.count_down();
      may_end.wait();
    });
    has_called.wait();
  }
  EXPECT_FALSE(watch.expired());
  EXPECT_OK(runtime_.context().RemoveFunction("layers"));
  EXPECT_TRUE(watch.expired());
  may_end.count_down();
}

TEST_F(Reuse, ALoopMaySettleAfterItsShapesHaveChanged) {
  // `wide` takes three turns to reach `c`, while `i` and `j` swap in each.
  const auto loop = [](T turns, T scalar, T wide) {
    return While([&](T i, T j, T, T, T) { return i + j < turns; },
                 [&](T i, T j, T a, T b, T c) {
                   return std::tuple(j, i + 1, a + wide, a + b, b + c);
                 },
                 std::tuple(Constant(0), Constant(0), scalar, scalar, scalar));
  };
  const Function f = Trace("loop", loop, {{kInt32, {}}, {kInt32}, {kInt32}});
  const Tensor wide = Constant({1, 2, 3});
  for (int turns = 0; turns < 10; ++turns) {
    const auto [i, j, a, b, c] = loop(Constant(turns), Constant(1), wide);
    const Outputs traced = f(turns, 1, wide);
    EXPECT_IDENTICAL(traced[0], i);
    EXPECT_IDENTICAL(traced[4], c);
  }
}

}  // namespace
}  // namespace unified
