#include "formats/array_files.h"

#include "formats/file_kind.h"
#include "formats/zip.h"
#include "tests/formats/scratch.h"
#include "tests/support/matchers.h"
#include "unified_api/checkpoint.h"
#include "unified_api/safetensors.h"

namespace unified {
namespace {

using namespace std::string_literals;

std::string Safetensors(const std::string& header, const std::string& data) {
  const uint64_t size = header.size();
  return std::string(reinterpret_cast<const char*>(&size), 8) + header + data;
}

std::string Entry(const std::string& dtype, const std::string& shape,
                  const std::string& offsets) {
  return R"({"data_offsets":)" + offsets + R"(,"dtype":")" + dtype +
         R"(","shape":)" + shape + "}";
}

absl::StatusOr<NamedArrays> Parse(const std::string& bytes) {
  return ParseSafetensors(ByteSource(bytes));
}

TEST(Safetensors, WritesTheWidestFirstAfterAPaddedHeader) {
  const Scratch scratch;
  ASSERT_OK(SaveSafetensors(scratch.Path("f"),
                            {{"a\"", Constant(true).array()},
                             {"b", Constant({1, -2}, kInt16).array()}}));
  std::string header = R"({"a\"":)" + Entry("BOOL", "[]", "[4,5]") +
                       R"(,"b":)" + Entry("I16", "[2]", "[0,4]") + "}";
  header.resize(112, ' ');
  EXPECT_EQ(scratch.Read("f"), Safetensors(header, "\1\0\xfe\xff\1"s));
}

TEST(Safetensors, ReadsAnyOrderAndSkipsMetadata) {
  const NamedArrays arrays = OrThrow(
      Parse(Safetensors(R"({"\u00e9": )" + Entry("BOOL", "[2]", "[0, 2]") +
                            R"(, "__metadata__": {"format": "pt"}, "none":)" +
                            Entry("F64", "[0,3]", "[2,2]") + R"(, "b":)" +
                            Entry("BF16", "[]", "[2,4]") + "}",
                        "\0\7\xc0\x3f"s)));
  ASSERT_EQ(arrays.size(), 3);
  EXPECT_IDENTICAL(Tensor(arrays[0].second), Constant(1.5, kBFloat16));
  EXPECT_EQ(arrays[1].second.shape(), Shape({0, 3}));
  EXPECT_EQ(arrays[2].first, "\xc3\xa9");
  EXPECT_IDENTICAL(Tensor(arrays[2].second), Constant({false, true}));
}

TEST(Safetensors, RefusalsNameTheCause) {
  const auto with = [](const std::string& entry) {
    return Safetensors(R"({"x":)" + entry + "}", "1234");
  };
  const std::string good = Entry("F32", "[]", "[0,4]");
  for (size_t size = 1; size < with(good).size(); ++size) {
    EXPECT_FAILS(Parse(with(good).substr(0, size)), kInvalidArgument,
                 "truncated");
  }
  const std::pair<std::string, std::string> cases[] = {
      {with(good) + "5", "too long"},
      {with(good + ","), "not a JSON object"},
      {with(std::string(100000, '[') + std::string(100000, ']')), "no dtype"},
      {with(good + R"(,"y":)" + good), "starts at 0"},
      {with(Entry("F32", "[2]", "[0,4]")), "float32[2] takes 8 bytes"},
      {with(Entry("F32", "[]", "[4,0]")), "[4, 0]"},
      {with(Entry("F32", "[-1]", "[0,4]")), "whole numbers"},
      {with(Entry("U8", "[1000000000000]", "[0,1000000000000]")), "truncated"},
      {"\xff\xff\xff\xff\0\0\0\0{"s, "the limit"}};
  for (const auto& [bytes, cause] : cases) {
    EXPECT_FAILS(Parse(bytes), kInvalidArgument, cause);
  }
  EXPECT_FAILS(Parse(with(Entry("F8_E4M3", "[4]", "[0,4]"))), kUnimplemented,
               "'x'", "'F8_E4M3'");
}

TEST(Safetensors, RefusesWhatTheFormatCannotHold) {
  const Scratch scratch;
  const Array one = Constant(1).array();
  const std::pair<NamedArrays, std::string> cases[] = {
      {{{"s", Constant("a").array()}}, "'s' is string"},
      {{{"a", one}, {"a", one}}, "two arrays"},
      {{{"__metadata__", one}}, "cannot be named"},
      {{{"\xff", one}}, "UTF-8"}};
  for (const auto& [arrays, cause] : cases) {
    EXPECT_FAILS(SaveSafetensors(scratch.Path("f"), arrays), kInvalidArgument,
                 "cannot write", cause);
  }
  EXPECT_EQ(scratch.CountFiles(), 0);
}

TEST(ArrayFiles, AreWrittenByEndingAndReadByContent) {
  const Scratch scratch;
  const Tensor x = Constant({{1.5, 2.0}});
  for (const char* name : {"a.npy", "a.npz", "a.safetensors", "a.ckpt"}) {
    std::string path = scratch.Path(name);
    ASSERT_OK(SaveArrays(path, {{"x", x.array()}}));
    if (!path.ends_with(".ckpt")) path = scratch.Write("a", scratch.Read(name));
    const NamedArrays arrays = OrThrow(LoadArrays(path));
    ASSERT_EQ(arrays.size(), 1) << name;
    EXPECT_IDENTICAL(Tensor(arrays[0].second), x);
  }
  EXPECT_FAILS(LoadArrays(scratch.Path("b")), kNotFound, "no such file");
  EXPECT_FAILS(SaveArrays(scratch.Path("b.npy"), {}), kInvalidArgument, "one");
  EXPECT_FAILS(SaveArrays(scratch.Path("b.csv"), {}), kInvalidArgument, ".npz");
}

TEST(FileKind, EveryReaderNamesAForeignFile) {
  const Scratch scratch;
  const std::pair<std::string, std::string> cases[] = {
      {"", "it is empty"},
      {"version https://git-lfs.github.com/spec/v1\r\n", "Git LFS pointer"},
      {"\x89HDF\r\n\x1a\n", ".h5"},
      {OrThrow(Zip({{"config.json", "{}"}, {"model.weights.h5", ""}})),
       ".keras"},
      {OrThrow(Zip({{"archive/data.pkl", ""}})), "PyTorch"},
      {"\x1c\0\0\0TFL3"s, ".tflite"},
      {"\x08\x09\x3a\x05graph", ".onnx"},
      {"\n<!DOCTYPE HTML>", "web page"}};
  for (const auto& [bytes, cause] : cases) {
    const std::string path = scratch.Write("f", bytes);
    EXPECT_FAILS(LoadNpy(path), kInvalidArgument, cause);
    EXPECT_FAILS(LoadNpz(path), kInvalidArgument, cause);
    EXPECT_FAILS(LoadSafetensors(path), kInvalidArgument, cause);
    EXPECT_FAILS(LoadArrays(path), kInvalidArgument, cause);
    EXPECT_FAILS(Checkpoint::Open(path), kDataLoss, cause);
  }
}

TEST(FileKind, GoesByTheContent) {
  EXPECT_EQ(KindOf("\xef\xbb\xbf# Notes\r\nmeta_graphs {"),
            FileKind::kSavedModel);
  EXPECT_EQ(KindOf("node { name: 'meta_graphs' }"), FileKind::kUnknown);
  EXPECT_EQ(KindOf("\n\x0d\n\x0bmeta_graphs\x12\x04NoOp"), FileKind::kUnknown);
  // Its size starts as a SavedModel does.
  EXPECT_EQ(KindOf("\x08\x01\x12\0\0\0\0\0{"s), FileKind::kSafetensors);
  const Scratch scratch;
  const std::string table = std::string(200000, 'x').append(kTableMagic);
  EXPECT_EQ(OrThrow(KindOfFile(scratch.Write("f", table))),
            FileKind::kCheckpoint);
}

}  // namespace
}  // namespace unified
