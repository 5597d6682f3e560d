// Eager ops: inputs, attributes, execution and shape inference.

#include <array>
#include <string>
#include <vector>

#include "tensorflow/c/c_api_experimental.h"
#include "tensorflow/c/eager/c_api_experimental.h"
#include "tests/c_api/client.h"
#include "unified_api/c_tracing.h"

namespace unified::client {
namespace {

class COp : public testing::Test {
 protected:
  void AddList(TFE_Op* op, std::vector<TFE_TensorHandle*> list) {
    EXPECT_C_OK(TFE_OpAddInputList(op, list.data(),
                                   static_cast<int>(list.size()), Status()));
  }

  Owned<TFE_Context> context_ = NewContext();
  Owned<TFE_TensorHandle> m_ = HandleOf(Floats({2, 2}, {1, -2, 3, 4}));
  Owned<TFE_TensorHandle> zero_ = HandleOf(Ints({}, {0}));
};

TEST_F(COp, NamesAnUnknownType) {
  EXPECT_C_FAILS(TF_NOT_FOUND, "MatMul",
                 TFE_NewOp(context_, "Matmul", Status()));
}

TEST_F(COp, TakesScalarAttributes) {
  auto op = NewOp(context_, "MatMul", {m_, m_});
  TFE_OpSetAttrBool(op, "transpose_b", 2);
  EXPECT_EQ(Show(Execute(op)), "f32[2,2] 5 -5 -5 25");
  op = NewOp(context_, "LeakyRelu", {m_});
  TFE_OpSetAttrFloat(op, "alpha", 0.25F);
  EXPECT_EQ(Show(Execute(op)), "f32[2,2] 1 -0.5 3 4");
  op = NewOp(context_, "Pack", {zero_, zero_});
  TFE_OpSetAttrInt(op, "axis", -1);
  EXPECT_EQ(Show(Execute(op)), "i32[2] 0 0");
  op = NewOp(context_, "Einsum", {m_});
  TFE_OpSetAttrString(op, "equation", "ab->ba and more", 6);
  EXPECT_EQ(Show(Execute(op)), "f32[2,2] 1 3 -2 4");
  op = NewOp(context_, "Shape", {m_});
  EXPECT_C_OK(TFE_OpSetAttrValueProto(op, "out_type", "\x30\x09", 2, Status()));
  EXPECT_EQ(Show(Execute(op)), "i64[2] 2 2");
  op = NewOp(context_, "EnsureShape", {m_});
  const std::array<int64_t, 2> dims = {-1, 3};
  EXPECT_C_OK(TFE_OpSetAttrShape(op, "shape", dims.data(), 2, Status()));
  EXPECT_C_INVALID("[?,3]", TryExecute(op));
}

TEST_F(COp, CopiesATensorAttribute) {
  const auto value = Floats({}, {7});
  const auto op = NewOp(context_, "Const");
  TFE_OpSetAttrType(op, "dtype", TF_FLOAT);
  EXPECT_C_OK(TFE_OpSetAttrTensor(op, "value", value, Status()));
  *static_cast<float*>(TF_TensorData(value)) = 0;
  EXPECT_EQ(Show(Execute(op)), "f32[] 7");
}

TEST_F(COp, TakesAFunctionByNameOrAsAnOp) {
  TFE_ContextAddFunction(
      context_, Own(TFU_ToFunction(TraceUnary("f", "Square"), Status())),
      Status());
  const auto op = NewOp(context_, "PartitionedCall", {m_});
  const TF_DataType result = TF_FLOAT;
  TFE_OpSetAttrTypeList(op, "Tout", &result, 1);
  TFE_OpSetAttrFunctionName(op, "f", "missing", 7);
  EXPECT_C_FAILS(TF_NOT_FOUND, "'missing'", TryExecute(op));
  TFE_OpSetAttrFunctionName(op, "f", "f!", 1);
  AddList(op, {m_});
  EXPECT_EQ(Show(Execute(op)), "f32[2,2] 1 4 9 16");
  TFE_OpSetAttrFunction(op, "f", NewOp(context_, "f"));
  AddList(op, {m_});
  EXPECT_EQ(Show(Execute(op)), "f32[2,2] 1 4 9 16");
}

TEST_F(COp, TakesAListOfInts) {
  const auto op =
      NewOp(context_, "Squeeze", {HandleOf(Floats({1, 1, 1}, {5}))});
  const std::array<int64_t, 2> axes = {0, 2};
  TFE_OpSetAttrIntList(op, "squeeze_dims", axes.data(), 2);
  EXPECT_EQ(Show(Execute(op)), "f32[1] 5");
}

TEST_F(COp, ReportsASettersErrorWhenItRuns) {
  const auto op = NewOp(context_, "Squeeze");
  const auto expect_error = [&](const std::string& text) {
    TFE_OpAddInput(op, m_, Status());
    EXPECT_C_INVALID(text, TryExecute(op));
    EXPECT_C_OK(TFE_OpReset(op, "Squeeze", nullptr, Status()));
  };
  const float number = 1;
  TFE_OpSetAttrFloatList(op, "squeeze_dims", &number, 1);
  TFE_OpSetAttrIntList(op, "squeeze_dims", nullptr, 0);
  expect_error("not list(float)");
  const unsigned char truth = 1;
  TFE_OpSetAttrBoolList(op, "squeeze_dims", &truth, 1);
  expect_error("not list(bool)");
  const void* text = "a";
  const size_t length = 1;
  TFE_OpSetAttrStringList(op, "squeeze_dims", &text, &length, 1);
  expect_error("not list(string)");
  const TFE_Op* function = op;
  TFE_OpSetAttrFunctionList(op, "squeeze_dims", &function, 1);
  expect_error("not list(func)");
  TFE_OpSetAttrIntList(op, "squeeze_dims", nullptr, 2);
  expect_error("null, but its length is 2");
  TFE_OpSetAttrInt(op, nullptr, 1);
  expect_error("'attr_name' is null");

  const int64_t* dims = nullptr;
  const int rank = -1;
  EXPECT_C_INVALID(
      "not list(shape)",
      TFE_OpSetAttrShapeList(op, "squeeze_dims", &dims, &rank, 1, Status()));
  TFE_OpAddInput(op, m_, Status());
  EXPECT_C_OK(TryExecute(op));
}

// Generated bindings set every attribute, to its default unless told otherwise.
TEST_F(COp, IgnoresAttributesThatItLacksOrHasInferred) {
  const auto shape =
      Execute(NewOp(context_, "Shape", {HandleOf(Floats({4}, {0, 0, 0, 0}))}));
  const auto cast = NewOp(context_, "Cast", {shape});
  TFE_OpSetAttrType(cast, "DstT", TF_INT64);
  const auto op = NewOp(context_, "Reshape", {m_, Execute(cast)});
  TFE_OpSetAttrType(op, "Tshape", TF_INT32);
  TFE_OpSetAttrString(op, "executor_type", "", 0);
  EXPECT_EQ(Show(Execute(op)), "f32[4] 1 -2 3 4");

  TFE_OpReset(op, "Neg", "", Status());
  TFE_OpSetAttrType(op, "T", TF_INT32);
  TFE_OpAddInput(op, m_, Status());
  EXPECT_C_INVALID("int32", TryExecute(op));
}

TEST_F(COp, DropsItsInputsOnceItHasRun) {
  const auto op = NewOp(context_, "Cast", {m_});
  TFE_OpSetAttrType(op, "DstT", TF_INT64);
  std::array<TFE_TensorHandle*, 2> outputs = {};
  int count = 0;
  EXPECT_C_INVALID("0 output slots",
                   TFE_Execute(op, outputs.data(), &count, Status()));
  EXPECT_EQ(TFE_OpGetFlatInputCount(op, Status()), 1);
  count = 2;
  EXPECT_C_OK(TFE_Execute(op, outputs.data(), &count, Status()));
  EXPECT_EQ(count, 1);
  EXPECT_EQ(Show(Own(outputs[0])), "i64[2,2] 1 -2 3 4");
  EXPECT_EQ(TFE_OpGetFlatInputCount(op, Status()), 0);
  TFE_OpAddInput(op, zero_, Status());
  EXPECT_EQ(Show(Execute(op)), "i64[] 0");
  count = 0;
  EXPECT_C_OK(TFE_Execute(NewOp(context_, "NoOp"), nullptr, &count, Status()));
}

TEST_F(COp, DescribesItself) {
  const auto op = NewOp(context_, "ConcatV2");
  EXPECT_STREQ(TFE_OpGetName(op, Status()), "ConcatV2");
  EXPECT_EQ(TFE_OpGetContext(op, Status()), context_.get());
  EXPECT_C_INVALID("'N'",
                   EXPECT_EQ(TFE_OpGetInputLength(op, "values", Status()), -1));
  AddList(op, {m_, m_, m_});
  EXPECT_EQ(TFE_OpGetInputLength(op, "values", Status()), 3);
  EXPECT_EQ(TFE_OpGetInputLength(op, "axis", Status()), 1);
  EXPECT_C_INVALID("no output 'z'", TFE_OpGetOutputLength(op, "z", Status()));
  EXPECT_EQ(TFE_OpGetFlatInput(op, 2, Status()), m_.get());
  EXPECT_C_INVALID("no input 3", TFE_OpGetFlatInput(op, 3, Status()));
  EXPECT_EQ(TFE_OpGetOutputLength(NewOp(context_, "IdentityN", {m_, zero_}),
                                  "output", Status()),
            2);

  unsigned char is_list = 1;
  EXPECT_EQ(TFE_OpGetAttrType(op, "N", &is_list, Status()), TF_ATTR_INT);
  EXPECT_FALSE(is_list);
  EXPECT_EQ(
      TFE_OpNameGetAttrType(context_, "IdentityN", "T", &is_list, Status()),
      TF_ATTR_TYPE);
  EXPECT_TRUE(is_list);
  EXPECT_C_INVALID("'M'", TFE_OpGetAttrType(op, "M", &is_list, Status()));
}

TEST_F(COp, ReportsNullArguments) {
  const auto op = NewOp(context_, "Neg");
  EXPECT_C_INVALID("'type'", TFE_NewOp(context_, nullptr, Status()));
  EXPECT_C_INVALID("null", TFE_OpAddInput(op, nullptr, Status()));
  EXPECT_C_INVALID("-1", TFE_OpAddInputList(op, nullptr, -1, Status()));
  EXPECT_C_INVALID("'num_outputs'",
                   TFE_Execute(op, nullptr, nullptr, Status()));
  EXPECT_C_INVALID("'op'", TryExecute(nullptr));
  EXPECT_C_INVALID("'tensor'", TFE_OpSetAttrTensor(op, "T", nullptr, Status()));
  TFE_OpSetAttrInt(nullptr, "T", 1);
  TFE_DeleteOp(nullptr);
}

class CInferShapes : public COp {
 protected:
  using List = Owned<TF_ShapeAndTypeList>;

  static List ListOf(const std::vector<std::vector<int64_t>>& shapes) {
    List list(TF_NewShapeAndTypeList(static_cast<int>(shapes.size())),
              TF_DeleteShapeAndTypeList);
    int index = 0;
    for (const auto& dims : shapes) {
      TF_ShapeAndTypeListSetShape(list, index++, dims.data(),
                                  static_cast<int>(dims.size()));
    }
    return list;
  }

  // The dtype's number and the sizes of the first output.
  std::string Infer(const char* type, TF_ShapeAndTypeList* inputs,
                    TF_Tensor** values = nullptr,
                    TF_ShapeAndTypeList* elements = nullptr) {
    TF_ShapeAndTypeList* outputs = nullptr;
    TFE_InferShapes(NewOp(context_, type), inputs, values, elements, nullptr,
                    &outputs, nullptr, Status());
    if (outputs == nullptr) return "failed";
    const TF_ShapeAndType& first = outputs->items[0];
    std::string text = std::to_string(first.dtype) + ":";
    for (int i = 0; i < first.num_dims; ++i)
      text += " " + std::to_string(first.dims[i]);
    TF_DeleteShapeAndTypeListArray(new TF_ShapeAndTypeList*[1]{outputs}, 1);
    return text;
  }
};

TEST_F(CInferShapes, NeedsNoDTypes) {
  const List inputs = ListOf({{2, 3}, {3, 4}});
  EXPECT_EQ(Infer("MatMul", inputs), "0: 2 4");
  EXPECT_EQ(Infer("IdentityN", inputs), "0: 2 3");
  TF_ShapeAndTypeListSetUnknownShape(inputs, 1);
  TF_ShapeAndTypeListSetDtype(inputs, 1, TF_DOUBLE);
  TF_ShapeAndTypeListSetDtype(inputs, 2, TF_BOOL);
  EXPECT_EQ(Infer("MatMul", inputs), "2: 2 -1");
}

TEST_F(CInferShapes, UsesValuesAndPartialValues) {
  const List inputs = ListOf({{-1, 6}, {-1}});
  const auto shape = Ints({2}, {3, 4});
  std::array<TF_Tensor*, 2> values = {nullptr, shape};
  EXPECT_EQ(Infer("Reshape", inputs, values.data()), "0: 3 4");
  EXPECT_EQ(Infer("Reshape", inputs, nullptr, ListOf({{}, {-1, 2, 3}})),
            "0: -1 2 3");
}

TEST_F(CInferShapes, ReportsWhatDoesNotFit) {
  EXPECT_C_INVALID("MatMul", Infer("MatMul", ListOf({{2, 3}, {4, 5}})));
  EXPECT_C_INVALID("2 inputs", Infer("MatMul", ListOf({{2, 3}})));
  EXPECT_C_INVALID("-7", Infer("Neg", ListOf({{-7}})));
  EXPECT_C_INVALID("'input_shapes'", Infer("Neg", nullptr));
}

}  // namespace
}  // namespace unified::client
