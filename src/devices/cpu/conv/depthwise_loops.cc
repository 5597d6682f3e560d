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

template <typename D>
HWY_INLINE hn::Vec<D> LoadChannels(D d, const std::byte* pixel,
                                   int64_t channel) {
  return hn::LoadU(d, reinterpret_cast<const hn::TFromD<D>*>(pixel) + channel);
}

template <typename D>
HWY_INLINE void Put(D d, hn::Vec<D> sum, bool accumulate, hn::TFromD<D>* out) {
  hn::StoreU(accumulate ? hn::Add(hn::LoadU(d, out), sum) : sum, d, out);
}

// The two functions below do as many tiles of kVectors as fit from `channel`
// on, and return the first channel that is left.

// Each input is loaded once, for all the pixels of a group that it meets.
template <int kTaps, int kStride, int kVectors, typename D>
HWY_INLINE int64_t ConvolveGroup(D d, const DepthwiseRun& run, int64_t pixel,
                                 int64_t channel) {
  using T = hn::TFromD<D>;
  constexpr int64_t kLanes = hn::MaxLanes(D());
  constexpr int kInputs = ((kPixelGroup - 1) * kStride) + kTaps;
  const int64_t channels = run.channels;
  const int64_t pixels = run.pixels - pixel;
  const bool accumulate = run.accumulate;
  T* const result = reinterpret_cast<T*>(run.result) + (pixel * channels);
  for (; channel + (kVectors * kLanes) <= channels;
       channel += kVectors * kLanes) {
    hn::Vec<D> sums[kPixelGroup][kVectors];
#pragma GCC unroll 8
    for (int i = 0; i < kPixelGroup * kVectors; ++i)
      sums[i / kVectors][i % kVectors] = hn::Zero(d);
    const std::byte* const* inputs = run.inputs + (pixel * kStride);
    const T* filter = reinterpret_cast<const T*>(run.weights) + channel;
    for (int64_t row = run.rows; row > 0; --row) {
      hn::Vec<D> weights[kTaps][kVectors];
#pragma GCC unroll 8
      for (int t = 0; t < kTaps; ++t, filter += channels) {
#pragma GCC unroll 2
        for (int v = 0; v < kVectors; ++v)
          weights[t][v] = hn::LoadU(d, filter + (v * kLanes));
      }
#pragma GCC unroll 32
      for (int i = 0; i < kInputs * kVectors; ++i) {
        const int v = i % kVectors;
        const auto input =
            LoadChannels(d, inputs[i / kVectors], channel + (v * kLanes));
#pragma GCC unroll 4
        for (int p = 0; p < kPixelGroup; ++p) {
          const int t = (i / kVectors) - (p * kStride);
          if (t >= 0 && t < kTaps)
            sums[p][v] = hn::MulAdd(input, weights[t][v], sums[p][v]);
        }
      }
      inputs += run.inputs_per_row;
    }
#pragma GCC unroll 4
    for (int p = 0; p < kPixelGroup; ++p) {
      if (p >= pixels) break;
#pragma GCC unroll 2
      for (int v = 0; v < kVectors; ++v) {
        Put(d, sums[p][v], accumulate,
            result + (p * channels) + channel + (v * kLanes));
      }
    }
  }
  return channel;
}

template <int kVectors, typename D>
HWY_INLINE int64_t SumTerms(D d, const ChannelSums job, int64_t channel) {
  constexpr int64_t kLanes = hn::MaxLanes(D());
  for (; channel + (kVectors * kLanes) <= job.channels;
       channel += kVectors * kLanes) {
    hn::Vec<D> sums[kVectors];
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v) sums[v] = hn::Zero(d);
    for (int64_t t = 0; t < job.num_terms; ++t) {
      const Term term = job.terms[t];
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v) {
        sums[v] = hn::MulAdd(
            LoadChannels(d, term.input, channel + (v * kLanes)),
            LoadChannels(d, term.weights, channel + (v * kLanes)), sums[v]);
      }
    }
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v) {
      Put(d, sums[v], job.accumulate,
          reinterpret_cast<hn::TFromD<D>*>(job.result) + channel +
              (v * kLanes));
    }
  }
  return channel;
}

// In both, ever narrower vectors take the channels that are left, with the same
// bits.

template <typename T, int kTaps, int kStride>
void Convolve(const DepthwiseRun& given) {
  // A copy, which the stores cannot be taken to change.
  const DepthwiseRun run = given;
  const hn::ScalableTag<T> d;
  for (int64_t pixel = 0; pixel < run.pixels; pixel += kPixelGroup) {
    int64_t channel = ConvolveGroup<kTaps, kStride, 2>(d, run, pixel, 0);
    if (channel == run.channels) continue;
    channel = ConvolveGroup<kTaps, kStride, 1>(d, run, pixel, channel);
    channel =
        ConvolveGroup<kTaps, kStride, 1>(hn::Full128<T>(), run, pixel, channel);
    ConvolveGroup<kTaps, kStride, 1>(hn::CappedTag<T, 1>(), run, pixel,
                                     channel);
  }
}

template <typename T>
void SumChannels(const ChannelSums& job) {
  const hn::ScalableTag<T> d;
  int64_t channel = SumTerms<4>(d, job, 0);
  channel = SumTerms<1>(d, job, channel);
  channel = SumTerms<1>(hn::Full128<T>(), job, channel);
  SumTerms<1>(hn::CappedTag<T, 1>(), job, channel);
}

DepthwiseLoop ChooseLoop(int64_t taps, int64_t stride, DType dtype) {
  if (dtype != kFloat) return {Convolve<double, 1, 1>, 1, 1};
  if (taps == 3 && stride == 1) return {Convolve<float, 3, 1>, 3, 1};
  if (taps == 3 && stride == 2) return {Convolve<float, 3, 2>, 3, 2};
  if (taps == 5 && stride == 1) return {Convolve<float, 5, 1>, 5, 1};
  return {Convolve<float, 1, 1>, 1, 1};
}

}  // namespace
}  // namespace unified::conv::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace unified::conv {

DepthwiseLoop DepthwiseLoopFor(int64_t taps, int64_t stride, DType dtype,
                               SimdTarget target) {
  return UNIFIED_SIMD_SELECT(target, ChooseLoop)(taps, stride, dtype);
}

ChannelSumsFn ChannelSumsFor(DType dtype, SimdTarget target) {
  return dtype == kFloat ? UNIFIED_SIMD_SELECT(target, SumChannels<float>)
                         : UNIFIED_SIMD_SELECT(target, SumChannels<double>);
}

}  // namespace unified::conv
#endif
