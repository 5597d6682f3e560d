// Variables, lists and the control ops, as a C client meets them.

#include <array>
#include <string>
#include <utility>
#include <vector>

#include "tensorflow/c/eager/dlpack.h"
#include "tests/c_api/graph_fixture.h"
#include "unified_api/c_tracing.h"

namespace unified::client {
namespace {

using testing::ElementsAre;

constexpr std::array kOneFloat = {TF_FLOAT};

void ExecuteForEffect(TFE_Op* op) {
  int count = 0;
  EXPECT_C_OK(TFE_Execute(op, nullptr, &count, Status()));
}

class StateTest : public GraphTest {
 protected:
  Owned<TFE_TensorHandle> Number(float value) {
    return HandleOf(Floats({value}, {}));
  }

  Owned<TFE_TensorHandle> EagerVariable(float value) {
    const auto op = NewOp(context, "VarHandleOp");
    TFE_OpSetAttrType(op, "dtype", TF_FLOAT);
    TFE_OpSetAttrShape(op, "shape", nullptr, 0, status);
    TFE_OpSetAttrString(op, "shared_name", "v", 1);
    auto variable = Execute(op);
    ExecuteForEffect(
        NewOp(context, "AssignVariableOp", {variable, Number(value)}));
    return variable;
  }

  std::string ValueOf(TFE_TensorHandle* variable) {
    const auto op = NewOp(context, "ReadVariableOp", {variable});
    TFE_OpSetAttrType(op, "dtype", TF_FLOAT);
    return Show(Execute(op));
  }

  // An op that has the attribute dtype, and perhaps a scalar's shape.
  TF_Output Typed(const char* op, const char* name, TF_DataType dtype,
                  const std::vector<TF_Output>& inputs = {}) {
    TF_OperationDescription* description = Describe(op, name, inputs);
    TF_SetAttrType(description, "dtype", dtype);
    if (inputs.empty()) TF_SetAttrShape(description, "shape", nullptr, 0);
    return Finish(description);
  }

  // Gives the context and the graph a function of a variable and a float. It
  // runs `update` on them as a control output, and gives `result` of the float.
  void Define(const char* name, const char* update, const char* result) {
    TF_Graph* const caller = std::exchange(graph, NewGraph());
    const std::array inputs = {Typed("Placeholder", "v", TF_RESOURCE),
                               Input("x")};
    const TF_Operation* effect =
        Op(update, "update", {inputs[0], inputs[1]}).oper;
    const TF_Output output = Op(result, "result", {inputs[1]});
    Share(Own(TF_GraphToFunctionWithControlOutputs(
              graph, name, 0, -1, nullptr, 2, inputs.data(), 1, &output,
              nullptr, 1, &effect, nullptr, nullptr, nullptr, status)),
          caller);
    graph = caller;
  }

  void Share(TF_Function* function, TF_Graph* caller) {
    EXPECT_C_OK(TFE_ContextAddFunction(context, function, status));
    EXPECT_C_OK(TF_GraphCopyFunction(caller, function, nullptr, status));
  }

  Owned<TFE_Context> context = NewContext();
};

TEST_F(StateTest, AResourceIsAnOpaqueScalar) {
  const auto variable = EagerVariable(3);
  EXPECT_EQ(TFE_TensorHandleDataType(variable), TF_RESOURCE);
  EXPECT_EQ(TFE_TensorHandleNumDims(variable, status), 0);
  EXPECT_EQ(TFE_TensorHandleNumElements(variable, status), 1);
  EXPECT_C_INVALID("resource", TFE_HandleToDLPack(variable, status));

  const auto tensor = Own(TFE_TensorHandleResolve(variable, status));
  EXPECT_EQ(TF_TensorType(tensor), TF_RESOURCE);
  EXPECT_EQ(TF_TensorByteSize(tensor), 0);
  EXPECT_EQ(TF_TensorData(tensor), nullptr);
  EXPECT_EQ(ValueOf(HandleOf(tensor)), "f32[] 3");
  EXPECT_C_FAILS(TF_UNIMPLEMENTED, "constant", TFU_NewConstant(tensor, status));

  TF_SetShape(tensor, std::array<int64_t, 1>{2}.data(), 1);
  EXPECT_C_INVALID("resource[2]", TFE_NewTensorHandle(tensor, status));
  const auto forged = Own(TF_AllocateTensor(TF_VARIANT, nullptr, 0, 64));
  EXPECT_C_INVALID("an op has made", TFE_NewTensorHandle(forged, status));
}

TEST_F(StateTest, EachSessionKeepsItsOwnVariables) {
  const TF_Output variable = Typed("VarHandleOp", "v", TF_FLOAT);
  const TF_Output x = Input("x");
  TF_Operation* assign = Op("AssignVariableOp", "assign", {variable, x}).oper;
  TF_Operation* add = Op("AssignAddVariableOp", "add", {variable, x}).oper;
  const TF_Output read = Typed("ReadVariableOp", "read", TF_FLOAT, {variable});
  TF_Session* first = NewSession();
  TF_Session* second = NewSession();
  TF_Tensor* fed = Floats({2}, {});
  EXPECT_C_OK(Run(first, {{x, fed}}, {}, {assign}));
  *static_cast<float*>(TF_TensorData(fed)) = 5;
  EXPECT_C_OK(Run(first, {{x, fed}}, {}, {add}));
  EXPECT_THAT(Fetch(read, {}, first), ElementsAre(7));
  EXPECT_C_FAILS(TF_FAILED_PRECONDITION, "", Fetch(read, {}, second));
  EXPECT_C_OK(Run(second, {{x, fed}}, {}, {assign}));
  EXPECT_THAT(Fetch(read, {}, second), ElementsAre(5));

  TF_Tensor* handle = Run(first, {}, {variable})[0];
  EXPECT_THAT(Fetch(read, {{variable, handle}}, second), ElementsAre(7));
}

TEST_F(StateTest, AListCanBeFetchedAndFed) {
  const TF_Output x = Input("x");
  const TF_Output any = Const("any", Int(-1));
  const TF_Output list = Op("TensorListFromTensor", "list", {x, any});
  TF_OperationDescription* description =
      Describe("TensorListStack", "stack", {list, any});
  TF_SetAttrType(description, "element_dtype", TF_FLOAT);
  const TF_Output stack = Finish(description);
  TF_Tensor* fetched = Run(NewSession(), {{x, Floats({1, 2})}}, {list})[0];
  EXPECT_EQ(TF_TensorType(fetched), TF_VARIANT);
  EXPECT_THAT(Fetch(stack, {{list, fetched}}), ElementsAre(1, 2));
}

TEST_F(StateTest, ATraceKeepsEffectsInProgramOrder) {
  TF_ExecutionContext* trace = TF_CreateFunction("bump", status);
  const auto v =
      Own(TF_AddFunctionParameter(trace, TF_RESOURCE, {0, nullptr}, status));
  const auto x = AddParameter(trace);
  const auto read = NewOp(trace, "ReadVariableOp");
  TF_AbstractOpSetAttrType(read, "dtype", TF_FLOAT, status);
  const auto before = Execute(read, {v});
  const std::array<TF_AbstractTensor*, 2> inputs = {v, x};
  EXPECT_C_OK(TF_ExecuteOperation(NewOp(trace, "AssignAddVariableOp"), 2,
                                  inputs.data(), Own(TF_NewOutputList()),
                                  status));
  const auto after = Execute(read, {v});
  const auto bump =
      Finalize(trace, Execute(NewOp(trace, "Mul"), {before, after}));
  Share(Own(TFU_ToFunction(bump, status)), graph);
  const auto variable = EagerVariable(10);
  EXPECT_EQ(Show(Execute(NewOp(context, "bump", {variable, Number(1)}))),
            "f32[] 110");
  EXPECT_EQ(ValueOf(variable), "f32[] 11");
}

TEST_F(StateTest, EagerBranchesNameTheirFunctions) {
  Define("up", "AssignAddVariableOp", "Square");
  Define("down", "AssignSubVariableOp", "Neg");
  const auto variable = EagerVariable(10);
  const auto x = Number(3);
  const auto branch = [&](const char* type, int selector) {
    auto op = NewOp(context, type, {HandleOf(Int(selector))});
    std::array<TFE_TensorHandle*, 2> inputs = {variable, x};
    TFE_OpAddInputList(op, inputs.data(), 2, status);
    TFE_OpSetAttrTypeList(op, "Tout", kOneFloat.data(), 1);
    return op;
  };
  const auto either = branch("If", 1);
  TFE_OpSetAttrFunctionName(either, "then_branch", "up", 2);
  TFE_OpSetAttrFunctionName(either, "else_branch", "down", 4);
  EXPECT_EQ(Show(Execute(either)), "f32[] 9");
  EXPECT_EQ(ValueOf(variable), "f32[] 13");

  const auto any = branch("Case", 7);
  const auto up = NewOp(context, "up");
  const auto down = NewOp(context, "down");
  std::array<const TFE_Op*, 2> branches = {up, down};
  TFE_OpSetAttrFunctionList(any, "branches", branches.data(), 2);
  EXPECT_EQ(Show(Execute(any)), "f32[] -3");
  EXPECT_EQ(ValueOf(variable), "f32[] 10");

  const auto lost = branch("If", 1);
  TFE_OpSetAttrFunctionName(lost, "then_branch", "sideways", 8);
  TFE_OpSetAttrFunctionName(lost, "else_branch", "down", 4);
  EXPECT_C_FAILS(TF_NOT_FOUND, "sideways", TryExecute(lost));
}

TEST_F(StateTest, ASessionsBranchesNameTheirFunctions) {
  Define("up", "AssignAddVariableOp", "Square");
  Define("down", "AssignSubVariableOp", "Neg");
  const std::array inputs = {Typed("VarHandleOp", "v", TF_FLOAT),
                             Const("x", Floats({3}, {}))};
  const TF_Output selector = Typed("Placeholder", "selector", TF_INT32);
  const auto branch = [&](const char* type) {
    TF_OperationDescription* description = Describe(type, type, {selector});
    TF_AddInputList(description, inputs.data(), 2);
    TF_SetAttrTypeList(description, "Tout", kOneFloat.data(), 1);
    return description;
  };
  TF_OperationDescription* description = branch("If");
  TF_SetAttrFuncName(description, "then_branch", "up", 2);
  TF_SetAttrFuncName(description, "else_branch", "down", 4);
  const TF_Output either = Finish(description);
  description = branch("Case");
  const std::string branches =
      Field(1, Field(9, Field(1, "up")) + Field(9, Field(1, "down")));
  TF_SetAttrValueProto(description, "branches", branches.data(),
                       branches.size(), status);
  const TF_Output any = Finish(description);

  TF_Session* session = NewSession();
  Run(session, {}, {},
      {Op("AssignVariableOp", "start", {inputs[0], inputs[1]}).oper});
  EXPECT_THAT(Fetch(either, {{selector, Int(1)}}, session), ElementsAre(9));
  EXPECT_THAT(Fetch(either, {{selector, Int(0)}}, session), ElementsAre(-3));
  EXPECT_THAT(Fetch(any, {{selector, Int(0)}}, session), ElementsAre(9));
  EXPECT_THAT(Fetch(Typed("ReadVariableOp", "read", TF_FLOAT, {inputs[0]}), {},
                    session),
              ElementsAre(6));
}

TEST_F(StateTest, ALoopNamesItsFunctions) {
  TF_Graph* const caller = std::exchange(graph, NewGraph());
  TF_Output x = Input("x");
  const TF_Output limit = Const("limit", Floats({100}, {}));
  Share(ToFunction("small", {x}, {Op("Less", "less", {x, limit})}), caller);
  Share(ToFunction("square", {x}, {Op("Square", "square", {x})}), caller);
  graph = caller;

  const auto eager = NewOp(context, "While", {Number(2)});
  TFE_OpSetAttrFunctionName(eager, "cond", "small", 5);
  TFE_OpSetAttrFunctionName(eager, "body", "square", 6);
  EXPECT_EQ(Show(Execute(eager)), "f32[] 256");

  x = Input("x");
  TF_OperationDescription* description = Describe("StatelessWhile", "loop");
  TF_AddInputList(description, &x, 1);
  TF_SetAttrFuncName(description, "cond", "small", 5);
  TF_SetAttrFuncName(description, "body", "square", 6);
  EXPECT_THAT(Fetch(Finish(description), {{x, Floats({3}, {})}}),
              ElementsAre(6561));
}

}  // namespace
}  // namespace unified::client
