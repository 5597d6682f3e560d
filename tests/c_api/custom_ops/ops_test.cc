#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "tests/c_api/custom_ops/fixture.h"

namespace unified::client {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

using OpsTest = GraphTest;

TEST_F(OpsTest, ADefinitionIsListedWithItsTraits) {
  TF_OpDefinitionBuilder* builder = NewDefinition("Described");
  TF_OpDefinitionBuilderSetIsAggregate(builder, true);
  TF_OpDefinitionBuilderSetIsStateful(builder, true);
  TF_OpDefinitionBuilderSetIsCommutative(builder, true);
  TF_OpDefinitionBuilderSetAllowsUninitializedInput(builder, true);
  TF_OpDefinitionBuilderDeprecated(builder, 4, "too old");
  Define(builder);
  const std::string op_def =
      Field(1, "Described") + Field(2, Field(1, "x") + Field(3, TF_FLOAT)) +
      Field(3, Field(1, "y") + Field(3, TF_FLOAT)) +
      Field(8, Field(1, 4) + Field(2, "too old")) + Field(16, 1) +
      Field(17, 1) + Field(18, 1) + Field(19, 1);
  EXPECT_THAT(Take(TF_GetAllOpList()), HasSubstr(Field(1, op_def)));
  TF_Buffer* buffer = NewBuffer();
  EXPECT_C_OK(TF_GraphGetOpDef(graph, "Described", buffer, status));
  EXPECT_EQ(BytesOf(buffer), op_def);
}

TEST_F(OpsTest, BadDefinitionsAreRefused) {
  const auto define = [&](TF_OpDefinitionBuilder* builder) {
    TF_RegisterOpDefinition(builder, status);
  };
  EXPECT_C_INVALID("'a: number'", define(NewDefinition("Bad", {"a: number"})));
  EXPECT_C_INVALID("is null", define(NewDefinition("Bad", {nullptr})));
  EXPECT_C_INVALID("name must", define(NewDefinition(nullptr)));
  EXPECT_C_INVALID("is null", define(nullptr));
  EXPECT_C_FAILS(TF_ALREADY_EXISTS, "'Neg'", define(NewDefinition("Neg")));
  TF_DeleteOpDefinitionBuilder(NewDefinition("Bad"));
  EXPECT_C_FAILS(TF_NOT_FOUND, "", TF_OpIsStateful("Bad", status));
}

TEST_F(OpsTest, ASessionFindsAnOpThatCameAfterTheImport) {
  const TF_Output x = Input("x");
  Owned<TF_ImportGraphDefOptions> options(TF_NewImportGraphDefOptions(),
                                          TF_DeleteImportGraphDefOptions);
  TF_ImportGraphDefOptionsAddInputMapping(options, "in", 0, x);
  Import(NodeField("in", "Placeholder", {},
                   AttrField("dtype", Field(6, TF_FLOAT))) +
             NodeField("late", "Late", {"in"}) +
             NodeField("y", "Neg", {"late"}, FloatT()),
         options);
  const auto run = [&] { return Fetch({Find("y"), 0}, {{x, Floats({1})}}); };
  EXPECT_C_FAILS(TF_NOT_FOUND, "the library lacks: 'Late'", run());
  Define(NewDefinition("Late"));
  const auto echo = [](void*, TF_OpKernelContext* c) {
    TF_Tensor* input = nullptr;
    TF_GetInput(c, 0, &input, Status());
    TF_SetOutput(c, 0, Own(input), Status());
  };
  TF_RegisterKernelBuilder(
      "Late", TF_NewKernelBuilder("Late", "CPU", {}, echo, {}), status);
  EXPECT_THAT(run(), ElementsAre(-1));
}

// The shape function of its op Shaped(a, b) -> (y) runs `rule`.
class ShapesTest : public GraphTest {
 protected:
  static void SetUpTestSuite() {
    TF_OpDefinitionBuilder* builder =
        NewDefinition("Shaped", {"T: type"}, {"a: T", "b: T"});
    TF_OpDefinitionBuilderSetShapeInferenceFunction(
        builder, [](TF_ShapeInferenceContext* context, TF_Status* verdict) {
          rule(context, verdict);
        });
    Define(builder);
  }

  // With the shape [2,?,4] in `a` and an unknown one in `b`.
  TF_Output Infer(const std::function<void(TF_Status*)>& body) {
    rule = [&](TF_ShapeInferenceContext* context, TF_Status* verdict) {
      c = context;
      EXPECT_C_OK(TF_ShapeInferenceContextGetInput(c, 0, a, status));
      EXPECT_C_OK(TF_ShapeInferenceContextGetInput(c, 1, b, status));
      body(verdict);
    };
    return Op("Shaped", "y", {Input("a", {2, -1, 4}), Input("b")});
  }

  std::string Text(TF_ShapeHandle* shape) {
    if (TF_ShapeInferenceContextRankKnown(c, shape) == 0) return "unknown";
    std::string text;
    for (int i = 0; i < TF_ShapeInferenceContextRank(c, shape); ++i) {
      TF_ShapeInferenceContextDim(c, shape, i, size);
      text += TF_DimensionHandleValueKnown(size) != 0
                  ? std::to_string(TF_DimensionHandleValue(size))
                  : "?";
    }
    return text;
  }

  static inline std::function<void(TF_ShapeInferenceContext*, TF_Status*)> rule;
  TF_ShapeInferenceContext* c = nullptr;
  TF_ShapeHandle* const a = Keep(TF_NewShapeHandle(), TF_DeleteShapeHandle);
  TF_ShapeHandle* const b = Keep(TF_NewShapeHandle(), TF_DeleteShapeHandle);
  TF_ShapeHandle* const out = Keep(TF_NewShapeHandle(), TF_DeleteShapeHandle);
  TF_DimensionHandle* const size =
      Keep(TF_NewDimensionHandle(), TF_DeleteDimensionHandle);
};

TEST_F(ShapesTest, AFunctionBuildsTheOutputsShape) {
  const TF_Output y = Infer([&](TF_Status* verdict) {
    EXPECT_EQ(TF_ShapeInferenceContextNumInputs(c), 2);
    TF_DataType dtype = TF_BOOL;
    EXPECT_C_OK(TF_ShapeInferenceContext_GetAttrType(c, "T", &dtype, status));
    EXPECT_EQ(dtype, TF_FLOAT);
    EXPECT_C_FAILS(
        TF_NOT_FOUND, "'U'",
        TF_ShapeInferenceContext_GetAttrType(c, "U", &dtype, status));
    EXPECT_C_INVALID("2 inputs",
                     TF_ShapeInferenceContextGetInput(c, 2, b, status));
    EXPECT_C_INVALID("1 output",
                     TF_ShapeInferenceContextSetOutput(c, 1, a, status));
    EXPECT_C_INVALID("null",
                     TF_ShapeInferenceContextSetOutput(c, 0, nullptr, status));
    EXPECT_EQ(
        Text(Keep(TF_ShapeInferenceContextScalar(c), TF_DeleteShapeHandle)),
        "");
    TF_ShapeInferenceContextConcatenateShapes(c, a, b, out, status);
    EXPECT_EQ(Text(out), "unknown");
    TF_ShapeHandle* seven = Keep(TF_ShapeInferenceContextVectorFromSize(c, 7),
                                 TF_DeleteShapeHandle);
    TF_ShapeInferenceContextConcatenateShapes(c, seven, a, a, verdict);
    TF_ShapeInferenceContextSetOutput(c, 0, a, verdict);
  });
  EXPECT_THAT(DimsOf(y), ElementsAre(7, 2, -1, 4));
}

TEST_F(ShapesTest, RanksAreChecked) {
  EXPECT_C_INVALID(
      "[2,?,4] must have a rank of 1", Infer([&](TF_Status* verdict) {
        EXPECT_C_OK(TF_ShapeInferenceContextWithRank(c, b, 2, out, status));
        EXPECT_EQ(Text(out), "??");
        EXPECT_C_INVALID("254", TF_ShapeInferenceContextWithRank(
                                    c, b, INT64_MAX, out, status));
        EXPECT_C_OK(
            TF_ShapeInferenceContextWithRankAtLeast(c, b, 9, out, status));
        EXPECT_C_OK(
            TF_ShapeInferenceContextWithRankAtLeast(c, a, 3, out, status));
        EXPECT_C_OK(
            TF_ShapeInferenceContextWithRankAtMost(c, a, 3, out, status));
        EXPECT_EQ(Text(out), "2?4");
        EXPECT_C_INVALID("at least 4", TF_ShapeInferenceContextWithRankAtLeast(
                                           c, a, 4, out, status));
        EXPECT_C_INVALID("at most 2", TF_ShapeInferenceContextWithRankAtMost(
                                          c, a, 2, out, status));
        EXPECT_EQ(Text(out), "unknown");
        TF_ShapeInferenceContextWithRank(c, a, 1, out, verdict);
      }));
}

TEST_F(ShapesTest, PartsOfAShapeAreTaken) {
  const TF_Output y = Infer([&](TF_Status* verdict) {
    const auto part = [&](int64_t start, int64_t end) {
      TF_ShapeInferenceContextSubshape(c, a, start, end, out, status);
      return TF_GetCode(status) == TF_OK ? Text(out) : "error";
    };
    EXPECT_THAT((std::vector{part(1, INT64_MAX), part(-2, 3), part(0, -1),
                             part(9, 9), part(-9, 2), part(2, 1), part(1, -9)}),
                ElementsAre("?4", "?4", "2?", "", "error", "error", "error"));
    const auto dim = [&](TF_ShapeHandle* shape, int64_t axis) {
      TF_ShapeInferenceContextDim(c, shape, axis, size);
      return TF_DimensionHandleValue(size);
    };
    EXPECT_THAT((std::vector{dim(a, -1), dim(a, 3), dim(a, -4), dim(b, 0)}),
                ElementsAre(4, -1, -1, -1));
    TF_ShapeInferenceContextSetOutput(c, 0, a, verdict);
    TF_ShapeInferenceContextSetUnknownShape(c, verdict);
  });
  EXPECT_C_OK(EXPECT_EQ(TF_GraphGetTensorNumDims(graph, y, status), -1));
}

TEST_F(OpsTest, ALibraryBringsItsOpsAndKernels) {
  for (int attempt = 0; attempt < 2; ++attempt) {
    TF_Library* library = nullptr;
    EXPECT_C_OK(
        library = TF_LoadLibrary(PLUGIN_FOLDER "/liblinked_plugin.so", status));
    const TF_Buffer ops = TF_GetOpList(library);
    EXPECT_EQ(BytesOf(&ops),
              Field(1, Field(1, "Linked") +
                           Field(2, Field(1, "x") + Field(3, TF_FLOAT)) +
                           Field(3, Field(1, "size") + Field(3, TF_INT32))));
    TF_DeleteLibraryHandle(library);
  }
  EXPECT_EQ(
      Show(Execute(NewOp(NewContext(), "Linked", {HandleOf(Floats({1, 2}))}))),
      "i32[] 2");
}

TEST_F(OpsTest, BadLibrariesAreRefused) {
  const auto load = [&](const char* file) {
    EXPECT_EQ(TF_LoadLibrary(file, status), nullptr);
  };
  EXPECT_C_INVALID("null", load(nullptr));
  EXPECT_C_FAILS(TF_NOT_FOUND, "'./absent.so'", load("./absent.so"));
  EXPECT_C_FAILS(TF_ALREADY_EXISTS, "'MatMul'",
                 load(PLUGIN_FOLDER "/libclashing_plugin.so"));
  EXPECT_C_FAILS(TF_FAILED_PRECONDITION, "unified::LoadPlugin",
                 load(PLUGIN_FOLDER "/libcpp_plugin.so"));
  EXPECT_EQ(TF_GetOpList(nullptr).length, 0);
}

}  // namespace
}  // namespace unified::client
