#include <array>
#include <cstdint>
#include <vector>

#include "core/program/view.h"
#include "tests/devices/cpu/every_device.h"

namespace unified {
namespace {

using Key = std::array<uint32_t, 2>;
using Block = std::array<uint32_t, 4>;

constexpr uint32_t kOnes = 0xffffffff;

std::vector<Block> Generate(CpuDevice& device, Key key, Block counter,
                            int64_t count) {
  constexpr Block kGuard = {1, 2, 3, 4};
  std::vector<Block> blocks(count + 1, kGuard);
  RunStep(device,
          {PhiloxPrimitive{},
           {View::Dense(0, kUInt32, {2}), View::Dense(1, kUInt32, {4})},
           {View::Dense(2, kUInt32, {count, 4})}},
          {key.data(), counter.data(), blocks.data()});
  EXPECT_EQ(blocks.back(), kGuard);
  blocks.pop_back();
  return blocks;
}

Block Plus(Block counter, uint64_t carry) {
  for (uint32_t& word : counter) {
    carry += word;
    word = static_cast<uint32_t>(carry);
    carry >>= 32U;
  }
  return counter;
}

// The known answers that come with Random123, the authors' library.
TEST(PhiloxKernel, GivesThePublishedVectors) {
  ForEveryDevice([](CpuDevice& device) {
    EXPECT_EQ(Generate(device, {0, 0}, {0, 0, 0, 0}, 1)[0],
              (Block{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
    EXPECT_EQ(
        Generate(device, {kOnes, kOnes}, {kOnes, kOnes, kOnes, kOnes}, 1)[0],
        (Block{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}));
    EXPECT_EQ(Generate(device, {0xa4093822, 0x299f31d0},
                       {0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, 1)[0],
              (Block{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
  });
}

TEST(PhiloxKernel, CarriesThroughEveryWordOfTheCounter) {
  ForEveryDevice([](CpuDevice& device) {
    for (const Block counter :
         {Block{kOnes - 2, 0, 0, 0}, Block{kOnes - 2, kOnes, 5, 0},
          Block{kOnes - 9, kOnes, kOnes, 5},
          Block{kOnes, kOnes, kOnes, kOnes}}) {
      const std::vector<Block> blocks = Generate(device, {3, 4}, counter, 19);
      for (size_t i = 0; i < blocks.size(); ++i) {
        EXPECT_EQ(blocks[i], Generate(device, {3, 4}, Plus(counter, i), 1)[0]);
      }
    }
  });
}

TEST(PhiloxKernel, ThreadsContinueOneStream) {
  constexpr Block kCounter = {kOnes - 9000, kOnes, 0, 0};
  constexpr int64_t kCount = 20'003;
  CpuDevice alone(SupportedSimdTargets().front(), 1);
  const std::vector<Block> expected = Generate(alone, {3, 4}, kCounter, kCount);
  EXPECT_EQ(expected.back(),
            Generate(alone, {3, 4}, Plus(kCounter, kCount - 1), 1)[0]);
  ForEveryDevice([&](CpuDevice& device) {
    EXPECT_TRUE(Generate(device, {3, 4}, kCounter, kCount) == expected);
  });
}

}  // namespace
}  // namespace unified
