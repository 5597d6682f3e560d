#include "core/memory/page_pool.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstddef>
#include <random>
#include <vector>

#include "gtest/gtest.h"

namespace unified {
namespace {

constexpr size_t kUnit = size_t{64} << 10;

class PagePoolTest : public ::testing::Test {
 protected:
  ~PagePoolTest() override { pool_.Trim(); }

  char* Allocate(size_t size) {
    return static_cast<char*>(pool_.Allocate(size));
  }
  static bool IsMapped(char* block) { return msync(block, 1, MS_ASYNC) == 0; }

  PagePool pool_;
};

TEST_F(PagePoolTest, JoinsAndCutsWhatWasFreed) {
  char* first = Allocate(kUnit);
  char* second = Allocate(2 * kUnit);
  char* fence = Allocate(kUnit);
  pool_.Free(second, 2 * kUnit);
  pool_.Free(first, kUnit);
  EXPECT_EQ(Allocate(3 * kUnit), first);
  pool_.Free(first, 3 * kUnit);
  EXPECT_EQ(Allocate(kUnit - 1), first);
  EXPECT_EQ(Allocate(2 * kUnit), second);
  pool_.Free(first, kUnit - 1);
  pool_.Free(second, 2 * kUnit);
  pool_.Free(fence, kUnit);
}

TEST_F(PagePoolTest, AGrowingBlockStaysInPlace) {
  char* first = Allocate(kUnit);
  for (size_t size = kUnit; size < 100 * kUnit; size += kUnit) {
    pool_.Free(first, size);
    ASSERT_EQ(Allocate(size + kUnit), first);
  }
  pool_.Free(first, 100 * kUnit);
}

TEST_F(PagePoolTest, KeepsOnlySoMuch) {
  constexpr size_t kSize = PagePool::kMostKeptBytes / 4 * 3;
  char* older = Allocate(kSize);
  char* newer = Allocate(kSize);
  pool_.Free(older, kSize);
  pool_.Free(newer, kSize);
  EXPECT_FALSE(IsMapped(older));
  EXPECT_TRUE(IsMapped(newer));
  pool_.Trim();
  EXPECT_FALSE(IsMapped(newer));
}

TEST_F(PagePoolTest, BlocksNeverOverlap) {
  struct Block {
    char* start = nullptr;
    size_t size = 0;
  };
  std::mt19937 random(1);
  std::vector<Block> blocks(300);
  for (int turn = 0; turn < 3000; ++turn) {
    Block& block = blocks[random() % blocks.size()];
    if (block.start != nullptr) pool_.Free(block.start, block.size);
    block = {};
    const size_t size = kUnit + random() % (kUnit << random() % 8);
    char* start = Allocate(size);
    ASSERT_TRUE(IsMapped(start));
    ASSERT_TRUE(std::ranges::none_of(blocks, [&](const Block& other) {
      return other.start < start + size && start < other.start + other.size;
    }));
    block = {start, size};
  }
  for (const Block& block : blocks) {
    if (block.start != nullptr) pool_.Free(block.start, block.size);
  }
}

}  // namespace
}  // namespace unified
