// Makes an InstructionFn of a function of vectors.

// Highway includes this once per target.
#if defined(UNIFIED_API_SRC_DEVICES_CPU_MAP_VECTOR_LOOP_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef UNIFIED_API_SRC_DEVICES_CPU_MAP_VECTOR_LOOP_INL_H_
#undef UNIFIED_API_SRC_DEVICES_CPU_MAP_VECTOR_LOOP_INL_H_
#else
#define UNIFIED_API_SRC_DEVICES_CPU_MAP_VECTOR_LOOP_INL_H_
#endif

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "devices/cpu/map/instruction.h"
#include "devices/cpu/map/plain_loop.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace unified::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// As many lanes of `T` as a whole vector has of `Widest`.
template <typename T, typename Widest = T>
using Tag = hn::Rebind<T, hn::ScalableTag<Widest>>;
template <typename T, typename Widest = T>
using Vec = hn::Vec<Tag<T, Widest>>;

template <typename V>
constexpr size_t kLanesOf = hn::MaxLanes(hn::DFromV<V>());

using Floats = Vec<float>;
using Ints = Vec<int32_t>;
using Words = Vec<uint32_t>;

template <typename T>
HWY_INLINE Vec<T> Splat(T value) {
  return hn::Set(Tag<T>(), value);
}

// The same bits as lanes of `T`.
template <typename T, typename V>
HWY_INLINE Vec<T> As(V v) {
  return hn::BitCast(Tag<T>(), v);
}

template <typename V>
HWY_INLINE V SplatElement(const void* data, size_t index) {
  return hn::Set(hn::DFromV<V>(), ReadElement<hn::TFromV<V>>(data, index));
}

template <typename V>
HWY_INLINE V LoadAt(const void* data, size_t index) {
  return hn::LoadU(hn::DFromV<V>(),
                   static_cast<const hn::TFromV<V>*>(data) + index);
}

template <typename V>
HWY_INLINE void StoreAt(V v, void* data, size_t index) {
  hn::StoreU(v, hn::DFromV<V>(), static_cast<hn::TFromV<V>*>(data) + index);
}

// Where to load an operand from. A uniform one is first repeated into `room`.
template <typename V, size_t kVectors>
HWY_INLINE const void* Loadable(const void* data, size_t index_mask,
                                void* room) {
  if (index_mask != 0) return data;
  const V repeated = SplatElement<V>(data, 0);
#pragma GCC unroll 4
  for (size_t k = 0; k < kVectors; ++k)
    StoreAt(repeated, room, k * kLanesOf<V>);
  return room;
}

template <auto kFunction, size_t kUnroll, typename R, typename... Args,
          size_t... kI>
HWY_INLINE void ApplyToVectors(R (* /*signature*/)(Args...),
                               std::index_sequence<kI...> /*operands*/,
                               void* out, size_t count, uint32_t uniform,
                               std::array<const void*, 3> in) {
  constexpr size_t kLanes = kLanesOf<R>;
  if (count == 1) {
    WriteElement(out, 0,
                 hn::GetLane(kFunction(SplatElement<Args>(in[kI], 0)...)));
    return;
  }
  const std::array<size_t, sizeof...(kI)> masks = {IndexMask(uniform, kI)...};
  if (count < kLanes) {
    // An element at a time fills all lanes: the arithmetic is the same, nothing
    // else is touched, and the next instruction need not wait for a masked
    // store.
    for (size_t i = 0; i < count; ++i) {
      WriteElement(
          out, i,
          hn::GetLane(kFunction(SplatElement<Args>(in[kI], i & masks[kI])...)));
    }
    return;
  }

  HWY_ALIGN std::array<std::array<char, kUnroll * sizeof(Words)>, sizeof...(kI)>
      room;
  ((in[kI] = Loadable<Args, kUnroll>(in[kI], masks[kI], room[kI].data())), ...);
  size_t i = 0;
  if constexpr (kUnroll > 1) {
    for (; i + kUnroll * kLanes <= count; i += kUnroll * kLanes) {
#pragma GCC unroll 4
      for (size_t k = 0; k < kUnroll * kLanes; k += kLanes) {
        StoreAt(kFunction(LoadAt<Args>(in[kI], (i & masks[kI]) + k)...), out,
                i + k);
      }
    }
  }
  for (; i < count; i += kLanes) {
    // The last vector ends with the run, and may repeat some of the one before.
    const size_t at = std::min(i, count - kLanes);
    StoreAt(kFunction(LoadAt<Args>(in[kI], at & masks[kI])...), out, at);
  }
}

// The operands and the result of `kFunction` have equally many lanes.
template <auto kFunction, size_t kUnroll = 1>
bool VectorLoop(void* out, size_t count, uint32_t uniform, const void* x,
                const void* y, const void* z) {
  ApplyToVectors<kFunction, kUnroll>(kFunction, OperandsOf(kFunction), out,
                                     count, uniform, {x, y, z});
  return true;
}

// For functions so short that counting the loop would take as long as they do.
template <auto kFunction>
constexpr InstructionFn kUnrolledLoop = VectorLoop<kFunction, 4>;

}  // namespace unified::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
