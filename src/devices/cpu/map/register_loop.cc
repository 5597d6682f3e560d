#include "devices/cpu/map/register_loop.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "devices/cpu/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "devices/cpu/map/register_loop.cc"
#include "hwy/foreach_target.h"
// This comes after foreach_target.h.
#include "devices/cpu/map/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace unified::HWY_NAMESPACE {
namespace {

constexpr int64_t kLanes = kLanesOf<Floats>;
// Half of the registers.
constexpr int kMostVectors =
    HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64 ? 16 : 8;
static_assert(kMostVectors * kLanes <= kRegisterBlock);

// The offset of the current block, for each Link::Walk.
using Offsets = std::array<int64_t, 4>;

HWY_INLINE Floats LanesFrom(hn::Mask<Tag<float>> mask) {
  return hn::VecFromMask(Tag<float>(), mask);
}

// `kVectors` whole vectors, or with 0 the first `count` lanes of one.
template <int kVectors>
class Block {
 public:
  explicit HWY_INLINE Block(int64_t count) : count_(count) {
    Update([](Floats /*x*/, int /*i*/) HWY_ATTR { return Splat(0.0F); });
  }

  template <typename Function>
  HWY_INLINE void Update(Function function) {
#pragma GCC unroll 16
    for (int i = 0; i < kSize; ++i) x_[i] = function(x_[i], i);
  }

  template <bool kUniform>
  HWY_INLINE Floats Read(const float* place, int i) const {
    if constexpr (kUniform) {
      return Splat(*place);
    } else if constexpr (kVectors > 0) {
      return LoadAt<Floats>(place, i * kLanes);
    } else {
#if HWY_MEM_OPS_MIGHT_FAULT
      std::array<float, kLanes> lanes = {};
      std::copy_n(place, count_, lanes.begin());
      return LoadAt<Floats>(lanes.data(), 0);
#else
      return hn::MaskedLoad(hn::FirstN(Tag<float>(), count_), Tag<float>(),
                            place);
#endif
    }
  }

  template <bool kFirstIsUniform, bool kSecondIsUniform>
  HWY_INLINE void Select(const float* first, const float* second) {
    Update([&](Floats x, int i) HWY_ATTR {
      return (x & Read<kFirstIsUniform>(first, i)) |
             hn::AndNot(x, Read<kSecondIsUniform>(second, i));
    });
  }

  HWY_INLINE void Write(float* place) const {
    if constexpr (kVectors > 0) {
#pragma GCC unroll 16
      for (int i = 0; i < kSize; ++i) StoreAt(x_[i], place, i * kLanes);
    } else {
#if HWY_MEM_OPS_MIGHT_FAULT
      std::copy_n(LanesOf(x_[0]).begin(), count_, place);
#else
      hn::BlendedStore(x_[0], hn::FirstN(Tag<float>(), count_), Tag<float>(),
                       place);
#endif
    }
  }

  static HWY_INLINE void Fetch(const float* place) {
    constexpr int64_t kLineFloats = 16;
#pragma GCC unroll 16
    for (int64_t i = 0; i < kVectors * kLanes; i += kLineFloats) {
      __builtin_prefetch(place + i, 0, 2);
    }
  }

 private:
  static constexpr int kSize = std::max(kVectors, 1);

  int64_t count_;
  Floats x_[kSize];
};

// Cases of the machine, which give `result` in terms of the vectors x and y.
#define UNIFIED_UNARY_LINK(name, result)                             \
  case Link::CaseOf(Link::Op::name, false):                          \
    block.Update([](Floats x, int /*i*/) HWY_ATTR                    \
                 __attribute__((always_inline)) { return result; }); \
    break
#define UNIFIED_LINK_CASE(name, uniform, result)                            \
  case Link::CaseOf(Link::Op::name, uniform):                               \
    block.Update([&]([[maybe_unused]] Floats x, int i) HWY_ATTR             \
                 __attribute__((always_inline)) {                           \
                   const Floats y = block.template Read<uniform>(place, i); \
                   return result;                                           \
                 });                                                        \
    break
#define UNIFIED_LINK(name, result)        \
  UNIFIED_LINK_CASE(name, false, result); \
  UNIFIED_LINK_CASE(name, true, result)

template <int kVectors>
HWY_INLINE void RunBlock(const Link* link, float* const* places,
                         const Offsets& offsets, int64_t count) {
  const auto place_of = [&](const Link& link) {
    return places[link.place] + offsets[static_cast<size_t>(link.walk)];
  };
  Block<kVectors> block(count);
  for (;; ++link) {
    float* place = place_of(*link);
    switch (link->machine_case) {
      UNIFIED_LINK(kLoad, y);
      UNIFIED_LINK(kAdd, x + y);
      UNIFIED_LINK(kSub, x - y);
      UNIFIED_LINK(kSubFrom, y - x);
      UNIFIED_LINK(kMul, x * y);
      UNIFIED_LINK(kDiv, x / y);
      UNIFIED_LINK(kMaximum, Maximum<float>(x, y));
      UNIFIED_LINK(kMinimum, Minimum<float>(x, y));
      UNIFIED_LINK_CASE(kAtLeast, true, GreaterOf(x, y));
      UNIFIED_LINK_CASE(kAtMost, true, LesserOf(x, y));
      UNIFIED_LINK(kLess, LanesFrom(x < y));
      UNIFIED_LINK(kGreater, LanesFrom(y < x));
      UNIFIED_LINK(kLessEqual, LanesFrom(x <= y));
      UNIFIED_LINK(kGreaterEqual, LanesFrom(y <= x));
      UNIFIED_LINK(kEqual, LanesFrom(x == y));
      UNIFIED_UNARY_LINK(kTruthToFloat, x & Splat(1.0F));
      UNIFIED_UNARY_LINK(kNeg, hn::Neg(x));
      UNIFIED_UNARY_LINK(kAbs, hn::Abs(x));
      UNIFIED_UNARY_LINK(kSquare, x * x);
      UNIFIED_UNARY_LINK(kSqrt, hn::Sqrt(x));
      UNIFIED_UNARY_LINK(kRsqrt, Splat(1.0F) / hn::Sqrt(x));
      UNIFIED_UNARY_LINK(kReciprocal, Splat(1.0F) / x);
      UNIFIED_UNARY_LINK(kExp, Exp(x));
      UNIFIED_UNARY_LINK(kLog, Log(x));
      UNIFIED_UNARY_LINK(kTanh, Tanh(x));
      UNIFIED_UNARY_LINK(kSigmoid, Sigmoid(x));
      UNIFIED_UNARY_LINK(kErf, Erf(x));
      case Link::CaseOf(Link::Op::kSelect, false):
        if ((++link)->walk == Link::Walk::kUniform) {
          block.template Select<false, true>(place, place_of(*link));
        } else {
          block.template Select<false, false>(place, place_of(*link));
        }
        break;
      case Link::CaseOf(Link::Op::kSelect, true):
        if ((++link)->walk == Link::Walk::kUniform) {
          block.template Select<true, true>(place, place_of(*link));
        } else {
          block.template Select<true, false>(place, place_of(*link));
        }
        break;
      case Link::CaseOf(Link::Op::kStore, false):
        block.Write(place);
        break;
      case Link::CaseOf(Link::Op::kFetch, false):
        block.Fetch(place);
        break;
      case Link::CaseOf(Link::Op::kStop, false):
        return;
      default:
        __builtin_unreachable();
    }
  }
}

#undef UNIFIED_UNARY_LINK
#undef UNIFIED_LINK_CASE
#undef UNIFIED_LINK

// Does as many blocks as fit before `end`.
template <int kVectors>
HWY_NOINLINE void RunBlocks(const Link* links, float* const* places,
                            int64_t end, int64_t period, Offsets& offsets) {
  auto& [stays, advances, wraps, uniform] = offsets;
  do {
    RunBlock<kVectors>(links, places, offsets, end - advances);
    advances += kVectors * kLanes;
    wraps += kVectors * kLanes;
    if (wraps >= period) wraps -= period;
  } while (kVectors > 0 && advances + (kVectors * kLanes) <= end);
}

void RunLinks(const Link* links, float* const* places, int64_t count,
              int64_t period) {
  Offsets offsets = {};
  const int64_t& done = offsets[static_cast<size_t>(Link::Walk::kAdvances)];
  if (count >= kMostVectors * kLanes) {
    RunBlocks<kMostVectors>(links, places, count, period, offsets);
  }
  if constexpr (kMostVectors > 8) {
    if (count - done >= 8 * kLanes) {
      RunBlocks<8>(links, places, count, period, offsets);
    }
  }
  if (count - done >= 4 * kLanes)
    RunBlocks<4>(links, places, count, period, offsets);
  if (count - done >= kLanes)
    RunBlocks<1>(links, places, count, period, offsets);
  if (count > done) RunBlocks<0>(links, places, count, period, offsets);
}

}  // namespace
}  // namespace unified::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace unified {

RegisterLoop RegisterLoopFor(SimdTarget target) {
  return UNIFIED_SIMD_SELECT(target, RunLinks);
}

}  // namespace unified
#endif
