// Philox4x32-10, from "Parallel Random Numbers: As Easy as 1, 2, 3" by Salmon,
// Moraes, Dror and Shaw.

#include "devices/cpu/philox_kernel.h"

#include <cstdint>
#include <cstring>
#include <memory>

#include "devices/cpu/ranges.h"
#include "devices/cpu/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "devices/cpu/philox_kernel.cc"
#include "hwy/foreach_target.h"  // Before any other Highway header.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace unified::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Each lane works on one block. It holds a word in its low half, which is all
// that the widening multiplication reads, and anything in its high half.
using Tag = hn::ScalableTag<uint64_t>;
using Words = hn::Vec<Tag>;

constexpr int64_t kLanes = hn::MaxLanes(Tag());
constexpr int kRounds = 10;
constexpr uint32_t kMultiplier0 = 0xD2511F53;
constexpr uint32_t kMultiplier1 = 0xCD9E8D57;
constexpr uint32_t kKeyStep0 = 0x9E3779B9;
constexpr uint32_t kKeyStep1 = 0xBB67AE85;

HWY_INLINE Words Multiply(Words x, uint32_t factor) {
  const hn::ScalableTag<uint32_t> halves;
  return hn::MulEven(hn::BitCast(halves, x), hn::Set(halves, factor));
}

HWY_INLINE Words Pair(Words low, Words high) {
  return hn::Or(hn::And(low, hn::Set(Tag(), 0xFFFFFFFF)),
                hn::ShiftLeft<32>(high));
}

// Turns the two halves of each lane's counter into those of its block.
HWY_INLINE void Encrypt(uint32_t key0, uint32_t key1, Words& low, Words& high) {
  const Tag d;
  Words x0 = low;
  Words x1 = hn::ShiftRight<32>(low);
  Words x2 = high;
  Words x3 = hn::ShiftRight<32>(high);
#pragma GCC unroll 10
  for (uint32_t round = 0; round < kRounds; ++round) {
    const Words product0 = Multiply(x0, kMultiplier0);
    const Words product1 = Multiply(x2, kMultiplier1);
    x0 = hn::Xor(hn::ShiftRight<32>(product1),
                 hn::Xor(x1, hn::Set(d, key0 + round * kKeyStep0)));
    x1 = product1;
    x2 = hn::Xor(hn::ShiftRight<32>(product0),
                 hn::Xor(x3, hn::Set(d, key1 + round * kKeyStep1)));
    x3 = product0;
  }
  low = Pair(x0, x1);
  high = Pair(x2, x3);
}

// Writes rows [begin, end) of `blocks`.
void Generate(const uint32_t* key, const uint32_t* counter, int64_t begin,
              int64_t end, uint32_t* blocks) {
  const Tag d;
  const uint32_t key0 = key[0];
  const uint32_t key1 = key[1];
  const Words first_low = hn::Set(d, counter[0] | uint64_t{counter[1]} << 32);
  const Words first_high = hn::Set(d, counter[2] | uint64_t{counter[3]} << 32);
  Words next = hn::Add(first_low, hn::Iota(d, begin));
  for (int64_t row = begin; row < end; row += kLanes) {
    Words low = next;
    // A true mask is -1, so this carries where the low half has wrapped.
    Words high =
        hn::Sub(first_high, hn::VecFromMask(d, hn::Lt(low, first_low)));
    next = hn::Add(next, hn::Set(d, kLanes));
    Encrypt(key0, key1, low, high);
    uint64_t halves[2 * kLanes];  // NOLINT(modernize-avoid-c-arrays)
    hn::StoreInterleaved2(low, high, d, halves);
    if (end - row >= kLanes) {
      std::memcpy(blocks + 4 * row, halves, sizeof(halves));
    } else {
      std::memcpy(blocks + 4 * row, halves, (end - row) * 4 * sizeof(uint32_t));
    }
  }
}

}  // namespace
}  // namespace unified::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace unified {
namespace {

class PhiloxKernel final : public Kernel {
 public:
  PhiloxKernel(int64_t blocks, SimdTarget target)
      : blocks_(blocks), generate_(UNIFIED_SIMD_SELECT(target, Generate)) {}

  absl::Status Run(Device& device, void* const* operands) const override {
    // A block takes about as long as moving this many bytes.
    constexpr int64_t kCostInBytes = 64;
    ForEachRange(device, blocks_, kCostInBytes,
                 [&](int64_t begin, int64_t end) {
                   generate_(static_cast<const uint32_t*>(operands[0]),
                             static_cast<const uint32_t*>(operands[1]), begin,
                             end, static_cast<uint32_t*>(operands[2]));
                 });
    return absl::OkStatus();
  }

 private:
  int64_t blocks_;
  void (*generate_)(const uint32_t*, const uint32_t*, int64_t, int64_t,
                    uint32_t*);
};

}  // namespace

std::unique_ptr<Kernel> CompilePhilox(const Step& step, SimdTarget target) {
  return std::make_unique<PhiloxKernel>(step.outputs[0].dims[0], target);
}

}  // namespace unified
#endif  // HWY_ONCE
