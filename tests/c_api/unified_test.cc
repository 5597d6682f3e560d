// The unified API and our additions to it.

#include <unistd.h>

#include <array>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <sstream>
#include <string>
#include <vector>

#include "tests/c_api/client.h"
#include "unified_api/c_tracing.h"

namespace unified::client {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

Owned<TF_AbstractTensor> Constant(const TF_Tensor* value) {
  return Own(TFU_NewConstant(value, Status()));
}

std::string TextOf(const TF_AbstractFunction* function, int flags = 0) {
  const auto text = Own(TF_NewBuffer());
  EXPECT_C_OK(TFU_FunctionToGraphDef(function, TFU_EXPORT_TEXT | flags, text,
                                     Status()));
  // One space between words, however the text is laid out.
  std::istringstream words(BytesOf(text));
  std::string line;
  for (std::string word; words >> word;) line += word + " ";
  return line;
}

Owned<TF_AbstractTensor> Call(TF_ExecutionContext* context,
                              const TF_AbstractFunction* function,
                              const std::vector<TF_AbstractTensor*>& inputs) {
  const auto op = Own(TF_NewAbstractOp(context));
  EXPECT_C_OK(TFU_OpSetCallee(op, function, Status()));
  return Execute(op, inputs);
}

class CUnified : public testing::Test {
 protected:
  Owned<TF_ExecutionContext> eager_ =
      Own(TF_NewEagerExecutionContext(Own(TFE_NewContextOptions()), Status()));
  Owned<TF_AbstractTensor> x_ = Constant(Floats({2}, {1, -2}));
  Owned<TF_OutputList> list_ = Own(TF_NewOutputList());
};

TEST_F(CUnified, SharesValuesAndContextsWithTheEagerApi) {
  const auto x = Own(TF_CreateAbstractTensorFromEagerTensor(
      TFE_NewTensorHandle(Floats({}, {2.5}), Status()), Status()));
  const auto cast = NewOp(eager_, "Cast");
  EXPECT_C_OK(TF_AbstractOpSetAttrType(cast, "DstT", TF_INT32, Status()));
  const auto y = Execute(cast, {x});
  EXPECT_EQ(Show(Execute(
                NewOp(TF_ExecutionContextGetTFEContext(eager_, Status()), "Neg",
                      {TF_AbstractTensorGetEagerTensor(y, Status())}))),
            "i32[] -2");
  EXPECT_EQ(Show(Execute(cast, {x_})), "i32[2] 1 -2");
}

TEST_F(CUnified, TracesRegistersAndCalls) {
  EXPECT_C_OK(TF_SetTracingImplementation("graphdef", Status()));
  TF_ExecutionContext* trace = TF_CreateFunction("f", Status());
  const auto op = NewOp(trace, "Square");
  EXPECT_C_OK(TF_AbstractOpSetOpName(op, "chosen", Status()));
  const auto f =
      Finalize(trace, Execute(op, {Execute(op, {AddParameter(trace)})}));
  EXPECT_THAT(TextOf(f), HasSubstr("\"chosen_1\""));
  EXPECT_C_OK(TF_ExecutionContextRegisterFunction(eager_, f, Status()));
  EXPECT_EQ(Show(Execute(NewOp(eager_, "f"), {x_})), "f32[2] 1 16");
}

TEST_F(CUnified, NeedsRoomForAllOutputs) {
  const std::array<TF_AbstractTensor*, 2> inputs = {x_, x_};
  const auto op = NewOp(eager_, "IdentityN");
  TF_OutputListSetNumOutputs(list_, 1, Status());
  EXPECT_C_INVALID("2 outputs",
                   TF_ExecuteOperation(op, 2, inputs.data(), list_, Status()));
  TF_OutputListSetNumOutputs(list_, 3, Status());
  EXPECT_C_OK(TF_ExecuteOperation(op, 2, inputs.data(), list_, Status()));
  ASSERT_EQ(TF_OutputListNumOutputs(list_), 2);
  EXPECT_EQ(Show(Own(TF_OutputListGet(list_, 0))), "f32[2] 1 -2");
  EXPECT_EQ(Show(Own(TF_OutputListGet(list_, 1))), "f32[2] 1 -2");
  EXPECT_EQ(TF_OutputListGet(list_, 2), nullptr);
  EXPECT_C_INVALID("-1", TF_OutputListSetNumOutputs(list_, -1, Status()));
}

TEST_F(CUnified, TellsEagerObjectsFromTracedOnes) {
  const auto trace = Own(TF_CreateFunction("f", Status()));
  const auto other = Own(TF_CreateFunction("g", Status()));
  const auto parameter = AddParameter(trace);
  TF_AbstractTensor* const input = parameter;
  EXPECT_C_INVALID("eager", TF_FinalizeFunction(eager_, list_, Status()));
  EXPECT_C_INVALID("eager",
                   TF_AddFunctionParameter(eager_, TF_FLOAT, {}, Status()));
  EXPECT_C_INVALID("eager",
                   TF_AbstractOpSetOpName(NewOp(eager_, "Neg"), "n", Status()));
  EXPECT_C_INVALID("trace", TF_AbstractTensorGetEagerTensor(input, Status()));
  EXPECT_C_INVALID("trace", TF_ExecutionContextGetTFEContext(trace, Status()));
  EXPECT_C_INVALID("trace", TF_ExecuteOperation(NewOp(eager_, "Neg"), 1, &input,
                                                list_, Status()));
  EXPECT_C_INVALID("trace", TF_ExecuteOperation(NewOp(other, "Neg"), 1, &input,
                                                list_, Status()));
  EXPECT_C_INVALID("abacus", TF_SetTracingImplementation("abacus", Status()));
  EXPECT_C_INVALID(
      "-2", TF_AddFunctionParameter(trace, TF_FLOAT, {-2, nullptr}, Status()));
  EXPECT_C_FAILS(TF_FAILED_PRECONDITION, "no op type",
                 TF_ExecuteOperation(Own(TF_NewAbstractOp(trace)), 0, nullptr,
                                     list_, Status()));
}

TEST_F(CUnified, OpsAndTensorsOutliveAFinishedTrace) {
  TF_ExecutionContext* trace = TF_CreateFunction("f", Status());
  const auto parameter = AddParameter(trace);
  const auto op = NewOp(trace, "Neg");
  Finalize(trace, parameter);
  TF_AbstractTensor* const input = parameter;
  EXPECT_C_FAILS(TF_FAILED_PRECONDITION, "",
                 TF_ExecuteOperation(op, 1, &input, list_, Status()));
  EXPECT_EQ(TFU_TensorType(parameter), TF_FLOAT);
}

TEST_F(CUnified, ReportsNullArguments) {
  EXPECT_EQ(TF_NewAbstractOp(nullptr), nullptr);
  EXPECT_EQ(TFU_TensorShape(nullptr).num_dims, -1);
  EXPECT_C_INVALID("'name'", TF_CreateFunction(nullptr, Status()));
  EXPECT_C_INVALID(
      "'results'",
      TF_FinalizeFunction(TF_CreateFunction("f", Status()), nullptr, Status()));
  TF_OutputListSetNumOutputs(list_, 1, Status());
  EXPECT_C_INVALID("null", TF_FinalizeFunction(TF_CreateFunction("f", Status()),
                                               list_, Status()));
  EXPECT_C_INVALID("'inputs'", TF_ExecuteOperation(NewOp(eager_, "Neg"), 1,
                                                   nullptr, list_, Status()));
  EXPECT_C_INVALID("'tensor'", TF_OutputListPushBack(list_, nullptr, Status()));
  EXPECT_C_INVALID(
      "'function'",
      TFU_OpSetAttrFunction(NewOp(eager_, "Neg"), "_f", nullptr, Status()));
}

TEST_F(CUnified, InfersShapesThroughListInputs) {
  TF_ExecutionContext* trace = TF_CreateFunction("f", Status());
  std::array<int64_t, 2> dims = {-1, 2};
  const auto rows = Own(TFU_AddNamedParameter(trace, "rows", TF_FLOAT,
                                              {2, dims.data()}, Status()));
  const auto op = NewOp(trace, "ConcatV2");
  const std::array<TF_AbstractTensor*, 2> parts = {rows, rows};
  EXPECT_C_OK(TFU_OpAddInputList(op, parts.data(), 2, Status()));
  EXPECT_C_OK(TFU_OpAddInput(op, Constant(Ints({}, {1})), Status()));
  EXPECT_C_OK(TFU_OpMaybeSetName(op, "joined", Status()));
  EXPECT_C_OK(TFU_OpMaybeSetName(NewOp(eager_, "Neg"), "unused", Status()));
  const auto wide = Execute(op, {});
  const TF_Shape shape = TFU_TensorShape(wide);
  EXPECT_THAT(std::vector(shape.dim_sizes, shape.dim_sizes + shape.num_dims),
              ElementsAre(-1, 4));

  TF_AbstractTensor* const result = wide;
  const char* const name = "wide";
  const auto f = Own(TFU_FinalizeFunction(trace, &result, &name, 1, Status()));
  EXPECT_THAT(TextOf(f),
              HasSubstr(R"(name: "wide" op: "Identity" input: "joined")"));
  EXPECT_EQ(Show(Call(eager_, f, {Constant(Floats({1, 2}, {1, 2}))})),
            "f32[1,4] 1 2 1 2");
}

TEST_F(CUnified, CapturesAnEagerValueAsItIsThen) {
  const auto memory = Floats({}, {10});
  const auto shared = Own(TF_CreateAbstractTensorFromEagerTensor(
      TFE_NewTensorHandle(memory, Status()), Status()));
  TF_ExecutionContext* trace = TF_CreateFunction("f", Status());
  const auto f = Finalize(
      trace, Execute(NewOp(trace, "Mul"), {AddParameter(trace), shared}));
  *static_cast<float*>(TF_TensorData(memory)) = 0;
  EXPECT_EQ(Show(Call(eager_, f, {x_})), "f32[2] 10 -20");
}

TEST_F(CUnified, NestedFunctionsCaptureOuterTensors) {
  TF_ExecutionContext* outer = TF_CreateFunction("outer", Status());
  const auto x = AddParameter(outer);
  TF_ExecutionContext* inner =
      TFU_CreateNestedFunction("scale", outer, Status());
  const auto scale =
      Finalize(inner, Execute(NewOp(inner, "Mul"), {AddParameter(inner), x}));
  const auto cube =
      Finalize(outer, Call(outer, scale, {Call(outer, scale, {x})}));
  EXPECT_EQ(Show(Call(eager_, cube, {x_})), "f32[2] 1 -8");
  EXPECT_THAT(TextOf(cube), HasSubstr("library"));
  EXPECT_THAT(TextOf(cube, TFU_EXPORT_INLINE_CALLS),
              Not(HasSubstr("signature")));
}

TEST_F(CUnified, RecordsEveryKindOfAttribute) {
  TF_ExecutionContext* trace = TF_CreateFunction("f", Status());
  const auto op = NewOp(trace, "Neg");
  const auto tensor = Ints({}, {3});
  const auto function = TraceUnary("g", "Neg");
  const void* const text = "ab";
  const size_t length = 1;
  int64_t number = 3;
  const float real = 0.5;
  const unsigned char truth = 1;
  const TF_DataType dtype = TF_BOOL;
  const TF_Shape shape = {1, &number};
  TF_Tensor* const tensors = tensor;
  TF_AbstractFunction* const functions = function;
  TFU_OpSetAttrString(op, "_a", text, length, Status());
  TFU_OpSetAttrInt(op, "_b", number, Status());
  TFU_OpSetAttrFloat(op, "_c", real, Status());
  TFU_OpSetAttrBool(op, "_d", true, Status());
  TFU_OpSetAttrType(op, "_e", dtype, Status());
  TFU_OpSetAttrShape(op, "_f", shape, Status());
  TFU_OpSetAttrTensor(op, "_g", tensor, Status());
  TFU_OpSetAttrFunction(op, "_h", function, Status());
  TFU_OpSetAttrStringList(op, "_as", &text, &length, 1, Status());
  TFU_OpSetAttrIntList(op, "_bs", &number, 1, Status());
  TFU_OpSetAttrFloatList(op, "_cs", &real, 1, Status());
  TFU_OpSetAttrBoolList(op, "_ds", &truth, 1, Status());
  TFU_OpSetAttrTypeList(op, "_es", &dtype, 1, Status());
  TFU_OpSetAttrShapeList(op, "_fs", &shape, 1, Status());
  TFU_OpSetAttrTensorList(op, "_gs", &tensors, 1, Status());
  TFU_OpSetAttrFunctionList(op, "_hs", &functions, 1, Status());
  EXPECT_C_INVALID("no attribute 'a'", TFU_OpSetAttrInt(op, "a", 1, Status()));

  const std::string graph =
      TextOf(Finalize(trace, Execute(op, {AddParameter(trace)})));
  std::string key = "_a";
  for (const std::string value :
       {"s: \"a\"", "i: 3", "f: 0.5", "b: true", "type: DT_BOOL",
        "shape { dim { size: 3", "tensor { dtype: DT_INT32",
        "func { name: \"g\""}) {
    EXPECT_THAT(graph, HasSubstr(key + "\" value { " += value));
    EXPECT_THAT(graph, HasSubstr(key + "s\" value { list { " += value));
    ++key.back();
  }
}

TEST_F(CUnified, ExportsToBuffersFilesAndFunctions) {
  const auto f = TraceUnary("f", "Neg");
  const auto graph = Own(TF_NewBuffer());
  EXPECT_C_INVALID("flags", TFU_FunctionToGraphDef(f, 4, graph, Status()));
  EXPECT_C_OK(TFU_FunctionToGraphDef(f, 0, graph, Status()));
  const std::string path =
      testing::TempDir() + "c_api_" + std::to_string(getpid()) + ".pb";
  EXPECT_C_OK(TFU_SaveFunction(f, 0, path.c_str(), Status()));
  std::ifstream file(path, std::ios::binary);
  EXPECT_EQ(std::string(std::istreambuf_iterator<char>(file), {}),
            BytesOf(graph));
  std::remove(path.c_str());
  EXPECT_C_INVALID("graph.jpg", TFU_SaveFunction(f, 0, "graph.jpg", Status()));

  const auto back =
      Own(TFU_ToAbstractFunction(Own(TFU_ToFunction(f, Status())), Status()));
  EXPECT_EQ(Show(Call(eager_, back, {x_})), "f32[2] -1 2");
}

}  // namespace
}  // namespace unified::client
