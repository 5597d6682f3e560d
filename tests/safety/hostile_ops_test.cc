// Ops whose few bytes of input ask for endless memory or time.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "gtest/gtest.h"
#include "tests/support/matchers.h"
#include "tests/support/tensors.h"
#include "unified_api/attr.h"
#include "unified_api/autodiff.h"
#include "unified_api/error.h"
#include "unified_api/ops.h"
#include "unified_api/outputs.h"
#include "unified_api/raw_op.h"
#include "unified_api/runtime.h"
#include "unified_api/tensor.h"
#include "unified_api/trace.h"

namespace unified {
namespace {

class HostileOps : public ::testing::Test {
 protected:
  static constexpr int64_t kHuge = int64_t{1} << 40;

  static Outputs Op(std::string_view type, const std::vector<Tensor>& inputs,
                    const AttrMap& attrs = {}) {
    RawOp op(type);
    for (const Tensor& input : inputs) op.Input(input);
    for (const auto& [name, value] : attrs) op.Attr(name, value);
    return op.RunAll();
  }

  // `what` names that which would not fit.
  static void ExpectNoRoom(std::string_view what, std::string_view type,
                           const std::vector<Tensor>& inputs,
                           const AttrMap& attrs = {}) {
    EXPECT_TRUE(FailsWith(Try([&] { Op(type, inputs, attrs); }),
                          absl::StatusCode::kResourceExhausted,
                          {type, what, "over the limit"}));
  }

  static Tensor Int64s(const Literal& values) {
    return Constant(values, kInt64);
  }
  static Tensor Texts(int count, const std::string& text) {
    return FromSpan(std::vector<std::string>(count, text));
  }

  const std::string long_text_ = std::string(100'000, 'x');
  const Runtime runtime_{
      {.limits = {.tensor_bytes = 1 << 20, .memory_bytes = 64 << 20}}};
};

TEST_F(HostileOps, EmptyTensorsDoNotSizeAKernelsVectors) {
  const Tensor no_indices = Counting({kHuge, 0}, kInt64);

  const Tensor no_values = Counting({0}, kFloat);
  const Tensor rows = Counting({kHuge, 0}, kFloat);

  ExpectNoRoom(
      "the rows of the items", "RaggedTensorToTensor",
      {Int64s(-1), rows, Constant(0.0), Int64s({0, kHuge})},
      {{"row_partition_types", std::vector<std::string>{"ROW_SPLITS"}}});
  ExpectNoRoom("the picked rows", "RaggedGather",
               {Int64s({0, kHuge}), rows, Constant({0})},
               {{"OUTPUT_RAGGED_RANK", 1}});
  ExpectNoRoom("the row splits", "RaggedGather",
               {Int64s({0}), no_values, no_indices},
               {{"OUTPUT_RAGGED_RANK", 2}});
  ExpectNoRoom("the rows of a column", "SparseCrossV2",
               {no_indices, Constant("_")},
               {{"N", 0}, {"sparse_types", std::vector<DType>()}});
}

TEST_F(HostileOps, NumbersDoNotSizeAKernelsVectors) {
  ExpectNoRoom(
      "working memory", "RaggedTensorToTensor",
      {Int64s({-1, kHuge}), Constant({1.0}), Constant(0.0), Int64s({0, 1})},
      {{"row_partition_types", std::vector<std::string>{"ROW_SPLITS"}}});
  ExpectNoRoom(
      "the rows of a column", "SparseCrossV2",
      {Int64s({{0, 0}}), Int64s({1}), Int64s({kHuge, 1}), Constant("_")},
      {{"N", 1}, {"sparse_types", std::vector{kInt64}}});
}

TEST_F(HostileOps, EmptyTuplesTakeNoTime) {
  const std::vector<Tensor> inputs = {Counting({kHuge, 0}), Counting({0}),
                                      Constant(7), Constant(0)};
  EXPECT_TRUE(Identical(
      Op("SparseToDense", inputs, {{"validate_indices", false}}), Constant(7)));
  EXPECT_THROWS(Op("SparseToDense", inputs), kInvalidArgument, "is repeated");
}

TEST_F(HostileOps, PlansAreNotUnrolledBeyondTheMemory) {
  constexpr int kTurns = 1 << 16;
  const Tensor column = Noise({1, kTurns, 1, 1});
  const std::vector<int64_t> ones = {1, 1, 1, 1};
  ExpectNoRoom("a plan of", "ResizeArea", {column, Constant({1, 1})});
  ExpectNoRoom("a plan of", "Dilation2D", {column, Noise({kTurns, 1, 1})},
               {{"strides", ones}, {"rates", ones}, {"padding", "VALID"}});
  const Tensor state = Noise({1, 1});
  const Tensor peephole = Noise({1});
  ExpectNoRoom("a plan of", "BlockLSTM",
               {Int64s(kTurns), Noise({kTurns, 1, 0}), state, state,
                Noise({1, 4}), peephole, peephole, peephole, Noise({4})});
  ExpectNoRoom("4194304 outputs", "Split", {Constant(0), Noise({0})},
               {{"num_split", 1 << 22}});
}

TEST_F(HostileOps, TextIsRefusedBeforeItIsWritten) {
  constexpr std::string_view kText = "the text of the result";
  constexpr int kMany = 20'000;
  const Tensor letters = Texts(kMany, "a");
  const Tensor text = Constant(long_text_);
  const AttrMap separator = {{"separator", long_text_}};
  ExpectNoRoom(kText, "ReduceJoin", {letters, Constant(0)}, separator);
  ExpectNoRoom(kText, "UnsortedSegmentJoin",
               {letters, Counting({kMany}), Constant(kMany)}, separator);
  ExpectNoRoom(kText, "StringJoin", {letters, text});
  ExpectNoRoom(kText, "RegexReplace", {text, Constant("x"), text});
  ExpectNoRoom(kText, "AsString", {Counting({kMany})}, {{"width", 1 << 20}});
  ExpectNoRoom(kText, "DecodeCSV", {Texts(kMany, "a"), text},
               {{"na_value", "a"}});
  ExpectNoRoom(kText, "SparseFillEmptyRows",
               {Counting({0, 1}, kInt64), Texts(0, ""), Int64s({kMany}), text});
  ExpectNoRoom(kText, "SparseCrossV2",
               {Counting({1, 100}, kInt64), Counting({1, 100}, kInt64), text},
               {{"N", 0}, {"sparse_types", std::vector<DType>()}});
  ExpectNoRoom(kText, "StringNGrams", {letters, Int64s({0, kMany})},
               {{"separator", ""},
                {"ngram_widths", std::vector<int64_t>{1000}},
                {"left_pad", long_text_},
                {"right_pad", ""},
                {"pad_width", -1},
                {"preserve_short_sequences", false}});
  ExpectNoRoom("the formatted text", "StringFormat", std::vector(20, text),
               {{"template", std::string(20, '%')}, {"placeholder", "%"}});
}

TEST_F(HostileOps, ALongRewriteOfFewMatchesFits) {
  EXPECT_TRUE(Identical(
      Op("RegexReplace",
         {Constant(long_text_ + "y"), Constant("y"), Constant(long_text_)}),
      Constant(long_text_ + long_text_)));
}

TEST_F(HostileOps, AnAssertionsMessageStaysShort) {
  std::vector<Tensor> inputs(1000, Constant(long_text_));
  inputs[0] = Constant(false);
  const absl::Status status = Try([&] { Op("Assert", inputs); });
  EXPECT_FAILS(status, kInvalidArgument, "assertion failed", "[...]");
  EXPECT_LT(status.message().size(), 2 << 20);
}

TEST_F(HostileOps, GradientsTakeKnownSizesBeyondInt32) {
  const Tensor x = Zeros(Int64s({0, kHuge}));
  const auto slope = [&](const Tensor& y) {
    const auto angle = [&](const Tensor& at) { return Atan2(at, y); };
    return Vjp(angle, x).second(x);
  };
  const Function traced = Trace("slope", slope, {{kFloat, Shape::Unknown()}});
  EXPECT_IDENTICAL(slope(Ones({1})), x);
  EXPECT_IDENTICAL(traced(Ones({1})), x);
}

TEST_F(HostileOps, AChainOfGradientArraysIsFreedWithoutRecursion) {
  const Outputs first = Op("TensorArrayV3", {Constant(0)}, {{"dtype", kFloat}});
  Tensor last = first[0];
  for (int i = 0; i < 20'000; ++i) {
    last = Op("TensorArrayGradV3", {last, first[1]}, {{"source", ""}})[0];
  }
  EXPECT_TRUE(
      Identical(Op("TensorArraySizeV3", {last, first[1]}), Constant(0)));
}

}  // namespace
}  // namespace unified
