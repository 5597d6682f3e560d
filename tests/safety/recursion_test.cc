// Functions that call themselves, or each other without measure.

#include <string>
#include <vector>

#include "absl/strings/str_replace.h"
#include "tests/formats/scratch.h"
#include "tests/safety/greedy_graphs.h"
#include "tests/safety/small_stack.h"
#include "tests/support/matchers.h"
#include "unified_api/unified_api.h"

namespace unified {
namespace {

Tensor SlopeOf(const Function& f) {
  return Grad([&](const Tensor& x) -> Tensor { return f(x); })(Constant(3.0));
}

TEST(RecursionTest, RunsIfItEnds) {
  for (const int kind : {0, 1, 2, 3}) {
    SCOPED_TRACE(kind);
    const Function sum =
        Function::FromGraphDef(greedy::Triangle(kind % 2 == 1, kind >= 2));
    for (const bool optimize : {true, false}) {
      const Runtime runtime({.optimize = optimize});
      EXPECT_IDENTICAL(sum(0.0), Constant(0.0));
      EXPECT_IDENTICAL(sum(50.0), Constant(1275.0));
    }
    const Runtime runtime;
    const Function caller =
        Trace("caller", [&](const Tensor& x) -> Tensor { return sum(x); },
              {{kFloat, {}}});
    for (const bool inline_calls : {false, true}) {
      const Function copy = Function::FromGraphDef(
          caller.ToGraphDef({.inline_calls = inline_calls}));
      EXPECT_IDENTICAL(copy(4.0), Constant(10.0));
    }
    EXPECT_THROWS(SlopeOf(sum), kUnimplemented, "calls itself");
  }
}

TEST(RecursionTest, SurvivesASavedModel) {
  const Runtime runtime;
  const Scratch scratch;
  for (const int kind : {0, 1, 2, 3}) {
    SCOPED_TRACE(kind);
    Function sum =
        Function::FromGraphDef(greedy::Triangle(kind % 2 == 1, kind >= 2));
    for (int turn = 0; turn < 2; ++turn) {
      Save(scratch.Path("model"), {{"serving_default", sum}});
      sum = Function(Load(scratch.Path("model")).signature().get());
      EXPECT_IDENTICAL(sum(4.0), Constant(10.0));
    }
  }
}

TEST(RecursionTest, SurvivesASavedModelInALoopsBody) {
  const auto function = [](const std::string& name, const std::string& result,
                           const std::string& nodes, const std::string& last) {
    return "function { signature { name: '" + name +
           "' input_arg { name: 'x' type: DT_FLOAT } output_arg { name: 'y' "
           "type: " +
           result + " } } " + nodes + " ret { key: 'y' value: '" + last +
           "' } }";
  };
  const std::string of_floats = " attr { key: 'T' value { type: DT_FLOAT } } }";
  const std::string loop =
      "{ name: 'loop' op: 'While' input: 'x'"
      " attr { key: 'T' value { list { type: DT_FLOAT } } }"
      " attr { key: 'cond' value { func { name: 'is_left' } } }"
      " attr { key: 'body' value { func { name: 'step' } } } }";
  const std::string one =
      "node_def { name: 'one' op: 'OnesLike' input: 'x'" + of_floats;
  const std::string inputs = " input: 'x' input: 'one:y:0'" + of_floats;
  // drain(x) is: while (x > 1) x = drain(x - 1).
  const std::string text =
      "node { name: 'x' op: 'Placeholder'"
      " attr { key: 'dtype' value { type: DT_FLOAT } }"
      " attr { key: 'shape' value { shape {} } } } node " +
      loop + " library { " +
      function("is_left", "DT_BOOL",
               one + " node_def { name: 'is' op: 'Greater'" + inputs,
               "is:z:0") +
      function("step", "DT_FLOAT",
               one + " node_def { name: 'less' op: 'Sub'" + inputs +
                   " node_def { name: 'call' op: 'drain' input: 'less:z:0' }",
               "call:y:0") +
      function("drain", "DT_FLOAT", "node_def " + loop, "loop:output:0") + "}";

  const Runtime runtime;
  const Scratch scratch;
  Save(scratch.Path("model"),
       {{"serving_default", Function::FromGraphDef(text)}});
  const Function drain(Load(scratch.Path("model")).signature().get());
  EXPECT_IDENTICAL(drain(4.5), Constant(0.5));
}

TEST(RecursionTest, KeepsItsNamesOnExport) {
  const Runtime runtime;
  const std::string text = greedy::Triangle(true, false);
  const Function sum = Function::FromGraphDef(text);
  const auto after = [&](const Function& first) {
    return Trace(
        "both",
        [&](const Tensor& x) -> Tensor { return sum(Tensor(first(x))); },
        {{kFloat, {}}});
  };
  const Function namesake =
      Trace("sum", [](const Tensor& x) { return x + x; }, {{kFloat, {}}});
  EXPECT_IDENTICAL(Function::FromGraphDef(after(namesake).ToGraphDef())(2.0),
                   Constant(10.0));

  const Function other =
      Function::FromGraphDef(absl::StrReplaceAll(text, {{"AddV2", "Maximum"}}));
  EXPECT_IDENTICAL(after(other)(4.0), Constant(10.0));
  EXPECT_THROWS(after(other).ToGraphDef(), kInvalidArgument, "'sum'",
                "calls itself by its name");
}

TEST(RecursionTest, StopsAtTheCallDepth) {
  const Runtime runtime({.limits = {.call_depth = 40}});
  const Function sum = Function::FromGraphDef(greedy::Triangle(false, false));
  EXPECT_THROWS(sum(50.0), kResourceExhausted, "41 deep", "call_depth=40");
  EXPECT_IDENTICAL(sum(4.0), Constant(10.0));
}

TEST(RecursionTest, StopsBeforeASmallStackOverflows) {
  const Function endless = Function::FromGraphDef(greedy::EndlessRecursion());
  const Function nested = Function::FromGraphDef(greedy::NestedBranches(1000));
  RunOnSmallStack([&] {
    const Runtime runtime(
        {.limits = {.nesting = 1 << 30, .call_depth = 1 << 30}});
    const absl::Status status = Try([&] { endless(1.0); });
    EXPECT_FAILS(status, kResourceExhausted, "'f'", "call_depth", "stack");
    EXPECT_LT(status.message().size(), 1000);
    EXPECT_THROWS(nested(1.0), kResourceExhausted, "stack");
  });
}

TEST(RecursionTest, ALongChainOfNamesIsBoundWithoutAStack) {
  constexpr int kLength = 500;
  std::string library;
  for (int i = 0; i < kLength; ++i) {
    library += greedy::Def(
        "f" + std::to_string(i),
        {greedy::Op("next", "f" + std::to_string(i + 1), {"x"})}, "next:r:0");
  }
  const Function chain = Function::FromGraphDef(greedy::Calling("f0", library));
  RunOnSmallStack([&] {
    const Runtime runtime;
    const Function last =
        Trace("f" + std::to_string(kLength), [](const Tensor& x) { return -x; },
              {{kFloat, Shape::Unknown(), "x"}}, {.output_names = {"r"}});
    ASSERT_OK(runtime.context().RegisterFunction(last.get()));
    EXPECT_IDENTICAL(chain(2.0), Constant(-2.0));
  });
}

TEST(DoublingTest, IsRefusedBeforeAnythingIsCopied) {
  for (const bool through_branches : {false, true}) {
    const Function f =
        Function::FromGraphDef(greedy::Doubling(40, through_branches));
    for (const bool optimize : {true, false}) {
      const Runtime runtime({.optimize = optimize});
      EXPECT_THROWS(f(1.0), kResourceExhausted, "with what it calls",
                    "nodes=16777216");
      EXPECT_THROWS(SlopeOf(f), kResourceExhausted, "nodes=16777216");
    }
    EXPECT_LT(f.ToGraphDef().size(), 50'000);
    EXPECT_LT(f.ToDot().size(), 200'000);
  }
  const Function f = Function::FromGraphDef(greedy::Doubling(100));
  EXPECT_THROWS(f.ToGraphDef({.inline_calls = true}), kResourceExhausted,
                "nodes=");
  EXPECT_THROWS(f.ToFunctionDef(), kResourceExhausted, "nodes=");
}

TEST(DoublingTest, IsRefusedIfItsNodesWouldNotFitInMemory) {
  const Runtime runtime({.limits = {.memory_bytes = 1 << 30}});
  EXPECT_THROWS(Function::FromGraphDef(greedy::Doubling(21))(1.0),
                kResourceExhausted, "nodes of", "memory_bytes");
}

TEST(DoublingTest, AFailureDeepInBranchesIsNotRetriedAtEveryLevel) {
  const Runtime runtime;
  std::string library =
      greedy::Def("same", {}, "x") +
      greedy::Def("f30", {greedy::Op("n", "Unknown", {"x"})}, "n:y:0");
  for (int i = 0; i < 30; ++i) {
    library += greedy::Def(
        "f" + std::to_string(i),
        {greedy::IfOp("a", "x", "f" + std::to_string(i + 1), "same")},
        "a:output:0");
  }
  const Function f = Function::FromGraphDef(greedy::Calling("f0", library));
  EXPECT_THROWS(Trace("slope", [&] { return SlopeOf(f); }, {}),
                kResourceExhausted, "too often");
}

TEST(DoublingTest, OneNameCannotStandForAListAgainAndAgain) {
  const std::string split =
      greedy::Op("parts", "Unpack", {"x"},
                 greedy::FloatT() + greedy::Attr("num", "i: 1000"));
  const std::string use = greedy::Op(
      "n", "Unknown", std::vector<std::string>(1000, "parts:output"));
  EXPECT_THROWS(Function::FromGraphDef(
                    greedy::Calling("f", greedy::Def("f", {split, use}, "x"))),
                kResourceExhausted, "too many inputs");
}

TEST(DoublingTest, OnlyAGradientTakesEveryBranch) {
  const Runtime runtime;
  const Function f = Function::FromGraphDef(greedy::NestedBranches(40));
  EXPECT_IDENTICAL(f(2.0), Constant(2.0));
  EXPECT_THROWS(Trace("slope", [&] { return SlopeOf(f); }, {}),
                kResourceExhausted, "nodes=");
}

}  // namespace
}  // namespace unified
