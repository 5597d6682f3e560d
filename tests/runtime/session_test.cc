#include "runtime/session.h"

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/op_context.h"
#include "core/status.h"
#include "runtime/constant_value.h"
#include "runtime/partial_run.h"
#include "tests/support/matchers.h"

namespace unified {
namespace {

Array Scalar(int32_t value) {
  return OrThrow(Array::CopyOf<int32_t>({value}, {}));
}

std::atomic<int32_t> ticks = 0;

const OpFamily kFamily([](OpRegistry& ops) {
  ops.Add("TestTick", "Counts how often it has run.")
      .Outputs({"count: int32"})
      .Stateful()
      .Shapes([](ShapeContext& context) {
        context.set_output(0, {});
        return absl::OkStatus();
      })
      .Kernel([](KernelContext& context) {
        context.set_output(0, Scalar(++ticks));
        return absl::OkStatus();
      });
});

class SessionTest : public ::testing::Test {
 protected:
  SessionTest() { ticks = 0; }

  Port Op(std::string op, Ports inputs = {}, AttrMap attrs = {}) {
    return {OrThrow(graph.Add({.name = Cat(op, graph.graph().size()),
                               .op = std::move(op),
                               .inputs = std::move(inputs),
                               .attrs = std::move(attrs)}))};
  }
  Port Const(int32_t value) {
    return Op("Const", {}, {{"dtype", kInt32}, {"value", Scalar(value)}});
  }
  Port Import(std::string_view text, std::string_view node) {
    OrThrow(graph.Import(OrThrow(ParseGraphDef(text)), {}));
    return {graph.graph().Find(node)};
  }
  GraphFunctionPtr Prepare(Port fetch) {
    return OrThrow(session.Prepare({.fetches = {fetch}}));
  }
  static int32_t First(const absl::StatusOr<std::vector<Array>>& values) {
    return OrThrow(values)[0].values<int32_t>()[0];
  }
  int32_t Fetch(Port fetch) {
    return First(session.Run({.fetches = {fetch}}, {}));
  }

  EditableGraph graph;
  Session session{graph, OrThrow(EagerContext::Create({.threads = 1}))};
};

TEST_F(SessionTest, AnEffectRunsOnceARunAndOnlyIfAskedFor) {
  const Port tick = Op("TestTick");
  EXPECT_EQ(Fetch(Const(5)), 5);
  EXPECT_EQ(ticks, 0);
  EXPECT_EQ(Fetch(Op("AddV2", {tick, tick})), 2);
  EXPECT_OK(session.Run({.targets = {tick.node}}, {}));
  EXPECT_EQ(First(session.Run({{tick}, {Op("Neg", {tick})}}, {Scalar(9)})), -9);
  EXPECT_EQ(ticks, 2);
  EXPECT_FAILS(session.Run({{tick}, {tick}}, {}), kInvalidArgument, "0 values");
}

TEST_F(SessionTest, AFunctionIsKeptUntilItsGraphIsRewired) {
  const Port y = Op("Neg", {Const(1)});
  const GraphFunctionPtr first = Prepare(y);
  const Port two = Const(2);
  EXPECT_EQ(Prepare(y), first);
  ASSERT_OK(graph.Rewire({y.node, 0}, two));
  EXPECT_EQ(Fetch(y), -2);
}

TEST_F(SessionTest, TheFunctionUnusedForLongestMakesRoom) {
  const Port busy = Const(0);
  const Port idle = Const(0);
  const GraphFunctionPtr busy_function = Prepare(busy);
  const GraphFunctionPtr idle_function = Prepare(idle);
  for (size_t i = 0; i < Session::kMaxFunctions; ++i) {
    Prepare(Const(0));
    ASSERT_EQ(Prepare(busy), busy_function);
  }
  EXPECT_NE(Prepare(idle), idle_function);
}

TEST_F(SessionTest, MissingOpsAreSoughtInFunctionsToo) {
  const Port y = Import(R"(
      node { name: 'unneeded' op: 'Gamma' }
      node { name: 'a' op: 'Beta' }
      node { name: 'y' op: 'F' input: '^a' }
      library { function {
        signature { name: 'F' output_arg { name: 'y' type: DT_FLOAT } }
        node_def { name: 'n' op: 'Alpha' } ret { key: 'y' value: 'n:y:0' } } })",
                        "y");
  EXPECT_THROWS(Prepare(y), kNotFound, "2 ops", "'Alpha', 'Beta'");
}

TEST_F(SessionTest, ANodeThatItsOpRefusesFailsOnlyIfNeeded) {
  const Port bad = Import(R"(
      node { name: 'c' op: 'Const' attr { key: 'dtype' value { type: DT_INT32 } }
             attr { key: 'value' value { tensor { dtype: DT_INT32 int_val: 3 } } } }
      node { name: 'bad' op: 'MatMul' input: ['c', 'c'] })",
                          "bad");
  EXPECT_EQ(Fetch(bad.node->inputs()[0]), 3);
  EXPECT_THROWS(Fetch(bad), kInvalidArgument, "MatMul", "'bad'");
}

TEST_F(SessionTest, APartialRunRunsNothingTwice) {
  const Port tick = Op("TestTick");
  const Port x = Op("Placeholder", {}, {{"dtype", kInt32}});
  const Port early = Op("Neg", {tick});
  const Port late = Op("AddV2", {tick, x});
  const auto run = OrThrow(
      PartialRun::Start(session, {{x}, {early, late}, {x.node, tick.node}}));

  EXPECT_EQ(First(run->Step({.fetches = {early}}, {})), -1);
  EXPECT_EQ(First(run->Step({{x}, {late}}, {Scalar(10)})), 11);
  EXPECT_FALSE(run->is_finished());
  EXPECT_OK(run->Step({.targets = {tick.node, x.node}}, {}));
  EXPECT_TRUE(run->is_finished());
  EXPECT_EQ(ticks, 1);
}

TEST_F(SessionTest, NoEffectIsAConstant) {
  const Port two = Const(2);
  EXPECT_TRUE(SameBits(*OrThrow(EvaluateConstant(graph, Op("Mul", {two, two}))),
                       Scalar(4)));
  EXPECT_FALSE(
      OrThrow(EvaluateConstant(graph, Op("Mul", {two, Op("TestTick")}))));
  EXPECT_EQ(ticks, 0);
}

}  // namespace
}  // namespace unified
