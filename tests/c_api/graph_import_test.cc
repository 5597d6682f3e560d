#include <array>
#include <string>
#include <vector>

#include "tests/c_api/graph_fixture.h"

namespace unified::client {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

class ImportTest : public GraphTest {
 protected:
  // y = -x, after `gate`.
  ImportTest() {
    TF_OperationDescription* y = Describe("Neg", "y", {Input("x")});
    TF_AddControlInput(y, Op("NoOp", "gate").oper);
    TF_ColocateWith(y, Find("x"));
    TF_SetDevice(y, "/cpu:0");
    Finish(y);
    model = GraphDef();
    graph = NewGraph();
  }

  TF_ImportGraphDefResults* ImportWithResults(std::string_view graph_def) {
    return Keep(TF_GraphImportGraphDefWithResults(graph, NewBuffer(graph_def),
                                                  options, status),
                TF_DeleteImportGraphDefResults);
  }

  std::vector<TF_Operation*> ControlInputs(const char* name) {
    std::vector<TF_Operation*> inputs(TF_OperationNumControlInputs(Find(name)));
    TF_OperationGetControlInputs(Find(name), inputs.data(),
                                 static_cast<int>(inputs.size()));
    return inputs;
  }

  std::string model;
  TF_ImportGraphDefOptions* const options =
      Keep(TF_NewImportGraphDefOptions(), TF_DeleteImportGraphDefOptions);
};

TEST_F(ImportTest, AnImportedGraphRuns) {
  EXPECT_C_OK(Import(model));
  EXPECT_THAT(Names(), UnorderedElementsAre("x", "gate", "y"));
  EXPECT_EQ(TF_OperationOutputNumConsumers({Find("x"), 0}), 1);
  EXPECT_THAT(Fetch({Find("y"), 0}, {{{Find("x"), 0}, Floats({3})}}),
              ElementsAre(-3));
  EXPECT_C_OK(Import(""));
}

TEST_F(ImportTest, APrefixRenamesNodesAndColocation) {
  TF_ImportGraphDefOptionsSetPrefix(options, "a");
  TF_ImportGraphDefOptionsSetDefaultDevice(options, "/device:CPU:1");
  Import(model, options);
  EXPECT_THAT(Names(), UnorderedElementsAre("a/x", "a/gate", "a/y"));
  EXPECT_THAT(GraphDef(), HasSubstr("loc:@a/x"));
  EXPECT_STREQ(TF_OperationDevice(Find("a/x")), "/device:CPU:1");
  EXPECT_STREQ(TF_OperationDevice(Find("a/y")), "/cpu:0");

  TF_ImportGraphDefOptionsSetUniquifyPrefix(options, 1);
  EXPECT_C_OK(Import(model, options));
  EXPECT_EQ(TF_OperationInput({Find("a_1/y"), 0}).oper, Find("a_1/x"));
  TF_ImportGraphDefOptionsSetPrefix(options, "no good");
  EXPECT_C_INVALID("prefix", Import(model, options));
}

TEST_F(ImportTest, ANameThatIsTakenNeedsLeaveToChange) {
  Op("NoOp", "y");
  Op("NoOp", "y_1/inner");
  EXPECT_C_INVALID("'y'", Import(model));
  EXPECT_THAT(Names(), ElementsAre("y", "y_1/inner"));

  TF_ImportGraphDefOptionsSetUniquifyNames(options, 1);
  EXPECT_C_OK(Import(model, options));
  EXPECT_THAT(Names(),
              UnorderedElementsAre("y", "y_1/inner", "x", "gate", "y_2"));
}

TEST_F(ImportTest, InputsAreMappedToTheGraph) {
  const TF_Output given = Const("given", Floats({1, 2}));
  TF_Operation* door = Op("NoOp", "door").oper;
  TF_ImportGraphDefOptionsAddInputMapping(options, "x", 0, given);
  TF_ImportGraphDefOptionsRemapControlDependency(options, "gate", door);
  TF_ImportGraphDefOptionsAddReturnOutput(options, "x", 0);
  TF_ImportGraphDefOptionsAddReturnOutput(options, "y", 0);
  EXPECT_EQ(TF_ImportGraphDefOptionsNumReturnOutputs(options), 2);

  std::array<TF_Output, 2> returned{};
  const auto import = [&](int count) {
    TF_GraphImportGraphDefWithReturnOutputs(graph, NewBuffer(model), options,
                                            returned.data(), count, status);
  };
  EXPECT_C_INVALID("", import(1));
  EXPECT_C_OK(import(2));
  EXPECT_THAT(returned, ElementsAre(given, TF_Output{Find("y"), 0}));
  EXPECT_THAT(ControlInputs("y"), ElementsAre(door));
  EXPECT_THAT(DimsOf(returned[1]), ElementsAre(2));
  EXPECT_THAT(Fetch(returned[1]), ElementsAre(-1, -2));
}

TEST_F(ImportTest, AMappedInputNeedNotBeInTheFile) {
  const TF_Output given = Const("given", Floats({5}));
  TF_ImportGraphDefOptionsAddInputMapping(options, "outside", 1, given);
  TF_ImportGraphDefOptionsAddInputMapping(options, "unheard_of", 3, given);
  TF_ImportGraphDefOptionsAddReturnOperation(options, "y");
  EXPECT_EQ(TF_ImportGraphDefOptionsNumReturnOperations(options), 1);
  EXPECT_C_INVALID("outside", ImportWithResults(NodeField(
                                  "y", "Neg", {"outside"}, FloatT())));
  TF_ImportGraphDefResults* results =
      ImportWithResults(NodeField("y", "Neg", {"outside:1"}, FloatT()));
  ASSERT_TRUE(StatusIs(TF_OK));
  EXPECT_THAT(Names(), ElementsAre("given", "y"));

  int count = -1;
  TF_Output* outputs = nullptr;
  TF_ImportGraphDefResultsReturnOutputs(results, &count, &outputs);
  EXPECT_EQ(count, 0);
  TF_Operation** opers = nullptr;
  TF_ImportGraphDefResultsReturnOperations(results, &count, &opers);
  ASSERT_EQ(count, 1);
  EXPECT_THAT(Fetch({opers[0], 0}), ElementsAre(-5));
  const char** names = nullptr;
  int* indexes = nullptr;
  TF_ImportGraphDefResultsMissingUnusedInputMappings(results, &count, &names,
                                                     &indexes);
  ASSERT_EQ(count, 1);
  EXPECT_STREQ(names[0], "unheard_of");
  EXPECT_EQ(indexes[0], 3);
}

TEST_F(ImportTest, ControlDependenciesGoToTheFirstNodes) {
  TF_Operation* setup = Op("NoOp", "setup").oper;
  TF_ImportGraphDefOptionsAddControlDependency(options, setup);
  Import(model, options);
  EXPECT_THAT(ControlInputs("x"), ElementsAre(setup));
  EXPECT_THAT(ControlInputs("y"), ElementsAre(Find("gate")));
  EXPECT_EQ(TF_OperationNumControlOutputs(setup), 2);
}

TEST_F(ImportTest, ColocationIsCheckedUnlessSwitchedOff) {
  const std::string lonely = NodeField(
      "n", "NoOp", {}, AttrField("_class", Field(1, Field(2, "loc:@gone"))));
  EXPECT_C_INVALID("'gone'", Import(lonely));
  TF_ImportGraphDefOptionsSetValidateColocationConstraints(options, 0);
  EXPECT_C_OK(Import(lonely, options));
}

TEST_F(ImportTest, AFailedImportAddsNothing) {
  const TF_Output number = Const("number", Int(1));
  EXPECT_C_INVALID("", Import(model.substr(0, 9)));
  EXPECT_C_INVALID("cycle", Import(NodeField("a", "NoOp", {"^b"}) +
                                   NodeField("b", "NoOp", {"^a"})));

  TF_ImportGraphDefOptionsAddInputMapping(options, "x", 0, number);
  EXPECT_C_INVALID("int32", EXPECT_EQ(ImportWithResults(model), nullptr));
  TF_ImportGraphDefOptionsAddReturnOutput(options, "n", 0);
  EXPECT_C_INVALID("'n'", ImportWithResults(NodeField("m", "NoOp")));
  EXPECT_C_INVALID("0 outputs", ImportWithResults(NodeField("n", "NoOp")));
  EXPECT_THAT(Names(), ElementsAre("number"));
  EXPECT_EQ(TF_OperationOutputNumConsumers(number), 0);
}

TEST_F(ImportTest, FunctionsComeAlongAndAreFoundInTheGraph) {
  const TF_Output x = Input("x");
  const TF_Function* negate = ToFunction("Negate", {x}, {Op("Neg", "y", {x})});
  graph = NewGraph();
  TF_GraphCopyFunction(graph, negate, nullptr, status);
  Op("Negate", "first", {Const("c", Floats({4}))});
  const std::string with_library = GraphDef();

  graph = NewGraph();
  EXPECT_C_OK(Import(with_library));
  EXPECT_EQ(TF_GraphNumFunctions(graph), 1);
  TF_ImportGraphDefOptionsAddInputMapping(options, "in", 0, {Find("first"), 0});
  EXPECT_C_OK(Import(NodeField("second", "Negate", {"in"}), options));
  EXPECT_EQ(TF_OperationNumOutputs(Find("second")), 1);
  EXPECT_THAT(Fetch({Find("second"), 0}), ElementsAre(4));
}

TEST_F(ImportTest, ShapesNotedInTheFileAreKnown) {
  const std::string shapes = Field(1, Field(7, Field(2, Field(1, 4))));
  Import(model + NodeField("z", "Neg", {"y"},
                           FloatT() + AttrField("_output_shapes", shapes)));
  EXPECT_THAT(DimsOf({Find("z"), 0}), ElementsAre(4));
}

TEST_F(ImportTest, TheOldestProducerIsKept) {
  Import(Field(4, Field(1, 27) + Field(2, 12)));
  Import(model);
  TF_Buffer* versions = NewBuffer();
  TF_GraphVersions(graph, versions, status);
  EXPECT_EQ(BytesOf(versions), Field(1, 27) + Field(2, 12));
}

// TensorFlow refuses the whole graph.
using UnknownOpTest = ImportTest;

TEST_F(UnknownOpTest, OnlyARunThatNeedsThemFails) {
  EXPECT_C_OK(Import(model + NodeField("a", "Frobnicate", {"y"}) +
                     NodeField("b", "Neg", {"a"}, FloatT()) +
                     NodeField("c", "Twiddle", {"b"})));
  const Feed x = {{Find("x"), 0}, Floats({1})};
  EXPECT_THAT(Fetch({Find("y"), 0}, {x}), ElementsAre(-1));
  EXPECT_C_FAILS(TF_NOT_FOUND, "'Frobnicate', 'Twiddle'",
                 Fetch({Find("c"), 0}, {x}));
  EXPECT_THAT(Fetch({Find("b"), 0}, {{{Find("a"), 0}, Floats({2})}}),
              ElementsAre(-2));
  EXPECT_C_INVALID("Twiddle", Op("Neg", "d", {{Find("c"), 0}}));
  EXPECT_THAT(GraphDef(), HasSubstr(NodeField("c", "Twiddle", {"b"})));
}

// TensorFlow leaves these undefined.
using ImportMisuseTest = ImportTest;

TEST_F(ImportMisuseTest, BadOptionsAreReportedByTheImport) {
  EXPECT_C_INVALID("options", TF_GraphImportGraphDef(graph, NewBuffer(model),
                                                     nullptr, status));
  TF_ImportGraphDefOptionsAddInputMapping(options, "x", 0, Input("foreign"));
  graph = NewGraph();
  EXPECT_C_INVALID("another graph", Import(model, options));
  TF_ImportGraphDefOptionsSetPrefix(options, nullptr);
  EXPECT_C_INVALID("null", Import(model, options));
  EXPECT_THAT(Names(), IsEmpty());
}

}  // namespace
}  // namespace unified::client
