// Loops that are built with TF_NewWhile.

#include <array>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tests/c_api/loop_fixture.h"

namespace unified::client {
namespace {

using testing::ElementsAre;

class WhileTest : public LoopTest {
 protected:
  TF_WhileParams Factorial(const char* name = "factorial") {
    return Countdown(name, {n, unit},
                     [&](const Values& v) { return Op("Mul", "times", v); });
  }

  std::vector<float> At(float value, TF_Output output) {
    return Fetch(output, {{n, Floats({value}, {})}});
  }

  TF_Output n = Input("n");
  TF_Output unit = Number("unit", 1);
};

TEST_F(WhileTest, IsOneOperation) {
  const Values last = End(Factorial());
  EXPECT_THAT(At(5, last[1]), ElementsAre(120));
  EXPECT_THAT(At(5, last[0]), ElementsAre(0));
  EXPECT_THAT(At(-2, last[1]), ElementsAre(1));
  End(Factorial());
  EXPECT_THAT(Names(),
              ElementsAre("n", "unit", "factorial/while", "factorial_1/while"));
}

TEST_F(WhileTest, NestsAndSurvivesExport) {
  End(Countdown("outer", {n, unit}, [&](const Values& v) {
    return End(Countdown(
        "inner", v, [&](const Values& w) { return Op("AddV2", "sum", w); }))[1];
  }));
  EXPECT_THAT(At(3, {Find("outer/while"), 1}), ElementsAre(1 + 6 + 3 + 1));
  const std::string exported = GraphDef();
  graph = NewGraph();
  EXPECT_C_OK(Import(exported));
  n = {Find("n"), 0};
  EXPECT_THAT(At(3, {Find("outer/while"), 1}), ElementsAre(11));
}

TEST_F(WhileTest, ValuesMayPassThroughRepeatAndChangeShape) {
  const Values same =
      End(Countdown("same", {n, n}, [](const Values& v) { return v[1]; }));
  EXPECT_THAT(At(2, same[1]), ElementsAre(2));
  const Values grown = End(Countdown("grown", {n, unit}, [&](const Values& v) {
    TF_OperationDescription* pack = Describe("Pack", "twice");
    TF_AddInputList(pack, std::array{v[1], v[1]}.data(), 2);
    return Finish(pack);
  }));
  EXPECT_THAT(At(2, grown[1]), ElementsAre(1, 1, 1, 1));
}

TEST_F(WhileTest, RunsOnlyTheEffectsThatItsOutputsNeed) {
  TF_OperationDescription* description = Describe("VarHandleOp", "total");
  TF_SetAttrType(description, "dtype", TF_FLOAT);
  TF_SetAttrShape(description, "shape", nullptr, 0);
  const TF_Output total = Finish(description);
  const Values last = End(Countdown("sum", {n, total}, [&](const Values& v) {
    Op("AssignVariableOp", "unneeded", {v[1], Number("junk", -50)});
    TF_Operation* add = Op("AssignAddVariableOp", "add", {v[1], v[0]}).oper;
    TF_OperationDescription* after = Describe("Identity", "after", {v[1]});
    TF_AddControlInput(after, add);
    return Finish(after);
  }));
  description = Describe("ReadVariableOp", "read", {last[1]});
  TF_SetAttrType(description, "dtype", TF_FLOAT);
  const TF_Output read = Finish(description);
  TF_Session* session = NewSession();
  EXPECT_C_OK(Run(session, {}, {},
                  {Op("AssignVariableOp", "start", {total, unit}).oper}));
  EXPECT_THAT(Fetch(read, {{n, Floats({4}, {})}}, session), ElementsAre(11));
}

TEST_F(WhileTest, CallsFunctionsOfItsOwnGraphsAndOfTheParent) {
  TF_Graph* const parent = std::exchange(graph, NewGraph());
  const TF_Output x = Input("x");
  const TF_Output doubled = Op("AddV2", "doubled", {x, x});
  TF_Function* own = ToFunction("own", {x}, {doubled});
  TF_Function* outer = ToFunction("outer", {x}, {doubled});
  graph = parent;
  const auto call = [&](std::string_view name, TF_Output argument) {
    TF_OperationDescription* description =
        Describe("PartitionedCall", ("call_" + std::string(name)).c_str());
    TF_AddInputList(description, &argument, 1);
    TF_SetAttrTypeList(description, "Tout", std::array{TF_FLOAT}.data(), 1);
    TF_SetAttrFuncName(description, "f", name.data(), name.size());
    return Finish(description);
  };
  const Values last = End(Countdown("loop", {n, unit}, [&](const Values& v) {
    TF_GraphCopyFunction(graph, own, nullptr, status);
    return call("outer", call("own", Op("own", "direct", {v[1]})));
  }));
  TF_GraphCopyFunction(graph, outer, nullptr, status);
  EXPECT_THAT(At(2, last[1]), ElementsAre(64));
}

TEST_F(WhileTest, RefusesBadInputs) {
  TF_Output beyond = {n.oper, 1};
  EXPECT_C_INVALID("at least one", TF_NewWhile(graph, &n, 0, status));
  EXPECT_C_INVALID("inputs", TF_NewWhile(graph, nullptr, 1, status));
  EXPECT_C_INVALID("null", TF_NewWhile(nullptr, &n, 1, status));
  EXPECT_C_INVALID("another graph", TF_NewWhile(NewGraph(), &n, 1, status));
  EXPECT_C_FAILS(TF_OUT_OF_RANGE, "index 1",
                 TF_NewWhile(graph, &beyond, 1, status));
  const TF_WhileParams failed = TF_NewWhile(graph, &n, -1, status);
  EXPECT_C_INVALID("TF_NewWhile", TF_FinishWhile(&failed, status, &beyond));
  EXPECT_C_INVALID("TF_NewWhile", TF_FinishWhile(nullptr, status, &beyond));
  TF_AbortWhile(&failed);
  TF_AbortWhile(nullptr);
}

TEST_F(WhileTest, AnAbortedOrWrongLoopLeavesNothingBehind) {
  const auto finish = [&](const std::function<void(TF_WhileParams&)>& spoil) {
    TF_WhileParams params = Factorial();
    spoil(params);
    End(params);
  };
  const auto more = [](const TF_WhileParams& p) {
    return TF_Output{TF_GraphOperationByName(p.cond_graph, "more"), 0};
  };
  EXPECT_C_INVALID("name", finish([](auto& p) { p.name = nullptr; }));
  EXPECT_C_INVALID("a b", finish([](auto& p) { p.name = "a b"; }));
  EXPECT_C_INVALID("cond_output: it is not set",
                   finish([](auto& p) { p.cond_output = {}; }));
  EXPECT_C_INVALID("body_outputs[1]: it is not set",
                   finish([](auto& p) { p.body_outputs[1] = {}; }));
  EXPECT_C_INVALID("another graph",
                   finish([&](auto& p) { p.body_outputs[0] = n; }));
  EXPECT_C_INVALID("another graph",
                   finish([&](auto& p) { p.body_outputs[0] = more(p); }));
  EXPECT_C_INVALID("scalar of bool",
                   finish([](auto& p) { p.cond_output = p.cond_inputs[0]; }));
  EXPECT_C_FAILS(TF_OUT_OF_RANGE, "index 3",
                 finish([](auto& p) { p.cond_output.index = 3; }));
  EXPECT_C_INVALID("must stay float32",
                   End(Countdown("loop", {n, unit}, [&](const Values&) {
                     return Const("whole", Int(1));
                   })));
  const TF_WhileParams aborted = Factorial();
  TF_AbortWhile(&aborted);
  EXPECT_THAT(Names(), ElementsAre("n", "unit"));
  EXPECT_EQ(TF_GraphNumFunctions(graph), 0);
}

TEST_F(WhileTest, AConditionThatTurnsOutNotToBeAScalarFails) {
  const Values last = End(Factorial());
  EXPECT_C_INVALID("[2]", Fetch(last[1], {{n, Floats({1, 2})}}));
}

}  // namespace
}  // namespace unified::client
