#include <array>
#include <cstdlib>
#include <string>
#include <vector>

#include "tests/c_api/graph_fixture.h"
#include "tests/safety/greedy_graphs.h"

namespace unified::client {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

class GraphFunctionTest : public GraphTest {
 protected:
  std::string FunctionDef(TF_Function* function) {
    TF_Buffer* buffer = NewBuffer();
    TF_FunctionToFunctionDef(function, buffer, status);
    EXPECT_TRUE(StatusIs(TF_OK));
    return BytesOf(buffer);
  }

  // Starts a new graph, with a call of `function` on constants.
  TF_OperationDescription* DescribeCall(TF_Function* function,
                                        const std::vector<TF_Tensor*>& values) {
    graph = NewGraph();
    TF_GraphCopyFunction(graph, function, nullptr, status);
    EXPECT_TRUE(StatusIs(TF_OK));
    std::vector<TF_Output> inputs;
    for (TF_Tensor* value : values) {
      inputs.push_back(Const(std::to_string(inputs.size()).c_str(), value));
    }
    return Describe(TF_FunctionName(function), "call", inputs);
  }

  TF_Function* Select(const std::vector<TF_Operation*>& body, TF_Output input,
                      const std::vector<TF_Output>& outputs,
                      const char* const* names = nullptr) {
    return Keep(TF_GraphToFunction(
                    graph, "Part", 0, static_cast<int>(body.size()),
                    body.data(), 1, &input, static_cast<int>(outputs.size()),
                    outputs.data(), names, nullptr, nullptr, status),
                TF_DeleteFunction);
  }

  const TF_Output x = Input("Scope/X", {2});
  const TF_Output y = Op("Neg", "y", {x});
};

TEST_F(GraphFunctionTest, ParametersTakeAnyShape) {
  const TF_Output size = Op("Shape", "size", {y});
  const TF_Output ones =
      Op("Fill", "ones", {size, Const("one", Floats({1}, {}))});
  TF_Function* function = ToFunction("F", {x}, {ones, y, x});
  TF_Operation* call = Finish(DescribeCall(function, {Floats({1, 2, 3})})).oper;
  EXPECT_THAT(Fetch({call, 0}), ElementsAre(1, 1, 1));
  EXPECT_THAT(Fetch({call, 1}), ElementsAre(-1, -2, -3));
  EXPECT_THAT(Fetch({call, 2}), ElementsAre(1, 2, 3));
}

TEST_F(GraphFunctionTest, ArgumentsAreNamedAfterTheirNodes) {
  TF_Operation* call =
      Finish(DescribeCall(ToFunction("F", {x}, {y, y}), {Floats({1})})).oper;
  EXPECT_EQ(TF_OperationInputListLength(call, "scope_x", status), 1);
  EXPECT_EQ(TF_OperationOutputListLength(call, "y", status), 1);
  EXPECT_EQ(TF_OperationOutputListLength(call, "y_0", status), 1);

  TF_Buffer* op_def = NewBuffer();
  EXPECT_C_OK(TF_GraphGetOpDef(graph, "F", op_def, status));
  EXPECT_THAT(BytesOf(op_def), HasSubstr("scope_x"));
}

TEST_F(GraphFunctionTest, TheBodyCanBeListed) {
  const TF_Output pair = Pair("pair", x, y);
  const TF_Output second = {pair.oper, 1};
  const TF_Output square = Op("Mul", "square", {second, second});
  const std::array names = {"same", "same"};

  EXPECT_C_INVALID("'pair'", ToFunction("F", {second}, {square}));
  EXPECT_C_INVALID("pair:1", Select({square.oper}, x, {square}));
  EXPECT_C_INVALID("y", Select({}, x, {y}));
  EXPECT_C_INVALID("same", Select({y.oper}, x, {y, y}, names.data()));
  EXPECT_C_INVALID("Scope/X", ToFunction("F", {x, x}, {y}));

  TF_Function* part = Select({square.oper}, second, {square}, names.data());
  EXPECT_THAT(FunctionDef(part), Not(HasSubstr("Neg")));
  const TF_Output call = Finish(DescribeCall(part, {Floats({3})}));
  EXPECT_EQ(TF_OperationOutputListLength(call.oper, "same", status), 1);
  EXPECT_THAT(Fetch(call), ElementsAre(9));
}

TEST_F(GraphFunctionTest, AControlEdgeComesFromTheBodyOrAnInput) {
  TF_OperationDescription* description = Describe("Abs", "late", {x});
  TF_AddControlInput(description, x.oper);
  TF_AddControlInput(description, y.oper);
  const TF_Output late = Finish(description);
  EXPECT_C_INVALID("^y", Select({late.oper}, x, {late}));

  TF_Function* function = ToFunction("F", {x}, {late});
  EXPECT_THAT(FunctionDef(function), HasSubstr("^scope_x"));
  EXPECT_THAT(Fetch(Finish(DescribeCall(function, {Floats({-2})}))),
              ElementsAre(2));
}

TEST_F(GraphFunctionTest, ControlOutputsRunThoughNothingNeedsThem) {
  TF_OperationDescription* description = Describe("EnsureShape", "check", {x});
  TF_SetAttrShape(description, "shape", std::array<int64_t, 1>{2}.data(), 1);
  const TF_Operation* check = Finish(description).oper;
  const char* name = "checked";
  TF_Function* function =
      Keep(TF_GraphToFunctionWithControlOutputs(
               graph, "F", 0, -1, nullptr, 1, &x, 1, &y, nullptr, 1, &check,
               &name, nullptr, "Negates pairs.", status),
           TF_DeleteFunction);
  EXPECT_THAT(FunctionDef(function), HasSubstr(Field(20, "checked")));
  EXPECT_THAT(FunctionDef(function), HasSubstr(Field(6, "Negates pairs.")));

  graph = NewGraph();
  TF_GraphCopyFunction(graph, function, nullptr, status);
  const TF_Output in = Input("in");
  const TF_Output call = Op("F", "call", {in});
  EXPECT_THAT(Fetch(call, {{in, Floats({1, 2})}}), ElementsAre(-1, -2));
  EXPECT_C_INVALID("[2]", Fetch(call, {{in, Floats({1})}}));
}

TEST_F(GraphFunctionTest, AHashTellsDefinitionsApart) {
  const auto name_of = [&](TF_Output output) -> std::string {
    return TF_FunctionName(
        Keep(TF_GraphToFunction(graph, "F", 1, -1, nullptr, 1, &x, 1, &output,
                                nullptr, nullptr, nullptr, status),
             TF_DeleteFunction));
  };
  EXPECT_THAT(name_of(y), StartsWith("F_"));
  EXPECT_EQ(name_of(y), name_of(y));
  EXPECT_NE(name_of(y), name_of(x));
}

TEST_F(GraphFunctionTest, PlaceholdersBecomeAttributes) {
  TF_OperationDescription* description = Describe("LeakyRelu", "leaky", {y});
  TF_SetAttrPlaceholder(description, "alpha", "slope");
  TF_Function* made = ToFunction("F", {x}, {Finish(description)});
  const std::string bytes = FunctionDef(made);
  EXPECT_THAT(bytes, HasSubstr(Field(1, "slope") + Field(2, "float")));
  TF_Function* reread =
      Keep(TF_FunctionImportFunctionDef(bytes.data(), bytes.size(), status),
           TF_DeleteFunction);

  for (TF_Function* function : {made, reread}) {
    description = DescribeCall(function, {Floats({-1, 4})});
    TF_SetAttrFloat(description, "slope", 0.5F);
    EXPECT_THAT(Fetch(Finish(description)), ElementsAre(1, -2));
  }
}

TEST_F(GraphFunctionTest, RecursiveFunctionsWithNotesFindEachOtherInANewGraph) {
  const std::string seven = Field(3, 7);
  for (const bool starts_with_branch : {false, true}) {
    std::array<TF_Function*, 3> functions = {};
    {
      const Owned<TF_Graph> source(TF_NewGraph(), TF_DeleteGraph);
      graph = source;
      Import(greedy::Triangle(/*is_direct=*/true, starts_with_branch));
      ASSERT_EQ(TF_GraphGetFunctions(graph, functions.data(), 3, status), 3);
    }
    graph = NewGraph();
    for (TF_Function* function : functions) {
      Keep(function, TF_DeleteFunction);
      EXPECT_C_OK(TF_FunctionSetAttrValueProto(function, "_note", seven.data(),
                                               seven.size(), status));
      EXPECT_C_OK(TF_GraphCopyFunction(graph, function, nullptr, status));
    }
    const TF_Output sum = Op("sum", "total", {Const("four", Floats({4}, {}))});
    EXPECT_THAT(Fetch(sum), ElementsAre(10));

    const std::string exported = GraphDef();
    graph = NewGraph();
    Import(exported);
    EXPECT_THAT(Fetch({Find("total"), 0}), ElementsAre(10));
  }
}

TEST_F(GraphFunctionTest, NotesSurviveSerializationAndSpareEarlierCopies) {
  TF_Function* function = ToFunction("F", {x}, {y});
  TF_GraphCopyFunction(graph, function, nullptr, status);
  const std::string seven = Field(3, 7);
  EXPECT_C_OK(TF_FunctionSetAttrValueProto(function, "_note", seven.data(),
                                           seven.size(), status));
  EXPECT_C_INVALID(
      "", TF_FunctionSetAttrValueProto(function, "_bad", "\xff", 1, status));
  EXPECT_THAT(GraphDef(), Not(HasSubstr("_note")));

  const std::string bytes = FunctionDef(function);
  function =
      Keep(TF_FunctionImportFunctionDef(bytes.data(), bytes.size(), status),
           TF_DeleteFunction);
  TF_Buffer* note = NewBuffer();
  TF_FunctionGetAttrValueProto(function, "_note", note, status);
  EXPECT_EQ(BytesOf(note), seven);
  EXPECT_C_INVALID("_bad", TF_FunctionGetAttrValueProto(function, "_bad",
                                                        NewBuffer(), status));
  EXPECT_C_INVALID("", TF_FunctionImportFunctionDef("\xff", 1, status));

  size_t length = 0;
  char* text = TF_FunctionDebugString(function, &length);
  EXPECT_THAT(std::string(text, length), HasSubstr("Neg"));
  std::free(text);
  EXPECT_THAT(Fetch(Finish(DescribeCall(function, {Floats({1})}))),
              ElementsAre(-1));
}

TEST_F(GraphFunctionTest, AGraphHasOneFunctionAndOneGradientPerName) {
  const TF_Function* f = ToFunction("F", {x}, {y});
  const TF_Function* other_f = ToFunction("F", {x}, {x});
  const TF_Function* g = ToFunction("G", {x}, {y});
  const TF_Function* h = ToFunction("H", {x}, {y});
  const auto add = [&](const TF_Function* function,
                       const TF_Function* gradient) {
    TF_GraphCopyFunction(graph, function, gradient, status);
  };
  EXPECT_C_OK(add(f, nullptr));
  EXPECT_C_OK(add(ToFunction("F", {x}, {y}), g));
  EXPECT_C_OK(add(f, nullptr));
  EXPECT_C_INVALID("'F'", add(other_f, nullptr));
  EXPECT_C_INVALID("gradient", add(f, h));
  EXPECT_C_INVALID("", add(ToFunction("Neg", {x}, {y}), nullptr));
  EXPECT_C_INVALID("", add(nullptr, nullptr));
  EXPECT_THAT(GraphDef(), HasSubstr(Field(1, "F") + Field(2, "G")));

  std::array<TF_Function*, 3> functions{};
  EXPECT_EQ(TF_GraphGetFunctions(graph, functions.data(), 1, status), 1);
  TF_DeleteFunction(functions[0]);
  ASSERT_EQ(TF_GraphGetFunctions(graph, functions.data(), 3, status), 2);
  EXPECT_STRNE(TF_FunctionName(functions[0]), TF_FunctionName(functions[1]));
  for (TF_Function* function : functions) TF_DeleteFunction(function);
}

TEST_F(GraphFunctionTest, ARemovedFunctionFreesItsName) {
  TF_GraphCopyFunction(graph, ToFunction("F", {x}, {y}), nullptr, status);
  EXPECT_C_OK(TF_GraphRemoveFunction(graph, "F", status));
  EXPECT_EQ(TF_GraphNumFunctions(graph), 0);
  EXPECT_C_INVALID("", TF_GraphRemoveFunction(graph, "F", status));
  EXPECT_C_INVALID("'F'", Op("F", "call", {x}));
}

TEST_F(GraphFunctionTest, AFunctionIsCalledThroughAnAttribute) {
  const TF_Function* function = ToFunction("F", {x}, {y});
  TF_OperationDescription* description = Describe("PartitionedCall", "call");
  TF_AddInputList(description, &x, 1);
  TF_SetAttrTypeList(description, "Tout", std::array{TF_FLOAT}.data(), 1);
  TF_SetAttrFuncName(description, "f", "F", 1);
  const TF_Output call = Finish(description);
  TF_GraphCopyFunction(graph, function, nullptr, status);
  EXPECT_THAT(Fetch(call, {{x, Floats({1, 2})}}), ElementsAre(-1, -2));
}

}  // namespace
}  // namespace unified::client
