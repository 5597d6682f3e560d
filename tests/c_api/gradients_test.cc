// TF_AddGradients.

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
using testing::StartsWith;

constexpr TF_Output kAbsent = {nullptr, -1};

class GradientsTest : public LoopTest {
 protected:
  Values Gradients(Values ys, Values xs, Values seeds = {},
                   const char* prefix = nullptr) {
    Values found(xs.size());
    TF_AddGradientsWithPrefix(
        graph, prefix, ys.data(), static_cast<int>(ys.size()), xs.data(),
        static_cast<int>(xs.size()), seeds.empty() ? nullptr : seeds.data(),
        status, found.data());
    return found;
  }

  TF_Output Slope(TF_Output y, TF_Output of) {
    TF_Output found = {};
    EXPECT_C_OK(TF_AddGradients(graph, &y, 1, &of, 1, nullptr, status, &found));
    return found;
  }

  std::vector<float> At(float value, TF_Output output) {
    return Fetch(output, {{x, Floats({value}, {})}}, session);
  }

  // The first element of each, from one run.
  std::vector<float> AllAt(float value, const Values& outputs) {
    std::vector<float> all;
    for (TF_Tensor* tensor : Run(session, {{x, Floats({value}, {})}}, outputs))
      all.push_back(tensor == nullptr ? -1 : FloatsIn(tensor)[0]);
    EXPECT_TRUE(StatusIs(TF_OK));
    return all;
  }

  // An op that has the attribute dtype, and a scalar's shape if no input.
  TF_Output Typed(const char* op, const char* name, const Values& inputs = {},
                  TF_DataType dtype = TF_FLOAT) {
    TF_OperationDescription* description = Describe(op, name, inputs);
    TF_SetAttrType(description, "dtype", dtype);
    if (inputs.empty()) TF_SetAttrShape(description, "shape", nullptr, 0);
    return Finish(description);
  }

  TF_Output Variable(const std::string& name, float value) {
    const TF_Output handle = Typed("VarHandleOp", name.c_str());
    const TF_Output assign =
        Op("AssignVariableOp", (name + "/assign").c_str(),
           {handle, Number((name + "/value").c_str(), value)});
    EXPECT_C_OK(Run(session, {}, {}, {assign.oper}));
    return handle;
  }

  // Adds 1 to the variable, and then reads it.
  TF_Output Incremented(TF_Output handle) {
    const TF_Output add =
        Op("AssignAddVariableOp", "add", {handle, Number("step", 1)});
    TF_OperationDescription* read =
        Describe("ReadVariableOp", "read", {handle});
    TF_SetAttrType(read, "dtype", TF_FLOAT);
    TF_AddControlInput(read, add.oper);
    return Finish(read);
  }

  TF_Function* Define(const char* name, const std::vector<TF_DataType>& dtypes,
                      const std::function<TF_Output(const Values&)>& body) {
    TF_Graph* const caller = std::exchange(graph, NewGraph());
    Values inputs;
    for (const TF_DataType dtype : dtypes) {
      const std::string input = "input" + std::to_string(inputs.size());
      inputs.push_back(Typed("Placeholder", input.c_str(), {}, dtype));
    }
    TF_Function* function = ToFunction(name, inputs, {body(inputs)});
    graph = caller;
    EXPECT_C_OK(TF_GraphCopyFunction(graph, function, nullptr, status));
    return function;
  }

  TF_Function* DefineUnary(const char* name, const char* op) {
    return Define(name, {TF_FLOAT},
                  [&](const Values& v) { return Op(op, "result", v); });
  }

  // Adds the list of inputs, one float output, and functions by attribute.
  TF_Output FinishCall(
      TF_OperationDescription* description, const Values& inputs,
      const std::vector<std::pair<const char*, std::string_view>>& functions) {
    TF_AddInputList(description, inputs.data(),
                    static_cast<int>(inputs.size()));
    TF_SetAttrTypeList(description, "Tout", std::array{TF_FLOAT}.data(), 1);
    for (const auto& [attr, name] : functions)
      TF_SetAttrFuncName(description, attr, name.data(), name.size());
    return Finish(description);
  }

  TF_Output x = Input("x", {});
  TF_Session* session = NewSession();
};

TEST_F(GradientsTest, SumsOverTargetsWithTheirSeeds) {
  const TF_Output w = Number("w", 3);
  const TF_Output product = Op("Mul", "product", {x, w});
  const TF_Output square = Op("Square", "square", {x});
  const Values found =
      Gradients({product, square}, {x, w, x}, {Number("seed", 10), {}});
  EXPECT_THAT(AllAt(2, found), ElementsAre(34, 20, 34));
  EXPECT_THAT(At(2, Slope(x, x)), ElementsAre(1));
  EXPECT_THAT(At(2, Slope(Slope(square, x), x)), ElementsAre(2));
}

TEST_F(GradientsTest, OneSourceMayDependOnAnother) {
  const TF_Output square = Op("Square", "square", {x});
  const TF_Output cube = Op("Mul", "cube", {square, x});
  EXPECT_THAT(AllAt(2, Gradients({cube}, {square, x})), ElementsAre(2, 12));
}

TEST_F(GradientsTest, ReadsTheTensorsOfTheGraph) {
  const TF_Output w = Number("w", 3);
  const TF_Output inner = Op("Mul", "inner", {x, w});
  const TF_Output slope = Slope(Op("Square", "y", {inner}), x);
  EXPECT_THAT(At(1, slope), ElementsAre(18));
  EXPECT_THAT(Fetch(slope, {{inner, Floats({5}, {})}, {w, Floats({7}, {})}}),
              ElementsAre(70));

  const TF_Output draw =
      Typed("RandomUniform", "draw", {Const("shape", Keep(Ints({0}, {})))});
  const std::vector<float> both =
      AllAt(1, {draw, Slope(Op("Mul", "noisy", {x, draw}), x)});
  EXPECT_EQ(both[0], both[1]);
}

TEST_F(GradientsTest, NamesItsOperations) {
  const TF_Output y = Op("AddV2", "scope/y", {x, Number("one", 1)});
  const auto name = [&](const char* prefix) {
    return std::string(
        TF_OperationName(Gradients({y}, {x}, {x}, prefix)[0].oper));
  };
  EXPECT_THAT(name(nullptr), StartsWith("gradients/"));
  EXPECT_THAT(name("gradients_1"), StartsWith("gradients_1/"));
  EXPECT_THAT(name(nullptr), StartsWith("gradients_2/"));
  EXPECT_THAT(name("scope/back"), StartsWith("scope/back/"));
  EXPECT_THAT(name("sco"), StartsWith("sco/"));
  EXPECT_C_INVALID("'scope/y'", name("scope"));
  EXPECT_C_INVALID("taken", name("x"));
  EXPECT_C_INVALID("not a valid name", name(""));
}

TEST_F(GradientsTest, ReportsWhatHasNoGradient) {
  const TF_Output shape = Const("shape", Keep(Ints({1}, {1})));
  const TF_Output vector = Op("Reshape", "vector", {x, shape});
  EXPECT_EQ(Slope(vector, shape), kAbsent);
  EXPECT_EQ(Slope(Op("StopGradient", "stopped", {x}), x), kAbsent);
  EXPECT_EQ(Slope(Op("Shape", "sizes", {vector}), x), kAbsent);
  EXPECT_C_INVALID("'other': it is unreachable",
                   Gradients({vector}, {x, Input("other")}));
}

TEST_F(GradientsTest, AFailureLeavesTheGraphAsItWas) {
  Import(NodeField("source", "Placeholder", {},
                   AttrField("dtype", Field(6, TF_FLOAT))) +
         NodeField("odd", "Mystery", {"source"}) +
         NodeField("after", "Square", {"odd"}, FloatT()));
  const TF_Output source = {Find("source"), 0};
  const TF_Output after = {Find("after"), 0};
  const TF_Output y = Op("Square", "y", {Op("PreventGradient", "no", {x})});
  const TF_Output whole = Const("whole", Int(1));
  const std::string before = GraphDef();
  EXPECT_C_FAILS(TF_NOT_FOUND, "PreventGradient", Gradients({y}, {x}));
  EXPECT_C_FAILS(TF_NOT_FOUND, "Mystery", Gradients({after}, {source}));
  EXPECT_C_INVALID("seed 0 is int32", Gradients({x}, {x}, {whole}));
  EXPECT_C_FAILS(TF_OUT_OF_RANGE, "index 2", Gradients({{y.oper, 2}}, {x}));
  EXPECT_C_INVALID("null", Gradients({y}, {kAbsent}));
  EXPECT_C_INVALID("dy", TF_AddGradients(graph, &x, 1, &x, 1, &x, status, {}));
  EXPECT_C_INVALID("another graph", TF_AddGradients(NewGraph(), &x, 1, &x, 1,
                                                    nullptr, status, &x));
  EXPECT_EQ(GraphDef(), before);

  // What comes after an unknown op can still be differentiated.
  const TF_Output odd = {Find("odd"), 0};
  EXPECT_THAT(Fetch(Slope(after, odd), {{odd, Floats({4})}}), ElementsAre(8));
}

TEST_F(GradientsTest, TakesAVariableOrOneReadOfIt) {
  const TF_Output v = Variable("v", 3);
  const TF_Output first = Typed("ReadVariableOp", "first", {v});
  const TF_Output y =
      Op("Mul", "y", {first, Typed("ReadVariableOp", "second", {v})});
  EXPECT_THAT(AllAt(0, Gradients({y}, {v, first})), ElementsAre(6, 3));
}

TEST_F(GradientsTest, GoesThroughCallsAndBranches) {
  DefineUnary("square", "Square");
  DefineUnary("negate", "Neg");
  const TF_Output called =
      FinishCall(Describe("PartitionedCall", "called"),
                 {Op("square", "direct", {x})}, {{"f", "square"}});
  const TF_Output big = Op("Greater", "big", {x, Number("one", 1)});
  const TF_Output y =
      FinishCall(Describe("If", "y", {big}), {called},
                 {{"then_branch", "square"}, {"else_branch", "negate"}});
  const TF_Output slope = Slope(y, x);
  const Values all = {y, slope, Slope(slope, x)};
  EXPECT_THAT(AllAt(2, all), ElementsAre(256, 1024, 3584));
  EXPECT_THAT(AllAt(1, all), ElementsAre(-1, -4, -12));
  EXPECT_STREQ(TF_OperationOpType(y.oper), "If");
}

TEST_F(GradientsTest, GoesThroughACase) {
  DefineUnary("square", "Square");
  DefineUnary("negate", "Neg");
  const TF_Output index = Const("index", Int(0));
  TF_OperationDescription* description = Describe("Case", "y", {index});
  const std::string branches =
      Field(1, Field(9, Field(1, "square")) + Field(9, Field(1, "negate")));
  TF_SetAttrValueProto(description, "branches", branches.data(),
                       branches.size(), status);
  const TF_Output slope = Slope(FinishCall(description, {x}, {}), x);
  EXPECT_THAT(At(3, slope), ElementsAre(6));
  EXPECT_THAT(Fetch(slope, {{x, Floats({3}, {})}, {index, Int(1)}}),
              ElementsAre(-1));
}

TEST_F(GradientsTest, UsesTheGradientFunctionOfACall) {
  const TF_Function* backward =
      Define("backward", {TF_FLOAT, TF_FLOAT},
             [&](const Values& v) { return Op("Sub", "result", v); });
  EXPECT_C_OK(TF_GraphCopyFunction(graph, DefineUnary("square", "Square"),
                                   backward, status));
  EXPECT_THAT(At(5, Slope(Op("square", "y", {x}), x)), ElementsAre(4));
}

TEST_F(GradientsTest, TheEffectsOfACallHappenOnce) {
  Define("scale", {TF_RESOURCE, TF_FLOAT}, [&](const Values& v) {
    return Op("Mul", "result", {Incremented(v[0]), v[1]});
  });
  const TF_Output v = Variable("v", 0);
  const TF_Output y = Op("scale", "y", {v, x});
  EXPECT_THAT(At(10, y), ElementsAre(10));
  const Values found = Gradients({y}, {x, v});
  EXPECT_THAT(AllAt(10, {y, found[0], found[1]}), ElementsAre(20, 2, 10));
  EXPECT_THAT(AllAt(10, {y, found[0], Slope(y, x)}), ElementsAre(30, 3, 3));
  EXPECT_THAT(At(10, y), ElementsAre(40));
}

TEST_F(GradientsTest, ACallThatIsTakenOverKeepsItsPlace) {
  Define("scale", {TF_RESOURCE, TF_FLOAT}, [&](const Values& v) {
    return Op("Mul", "result", {Incremented(v[0]), v[1]});
  });
  const TF_Output v = Typed("VarHandleOp", "v");
  TF_OperationDescription* description = Describe("scale", "y", {v, x});
  TF_SetDevice(description, "/device:CPU:0");
  TF_AddControlInput(description, Op("AssignVariableOp", "reset", {v, x}).oper);
  const TF_Output y = Finish(description);
  const char* device = TF_OperationDevice(y.oper);
  const TF_Output slope = Slope(y, x);
  EXPECT_STREQ(TF_OperationOpType(y.oper), "IdentityN");
  EXPECT_STREQ(TF_OperationDevice(y.oper), device);
  EXPECT_THAT(AllAt(3, {slope, y}), ElementsAre(4, 12));

  TF_Function* both = ToFunction("both", {x}, {slope, y});
  graph = NewGraph();
  x = Input("x");
  session = NewSession();
  EXPECT_C_OK(TF_GraphCopyFunction(graph, both, nullptr, status));
  TF_Operation* call = Op("both", "call", {x}).oper;
  EXPECT_THAT(AllAt(3, {{call, 0}, {call, 1}}), ElementsAre(4, 12));
}

TEST_F(GradientsTest, GivesThreeDerivativesOfALoop) {
  const TF_Output m = Input("m", {1, 1});
  const TF_Output y = End(Begin(
      "power", {Const("start", Int(0)), m, m},
      [&](const Values& v) -> Values {
        return {Op("Less", "more", {v[0], Const("turns", Int(3))})};
      },
      [&](const Values& v) -> Values {
        return {Op("AddV2", "next", {v[0], Const("one", Int(1))}),
                Op("MatMul", "product", {v[1], v[2]}), v[2]};
      }))[1];
  Values all = {y};
  for (int order = 0; order < 3; ++order) all.push_back(Slope(all.back(), m));
  const std::array expected = {16, 32, 48, 48};
  for (size_t i = 0; i < all.size(); ++i) {
    EXPECT_THAT(Fetch(all[i], {{m, Floats({2}, {1, 1})}}),
                ElementsAre(expected[i]));
  }
}

TEST_F(GradientsTest, GoesThroughNestedLoopsAndSurvivesExport) {
  // Squares 2 + 1 times.
  const TF_Output y =
      End(Countdown("outer", {Number("two", 2), x}, [&](const Values& v) {
        return End(Countdown("inner", v, [&](const Values& w) {
          return Op("Square", "square", {w[1]});
        }))[1];
      }))[1];
  const std::string slope = TF_OperationName(Slope(y, x).oper);
  const std::string exported = GraphDef();
  graph = NewGraph();
  EXPECT_C_OK(Import(exported));
  x = {Find("x"), 0};
  session = NewSession();
  const TF_Output imported = {Find(slope.c_str()), 0};
  EXPECT_THAT(AllAt(2, {imported, Slope(imported, x)}),
              ElementsAre(1024, 3584));
}

TEST_F(GradientsTest, TheEffectsOfALoopHappenOnce) {
  const TF_Output v = Variable("v", 0);
  const TF_Output turns = Number("turns", 2);
  const TF_Output y = End(Begin(
      "loop", {turns, x, v},
      [&](const Values& now) -> Values {
        return {Op("Greater", "more", {now[0], Number("zero", 0)})};
      },
      [&](const Values& now) -> Values {
        return {Op("Sub", "less", {now[0], Number("one", 1)}),
                Op("Mul", "scaled", {now[1], Incremented(now[2])}), now[2]};
      }))[1];
  const Values found = Gradients({y}, {x, v});
  EXPECT_THAT(AllAt(5, {y, found[0], found[1]}), ElementsAre(10, 2, 15));
  EXPECT_THAT(AllAt(5, {y, found[1], Slope(found[1], x)}),
              ElementsAre(60, 35, 7));
  EXPECT_THAT(
      Fetch(y, {{x, Floats({1}, {})}, {turns, Floats({1}, {})}}, session),
      ElementsAre(5));
}

}  // namespace
}  // namespace unified::client
