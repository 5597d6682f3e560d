#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "tests/ops/op_case.h"
#include "tests/ops/raw_model.h"
#include "unified_api/runtime.h"

namespace unified {
namespace {

using Tensors = std::vector<Tensor>;
using Types = std::vector<DType>;
using Shapes = std::vector<Shape>;
using Keys = std::vector<std::string>;
using std::string_literals::operator""s;

// A field of under 128 bytes.
std::string Field(int number, const std::string& bytes) {
  return std::string{static_cast<char>(8 * number + 2),
                     static_cast<char>(bytes.size())} +
         bytes;
}

// Features. Each byte of `packed` is a number.
std::string Text(const std::string& text) { return Field(1, Field(1, text)); }
std::string NumberList(const std::string& packed) {
  return Field(3, Field(1, packed));
}
std::string OneAndAHalf() { return Field(2, "\x0d\0\0\xc0\x3f"s); }

// Messages with one key, which merge when they are concatenated.
std::string With(const std::string& key, const std::string& feature) {
  return Field(1, Field(1, Field(1, key) + Field(2, feature)));
}
std::string WithSteps(const std::string& key, const std::string& first,
                      const std::string& second) {
  return Field(2, Field(1, Field(1, key) +
                               Field(2, Field(1, first) + Field(1, second))));
}

Tensor Batch() {
  return Constant({With("ids", NumberList("\7")) + With("x", OneAndAHalf()) +
                       With("ids", NumberList("\1\2")),
                   With("word", Text("hi")) + With("ids", NumberList("\3"))});
}

// ParseExample of one dense feature.
RawModel Dense(const Shape& shape) {
  return {"ParseExample",
          {{"sparse_types", Types()}, {"dense_shapes", Shapes{shape}}},
          {kOne, kOne, 0, 1, 1}};
}

OP_CASE(ParseExample, FillsDefaultsAndPads) {
  Given({Batch(), NoStrings(), Constant("x"), Constant({-1.0})}, Dense({1}))
      .Gives({{1.5}, {-1.0}});
  Given({Batch(), NoStrings(), Constant("ids"), Longs(-1)}, Dense({kAny}))
      .Gives(Longs({{1, 2}, {3, -1}}));
  Given({NoStrings(), NoStrings(), Constant("ids"), Longs(-1)}, Dense({kAny}))
      .Gives(Counting({0, 0}, kInt64));
}

OP_CASE(ParseExample, NamesTheFeatureAndTheExample) {
  const Tensor names = Constant({"first", "second"});
  Given({Batch(), names, Constant("word"), NoStrings()}, Dense({}))
      .Fails({"feature 'word' of example 0 ('first') is missing"});
  Given({Batch(), names, Constant("word"), Longs(0)}, Dense({}))
      .Fails({"example 1", "holds string, but int64"});
  Given({Batch(), names, Constant("ids"), Longs(0)}, Dense({}))
      .Fails({"2 values for the shape []"});
  Given({Batch(), names, Constant("ids"), Longs(0)}, Dense({kAny, 2}))
      .Fails({"1 value", "rows of shape [2]"});
  Given({Batch(), names, Constant("ids"), Longs({0})}, Dense({}))
      .Fails({"default", "has shape [1]"});
  Given({Constant({"{\"x\": 1}"}), NoStrings(), Constant("x"), Longs(0)},
        Dense({}))
      .Fails({"example 0 is not a serialized Example"});
}

OP_CASE(ParseExampleV2, GivesSparseAndRaggedFeatures) {
  const RawModel parse = {"ParseExampleV2",
                          {{"num_sparse", 1},
                           {"sparse_types", Types{kInt64}},
                           {"dense_shapes", Shapes()},
                           {"ragged_value_types", Types{kString}},
                           {"ragged_split_types", Types{kInt32}}},
                          {kOne, kOne, kOne, kOne, kOne, 0}};
  const auto inputs = [](const Tensor& serialized, const Literal& sparse_keys) {
    return Tensors{serialized, NoStrings(), Constant(sparse_keys), NoStrings(),
                   Constant({"word"})};
  };
  Given(inputs(Batch(), {"ids"}), parse)
      .GivesAll({Longs({{0, 0}, {0, 1}, {1, 0}}), Longs({1, 2, 3}),
                 Longs({2, 2}), Constant({"hi"}), Constant({0, 0, 1})});
  Given(inputs(Constant(With("ids", NumberList("\5\6"))), {"ids"}), parse)
      .GivesAll({Longs({{0}, {1}}), Longs({5, 6}), Longs({2}), NoStrings(),
                 Constant({0, 0})});
  Given(inputs(Batch(), {"ids", "more"}), parse)
      .Fails({"sparse keys stands for 2 features"});
}

OP_CASE(ParseSingleExample, HasNoBatchAxis) {
  const RawModel parse = {"ParseSingleExample",
                          {{"num_sparse", 0},
                           {"sparse_keys", Keys()},
                           {"dense_keys", Keys{"ids"}},
                           {"sparse_types", Types()},
                           {"dense_shapes", Shapes{{1, 2}}}},
                          {kOne, 1}};
  Given({Constant(With("ids", NumberList("\5\6"))), Counting({0}, kInt64)},
        parse)
      .Gives(Longs({{5, 6}}));
}

std::string Sequence() {
  return With("x", OneAndAHalf()) +
         WithSteps("ids", NumberList("\1"), NumberList("\2")) +
         WithSteps("more", "", NumberList("\3\4"));
}

OP_CASE(ParseSequenceExample, PadsStepsAndGivesLengths) {
  RawModel parse = {"ParseSequenceExample",
                    {{"feature_list_dense_missing_assumed_empty", Keys{"ids"}},
                     {"context_sparse_keys", Keys()},
                     {"context_dense_keys", Keys()},
                     {"feature_list_sparse_keys", Keys()},
                     {"feature_list_dense_keys", Keys{"ids"}},
                     {"Nfeature_list_dense", 1},
                     {"feature_list_dense_types", Types{kInt64}},
                     {"feature_list_dense_shapes", Shapes{Shape()}}},
                    {kOne, kOne, 0}};
  const Tensors inputs = {Constant({"", Sequence()}), NoStrings()};
  Given(inputs, parse).GivesAll({Longs({{0, 0}, {1, 2}}), Longs({0, 2})});
  parse.attrs.Set("feature_list_dense_missing_assumed_empty", Keys());
  Given(inputs, parse).Fails({"feature list 'ids' of example 0 is missing"});
}

RawModel RaggedSequences() {
  return {"ParseSequenceExampleV2",
          {{"context_dense_shapes", Shapes{Shape()}},
           {"feature_list_ragged_value_types", Types{kInt64}},
           {"feature_list_ragged_split_types", Types{kInt64}}},
          {kOne, kOne, kOne, kOne, kOne, kOne, kOne, kOne, kOne, 1}};
}

Tensors RaggedInputs(const Tensor& serialized) {
  const Tensor none = NoStrings();
  return {serialized,
          none,
          none,
          Constant({"x"}),
          none,
          none,
          none,
          Constant({"more"}),
          Counting({0}, kBool),
          Constant(0.0)};
}

OP_CASE(ParseSequenceExampleV2, GivesNestedSplits) {
  Given(RaggedInputs(Constant({Sequence(), ""})), RaggedSequences())
      .GivesAll({Constant({1.5, 0.0}), Longs({3, 4}), Longs({0, 2, 2}),
                 Longs({0, 0, 2})});
}

OP_CASE(ParseSingleSequenceExample, GivesSparseSteps) {
  const RawModel parse = {"ParseSingleSequenceExample",
                          {{"feature_list_sparse_types", Types{kInt64}}},
                          {kOne, kOne, 0, 0, 1, 0, 0}};
  Given({Constant(Sequence()), NoStrings(), Constant("more"), Constant("name")},
        parse)
      .GivesAll({Longs({{1, 0}, {1, 1}}), Longs({3, 4}), Longs({2, 2})});
}

TEST(Examples, WithAnyDamagedByteAreReadOrRefused) {
  const Runtime runtime;
  const std::string whole = Sequence();
  int refused = 0;
  for (size_t i = 0; i < whole.size(); ++i) {
    for (const char byte : "\x01\x08\x0d\x12\x7f\xff") {
      std::string damaged = whole;
      damaged[i] = byte;
      const absl::Status status =
          Try([&] { RaggedSequences()(RaggedInputs(Constant({damaged}))); });
      EXPECT_TRUE(status.ok() || absl::IsInvalidArgument(status)) << status;
      refused += status.ok() ? 0 : 1;
    }
  }
  EXPECT_GT(refused, std::ssize(whole));
}

}  // namespace
}  // namespace unified
