#include "graph/proto/attr_proto.h"

#include <bit>
#include <complex>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "core/op_record.h"
#include "graph/proto/signature_proto.h"
#include "graph/proto/tensor_proto.h"
#include "tests/graph/message_text.h"
#include "tests/support/matchers.h"

namespace unified {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

absl::StatusOr<Array> ReadThree(const std::string& text) {
  return ArrayFromProto(FromText<proto::TensorProto>(
      "tensor_shape { dim { size: 3 } } dtype: " + text));
}

template <typename T>
std::vector<T> Three(const std::string& text) {
  const Array array = OrThrow(ReadThree(text));
  return std::vector<T>(array.values<T>().begin(), array.values<T>().end());
}

TEST(TensorProtoTest, ReadsEveryFieldAndRepeatsTheLastValue) {
  EXPECT_THAT(Three<float>("DT_FLOAT float_val: [1, 2]"), ElementsAre(1, 2, 2));
  EXPECT_THAT(Three<double>("DT_DOUBLE double_val: 0.1"),
              ElementsAre(0.1, 0.1, 0.1));
  EXPECT_THAT(Three<int8_t>("DT_INT8 int_val: [-1, 2, 3, 4]"),
              ElementsAre(-1, 2, 3));
  EXPECT_THAT(Three<uint16_t>("DT_UINT16 int_val: [65535, 1]"),
              ElementsAre(65535, 1, 1));
  EXPECT_THAT(Three<int32_t>("DT_INT32"), ElementsAre(0, 0, 0));
  EXPECT_THAT(Three<int64_t>("DT_INT64 int64_val: [-4294967296, 0]"),
              ElementsAre(-4294967296, 0, 0));
  EXPECT_EQ(Three<uint32_t>("DT_UINT32 uint32_val: 4294967295")[2], UINT32_MAX);
  EXPECT_EQ(Three<uint64_t>("DT_UINT64 uint64_val: 18446744073709551615")[2],
            UINT64_MAX);
  EXPECT_THAT(Three<bool>("DT_BOOL bool_val: [false, true]"),
              ElementsAre(false, true, true));
  EXPECT_THAT(Three<std::string>("DT_STRING string_val: ['a', 'b']"),
              ElementsAre("a", "b", "b"));
  EXPECT_EQ(float{Three<Half>("DT_HALF half_val: 0x3C00")[2]}, 1);
  EXPECT_EQ(float{Three<BFloat16>("DT_BFLOAT16 half_val: 0x3F80")[2]}, 1);
  EXPECT_EQ(
      Three<std::complex<float>>("DT_COMPLEX64 scomplex_val: [1, 2, 3, 4]")[2],
      std::complex<float>(3, 4));
  EXPECT_EQ(
      Three<std::complex<double>>("DT_COMPLEX128 dcomplex_val: [1, 2, 3]")[2],
      std::complex<double>(1, 2));
}

TEST(TensorProtoTest, ReadsContent) {
  EXPECT_THAT(Three<int16_t>(R"(DT_INT16 tensor_content: '\1\0\0\1\377\377')"),
              ElementsAre(1, 256, -1));
  EXPECT_THAT(Three<bool>(R"(DT_BOOL tensor_content: '\0\1\2')"),
              ElementsAre(false, true, true));
  EXPECT_THAT(Three<std::string>(R"(DT_STRING tensor_content: '\2\0\1xyz')"),
              ElementsAre("xy", "", "z"));
}

TEST(TensorProtoTest, ChecksSizes) {
  EXPECT_FAILS(ReadThree("DT_FLOAT tensor_content: 'abcd'"), kInvalidArgument,
               "float32[3]", "12 bytes", "has 4");
  EXPECT_FAILS(ReadThree(R"(DT_STRING tensor_content: '\2\0\7xyz')"),
               kInvalidArgument, "3 strings");
  EXPECT_FAILS(ReadThree("DT_QINT8"), kUnimplemented, "not supported");
  const auto sized = [](const std::string& size) {
    return ArrayFromProto(FromText<proto::TensorProto>(
        "dtype: DT_FLOAT float_val: 1 tensor_shape { dim { size: " + size +
        "} }"));
  };
  EXPECT_FAILS(sized("-1"), kInvalidArgument, "full shape", "[?]");
  EXPECT_FAILS(sized("-2"), kInvalidArgument, "-2");
  EXPECT_FAILS(sized("100000000000"), kResourceExhausted, "tensor_bytes");
}

template <typename T>
std::string AsText(const std::vector<T>& values) {
  const Array array = OrThrow(Array::CopyOf<T>(values, {std::ssize(values)}));
  proto::TensorProto message;
  ArrayToProto(array, message);
  std::string text = OrThrow(SerializeMessage(message, Encoding::kText));
  EXPECT_TRUE(SameBits(
      OrThrow(ArrayFromProto(FromText<proto::TensorProto>(text))), array))
      << text;
  return text;
}

TEST(TensorProtoTest, TextKeepsEveryBit) {
  using Limits = std::numeric_limits<float>;
  for (const float value :
       {0.1F, -0.0F, 7.038531e-26F, Limits::max(), Limits::lowest(),
        Limits::denorm_min(), -Limits::infinity(),
        std::bit_cast<float>(0xFFC12345U)}) {
    AsText<float>({value});
    AsText<float>({0, value});
    AsText<std::complex<float>>({{1, value}});
  }
  AsText<double>({0.1 + 0.2});
  AsText<std::string>({"", {"\0\xFF\"\n", 4}});
  AsText<float>({});
  EXPECT_THAT(AsText(std::vector<float>(1000, 1.5F)),
              HasSubstr("float_val: 1.5"));
}

TEST(AttrProtoTest, EveryKindRoundTrips) {
  using Kind = AttrValue::Kind;
  const std::vector<std::pair<std::string_view, Kind>> cases = {
      {"s: ''", Kind::kString},
      {"i: 0", Kind::kInt},
      {"f: -0.0", Kind::kFloat},
      {"b: false", Kind::kBool},
      {"type: DT_QINT8_REF", Kind::kType},
      {"type: 77", Kind::kType},
      {"shape {}", Kind::kShape},
      {"shape { unknown_rank: true }", Kind::kShape},
      {"tensor { dtype: DT_INT32 tensor_shape {} int_val: 3 }", Kind::kTensor},
      {"func { name: 'f' attr { key: 'T' value { placeholder: 'U' } } }",
       Kind::kFunction},
      {"placeholder: 'T'", Kind::kPlaceholder},
      {"list {}", Kind::kIntList},
      {"list { s: ['a', ''] }", Kind::kStringList},
      {"list { i: [1, -2] }", Kind::kIntList},
      {"list { f: 1.5 }", Kind::kFloatList},
      {"list { b: [true, false] }", Kind::kBoolList},
      {"list { type: DT_HALF }", Kind::kTypeList},
      {"list { shape { dim { size: -1 } } shape {} }", Kind::kShapeList},
      {"list { tensor { dtype: DT_BOOL tensor_shape {} bool_val: true } }",
       Kind::kTensorList},
      {"list { func { name: 'f' } }", Kind::kFunctionList},
      {"", Kind::kOpaque},
      {"list { i: 1 s: 'mixed' }", Kind::kOpaque},
      {"shape { dim { size: -5 } }", Kind::kOpaque},
      {"tensor { dtype: DT_VARIANT variant_val { type_name: 'v' } }",
       Kind::kOpaque},
  };
  for (const auto& [text, kind] : cases) {
    const auto node = FromText<proto::NodeDef>("attr { key: 'a' value {" +
                                               std::string(text) + "} }");
    const AttrMap attrs = AttrsFromProto(node.attr());
    EXPECT_EQ(attrs.Find("a")->kind(), kind) << text;
    proto::NodeDef copy;
    AttrsToProto(attrs, *copy.mutable_attr());
    EXPECT_EQ(copy.SerializeAsString(), node.SerializeAsString()) << text;
  }
}

TEST(AttrProtoTest, TheLaterOfTwoEntriesCounts) {
  const auto node = FromText<proto::NodeDef>(
      "attr { key: 'b' value { i: 1 } } attr { key: 'a' value { i: 2 } }"
      "attr { key: 'b' value { i: 3 } }");
  EXPECT_TRUE(AttrsFromProto(node.attr()) == (AttrMap{{"a", 2}, {"b", 3}}));
}

TEST(SignatureProtoTest, EveryOpRoundTrips) {
  ASSERT_FALSE(OpRegistry::Global().records().empty());
  for (const OpRecord* record : OpRegistry::Global().records()) {
    proto::OpDef first;
    SignatureToProto(record->signature, first);
    proto::OpDef second;
    SignatureToProto(OrThrow(SignatureFromProto(first)), second);
    EXPECT_EQ(first.SerializeAsString(), second.SerializeAsString())
        << record->name();
  }
}

TEST(SignatureProtoTest, RefusesArgumentsWithoutATrueType) {
  const auto read = [](std::string_view text) {
    return SignatureFromProto(FromText<proto::OpDef>(text));
  };
  EXPECT_FAILS(read("input_arg { name: 'x' }"), kInvalidArgument, "no type");
  EXPECT_FAILS(read("input_arg { name: 'x' type_attr: 'T' }"
                    "attr { name: 'T' type: 'int' }"),
               kInvalidArgument, "type attribute 'T'");
  EXPECT_FAILS(read("attr { name: 'T' type: 'set' }"), kInvalidArgument,
               "'set'");
}

}  // namespace
}  // namespace unified
