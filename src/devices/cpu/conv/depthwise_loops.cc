#include "devices/cpu/conv/depthwise_loops.h"

#include <cstddef>
#include <cstdint>

#include "devices/cpu/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "devices/cpu/conv/depthwise_loops.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace unified::conv::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Does as many tiles of kPixels by kVectors as fit from `channel` on, and
// returns the first channel that is left.
template <int kPixels, int kVectors, typename D>
HWY_INLINE int64_t SumTiles(D d, const ChannelSums job, int64_t pixel,
                            int64_t channel) {
  using T = hn::TFromD<D>;
  constexpr int64_t kLanes = hn::MaxLanes(D());
  const auto load = [&](const std::byte* start, int vector) HWY_ATTR {
    return hn::LoadU(
        d, reinterpret_cast<const T*>(start) + channel + (vector * kLanes));
  };
  for (; channel + (kVectors * kLanes) <= job.channels;
       channel += kVectors * kLanes) {
    hn::Vec<D> sums[kPixels * kVectors];
#pragma GCC unroll 16
    for (hn::Vec<D>& sum : sums) sum = hn::Zero(d);
    for (int64_t t = 0; t < job.num_terms; ++t) {
      const Term term = job.terms[t];
#pragma GCC unroll 16
      for (int i = 0; i < kPixels * kVectors; ++i) {
        const std::byte* input =
            term.input + ((pixel + (i / kVectors)) * job.input_step);
        sums[i] = hn::MulAdd(load(input, i % kVectors),
                             load(term.weights, i % kVectors), sums[i]);
      }
    }
#pragma GCC unroll 16
    for (int i = 0; i < kPixels * kVectors; ++i) {
      T* out = reinterpret_cast<T*>(job.result) +
               ((pixel + (i / kVectors)) * job.channels) + channel +
               (i % kVectors * kLanes);
      hn::StoreU(job.accumulate ? hn::Add(hn::LoadU(d, out), sums[i]) : sums[i],
                 d, out);
    }
  }
  return channel;
}

// Ever narrower vectors take the channels that are left, with the same bits.
template <typename T, int kPixels, int kVectors>
HWY_NOINLINE void SumPixels(const ChannelSums& job, int64_t pixel) {
  const hn::ScalableTag<T> d;
  int64_t channel = SumTiles<kPixels, kVectors>(d, job, pixel, 0);
  if (channel == job.channels) return;
  channel = SumTiles<kPixels, 1>(d, job, pixel, channel);
  channel = SumTiles<kPixels, 1>(hn::Full128<T>(), job, pixel, channel);
  SumTiles<kPixels, 1>(hn::CappedTag<T, 1>(), job, pixel, channel);
}

template <typename T>
void SumChannels(const ChannelSums& job) {
  constexpr int kPixels = 4;
  int64_t pixel = 0;
  for (; pixel + kPixels <= job.pixels; pixel += kPixels) {
    SumPixels<T, kPixels, 2>(job, pixel);
  }
  for (; pixel < job.pixels; ++pixel) SumPixels<T, 1, 4>(job, pixel);
}

}  // namespace
}  // namespace unified::conv::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace unified::conv {

ChannelSumsFn ChannelSumsFor(DType dtype, SimdTarget target) {
  return dtype == kFloat ? UNIFIED_SIMD_SELECT(target, SumChannels<float>)
                         : UNIFIED_SIMD_SELECT(target, SumChannels<double>);
}

}  // namespace unified::conv
#endif
