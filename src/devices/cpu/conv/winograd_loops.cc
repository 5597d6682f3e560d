#include "devices/cpu/conv/winograd_loops.h"

#include <array>
#include <cstdint>

#include "devices/cpu/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "devices/cpu/conv/winograd_loops.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace unified::conv::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> kTag;
using V = hn::Vec<hn::ScalableTag<float>>;
constexpr int64_t kLanes = hn::MaxLanes(kTag);
static_assert(kWinogradChannels % kLanes == 0);

template <size_t kSize>
using Line = std::array<V, kSize>;

HWY_INLINE V Times(float factor, V x) { return hn::Set(kTag, factor) * x; }
HWY_INLINE V Plus(V sum, float factor, V x) {
  return hn::MulAdd(hn::Set(kTag, factor), x, sum);
}

// The transforms along one axis, at the points 0, 1, -1 and infinity.
struct Two {
  static constexpr size_t kOutputs = 2;

  static HWY_INLINE Line<4> Filter(const Line<3>& g) {
    const V ends = g[0] + g[2];
    return {g[0], Times(0.5F, ends + g[1]), Times(0.5F, ends - g[1]), g[2]};
  }
  static HWY_INLINE Line<4> Input(const Line<4>& d) {
    return {d[0] - d[2], d[1] + d[2], d[2] - d[1], d[3] - d[1]};
  }
  static HWY_INLINE Line<2> Output(const Line<4>& m) {
    return {m[0] + m[1] + m[2], m[1] - m[2] + m[3]};
  }
};

// At 0, a, -a, b, -b and infinity. These points round several times less than
// the usual 1 and 2 do.
struct Four {
  static constexpr size_t kOutputs = 4;
  static constexpr float kA = 0.75F;
  static constexpr float kB = 1.5F;
  static constexpr float kAA = kA * kA;
  static constexpr float kBB = kB * kB;

  static HWY_INLINE Line<6> Filter(const Line<3>& g) {
    constexpr float kAtA = 1 / (2 * kAA * (kAA - kBB));
    constexpr float kAtB = 1 / (2 * kBB * (kBB - kAA));
    const V even_a = Plus(g[0], kAA, g[2]);
    const V even_b = Plus(g[0], kBB, g[2]);
    return {Times(1 / (kAA * kBB), g[0]),
            Times(kAtA, Plus(even_a, kA, g[1])),
            Times(kAtA, Plus(even_a, -kA, g[1])),
            Times(kAtB, Plus(even_b, kB, g[1])),
            Times(kAtB, Plus(even_b, -kB, g[1])),
            g[2]};
  }
  static HWY_INLINE Line<6> Input(const Line<6>& d) {
    const V even_a = Plus(d[4], -kBB, d[2]);
    const V odd_a = Plus(d[3], -kBB, d[1]);
    const V even_b = Plus(d[4], -kAA, d[2]);
    const V odd_b = Plus(d[3], -kAA, d[1]);
    return {Plus(Plus(d[4], -(kAA + kBB), d[2]), kAA * kBB, d[0]),
            Plus(even_a, kA, odd_a),
            Plus(even_a, -kA, odd_a),
            Plus(even_b, kB, odd_b),
            Plus(even_b, -kB, odd_b),
            Plus(Plus(d[5], -(kAA + kBB), d[3]), kAA * kBB, d[1])};
  }
  static HWY_INLINE Line<4> Output(const Line<6>& m) {
    const V even_a = m[1] + m[2];
    const V odd_a = m[1] - m[2];
    const V even_b = m[3] + m[4];
    const V odd_b = m[3] - m[4];
    return {m[0] + even_a + even_b, Plus(Times(kA, odd_a), kB, odd_b),
            Plus(Times(kAA, even_a), kBB, even_b),
            Plus(Plus(m[5], kAA * kA, odd_a), kBB * kB, odd_b)};
  }
};

// Applies a transform along both axes of a square, whose items `load` and
// `store` know by their row-major positions.
template <auto kTransform, size_t kFrom, size_t kTo, typename Load,
          typename Store>
HWY_INLINE void TransformSquare(Load load, Store store) {
  // Braces avoid std::array's constructor, which lacks NEON's target attribute.
  std::array<Line<kFrom>, kTo> between{};
#pragma GCC unroll 6
  for (size_t column = 0; column < kFrom; ++column) {
    Line<kFrom> line{};
#pragma GCC unroll 6
    for (size_t row = 0; row < kFrom; ++row)
      line[row] = load((row * kFrom) + column);
    const Line<kTo> result = kTransform(line);
#pragma GCC unroll 6
    for (size_t row = 0; row < kTo; ++row) between[row][column] = result[row];
  }
#pragma GCC unroll 6
  for (size_t row = 0; row < kTo; ++row) {
    const Line<kTo> result = kTransform(between[row]);
#pragma GCC unroll 6
    for (size_t column = 0; column < kTo; ++column)
      store((row * kTo) + column, result[column]);
  }
}

template <typename F>
void TransformFilter(const float* taps, int64_t tap_stride, int64_t channels,
                     float* points, int64_t point_stride) {
  for (int64_t c = 0; c < channels; c += kLanes) {
    TransformSquare<F::Filter, 3, F::kOutputs + 2>(
        [&](int64_t i)
            HWY_ATTR { return hn::LoadU(kTag, taps + (i * tap_stride) + c); },
        [&](int64_t i, V v)
            HWY_ATTR { hn::StoreU(v, kTag, points + (i * point_stride) + c); });
  }
}

template <typename F>
void TransformInput(const float* const* pixels, int64_t channels, float* points,
                    int64_t point_stride) {
  for (int64_t c = 0; c < channels; c += kLanes) {
    TransformSquare<F::Input, F::kOutputs + 2, F::kOutputs + 2>(
        [&](int64_t i) HWY_ATTR { return hn::LoadU(kTag, pixels[i] + c); },
        [&](int64_t i, V v)
            HWY_ATTR { hn::StoreU(v, kTag, points + (i * point_stride) + c); });
  }
}

template <typename F>
bool TransformOutput(const float* points, int64_t point_stride,
                     int64_t channels, float* const* pixels) {
  // Zero times anything but a finite number is NaN.
  V flaws = hn::Zero(kTag);
  for (int64_t c = 0; c < channels; c += kLanes) {
    V sum = hn::Zero(kTag);
    TransformSquare<F::Output, F::kOutputs + 2, F::kOutputs>(
        [&](int64_t i) HWY_ATTR {
          return hn::LoadU(kTag, points + (i * point_stride) + c);
        },
        [&](int64_t i, V v) HWY_ATTR {
          hn::StoreU(v, kTag, pixels[i] + c);
          sum = sum + v;
        });
    flaws = Plus(flaws, 0, sum);
  }
  return hn::AllFalse(kTag, hn::IsNaN(flaws));
}

template <typename F>
constexpr WinogradLoops kLoops = {TransformFilter<F>, TransformInput<F>,
                                  TransformOutput<F>};

const WinogradLoops& ChooseLoops(int m) {
  return m == 2 ? kLoops<Two> : kLoops<Four>;
}

}  // namespace
}  // namespace unified::conv::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace unified::conv {

const WinogradLoops& WinogradLoopsFor(int m, SimdTarget target) {
  return UNIFIED_SIMD_SELECT(target, ChooseLoops)(m);
}

}  // namespace unified::conv
#endif
