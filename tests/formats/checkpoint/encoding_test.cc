// Files that other writers make, or that are damaged.

#include "formats/checkpoint/bundle.h"
#include "formats/checkpoint/checksum.h"
#include "formats/checkpoint/coding.h"
#include "formats/checkpoint/slice_files.h"
#include "formats/file_kind.h"
#include "tests/formats/scratch.h"
#include "tests/support/matchers.h"
#include "unified_api/checkpoint.h"

namespace unified {
namespace {

using namespace std::string_literals;

TEST(Crc32c, GivesTheCheckValueAndCanBeContinued) {
  EXPECT_EQ(Crc32c("123456789"), 0xe3069283);
  std::string bytes;
  for (int size = 0; size < 40; ++size, bytes += static_cast<char>(size * 37)) {
    const uint32_t start = Crc32c(bytes.substr(0, size / 3));
    EXPECT_EQ(Crc32c(bytes.substr(size / 3), start), Crc32cByTable(bytes));
  }
}

// A table with one block, which is stored as `block`.
std::string TableOf(const std::string& block, char compression) {
  const auto sealed = [](const std::string& bytes) {
    return bytes + std::string(BytesOf(MaskedCrc(Crc32c(bytes))));
  };
  std::string file = sealed(block + compression);
  std::string handle = "\0"s;
  AppendVarint(block.size(), handle);
  const std::string index = "\0\1"s + static_cast<char>(handle.size()) + "z" +
                            handle + "\0\0\0\0\1\0\0\0"s;
  std::string footer = "\0\0"s;
  AppendVarint(file.size(), footer);
  AppendVarint(index.size(), footer);
  footer.resize(40);
  return file + sealed(index + '\0') + footer + std::string(kTableMagic);
}

absl::StatusOr<SortedEntries> EntriesOf(const std::string& file) {
  return OrThrow(SortedTable::Open(ByteSource(file))).ReadAll();
}

TEST(SortedTable, UnpacksSnappyBlocks) {
  // Six bytes as they are, six more from two back, and the restart points.
  const std::string packed = "\x14\x14\0\1\x08kab\x09\x02\x1c\0\0\0\0\1\0\0\0"s;
  EXPECT_EQ(OrThrow(EntriesOf(TableOf(packed, 1))),
            (SortedEntries{{"k", "abababab"}}));
  EXPECT_FAILS(EntriesOf(TableOf("\xff\xff\xff\x7f"s + packed, 1)), kDataLoss,
               "Snappy");
  EXPECT_FAILS(EntriesOf(TableOf(packed, 2)), kUnimplemented, "compression 2");
}

TEST(SortedTable, RefusesBlocksThatClaimTooMuch) {
  const std::string no_restarts(4, '\0');
  std::string repeats = "\0\x90\x4e\0"s + std::string(10000, 'k');
  for (int i = 0; i < 1000; ++i) repeats += "\x90\x4e\0\0"s;
  for (const std::string& block :
       {"\1"s, "\xff\xff\xff\xff"s, "\1\0\0"s + no_restarts,
        "\0\1\5kv"s + no_restarts, repeats + no_restarts}) {
    EXPECT_FAILS(EntriesOf(TableOf(block, 0)), kDataLoss, "not well-formed");
  }
}

TEST(SortedTable, FindsKeysInManyBlocks) {
  SortedEntries entries;
  for (int i = 0; i < 100; ++i) {
    entries["key" + std::to_string(i)] = std::string(10000 + i, 'v');
  }
  const std::string file = SerializeTable(entries);
  EXPECT_EQ(OrThrow(EntriesOf(file)), entries);
  const SortedTable table = OrThrow(SortedTable::Open(ByteSource(file)));
  for (const auto& [key, value] : entries) {
    EXPECT_EQ(OrThrow(table.Find(key)), value);
    EXPECT_EQ(OrThrow(table.Find(key + "!")), std::nullopt);
  }
}

class Bundle : public ::testing::Test {
 protected:
  void Save(const std::vector<TensorToSave>& tensors) {
    OrThrow(WriteBundle(scratch.Path("c"), tensors));
    index = OrThrow(BundleIndex::Read(scratch.Path("c.index")));
    data = scratch.Read("c.data-00000-of-00001");
  }
  absl::StatusOr<Array> Read(std::string_view name) const {
    const std::string bytes = index.Serialize();
    const auto checkpoint = Checkpoint::FromBytes(bytes, {data});
    return checkpoint.ok() ? checkpoint->Read(name) : checkpoint.status();
  }

  Scratch scratch;
  BundleIndex index;
  std::string data;
};

TEST_F(Bundle, ReadsBigEndianShards) {
  const Tensor number = Constant(std::complex<float>(1, -2));
  Save({{"z", number.array()}, {"s", Constant("ab").array()}});
  index.header.set_endianness(proto::BundleHeaderProto::BIG);
  const std::string z = "\x3f\x80\0\0\xc0\0\0\0"s;
  const std::string length = "\0\0\0\2"s;
  std::string of_lengths(BytesOf(MaskedCrc(Crc32c(length))));
  std::ranges::reverse(of_lengths);
  data = z + "\2" + of_lengths + "ab";
  index.entries["z"].set_crc32c(MaskedCrc(Crc32c(z)));
  index.entries["s"].set_crc32c(MaskedCrc(Crc32c(length + of_lengths + "ab")));
  EXPECT_IDENTICAL(Tensor(OrThrow(Read("z"))), number);
  EXPECT_IDENTICAL(Tensor(OrThrow(Read("s"))), Constant("ab"));
}

TEST_F(Bundle, EveryChangedOrMissingByteOfAShardIsNamed) {
  for (const Tensor& value : {Constant({1, 2}), Constant({"ab", "c"})}) {
    Save({{"x", value.array()}});
    const std::string whole = data;
    for (size_t at = 0; at < whole.size(); ++at) {
      data = whole.substr(0, at);
      EXPECT_FAILS(Read("x"), kDataLoss, "'x'", "shard 0", "truncated");
      data = whole;
      data[at] ^= 1;
      EXPECT_FAILS(Read("x"), kDataLoss, "'x'", "checksum");
    }
  }
}

TEST_F(Bundle, NoChangedOrMissingByteOfATableGivesAWrongValue) {
  const Tensor value = Constant({1, 2});
  Save({{"x", value.array()}});
  ASSERT_OK(WriteSliceFile(scratch.Path("v1"), {{"x", value.array()}}));
  for (const std::string& whole : {index.Serialize(), scratch.Read("v1")}) {
    const auto shards =
        std::vector<std::string_view>(whole == index.Serialize() ? 1 : 0, data);
    EXPECT_OK(OrThrow(Checkpoint::FromBytes(whole, shards)).Read("x"));
    for (size_t at = 1; at < whole.size(); ++at) {
      EXPECT_FAILS(Checkpoint::FromBytes(whole.substr(0, at)), kDataLoss,
                   "truncated");
      std::string changed = whole;
      changed[at] ^= 0x40;
      const auto checkpoint = Checkpoint::FromBytes(changed, shards);
      if (checkpoint.ok()) {
        EXPECT_IDENTICAL(Tensor(OrThrow(checkpoint->Read("x"))), value);
      } else {
        EXPECT_FAILS(checkpoint, kDataLoss, "it is ");
      }
    }
  }
}

TEST_F(Bundle, EntriesAreNotTakenOnTrust) {
  Save({{"x", Constant({"a", "b"}).array()}});
  proto::BundleEntryProto& entry = index.entries["x"];
  entry.mutable_shape()->mutable_dim(0)->set_size(int64_t{1} << 40);
  EXPECT_FAILS(Read("x"), kDataLoss, "string[1099511627776] in 8 bytes");
  entry.set_size(int64_t{1} << 41);
  EXPECT_FAILS(Read("x"), kDataLoss, "truncated");
  entry.set_shard_id(1);
  EXPECT_FAILS(Read("x"), kDataLoss, "shard 1 of 1");
  entry.set_dtype(proto::DT_VARIANT);
  EXPECT_FAILS(Read("x"), kUnimplemented, "variant");
  entry.mutable_shape()->mutable_dim(0)->set_size(-1);
  EXPECT_FAILS(Read("x"), kDataLoss, "'x'", "not full");
  index.header.mutable_version()->set_min_consumer(2);
  EXPECT_FAILS(Read("x"), kUnimplemented, "not for readers of version 1");
}

TEST_F(Bundle, SlicesMustNotOverlap) {
  const Array two = Constant({1, 2}).array();
  Save({{"x", two, OrThrow(TensorSlice::Parse("4 0,2"))},
        {"x", two, OrThrow(TensorSlice::Parse("4 1,2"))}});
  EXPECT_FAILS(Read("x"), kDataLoss, "two of its slices have [1:2]");
}

TEST_F(Bundle, OtherFilesInItsPlaceAreNamed) {
  Save({{"x", Constant({1, 2}).array()}});
  const std::string pointer = "version https://git-lfs.github.com/spec/v1\n";
  scratch.Write("c.data-00000-of-00001", pointer);
  EXPECT_FAILS(OrThrow(Checkpoint::Open(scratch.Path("c"))).Read("x"),
               kDataLoss, "c.data-00000-of-00001' is a Git LFS pointer");
  EXPECT_FAILS(Checkpoint::Open(scratch.Write("c.index", pointer)), kDataLoss,
               "c.index", "Git LFS");
  EXPECT_FAILS(Checkpoint::Open(scratch.Write("m.h5", "\x89HDF\r\n\x1a\n")),
               kDataLoss, "m.h5", "not a checkpoint", "Keras");
}

}  // namespace
}  // namespace unified
