#include <string>
#include <string_view>

#include "tests/c_api/graph_fixture.h"

namespace unified::client {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class CatalogTest : public GraphTest {
 protected:
  std::string Take(TF_Buffer* buffer) {
    return BytesOf(Keep(buffer, TF_DeleteBuffer));
  }
};

TEST_F(CatalogTest, OpsAndKernelsAreListed) {
  EXPECT_THAT(
      Take(TF_GetAllOpList()),
      HasSubstr(Field(1, "MatMul") + Field(2, Field(1, "a") + Field(4, "T"))));
  const std::string kernel = Field(1, "MatMul") + Field(2, "CPU");
  EXPECT_THAT(Take(TF_GetAllRegisteredKernels(status)), HasSubstr(kernel));
  EXPECT_THAT(Take(TF_GetRegisteredKernelsForOp("MatMul", status)),
              HasSubstr(kernel));
  EXPECT_C_OK(
      EXPECT_EQ(Take(TF_GetRegisteredKernelsForOp("Nothing", status)), ""));
}

TEST_F(CatalogTest, SignaturesAnswerQuestions) {
  EXPECT_EQ(TF_OpIsStateful("StatefulPartitionedCall", status), 1);
  EXPECT_C_OK(EXPECT_EQ(TF_OpIsStateful("MatMul", status), 0));
  EXPECT_C_FAILS(TF_NOT_FOUND, "", TF_OpIsStateful("Nothing", status));

  EXPECT_STREQ(TF_GetNumberAttrForOpListInput("ConcatV2", 0, status), "N");
  EXPECT_C_FAILS(TF_NOT_FOUND, "",
                 TF_GetNumberAttrForOpListInput("ConcatV2", 1, status));
  EXPECT_C_INVALID("", TF_GetNumberAttrForOpListInput("ConcatV2", 2, status));
}

TEST_F(CatalogTest, ATensorIsReadFromItsMessage) {
  using namespace std::string_view_literals;
  TF_Tensor* tensor = Int(0);
  const std::string two_halves = Field(1, TF_FLOAT) +
                                 Field(2, Field(2, Field(1, 2))) +
                                 Field(5, "\0\0\0\x3f"sv);
  EXPECT_C_OK(TF_TensorFromProto(NewBuffer(two_halves), tensor, status));
  EXPECT_THAT(FloatsIn(tensor), ElementsAre(0.5F, 0.5F));
  EXPECT_C_INVALID("", TF_TensorFromProto(NewBuffer("\xff"), tensor, status));
}

// Knows one op: Blend(x, y) -> z, with the attribute `mix`.
class ApiDefTest : public CatalogTest {
 protected:
  void Put(std::string_view text) {
    TF_ApiDefMapPut(map, text.data(), text.size(), status);
  }
  std::string Get(std::string_view op) {
    return Take(TF_ApiDefMapGet(map, op.data(), op.size(), status));
  }

  TF_ApiDefMap* const map =
      Keep(TF_NewApiDefMap(
               NewBuffer(Field(
                   1, Field(1, "Blend") + Field(2, Field(1, "x")) +
                          Field(2, Field(1, "y")) + Field(3, Field(1, "z")) +
                          Field(4, Field(1, "mix") + Field(3, Field(3, 1))))),
               status),
           TF_DeleteApiDefMap);
};

TEST_F(ApiDefTest, StartsFromTheSignature) {
  const auto plain = [](const char* name) {
    return Field(1, name) + Field(2, name);
  };
  EXPECT_EQ(Get("Blend"), Field(1, "Blend") + Field(2, 1) +
                              Field(3, Field(1, "Blend")) +
                              Field(4, plain("x")) + Field(4, plain("y")) +
                              Field(5, plain("z")) +
                              Field(6, plain("mix") + Field(3, Field(3, 1))) +
                              Field(11, "x") + Field(11, "y"));
  EXPECT_EQ(TF_ApiDefMapGet(map, "Other", 5, status), nullptr);
  EXPECT_C_FAILS(TF_FAILED_PRECONDITION, "", Put(""));
}

TEST_F(ApiDefTest, LaterTextsOverrideEarlierOnes) {
  EXPECT_C_OK(Put(R"(op { graph_op_name: "Other" }
op {
  graph_op_name: "Blend"
  summary: "Old."
  description: <<END
Mixes "some" `x`
with `y`.
END
})"));
  EXPECT_C_OK(Put(R"(op {
  graph_op_name: "Blend" visibility: HIDDEN summary: "New."
  endpoint { name: "image.Blend" }
  in_arg { name: "x" rename_to: "front" }
  attr { name: "mix" default_value { i: 2 } }
  arg_order: "y" arg_order: "x"
  description_prefix: "First."
})"));
  const std::string def = Get("Blend");
  EXPECT_THAT(def, HasSubstr(Field(2, 3) + Field(3, Field(1, "image.Blend"))));
  EXPECT_THAT(def, HasSubstr(Field(1, "x") + Field(2, "front")));
  EXPECT_THAT(def,
              HasSubstr(Field(3, Field(3, 2)) + Field(7, "New.") +
                        Field(8, "First.\nMixes \"some\" `front`\nwith `y`.") +
                        Field(11, "y") + Field(11, "x")));
}

TEST_F(ApiDefTest, BadTextsAreRefused) {
  EXPECT_C_INVALID("", Put("op {"));
  EXPECT_C_FAILS(TF_FAILED_PRECONDITION, "w",
                 Put(R"(op { graph_op_name: "Blend" in_arg { name: "w" } })"));
  EXPECT_C_FAILS(TF_FAILED_PRECONDITION, "arg_order",
                 Put(R"(op { graph_op_name: "Blend" arg_order: "x" })"));
  EXPECT_C_INVALID("", TF_NewApiDefMap(NewBuffer("\xff"), status));
}

}  // namespace
}  // namespace unified::client
