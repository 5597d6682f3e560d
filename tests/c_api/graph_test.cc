#include <array>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

#include "tests/c_api/graph_fixture.h"

namespace unified::client {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::UnorderedElementsAre;

TEST_F(GraphTest, OperationsAreFoundByNameAndInOrder) {
  const TF_Output x = Input("x");
  TF_OperationDescription* description = Describe("Neg", "scope/y", {x});
  TF_SetDevice(description, "/cpu:0");
  TF_Operation* y = Finish(description).oper;

  EXPECT_THAT(Names(), ElementsAre("x", "scope/y"));
  EXPECT_EQ(Find("scope/y"), y);
  EXPECT_EQ(Find("scope"), nullptr);
  EXPECT_STREQ(TF_OperationOpType(y), "Neg");
  EXPECT_STREQ(TF_OperationDevice(y), "/cpu:0");
  EXPECT_STREQ(TF_OperationDevice(x.oper), "");

  TF_Buffer* node_def = NewBuffer();
  EXPECT_C_OK(TF_OperationToNodeDef(y, node_def, status));
  EXPECT_EQ(Field(1, BytesOf(node_def)),
            NodeField("scope/y", "Neg", {"x"}, Field(4, "/cpu:0") + FloatT()));
  EXPECT_C_INVALID("", TF_OperationToNodeDef(y, node_def, status));
}

TEST_F(GraphTest, EdgesAreKnownFromBothEnds) {
  const TF_Output a = Input("a");
  const TF_Output b = Const("b", Int(1));
  TF_Operation* pair = Pair("pair", a, b).oper;
  TF_Operation* square = Op("Mul", "square", {a, a}).oper;

  EXPECT_EQ(TF_OperationNumInputs(pair), 2);
  EXPECT_EQ(TF_OperationNumOutputs(pair), 2);
  EXPECT_EQ(TF_OperationInputType({pair, 1}), TF_INT32);
  EXPECT_EQ(TF_OperationOutputType({pair, 0}), TF_FLOAT);
  EXPECT_EQ(TF_OperationInput({pair, 1}), b);
  std::array<TF_Output, 2> inputs{};
  TF_OperationAllInputs(pair, inputs.data(), 2);
  EXPECT_THAT(inputs, ElementsAre(a, b));

  EXPECT_EQ(TF_OperationOutputNumConsumers(a), 3);
  EXPECT_EQ(TF_OperationOutputNumConsumers({pair, 1}), 0);
  std::array<TF_Input, 3> consumers{};
  EXPECT_EQ(TF_OperationOutputConsumers(a, consumers.data(), 1), 3);
  EXPECT_EQ(consumers[1].oper, nullptr);
  TF_OperationOutputConsumers(a, consumers.data(), 3);
  EXPECT_THAT(consumers,
              UnorderedElementsAre(TF_Input{pair, 0}, TF_Input{square, 0},
                                   TF_Input{square, 1}));

  EXPECT_EQ(TF_OperationInputListLength(pair, "input", status), 2);
  EXPECT_EQ(TF_OperationOutputListLength(square, "z", status), 1);
  EXPECT_C_INVALID(
      "'z'", EXPECT_EQ(TF_OperationInputListLength(pair, "z", status), -1));
}

TEST_F(GraphTest, ControlEdgesAreKnownFromBothEnds) {
  TF_Operation* first = Op("NoOp", "first").oper;
  TF_OperationDescription* description = Describe("NoOp", "second");
  TF_AddControlInput(description, first);
  TF_AddControlInput(description, first);
  TF_Operation* second = Finish(description).oper;

  EXPECT_EQ(TF_OperationNumControlInputs(first), 0);
  EXPECT_EQ(TF_OperationNumControlInputs(second), 1);
  EXPECT_EQ(TF_OperationNumControlOutputs(first), 1);
  EXPECT_EQ(TF_OperationNumControlOutputs(second), 0);
  TF_Operation* found = nullptr;
  EXPECT_EQ(TF_OperationGetControlInputs(second, &found, 1), 1);
  EXPECT_EQ(found, first);
  EXPECT_EQ(TF_OperationGetControlOutputs(first, &found, 1), 1);
  EXPECT_EQ(found, second);
}

TEST_F(GraphTest, ARefusedOperationLeavesNoTrace) {
  const TF_Output x = Input("x", {2, 3});
  const TF_Output one = Const("one", Int(1));
  const std::string before = GraphDef();

  EXPECT_C_INVALID("'MatMul'", Op("MatMull", "y", {x, x}));
  EXPECT_C_INVALID("[2,3]", Op("MatMul", "y", {x, x}));
  EXPECT_C_INVALID("", Op("MatMul", "y", {x}));
  EXPECT_C_INVALID("int32", Op("AddV2", "y", {x, one}));
  EXPECT_C_INVALID("'x'", Op("Neg", "x", {x}));
  EXPECT_C_INVALID("dtype", Op("Placeholder", "y"));
  EXPECT_C_INVALID("1 output", Op("Neg", "y", {{x.oper, 1}}));

  TF_OperationDescription* description = Describe("Placeholder", "y");
  TF_SetAttrType(description, "dtype", TF_FLOAT);
  TF_SetAttrType(description, "dtype", TF_INT32);
  EXPECT_C_INVALID("dtype", Finish(description));

  EXPECT_EQ(TF_OperationOutputNumConsumers(x), 0);
  EXPECT_EQ(GraphDef().size(), before.size());
}

TEST_F(GraphTest, ShapesAreInferredAndCanBeRefined) {
  const TF_Output x = Input("x");
  EXPECT_C_OK(EXPECT_EQ(TF_GraphGetTensorNumDims(graph, x, status), -1));
  const auto refine = [&](std::vector<int64_t> dims) {
    TF_GraphSetTensorShape(graph, x, dims.data(), 2, status);
  };
  EXPECT_C_OK(refine({-1, 3}));
  EXPECT_THAT(DimsOf(Op("Neg", "y", {x})), ElementsAre(-1, 3));
  EXPECT_C_OK(refine({2, -1}));
  EXPECT_C_OK(TF_GraphSetTensorShape(graph, x, nullptr, -1, status));
  EXPECT_C_INVALID("", refine({2, 4}));
  EXPECT_THAT(DimsOf(x), ElementsAre(2, 3));

  int64_t dim = 0;
  EXPECT_C_INVALID("rank", TF_GraphGetTensorShape(graph, x, &dim, 1, status));
}

TEST_F(GraphTest, ConstantsAreEvaluatedWithoutASession) {
  const TF_Output two = Const("two", Floats({2}));
  const TF_Output x = Input("x", {3});
  TF_Tensor* value = nullptr;
  const auto evaluate = [&](TF_Output output) {
    const bool known =
        TF_TryEvaluateConstant(graph, output, &value, status) != 0;
    EXPECT_TRUE(StatusIs(TF_OK));
    if (known) Keep(value, TF_DeleteTensor);
    return known;
  };

  ASSERT_TRUE(evaluate(two));
  EXPECT_THAT(FloatsIn(value), ElementsAre(2));
  ASSERT_TRUE(evaluate(Op("Mul", "four", {two, two})));
  EXPECT_THAT(FloatsIn(value), ElementsAre(4));
  const TF_Output shape = Op("Shape", "shape", {x});
  ASSERT_TRUE(
      evaluate(Op("Fill", "sevens", {shape, Const("seven", Floats({7}, {}))})));
  EXPECT_THAT(FloatsIn(value), ElementsAre(7, 7, 7));
  EXPECT_FALSE(evaluate(x));
  const TF_Output zero = Const("zero", Int(0));
  EXPECT_FALSE(evaluate(Op("FloorDiv", "undefined", {zero, zero})));
  EXPECT_FALSE(evaluate(Op("Mul", "scaled", {x, two})));
}

TEST_F(GraphTest, AnEdgeCanBeMoved) {
  const TF_Output one = Const("one", Floats({1}));
  const TF_Output two = Const("two", Floats({2}));
  const TF_Output wide = Const("wide", Floats({3, 4}));
  const TF_Output y = Op("Neg", "y", {one});

  EXPECT_C_OK(TF_UpdateEdge(graph, two, {y.oper, 0}, status));
  EXPECT_C_INVALID("[2]", TF_UpdateEdge(graph, wide, {y.oper, 0}, status));
  EXPECT_C_FAILS(TF_OUT_OF_RANGE, "",
                 TF_UpdateEdge(graph, one, {y.oper, 1}, status));
  EXPECT_EQ(TF_OperationInput({y.oper, 0}), two);
  EXPECT_EQ(TF_OperationOutputNumConsumers(one), 0);
  EXPECT_EQ(TF_OperationOutputNumConsumers(two), 1);
  EXPECT_THAT(Fetch(y), ElementsAre(-2));
}

TEST_F(GraphTest, DescribesItselfAndItsOps) {
  Input("pixels");
  size_t length = 0;
  const char* text = TF_GraphDebugString(graph, &length);
  EXPECT_THAT(std::string(text, length), HasSubstr("pixels"));
  std::free(const_cast<char*>(text));

  TF_Buffer* versions = NewBuffer();
  EXPECT_C_OK(TF_GraphVersions(graph, versions, status));
  EXPECT_EQ(BytesOf(versions), Field(1, 2129));

  TF_Buffer* op_def = NewBuffer();
  EXPECT_C_OK(TF_GraphGetOpDef(graph, "MatMul", op_def, status));
  EXPECT_THAT(BytesOf(op_def), HasSubstr(Field(1, "transpose_a")));
  EXPECT_C_FAILS(TF_NOT_FOUND, "Nothing",
                 TF_GraphGetOpDef(graph, "Nothing", NewBuffer(), status));
}

TEST_F(GraphTest, ThreadsBuildAndInspectAtOnce) {
  constexpr int kThreads = 4;
  constexpr int kEach = 200;
  const TF_Output x = Input("x");
  const auto build = [&](int thread) {
    for (int i = 0; i < kEach; ++i) {
      const std::string name = "n" + std::to_string(thread * kEach + i);
      TF_Operation* oper =
          TF_FinishOperation(Describe("Neg", name.c_str(), {x}), Status());
      EXPECT_EQ(Find(name.c_str()), oper);
    }
  };
  {
    std::array<std::jthread, kThreads> threads;
    for (int i = 0; i < kThreads; ++i) threads[i] = std::jthread(build, i);
  }
  EXPECT_EQ(TF_OperationOutputNumConsumers(x), kThreads * kEach);
}

// TensorFlow leaves these undefined.
using GraphMisuseTest = GraphTest;

TEST_F(GraphMisuseTest, OperationsOfAnotherGraphAreRefused) {
  const TF_Output foreign = Input("foreign");
  graph = NewGraph();
  const TF_Output y = Op("Neg", "y", {Input("x")});
  TF_Tensor* value = nullptr;

  EXPECT_C_INVALID("another graph", Op("Neg", "z", {foreign}));
  for (const auto add : {TF_AddControlInput, TF_ColocateWith}) {
    TF_OperationDescription* description = Describe("NoOp", "z");
    add(description, foreign.oper);
    EXPECT_C_INVALID("'foreign'", Finish(description));
  }
  EXPECT_C_INVALID("", TF_GraphGetTensorNumDims(graph, foreign, status));
  EXPECT_C_INVALID("",
                   TF_GraphSetTensorShape(graph, foreign, nullptr, 0, status));
  EXPECT_C_INVALID("", TF_TryEvaluateConstant(graph, foreign, &value, status));
  EXPECT_C_INVALID("", TF_UpdateEdge(graph, foreign, {y.oper, 0}, status));
  EXPECT_C_INVALID("", ToFunction("f", {}, {foreign}));
  EXPECT_C_INVALID("another graph", Fetch(foreign));
}

TEST_F(GraphMisuseTest, NullsGiveAStatusOrNothing) {
  const TF_Output x = Input("x", {1});
  EXPECT_C_INVALID("op_type", Op(nullptr, "y"));
  EXPECT_C_INVALID("oper_name", Op("NoOp", nullptr));
  EXPECT_C_INVALID("null", Op("Neg", "y", {{nullptr, 0}}));
  EXPECT_C_INVALID("graph", Finish(TF_NewOperation(nullptr, "NoOp", "y")));
  EXPECT_C_INVALID("", Finish(nullptr));
  EXPECT_C_INVALID("", TF_GraphToGraphDef(graph, nullptr, status));
  EXPECT_C_INVALID("dims",
                   TF_GraphGetTensorShape(graph, x, nullptr, 1, status));

  TF_AddInput(nullptr, x);
  TF_SetAttrInt(nullptr, "N", 1);
  TF_DeleteGraph(nullptr);
  EXPECT_EQ(TF_GraphOperationByName(graph, nullptr), nullptr);
  EXPECT_EQ(TF_GraphNextOperation(graph, nullptr), nullptr);
  EXPECT_STREQ(TF_OperationName(nullptr), "");
  EXPECT_EQ(TF_OperationNumOutputs(nullptr), 0);
  EXPECT_EQ(TF_OperationOutputNumConsumers({nullptr, 0}), 0);
}

TEST_F(GraphMisuseTest, IndicesAndNamesAreChecked) {
  const TF_Output x = Input("x");
  for (const int index : {-1, 1}) {
    EXPECT_EQ(TF_OperationOutputType({x.oper, index}), 0);
    EXPECT_EQ(TF_OperationInputType({x.oper, index}), 0);
    EXPECT_EQ(TF_OperationInput({x.oper, index}).oper, nullptr);
    EXPECT_C_FAILS(TF_OUT_OF_RANGE, "",
                   TF_GraphGetTensorNumDims(graph, {x.oper, index}, status));
    EXPECT_C_FAILS(TF_OUT_OF_RANGE, "", Fetch({x.oper, index}));
  }
  EXPECT_C_INVALID("valid name", Op("Neg", "y:1", {x}));
  EXPECT_C_INVALID("shape", Input("y", {-2}));
}

TEST_F(GraphMisuseTest, ADescriptionKeepsItsGraphAlive) {
  TF_Graph* doomed = TF_NewGraph();
  TF_OperationDescription* description = TF_NewOperation(doomed, "NoOp", "n");
  TF_DeleteGraph(doomed);
  EXPECT_C_OK(Finish(description));
}

}  // namespace
}  // namespace unified::client
