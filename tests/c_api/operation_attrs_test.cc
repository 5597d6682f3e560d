#include <array>
#include <string>
#include <vector>

#include "tests/c_api/graph_fixture.h"

namespace unified::client {
namespace {

using ::testing::ElementsAre;
using ::testing::IsSupersetOf;

// Every op takes attributes whose names begin with an underscore.
class AttrTest : public GraphTest {
 protected:
  void FinishNode() { oper = Finish(description).oper; }

  // is_list, type, and the two sizes.
  std::vector<int64_t> Metadata(const char* name) {
    const TF_AttrMetadata metadata =
        TF_OperationGetAttrMetadata(oper, name, status);
    EXPECT_TRUE(StatusIs(TF_OK));
    return {metadata.is_list, metadata.type, metadata.list_size,
            metadata.total_size};
  }

  std::string ValueProto(const char* name) {
    TF_Buffer* buffer = NewBuffer();
    TF_OperationGetAttrValueProto(oper, name, buffer, status);
    return BytesOf(buffer);
  }

  std::vector<std::string> Strings(const char* name, size_t storage_size) {
    std::array<void*, 2> values{};
    std::array<size_t, 2> lengths{};
    std::vector<char> storage(storage_size);
    TF_OperationGetAttrStringList(oper, name, values.data(), lengths.data(), 2,
                                  storage.data(), storage_size, status);
    if (!StatusIs(TF_OK)) return {};
    return {{static_cast<char*>(values[0]), lengths[0]},
            {static_cast<char*>(values[1]), lengths[1]}};
  }

  TF_OperationDescription* description = Describe("NoOp", "n");
  TF_Operation* oper = nullptr;
};

TEST_F(AttrTest, Numbers) {
  TF_SetAttrInt(description, "_int", int64_t{1} << 40);
  TF_SetAttrFloat(description, "_float", 2.5F);
  TF_SetAttrBool(description, "_bool", 7);
  TF_SetAttrType(description, "_type", TF_QINT8);
  FinishNode();

  int64_t integer = 0;
  float real = 0;
  unsigned char flag = 0;
  TF_DataType type = TF_FLOAT;
  EXPECT_C_OK(TF_OperationGetAttrInt(oper, "_int", &integer, status));
  TF_OperationGetAttrFloat(oper, "_float", &real, status);
  TF_OperationGetAttrBool(oper, "_bool", &flag, status);
  TF_OperationGetAttrType(oper, "_type", &type, status);
  EXPECT_EQ(integer, int64_t{1} << 40);
  EXPECT_EQ(real, 2.5F);
  EXPECT_EQ(flag, 1);
  EXPECT_EQ(type, TF_QINT8);
  EXPECT_THAT(Metadata("_float"), ElementsAre(0, TF_ATTR_FLOAT, -1, -1));

  EXPECT_C_INVALID("float, not int",
                   TF_OperationGetAttrInt(oper, "_float", &integer, status));
  EXPECT_C_FAILS(TF_NOT_FOUND, "_none",
                 TF_OperationGetAttrInt(oper, "_none", &integer, status));
  EXPECT_C_INVALID("_none", TF_OperationGetAttrMetadata(oper, "_none", status));
}

TEST_F(AttrTest, ListsOfNumbers) {
  TF_SetAttrIntList(description, "_int", std::array<int64_t, 3>{4, 5, 6}.data(),
                    3);
  TF_SetAttrFloatList(description, "_float", std::array{0.5F}.data(), 1);
  TF_SetAttrBoolList(description, "_bool",
                     std::array<unsigned char, 2>{0, 9}.data(), 2);
  TF_SetAttrTypeList(description, "_type", std::array{TF_HALF}.data(), 1);
  FinishNode();

  std::array<int64_t, 3> integers{};
  std::array<float, 2> reals{};
  std::array<unsigned char, 2> flags{};
  TF_DataType type = TF_FLOAT;
  EXPECT_C_OK(
      TF_OperationGetAttrIntList(oper, "_int", integers.data(), 2, status));
  TF_OperationGetAttrFloatList(oper, "_float", reals.data(), 2, status);
  TF_OperationGetAttrBoolList(oper, "_bool", flags.data(), 2, status);
  TF_OperationGetAttrTypeList(oper, "_type", &type, 1, status);
  EXPECT_THAT(integers, ElementsAre(4, 5, 0));
  EXPECT_THAT(reals, ElementsAre(0.5F, 0));
  EXPECT_THAT(flags, ElementsAre(0, 1));
  EXPECT_EQ(type, TF_HALF);
  EXPECT_THAT(Metadata("_int"), ElementsAre(1, TF_ATTR_INT, 3, -1));
  EXPECT_C_INVALID("", TF_OperationGetAttrIntList(oper, "_none",
                                                  integers.data(), 2, status));
}

TEST_F(AttrTest, Strings) {
  using namespace std::string_literals;
  TF_SetAttrString(description, "_one", "a\0bc", 4);
  TF_SetAttrStringList(description, "_two",
                       std::array<const void*, 2>{"red", "green"}.data(),
                       std::array<size_t, 2>{3, 5}.data(), 2);
  FinishNode();

  std::string text = "....";
  EXPECT_C_OK(TF_OperationGetAttrString(oper, "_one", text.data(), 3, status));
  EXPECT_EQ(text, "a\0b."s);
  EXPECT_THAT(Metadata("_one"), ElementsAre(0, TF_ATTR_STRING, -1, 4));
  EXPECT_THAT(Metadata("_two"), ElementsAre(1, TF_ATTR_STRING, 2, 8));
  EXPECT_THAT(Strings("_two", 8), ElementsAre("red", "green"));
  EXPECT_C_INVALID("storage", Strings("_two", 7));
  EXPECT_C_INVALID("", Strings("_one", 8));
}

TEST_F(AttrTest, Shapes) {
  const std::array<int64_t, 2> given = {-1, 3};
  TF_SetAttrShape(description, "_one", given.data(), 2);
  TF_SetAttrShape(description, "_unknown", nullptr, -1);
  TF_SetAttrShapeList(
      description, "_two",
      std::array<const int64_t*, 2>{nullptr, given.data()}.data(),
      std::array{-1, 2}.data(), 2);
  FinishNode();

  std::array<int64_t, 2> storage{};
  EXPECT_C_OK(
      TF_OperationGetAttrShape(oper, "_one", storage.data(), 2, status));
  EXPECT_EQ(storage, given);
  EXPECT_THAT(Metadata("_one"), ElementsAre(0, TF_ATTR_SHAPE, -1, 2));
  EXPECT_THAT(Metadata("_unknown"), ElementsAre(0, TF_ATTR_SHAPE, -1, -1));
  EXPECT_THAT(Metadata("_two"), ElementsAre(1, TF_ATTR_SHAPE, 2, 2));

  storage = {};
  std::array<int64_t*, 2> dims{};
  std::array<int, 2> ranks{};
  const auto read = [&](int storage_size) {
    TF_OperationGetAttrShapeList(oper, "_two", dims.data(), ranks.data(), 2,
                                 storage.data(), storage_size, status);
  };
  EXPECT_C_INVALID("storage", read(1));
  EXPECT_C_OK(read(2));
  EXPECT_THAT(ranks, ElementsAre(-1, 2));
  EXPECT_EQ(dims[1], storage.data());
  EXPECT_EQ(storage, given);
}

TEST_F(AttrTest, ShapesAsMessages) {
  const std::string shape = Field(2, Field(1, 5));
  const void* bytes = shape.data();
  const size_t length = shape.size();
  EXPECT_C_OK(
      TF_SetAttrTensorShapeProto(description, "_one", bytes, length, status));
  EXPECT_C_OK(TF_SetAttrTensorShapeProtoList(description, "_list", &bytes,
                                             &length, 1, status));
  EXPECT_C_INVALID(
      "", TF_SetAttrTensorShapeProto(description, "_bad", "\xff", 1, status));
  FinishNode();

  TF_Buffer* buffer = NewBuffer();
  TF_OperationGetAttrTensorShapeProto(oper, "_one", buffer, status);
  EXPECT_EQ(BytesOf(buffer), shape);
  buffer = nullptr;
  TF_OperationGetAttrTensorShapeProtoList(oper, "_list", &buffer, 1, status);
  EXPECT_EQ(BytesOf(Keep(buffer, TF_DeleteBuffer)), shape);
}

TEST_F(AttrTest, TensorsAreCopiedOnTheWayInAndOut) {
  TF_Tensor* given = Floats({1, 2});
  EXPECT_C_OK(TF_SetAttrTensor(description, "_one", given, status));
  EXPECT_C_OK(TF_SetAttrTensorList(
      description, "_two", std::array{given, Floats({3})}.data(), 2, status));
  *static_cast<float*>(TF_TensorData(given)) = 9;
  FinishNode();

  std::array<TF_Tensor*, 2> read{};
  for (int round = 0; round < 2; ++round) {
    TF_OperationGetAttrTensor(oper, "_one", read.data(), status);
    ASSERT_THAT(FloatsIn(Keep(read[0], TF_DeleteTensor)), ElementsAre(1, 2));
    *static_cast<float*>(TF_TensorData(read[0])) = 9;
  }
  TF_OperationGetAttrTensorList(oper, "_two", read.data(), 2, status);
  EXPECT_THAT(FloatsIn(Keep(read[0], TF_DeleteTensor)), ElementsAre(1, 2));
  EXPECT_THAT(FloatsIn(Keep(read[1], TF_DeleteTensor)), ElementsAre(3));
  EXPECT_THAT(Metadata("_two"), ElementsAre(1, TF_ATTR_TENSOR, 2, -1));
}

TEST_F(AttrTest, AnyKindAsAMessage) {
  const std::string seven = Field(3, 7);
  EXPECT_C_OK(TF_SetAttrValueProto(description, "_int", seven.data(),
                                   seven.size(), status));
  EXPECT_C_INVALID(
      "", TF_SetAttrValueProto(description, "_bad", "\xff", 1, status));
  TF_SetAttrFuncName(description, "_function", "gradient", 4);
  TF_SetAttrPlaceholder(description, "_open", "T");
  FinishNode();

  EXPECT_EQ(ValueProto("_int"), seven);
  EXPECT_EQ(ValueProto("_function"), Field(10, Field(1, "grad")));
  EXPECT_EQ(ValueProto("_open"), Field(9, "T"));
  EXPECT_THAT(Metadata("_function"), ElementsAre(0, TF_ATTR_FUNC, -1, -1));
  EXPECT_THAT(Metadata("_open"), ElementsAre(0, TF_ATTR_PLACEHOLDER, -1, -1));
}

TEST_F(AttrTest, ColocationIsAListOfNames) {
  TF_ColocateWith(description, Input("b").oper);
  TF_ColocateWith(description, Input("a").oper);
  TF_ColocateWith(description, Find("b"));
  FinishNode();
  EXPECT_THAT(Strings("_class", 12), ElementsAre("loc:@a", "loc:@b"));

  description = Describe("NoOp", "replaced");
  TF_ColocateWith(description, Find("b"));
  TF_SetAttrStringList(description, "_class", nullptr, nullptr, 0);
  FinishNode();
  EXPECT_EQ(TF_OperationGetNumAttrs(oper), 0);
}

TEST_F(AttrTest, DefaultsAndInferredOnesAreListed) {
  FinishNode();
  const TF_Output x = Input("x");
  oper = Op("MatMul", "y", {x, x}).oper;
  const int count = TF_OperationGetNumAttrs(oper);
  std::vector<std::string> names;
  for (int i = 0; i < count; ++i) {
    names.emplace_back(TF_OperationGetAttrNameLength(oper, i), '?');
    TF_OperationGetAttrName(oper, i, names.back().data(), status);
  }
  EXPECT_THAT(names, IsSupersetOf({"T", "transpose_a", "transpose_b"}));
  EXPECT_EQ(TF_OperationGetAttrNameLength(oper, count), -1);
  EXPECT_C_FAILS(TF_OUT_OF_RANGE, "",
                 TF_OperationGetAttrName(oper, count, names[0].data(), status));

  oper = Op("Squeeze", "z", {x}).oper;
  EXPECT_THAT(Metadata("squeeze_dims"), ElementsAre(1, TF_ATTR_INT, 0, -1));
  EXPECT_C_OK(
      TF_OperationGetAttrIntList(oper, "squeeze_dims", nullptr, 0, status));
}

// TensorFlow leaves these undefined.
using AttrMisuseTest = AttrTest;

TEST_F(AttrMisuseTest, NullsAndBadCountsGiveAStatus) {
  EXPECT_C_INVALID("", TF_SetAttrTensor(description, "_t", nullptr, status));
  TF_SetAttrIntList(description, "_list", nullptr, 2);
  EXPECT_C_INVALID("'_list'", FinishNode());
  description = Describe("NoOp", "n");
  TF_SetAttrInt(description, nullptr, 1);
  EXPECT_C_INVALID("attr_name", FinishNode());

  oper = Input("x", {2}).oper;
  TF_DataType type = TF_FLOAT;
  EXPECT_C_INVALID("",
                   TF_OperationGetAttrType(nullptr, "dtype", &type, status));
  EXPECT_C_INVALID("", TF_OperationGetAttrType(oper, nullptr, &type, status));
  EXPECT_C_INVALID("", TF_OperationGetAttrType(oper, "dtype", nullptr, status));
  EXPECT_C_INVALID("",
                   TF_OperationGetAttrShape(oper, "shape", nullptr, 1, status));
  EXPECT_C_INVALID("list(type)", TF_OperationGetAttrTypeList(oper, "dtype",
                                                             &type, 1, status));
}

}  // namespace
}  // namespace unified::client
