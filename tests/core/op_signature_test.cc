#include "core/op_signature.h"

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "core/op_record.h"
#include "core/status.h"
#include "tests/support/matchers.h"

namespace unified {
namespace {

OpSignature Signature(OpBuilder::Specs attrs, OpBuilder::Specs inputs) {
  OpRecord record;
  absl::Status status;
  OpBuilder(record, status).Attrs(attrs).Inputs(inputs);
  EXPECT_OK(status);
  return record.signature;
}

// The completed attributes as text.
absl::StatusOr<std::string> Complete(const OpSignature& signature,
                                     absl::Span<const DType> inputs,
                                     absl::Span<const int> groups = {},
                                     AttrMap attrs = {}) {
  UNIFIED_RETURN_IF_ERROR(CompleteAttrs(signature, inputs, groups, attrs));
  std::vector<std::string> items;
  for (const auto& [name, value] : attrs)
    items.push_back(Cat(name, "=", value));
  return Join(items, " ");
}

TEST(OpRegistry, HoldsOnlyWellFormedRecords) {
  EXPECT_OK(OpRegistry::Global().status());
  for (const OpRecord* record : OpRegistry::Global().records()) {
    EXPECT_TRUE(record->summary.ends_with('.')) << record->name();
  }
}

TEST(OpSignature, FillsDefaultsOfEveryKind) {
  const OpSignature signature =
      Signature({"a: {'x', 'y'} = 'y'", "b: int >= -1 = 3", "c: float = 0.25",
                 "d: bool = true", "e: {integer} = int64", "f: shape = [2, -1]",
                 "g: list(int) = [1, 2]", "h: list(string) = []"},
                {});
  EXPECT_EQ(*Complete(signature, {}),
            "a='y' b=3 c=0.25 d=true e=int64 f=[2,?] g=[1, 2] h=[]");
  EXPECT_FAILS(Complete(signature, {}, {}, {{"a", "z"}}), kInvalidArgument,
               "'z' is not one of x, y");
  EXPECT_FAILS(Complete(signature, {}, {}, {{"b", -2}}), kInvalidArgument,
               "at least -1");
  EXPECT_FAILS(Complete(signature, {}, {}, {{"c", 1}}), kInvalidArgument,
               "kind float, not int");
  EXPECT_FAILS(Complete(signature, {}, {}, {{"e", kFloat}}), kInvalidArgument,
               "float32 is not one of");
  EXPECT_OK(Complete(signature, {}, {}, {{"h", std::vector<float>()}}));
}

TEST(OpSignature, RefusesBadNotation) {
  EXPECT_FAILS(ParseAttrSpec("T"), kInvalidArgument, "kind");
  EXPECT_FAILS(ParseAttrSpec("T: {flaot}"), kInvalidArgument, "kind");
  EXPECT_FAILS(ParseAttrSpec("n: int = many"), kInvalidArgument, "default");
  EXPECT_FAILS(ParseArgSpec("x: T", {}), kInvalidArgument, "type");
  EXPECT_FAILS(ParseArgSpec("x: N * float", {}), kInvalidArgument, "length");
}

TEST(OpSignature, InfersTypesAndLengths) {
  const OpSignature concat =
      Signature({"N: int >= 2", "T: type"}, {"values: N * T", "axis: int32"});
  EXPECT_EQ(*Complete(concat, {kHalf, kHalf, kHalf, kInt32}), "N=3 T=float16");
  EXPECT_FAILS(Complete(concat, {kHalf, kInt32}), kInvalidArgument, "'N'",
               "at least 2");
  EXPECT_FAILS(Complete(concat, {kHalf, kFloat, kInt32}), kInvalidArgument,
               "'values'[1] must be float16");
  EXPECT_FAILS(Complete(concat, {}), kInvalidArgument,
               "at least 1 input (values..., axis), but got 0");
  EXPECT_FAILS(Complete(concat, {kInt32}, {}, {{"N", int64_t{1} << 40}}),
               kInvalidArgument, "length");
}

TEST(OpSignature, TellsTwoListsApart) {
  const OpSignature shared =
      Signature({"N: int", "T: type"}, {"a: N * int32", "b: N * T"});
  EXPECT_EQ(*Complete(shared, {kInt32, kInt32, kBool, kBool}), "N=2 T=bool");
  EXPECT_FAILS(Complete(shared, {kInt32, kInt32, kBool}, {2, 1}),
               kInvalidArgument, "'b' must have 2 items");

  const OpSignature free =
      Signature({"A: list(type)", "B: list(type)"}, {"a: A", "b: B"});
  EXPECT_EQ(*Complete(free, {kInt32, kBool, kFloat}, {1, 2}),
            "A=[int32] B=[bool, float32]");
  EXPECT_FAILS(Complete(free, {kInt32, kBool, kFloat}), kInvalidArgument,
               "'A' must be set");
}

TEST(AttrValue, ComparesByBits) {
  constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
  EXPECT_EQ(AttrValue(kNan), AttrValue(kNan));
  EXPECT_NE(AttrValue(0.0F), AttrValue(-0.0F));
  EXPECT_NE(AttrValue(1), AttrValue(true));
  EXPECT_EQ(AttrValue(std::vector<int64_t>()), AttrValue(std::vector<Shape>()));
  EXPECT_NE(AttrValue(std::vector<bool>{true}),
            AttrValue(std::vector<bool>{false}));
}

}  // namespace
}  // namespace unified
