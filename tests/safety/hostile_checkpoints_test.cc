// Checkpoints that are made to mislead a reader, or to keep it busy.

#include <sys/stat.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "core/status.h"
#include "formats/checkpoint/bundle.h"
#include "formats/checkpoint/slice_files.h"
#include "tests/formats/scratch.h"
#include "tests/support/matchers.h"
#include "unified_api/checkpoint.h"

namespace unified {
namespace {

TEST(HostileCheckpoint, EntriesCannotAllClaimTheSameBytes) {
  const Scratch scratch;
  ASSERT_OK(
      SaveCheckpoint(scratch.Path("c"), {{"x", Constant({1, 2}).array()}}));
  const std::string shard = scratch.Read("c.data-00000-of-00001");
  BundleIndex index = OrThrow(BundleIndex::Read(scratch.Path("c.index")));
  for (int i = 1; i < 16; ++i) index.entries[Cat("x", i)] = index.entries["x"];
  const std::string sixteen = index.Serialize();
  EXPECT_OK(OrThrow(Checkpoint::FromBytes(sixteen, {shard})).Read("x15"));
  index.entries["y"] = index.entries["x"];
  index.entries["y"].set_offset(7);
  EXPECT_FAILS(Checkpoint::FromBytes(index.Serialize(), {shard}), kDataLoss,
               "more than 16 entries have byte 7 of shard 0");
}

TEST(HostileCheckpoint, OverlapsAreFoundAmongManyColumns) {
  constexpr int64_t kColumns = 20000;
  std::vector<Box> columns;
  columns.reserve(kColumns + 1);
  for (int64_t i = 0; i < kColumns; ++i) columns.push_back({{0, i}, {2, 1}});
  const Box whole = Box::Whole({2, kColumns});
  EXPECT_EQ(FindOverlap(columns, whole), std::nullopt);
  columns.push_back({{1, 127}, {1, 200}});
  EXPECT_EQ(FindOverlap(columns, whole), (Box{{1, 127}, {1, 1}}));
}

TEST(HostileCheckpoint, ABlockIsNotReadAgainForEachOfItsKeys) {
  SortedEntries entries = {{"long", std::string(1000, 'v')}};
  for (int i = 0; i < 100; ++i) entries[Cat(i)] = Cat("value ", i);
  std::string file = SerializeTable(entries);
  const SortedTable table = OrThrow(SortedTable::Open(ByteSource(file)));
  EXPECT_EQ(OrThrow(table.Find("0")), "value 0");
  EXPECT_EQ(OrThrow(table.Find("long")), entries["long"]);
  std::ranges::fill(file, 'x');
  EXPECT_EQ(OrThrow(table.Find("99")), "value 99");
  EXPECT_EQ(OrThrow(table.Find("absent")), std::nullopt);
  EXPECT_FAILS(table.Find("long"), kDataLoss, "checksum");
}

TEST(HostileCheckpoint, ValuesOfAnotherDTypeDoNotPassForZeros) {
  const Scratch scratch;
  ASSERT_OK(
      WriteSliceFile(scratch.Path("v1"), {{"x", Constant({1, 2}).array()}}));
  const std::string file = scratch.Read("v1");
  SortedEntries entries =
      OrThrow(OrThrow(SortedTable::Open(ByteSource(file))).ReadAll());
  proto::SavedTensorSlices list;
  ASSERT_TRUE(list.ParseFromString(entries[""]));
  list.mutable_meta()->mutable_tensor(0)->set_type(proto::DT_FLOAT);
  entries[""] = list.SerializeAsString();
  const std::string changed = SerializeTable(entries);
  EXPECT_FAILS(OrThrow(Checkpoint::FromBytes(changed)).Read("x"), kDataLoss,
               "0 values of float32");
}

TEST(HostileCheckpoint, AStateFileThatIsAPipeIsNotWaitedFor) {
  const Scratch scratch;
  ASSERT_EQ(mkfifo(scratch.Path("checkpoint").c_str(), 0600), 0);
  EXPECT_FAILS(Checkpoint::Open(scratch.folder()), kInvalidArgument, "pipe");
}

}  // namespace
}  // namespace unified
