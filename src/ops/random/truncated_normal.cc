#include "ops/random/truncated_normal.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <type_traits>
#include <utility>

#include "absl/numeric/int128.h"
#include "core/op_record.h"
#include "core/status.h"

namespace unified {
namespace {

// The words of Philox4x32-10, one at a time.
class Words {
 public:
  Words(absl::Span<const uint32_t> key, absl::uint128 counter)
      : key_{key[0], key[1]}, counter_(counter) {}

  uint32_t Next() {
    if (used_ == block_.size()) Refill();
    return block_[used_++];
  }

 private:
  void Refill() {
    for (int i = 0; i < 4; ++i) {
      block_[i] = static_cast<uint32_t>(counter_ >> (32 * i));
    }
    ++counter_;
    used_ = 0;
    for (uint32_t round = 0; round < 10; ++round) {
      const uint64_t first = uint64_t{0xD2511F53} * block_[0];
      const uint64_t second = uint64_t{0xCD9E8D57} * block_[2];
      block_ = {static_cast<uint32_t>(second >> 32) ^ block_[1] ^
                    (key_[0] + round * 0x9E3779B9),
                static_cast<uint32_t>(second),
                static_cast<uint32_t>(first >> 32) ^ block_[3] ^
                    (key_[1] + round * 0xBB67AE85),
                static_cast<uint32_t>(first)};
    }
  }

  std::array<uint32_t, 2> key_;
  absl::uint128 counter_;
  std::array<uint32_t, 4> block_ = {};
  size_t used_ = block_.size();
};

template <typename T>
T NextUniform(Words& words) {
  if constexpr (std::is_same_v<T, float>) {
    return static_cast<float>(words.Next() & 0x7FFFFF) * 0x1p-23F;
  } else {
    const double high = (words.Next() & 0xFFFFF) * 0x1p-20;
    return high + words.Next() * 0x1p-52;
  }
}

// Box and Muller's transform, keeping what lies within the bounds.
template <typename T>
void FillGroup(Words words, absl::Span<T> group) {
  for (size_t filled = 0; filled < group.size();) {
    const T radius =
        std::sqrt(-2 * std::log(std::max<T>(NextUniform<T>(words), 1e-7)));
    const T angle =
        static_cast<T>(2 * std::numbers::pi * NextUniform<T>(words));
    for (const T x : {std::sin(angle) * radius, std::cos(angle) * radius}) {
      if (std::abs(x) < 2 && filled < group.size()) group[filled++] = x;
    }
  }
}

// As in TensorFlow, each 16 bytes of results have a stretch of the stream to
// themselves, with 64 blocks for each number.
template <typename T>
void Fill(const KernelContext& c, absl::Span<T> samples) {
  constexpr size_t kGroup = 16 / sizeof(T);
  constexpr size_t kBlocksPerSample = 64;
  const absl::Span<const uint32_t> key = c.input(0).values<uint32_t>();
  absl::uint128 counter = 0;
  for (int i = 4; i-- > 0;) {
    counter = counter << 32 | c.input(1).values<uint32_t>()[i];
  }
  for (size_t i = 0; i < samples.size(); i += kGroup) {
    FillGroup(Words(key, counter + absl::uint128(i) * kBlocksPerSample),
              samples.subspan(i, kGroup));
  }
}

absl::Status DrawOnHost(KernelContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(
      Array samples,
      Array::Allocate(c.attr<DType>("dtype"), {c.attr<int64_t>("count")}));
  if (samples.dtype() == kFloat) {
    Fill(c, samples.mutable_values<float>());
  } else {
    Fill(c, samples.mutable_values<double>());
  }
  c.set_output(0, std::move(samples));
  return absl::OkStatus();
}

}  // namespace

View DrawTruncatedNormal(ProgramBuilder& builder, const View& key,
                         const View& counter, int64_t count, DType dtype) {
  static const OpRecord* const kRecord =
      new OpRecord{.signature = {"DrawTruncatedNormal"}, .kernel = DrawOnHost};
  View samples = builder.Allocate(dtype, {count});
  builder.Emit(HostPrimitive{kRecord, {{"count", count}, {"dtype", dtype}}},
               {builder.Whole(key), builder.Whole(counter)}, {samples});
  return samples;
}

}  // namespace unified
