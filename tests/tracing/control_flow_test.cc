#include "unified_api/control_flow.h"

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

#include "tests/support/all_modes.h"
#include "tests/support/tensors.h"
#include "unified_api/unified_api.h"

namespace unified {
namespace {

using T = const Tensor&;
using Tensors = std::vector<Tensor>;
using Named = std::map<std::string, Tensor>;

class ControlFlow : public ::testing::Test {
  Runtime runtime_;
};

int CountOps(const Function& function, std::string_view op) {
  int count = 0;
  for (const NodeView& node : function.nodes())
    count += node.op() == op ? 1 : 0;
  return count;
}

Tensor CollatzSteps(T start) {
  const auto step = [](T n, T steps) {
    return std::pair(
        Cond(
            n % 2 == 0, [&] { return n / 2; }, [&] { return 3 * n + 1; }),
        steps + 1);
  };
  return While([](T n, T) { return n != 1; }, step,
               std::pair(start, Constant(0)))
      .second;
}

TEST_F(ControlFlow, ALoopWithABranchIsOneNode) {
  EXPECT_TRUE(
      Are(RunInAllModes(CollatzSteps, {Constant(27)}), {Constant(111)}));
  const Function traced = Trace("collatz", CollatzSteps, {{kInt32, {}}});
  EXPECT_EQ(CountOps(traced, "StatelessWhile"), 1);
  EXPECT_EQ(CountOps(traced, "StatelessIf"), 0);
}

TEST_F(ControlFlow, NestedBodiesCaptureFromEveryLevel) {
  const Variable turns("turns", 0);
  const auto model = [&](T n, T scale) {
    const auto outer = [&](T i, T sum) {
      const auto inner = [&](T j, T partial) {
        turns += 1;
        return std::pair(j + 1,
                         Cond(
                             j == i - 1, [&] { return partial + scale * n; },
                             [&] { return partial + j; }));
      };
      return std::pair(i + 1, While([&](T j, T) { return j < i; }, inner,
                                    std::pair(Constant(0), sum))
                                  .second);
    };
    return While([&](T i, T) { return i < n; }, outer,
                 std::pair(Constant(0), Constant(0)))
        .second;
  };
  EXPECT_TRUE(
      Are(RunInAllModes(model, {Constant(4), Constant(10)}), {Constant(121)}));
  EXPECT_IDENTICAL(turns.Read(), Constant(6));
}

TEST_F(ControlFlow, AConditionMayHaveEffects) {
  const Variable asked("asked", 0);
  const auto model = [&] {
    While([&] { return (asked += 1) < 5; }, [] { return std::tuple(); },
          std::tuple());
  };
  EXPECT_OK(RunInAllModes(model));
  EXPECT_IDENTICAL(asked.Read(), Constant(5));
}

TEST_F(ControlFlow, ShapesAreWidenedNoMoreThanNeeded) {
  const auto model = [](T rows) {
    const auto turn = [](T i, T grows, T follows, T, T ranks) {
      return std::tuple(i + 1, Concat({grows, grows}), grows, Sum(follows, 0),
                        ExpandDims(ranks, 0));
    };
    return While([](T i, T, T, T, T) { return i < 3; }, turn,
                 std::tuple(Constant(0), rows, rows, rows[0], Constant(1)));
  };
  const Function traced = Trace("f", model, {{kInt32, {1, 2}}});
  std::vector<Shape> shapes;
  for (const Spec& spec : traced.outputs()) shapes.push_back(spec.shape);
  EXPECT_THAT(shapes, ::testing::ElementsAre(Shape(), Shape({kAny, 2}),
                                             Shape({kAny, 2}), Shape({2}),
                                             Shape::Unknown()));
  const auto results = RunInAllModes(model, {Constant({{1, 2}})});
  ASSERT_OK(results);
  EXPECT_IDENTICAL((*results)[3], Constant({2, 4}));
  EXPECT_EQ((*results)[4].shape(), Shape({1, 1, 1}));
}

TEST_F(ControlFlow, AVariableMayChangeItsShapeInALoop) {
  const Variable log("log", Constant({0}), {.shape = Shape({kAny})});
  const auto model = [&](T n) {
    const auto turn = [&](T i) {
      log.Assign(Concat({log, ExpandDims(Sum(log) + 1, 0)}));
      return Dim(log, 0) + 0 * i;
    };
    While([&](T i) { return i < n; }, turn, Constant(0));
    return log * 2;
  };
  EXPECT_TRUE(
      Are(RunInAllModes(model, {Constant(4)}), {Constant({0, 2, 4, 8})}));
}

TEST_F(ControlFlow, StatesAndResultsMayBeStructures) {
  const auto model = [](T x) {
    const Named last = While(
        [](const Named& s) { return s.at("i") < 3; },
        [](Named s) { return Named{{"i", s["i"] + 1}, {"x", s["x"] * 2}}; },
        Named{{"i", Constant(0)}, {"x", x}});
    using Maybe = std::tuple<Tensors, std::optional<Tensor>>;
    return Cond(
        x > 0, [&] { return Maybe({last.at("x"), x}, std::nullopt); },
        [&] { return Maybe({x, x}, std::nullopt); });
  };
  EXPECT_TRUE(
      Are(RunInAllModes(model, {Constant(5)}), {Constant(40), Constant(5)}));
}

TEST_F(ControlFlow, ALoopMustKeepItsStructureAndDTypes) {
  const auto recast = [](T x) {
    return While([](T) { return Constant(true); },
                 [](T y) { return Cast(y, kFloat); }, x);
  };
  EXPECT_TRUE(
      AlwaysFails(recast, {Constant(1)},
                  {"control_flow_test.cc:", "gives float32", "must be int32"}));
  const auto shrink = [](T x) {
    return While([](const Tensors&) { return Constant(true); },
                 [](const Tensors& all) { return Tensors{all[0]}; },
                 Tensors{x, x});
  };
  EXPECT_TRUE(AlwaysFails(shrink, {Constant(1)}, {"the loop's body gives"}));
}

TEST_F(ControlFlow, TracedBranchesMustAgree) {
  const auto model = [](T x) {
    return Cond(x > 0, [&] { return x; }, [&] { return Cast(x, kFloat); });
  };
  EXPECT_THROWS(Trace("f", model, {{kInt32, {}}}), kInvalidArgument, "a branch",
                "float32", "int32");
  EXPECT_THROWS(Switch(0, std::vector<std::function<Tensor()>>()),
                kInvalidArgument, "no branch");
}

TEST_F(ControlFlow, ScanCarriesAndStacks) {
  const auto model = [](T xs, T weights) {
    const auto turn = [](T total, const std::pair<Tensor, Tensor>& slices) {
      const Tensor next = total + slices.first * slices.second;
      return std::pair(next, std::pair(next, Sum(next)));
    };
    return Scan(turn, Constant({0, 0}), std::pair(xs, weights));
  };
  EXPECT_TRUE(
      Are(RunInAllModes(model, {Counting({3, 2}), Constant({1, 10, 100})}),
          {Constant({420, 531}), Constant({{0, 1}, {20, 31}, {420, 531}}),
           Constant({1, 51, 951})}));
  EXPECT_TRUE(AlwaysFails(model, {Counting({3, 2}), Counting({2})},
                          {"different lengths"}));
  EXPECT_FALSE(
      RunInMode(RunMode::kEager, model, {Constant(1), Constant(1)}).ok());
}

TEST_F(ControlFlow, MapNestsAndTakesNoTurns) {
  const auto model = [](T xs) {
    return Map([](T row) { return Map(CollatzSteps, row); }, xs);
  };
  EXPECT_TRUE(Are(RunInAllModes(model, {Constant({{1, 2}, {3, 27}})}),
                  {Constant({{0, 1}, {7, 111}})}));
  const auto twice = [](T xs) {
    return Map([](T row) { return Concat({row, row}); }, xs);
  };
  EXPECT_TRUE(Are(RunInAllModes(twice, {Counting({0, 3})}, Needs::kSizes),
                  {Counting({0, 6})}));
  const Function any_length = Trace("f", twice, {{kInt32, {kAny, 3}}});
  EXPECT_EQ(any_length.outputs()[0].shape, Shape({kAny, 6}));
  EXPECT_IDENTICAL(any_length(Counting({0, 3})), Counting({0, 6}));
}

TEST_F(ControlFlow, ResultsOfEarlierCallsAreNotOverwritten) {
  const Function grow = Trace("grow",
                              [](T x) {
                                return While([](T y) { return Sum(y) < 100; },
                                             [](T y) { return y * 2; }, x);
                              },
                              {{kInt32, {2}}});
  const Tensor input = Constant({1, 2});
  const Tensor first = grow(input);
  const Tensor second = grow(Constant({5, 5}));
  EXPECT_IDENTICAL(input, Constant({1, 2}));
  EXPECT_IDENTICAL(first, Constant({64, 128}));
  EXPECT_IDENTICAL(second, Constant({80, 80}));
}

TEST_F(ControlFlow, ABranchMayGiveAViewOfAVariable) {
  const Variable v("v", Constant({1, 2}));
  const auto model = [&](T flag) {
    return Cond(
        flag, [&] { return ExpandDims(v, 0); }, [&] { return v.Read(); });
  };
  EXPECT_TRUE(
      Are(RunInAllModes(model, {Constant(true)}), {Constant({{1, 2}})}));
}

TEST_F(ControlFlow, ThreadsShareALoop) {
  const Function steps = Trace("steps", CollatzSteps, {{kInt32, {}}});
  AbstractContext& context = CurrentContext();
  std::vector<std::jthread> threads;
  for (const auto& known : {std::pair(27, 111), {97, 118}, {6, 8}}) {
    threads.emplace_back([&, known] {
      const ContextScope scope(context);
      for (int i = 0; i < 50; ++i) {
        EXPECT_EQ(steps(known.first)[0].item<int>(), known.second);
      }
    });
  }
}

TEST_F(ControlFlow, DeepNestingIsRefusedWithoutOverflowingTheStack) {
  const std::function<Tensor(T, int)> nest = [&](T x, int depth) {
    if (depth == 0) return x + 1;
    return Cond(x > 0, [&] { return nest(x, depth - 1); }, [&] { return x; });
  };
  const auto traced = [&](int depth) {
    return Trace("nest", [&](T x) { return nest(x, depth); }, {{kInt32, {}}});
  };
  EXPECT_IDENTICAL(traced(50)(1), Constant(2));
  EXPECT_THROWS(traced(101)(1), kResourceExhausted, "nested");
}

TEST_F(ControlFlow, AnEagerLoopRefusesWhatATraceWouldGetWrong) {
  const auto below = [](T s) { return s < 20; };
  Tensor kept = Constant(3);
  const auto keeps_result = [&](T s) { return kept = s + kept; };
  EXPECT_THROWS(While(below, keeps_result, 3), kFailedPrecondition,
                "a loop's turn");
  kept = Constant(3);
  const auto keeps_state = [&](T s) { return s + std::exchange(kept, s); };
  EXPECT_THROWS(While(below, keeps_state, 3), kFailedPrecondition,
                "a loop's turn");
  const auto keeps_double = [&](T s) { return (kept = s * 2) < 20; };
  EXPECT_THROWS(While(
                    keeps_double, [&](T s) { return s + kept; }, 3),
                kFailedPrecondition, "a loop's condition");
}

TEST_F(ControlFlow, AStateMayBeginAsNumbersAndVariables) {
  const Variable base("base", 2.0);
  const auto model = [&] {
    const auto turn = [&](T i, T power, T) {
      return std::tuple(i + 1, power * base, base);
    };
    return While([](T i, T, T) { return i < 3; }, turn,
                 std::tuple(0, base, 0.5));
  };
  EXPECT_TRUE(
      Are(RunInAllModes(model), {Constant(3), Constant(16.0), Constant(2.0)}));
}

TEST_F(ControlFlow, FunctionsServeAsBodies) {
  const std::vector<Spec> two = {{kInt32, {}}, {kInt32, {}}};
  const Function small = Trace("small", [](T a, T) { return a < 5; }, two);
  const Function next =
      Trace("next", [](T a, T b) { return std::pair(b, a + b); }, two);
  const Function add = Trace("add", [](T a, T b) { return a + b; }, two);
  const auto model = [&](T xs) {
    return std::tuple(
        While(small, next, std::pair(1, 1)), Scan(next, 0, xs),
        Map([&](T x) { return std::pair(add(x, x), x); }, xs).first);
  };
  EXPECT_TRUE(Are(RunInAllModes(model, {Constant({1, 2})}),
                  {Constant(5), Constant(8), Constant(2), Constant({1, 3}),
                   Constant({2, 4})}));
}

TEST_F(ControlFlow, TiedTensorsAreNotWrittenTo) {
  const auto model = [](Tensor a, Tensor b) {
    const auto sorted = Cond(
        a > b, [&] { return std::tie(a, b); }, [&] { return std::tie(b, a); });
    const auto raised =
        While([](T x, T) { return x < 4; },
              [&](T x, T y) { return std::tuple(x + a, y); }, std::tie(a, b));
    return std::tuple(a, b, std::get<0>(sorted), std::get<0>(raised));
  };
  EXPECT_TRUE(Are(RunInAllModes(model, {Constant(1), Constant(2)}),
                  {Constant(1), Constant(2), Constant(2), Constant(4)}));
}

TEST_F(ControlFlow, ARawBranchMustBeGivenItsCaptures) {
  const Variable v("v", 1);
  const Function read = Trace("read", [&] { return v.Read(); });
  EXPECT_THROWS(RawOp("If")
                    .Input(Constant(true))
                    .InputList(Tensors())
                    .Attr("Tout", std::vector<DType>{kInt32})
                    .Attr("then_branch", read.get())
                    .Attr("else_branch", read.get())
                    .Run(),
                kInvalidArgument, "takes 1 input", "captured", "got 0");
}

}  // namespace
}  // namespace unified
