// Files that declare far more than they hold, and graphs too large for a file.

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "core/monitoring/tallies.h"
#include "tests/formats/scratch.h"
#include "tests/safety/greedy_graphs.h"
#include "tests/safety/zip_bomb.h"
#include "tests/support/matchers.h"
#include "unified_api/unified_api.h"

namespace unified {
namespace {

class GreedyFilesTest : public ::testing::Test {
 protected:
  int64_t AddedBytes() const { return Tallies::LiveBytes() - bytes_at_start_; }

  const Runtime runtime_;
  const Scratch scratch_;
  const int64_t bytes_at_start_ = Tallies::LiveBytes();
};

TEST_F(GreedyFilesTest, ATerabyteConstantIsRefused) {
  EXPECT_THROWS(Function::FromGraphDef(greedy::TerabyteConstant())(),
                kResourceExhausted, "float32[274877906944]", "tensor_bytes=");
}

TEST_F(GreedyFilesTest, RepeatedConstantsTakeNoMemoryUntilTheyRun) {
  const Runtime runtime({.limits = {.memory_bytes = 1 << 30}});
  const Function f =
      Function::FromGraphDef(greedy::RepeatedConstants(25'000'000, 100));
  const std::string bytes = f.ToGraphDef();
  EXPECT_LT(bytes.size(), 20'000);
  EXPECT_EQ(Function::FromGraphDef(bytes).ToGraphDef(), bytes);
  EXPECT_THAT(f.ToDot(), ::testing::HasSubstr("25000000"));
  Save(scratch_.Path("model"), {{"serving_default", f}});
  const SavedModel model = Load(scratch_.Path("model"));
  EXPECT_THROWS(model.signature()(), kResourceExhausted, "its constants",
                "memory_bytes=");
  EXPECT_LT(AddedBytes(), 1 << 20);
}

TEST_F(GreedyFilesTest, TheLastValueRepeats) {
  const auto constant = [](const std::string& dtype,
                           const std::string& values) {
    return Function::FromGraphDef(
        "node " +
        greedy::Op(
            "y", "Const", {},
            greedy::Attr("dtype", "type: " + dtype) +
                greedy::Attr("value",
                             "tensor { dtype: " + dtype +
                                 " tensor_shape { dim { size: 9001 } } " +
                                 values + " }")));
  };
  std::vector<double> numbers(9001, 7);
  numbers[0] = 5;
  const Function doubles = constant("DT_DOUBLE", "double_val: [5, 7]");
  for (int round = 0; round < 2; ++round) {
    const Tensor copy = Function::FromGraphDef(doubles.ToGraphDef())();
    EXPECT_EQ(copy.ToVector<double>(), numbers);
    EXPECT_IDENTICAL(doubles(), copy);
  }
  EXPECT_IDENTICAL(constant("DT_INT32", "")(), Zeros({9001}, kInt32));
  const std::string text(200, 'a');
  EXPECT_IDENTICAL(constant("DT_STRING", "string_val: '" + text + "'")(),
                   Fill({9001}, Constant(text)));
  const Runtime strict({.limits = {.tensor_bytes = 1 << 20}});
  EXPECT_THROWS(constant("DT_STRING", "string_val: '" + text + "'")(),
                kResourceExhausted, "tensor_bytes");
}

TEST_F(GreedyFilesTest, AZipBombIsRefused) {
  EXPECT_FAILS(LoadNpz(scratch_.Write("bomb.npz", greedy::NpzOfZeros(4000))),
               kResourceExhausted, "zip bomb", "tensor_bytes=");
  EXPECT_FAILS(
      LoadNpz(scratch_.Write("liar.npz", greedy::NpzOfZeros(4000, 1000))),
      kInvalidArgument, "'x.npy'");
}

TEST_F(GreedyFilesTest, HigherLimitsAdmitAnArchiveOfZeros) {
  const std::string path = scratch_.Write("zeros.npz", greedy::NpzOfZeros(33));
  EXPECT_FAILS(LoadNpz(path), kResourceExhausted, "zip bomb");
  {
    const Runtime generous({.limits = {.tensor_bytes = int64_t{1} << 40}});
    EXPECT_EQ(OrThrow(LoadNpz(path))[0].second.num_elements(), 33 << 20);
  }
  const Runtime small(
      {.limits = {.tensor_bytes = int64_t{1} << 40, .memory_bytes = 50 << 20}});
  EXPECT_FAILS(LoadNpz(path), kResourceExhausted, "memory_bytes=");
}

TEST_F(GreedyFilesTest, ASparseFileIsNotRead) {
  const Runtime small({.limits = {.memory_bytes = 50 << 20}});
  const std::string path = scratch_.Write("holes.npy", "\x93NUMPY");
  std::filesystem::resize_file(path, 100 << 20);
  EXPECT_FAILS(LoadNpy(path), kResourceExhausted, "memory_bytes=");
}

TEST_F(GreedyFilesTest, AModelStartsUnderTheLimitsOfItsLoader) {
  const std::string model =
      "meta_graphs { meta_info_def { tags: 'serve' } graph_def { " +
      greedy::RepeatedConstants(1 << 20, 2) + "node " +
      greedy::Op("init", "PrintV2", {"text"}) + "node " +
      greedy::Op("text", "StringFormat", {"y"}, greedy::Floats("T")) +
      "} collection_def { key: 'legacy_init_op' value { node_list { value: "
      "'init' } } } }";
  const Runtime strict({.limits = {.memory_bytes = 5 << 20}});
  EXPECT_THROWS(LoadFromMemory({{"saved_model.pbtxt", model}}),
                kResourceExhausted, "memory_bytes=5242880");
}

TEST_F(GreedyFilesTest, AnAssetStaysInItsFolder) {
  const std::string outside = scratch_.Write("outside.txt", "outside");
  std::filesystem::create_directories(scratch_.Path("model/assets"));
  scratch_.Write("model/assets/own.txt", "own");
  std::filesystem::create_symlink(outside, scratch_.Path("model/assets/link"));
  const auto read = [&](const std::string& filename) -> Tensor {
    scratch_.Write("model/saved_model.pbtxt", greedy::ModelWithAsset(filename));
    return Load(scratch_.Path("model")).signature()();
  };
  EXPECT_IDENTICAL(read("own.txt"), Constant("own"));
  EXPECT_THROWS(read("../../outside.txt"), kInvalidArgument,
                "not a path below");
  EXPECT_THROWS(read(outside), kInvalidArgument, "not a path below");
  EXPECT_THROWS(read("link"), kPermissionDenied, "leads out of its folder");
}

// Each of its nodes writes the one mebibyte that they share.
Function OverTwoGigabytes() {
  const Array shared = Range(1 << 18).array();
  return Trace("large",
               [&] {
                 std::vector<Tensor> terms;
                 for (int i = 0; i < 2100; ++i) {
                   terms.push_back(RawOp("Const")
                                       .Attr("value", shared)
                                       .Attr("dtype", shared.dtype())
                                       .Run());
                 }
                 return Concat(terms, 0);
               },
               {});
}

TEST_F(GreedyFilesTest, AGraphOverTwoGigabytesIsNotExported) {
  const Function large = OverTwoGigabytes();
  const Function caller =
      Trace("caller", [&]() -> Tensor { return large(); }, {});
  for (const Function& f : {large, caller}) {
    EXPECT_THROWS(f.ToGraphDef(), kInvalidArgument, "GraphDef", "at most 2 GB",
                  "2202009600 bytes", "variables");
    EXPECT_THROWS(f.ToFunctionDef(), kInvalidArgument, "FunctionDef",
                  "at most 2 GB");
    EXPECT_THROWS(f.Save(scratch_.Path("f.pbtxt")), kInvalidArgument,
                  "at most 2 GB");
    EXPECT_THROWS(Save(scratch_.Path("model"), {{"serving_default", f}}),
                  kInvalidArgument, "at most 2 GB");
  }
  EXPECT_EQ(scratch_.CountFiles(), 0);
}

}  // namespace
}  // namespace unified
