#include "graph/passes.h"

#include <string>
#include <vector>

#include "graph/extract.h"
#include "tests/support/matchers.h"
#include "unified_api/ops.h"
#include "unified_api/trace.h"

namespace unified {
namespace {

using ::testing::ElementsAre;

const FunctionBody& BodyOf(const Function& function) {
  return (*AsGraphFunction(function.get()))->body();
}

std::vector<std::string> Names(const FunctionBody& body) {
  std::vector<std::string> names;
  for (const auto& node : body.graph.nodes()) names.push_back(node->name());
  return names;
}

TEST(Prune, KeepsResultsEffectsAndParameters) {
  const auto body = [](const Tensor& x, const Tensor& /*unused*/) {
    Exp(Log(x));
    Assert(x == x, "not a number");
    return -x;
  };
  EXPECT_THAT(
      Names(Prune(BodyOf(Trace("f", body, {{kFloat, {}}, {kFloat}})))),
      ElementsAre("input", "input_1", "Equal", "Const", "Assert", "Neg"));
}

TEST(ShareCommonSubexpressions, SharesOnlyWhatIsTheSame) {
  const auto body = [](const Tensor& x, const Tensor& y) {
    return std::vector{x + 1.0,  x + 1.0,           y + 1.0,           x * 0.0,
                       x * -0.0, LeakyRelu(x, 0.5), LeakyRelu(x, 0.25)};
  };
  const FunctionBody shared =
      ShareCommonSubexpressions(BodyOf(Trace("f", body, {{kFloat}, {kFloat}})));
  EXPECT_THAT(Names(shared), ElementsAre("input", "input_1", "Const", "AddV2",
                                         "AddV2_2", "Const_3", "Mul", "Const_4",
                                         "Mul_1", "LeakyRelu", "LeakyRelu_1"));
  EXPECT_EQ(shared.results[0].port, shared.results[1].port);
}

TEST(ShareCommonSubexpressions, LeavesEffectsAlone) {
  const auto twice = [](const Tensor& x) {
    Assert(x, "no");
    Assert(x, "no");
  };
  EXPECT_THAT(Names(ShareCommonSubexpressions(
                  BodyOf(Trace("f", twice, {{kBool, {}}})))),
              ElementsAre("input", "Const", "Assert", "Assert_1"));
}

TEST(InlineCalls, NamesNodesAfterTheirCalls) {
  const Function inner =
      Trace("inner", [](const Tensor& x) { return -x; }, {{kFloat}});
  const Function middle = Trace(
      "middle", [&](const Tensor& x) { return inner(inner(x)); }, {{kFloat}});
  const Function outer = Trace(
      "outer", [&](const Tensor& x) { return Exp(middle(x)); }, {{kFloat}});
  EXPECT_THAT(
      Names(*InlineCalls(BodyOf(outer))),
      ElementsAre("input", "middle/inner/Neg", "middle/inner_1/Neg", "Exp"));
}

TEST(InlineCalls, GoesDeeperThanTheStackWould) {
  constexpr int kDepth = 3000;
  std::vector<Function> levels = {
      Trace("level", [](const Tensor& x) { return x; }, {{kFloat}})};
  while (std::ssize(levels) <= kDepth) {
    levels.push_back(
        Trace("level", [&](const Tensor& x) { return -levels.back()(x)[0]; },
              {{kFloat}}));
  }
  EXPECT_EQ(InlineCalls(BodyOf(levels.back()))->graph.size(), kDepth + 1);
}

TEST(ExtractFunction, CutsAtFeedsAndForgetsTheirValues) {
  const auto body = [](const Tensor& x) {
    return Reshape(-x, Identity(Constant({2, 3}), "sizes"));
  };
  const Function whole = Trace("f", body, {{kFloat}});
  const Graph& graph = BodyOf(whole).graph;
  const auto port = [&](const char* name) { return Port{graph.Find(name), 0}; };
  const FunctionBody cut = *ExtractFunction(
      graph, {"cut", {port("sizes"), port("Neg")}, {port("Reshape")}});
  EXPECT_THAT(Names(cut), ElementsAre("sizes", "Neg", "Reshape"));
  EXPECT_EQ(port("Reshape").info().shape, Shape({2, 3}));
  EXPECT_EQ(cut.results[0].port.info().shape, Shape({kAny, kAny}));
  EXPECT_FAILS(ExtractFunction(graph, {"cut", {port("Neg"), port("Neg")}}),
               kInvalidArgument, "'Neg' is fed more than once");
}

TEST(SortedDependencies, SpellsOutACycle) {
  FunctionBody body = Prune(
      BodyOf(Trace("f", [](const Tensor& x) { return Exp(-x); }, {{kFloat}})));
  Node* last = body.graph.Find("Exp");
  body.graph.Find("Neg")->mutable_inputs()[0] = {last, 0};
  EXPECT_FAILS(SortedDependencies(body.graph, {last}), kInvalidArgument,
               "'Neg' -> 'Exp' -> 'Neg'");
}

}  // namespace
}  // namespace unified
