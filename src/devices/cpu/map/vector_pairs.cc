// Two steps of float arithmetic in one loop. Such steps are bound by their
// loads and stores, so a pair takes little longer than either step alone.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "devices/cpu/map/instruction.h"
#include "devices/cpu/map/plain_loop.h"
#include "devices/cpu/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "devices/cpu/map/vector_pairs.cc"
#include "hwy/foreach_target.h"
// This comes after foreach_target.h.
#include "devices/cpu/map/vector_loop-inl.h"

HWY_BEFORE_NAMESPACE();
namespace unified::HWY_NAMESPACE {
namespace {

constexpr size_t kLanes = kLanesOf<Floats>;
constexpr size_t kBlock = 4 * kLanes;

template <MapOp kOp>
HWY_INLINE Floats Arithmetic(Floats x, Floats y) {
  if constexpr (kOp == MapOp::kAdd) return x + y;
  if constexpr (kOp == MapOp::kSub) return x - y;
  return x * y;
}

template <MapOp kFirst, MapOp kSecond>
HWY_INLINE Floats Pair(Floats x, Floats y, Floats z) {
  return Arithmetic<kSecond>(Arithmetic<kFirst>(x, y), z);
}

// For a `count` of whole blocks. Uniform operands stay in registers.
template <auto kFunction, uint32_t kUniform>
HWY_INLINE void ApplyToBlocks(void* out, size_t count, const void* x,
                              const void* y, const void* z) {
  const auto first_x = SplatElement<Floats>(x, 0);
  const auto first_y = SplatElement<Floats>(y, 0);
  const auto first_z = SplatElement<Floats>(z, 0);
  for (size_t i = 0; i < count; i += kBlock) {
#pragma GCC unroll 4
    for (size_t k = 0; k < kBlock; k += kLanes) {
      StoreAt(
          kFunction((kUniform & 1U) != 0 ? first_x : LoadAt<Floats>(x, i + k),
                    (kUniform & 2U) != 0 ? first_y : LoadAt<Floats>(y, i + k),
                    (kUniform & 4U) != 0 ? first_z : LoadAt<Floats>(z, i + k)),
          out, i + k);
    }
  }
}

// Full tiles are mostly whole blocks; other runs take the general loop.
template <auto kFunction>
bool PairLoop(void* out, size_t count, uint32_t uniform, const void* x,
              const void* y, const void* z) {
  if (count % kBlock == 0) {
    switch (uniform) {
      case 0b000:
        ApplyToBlocks<kFunction, 0b000>(out, count, x, y, z);
        return true;
      case 0b010:
        ApplyToBlocks<kFunction, 0b010>(out, count, x, y, z);
        return true;
      case 0b100:
        ApplyToBlocks<kFunction, 0b100>(out, count, x, y, z);
        return true;
      case 0b110:
        ApplyToBlocks<kFunction, 0b110>(out, count, x, y, z);
        return true;
      default:
        break;
    }
  }
  return VectorLoop<kFunction>(out, count, uniform, x, y, z);
}

template <MapOp kFirst>
InstructionFn FindAfter(MapOp second) {
  switch (second) {
    case MapOp::kAdd:
      return PairLoop<Pair<kFirst, MapOp::kAdd>>;
    case MapOp::kSub:
      return PairLoop<Pair<kFirst, MapOp::kSub>>;
    case MapOp::kMul:
      return PairLoop<Pair<kFirst, MapOp::kMul>>;
    default:
      return nullptr;
  }
}

InstructionFn FindPair(MapOp first, MapOp second) {
  switch (first) {
    case MapOp::kAdd:
      return FindAfter<MapOp::kAdd>(second);
    case MapOp::kSub:
      return FindAfter<MapOp::kSub>(second);
    case MapOp::kMul:
      return FindAfter<MapOp::kMul>(second);
    default:
      return nullptr;
  }
}

}  // namespace
}  // namespace unified::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace unified {

InstructionFn FindFloatPair(SimdTarget target, MapOp first, MapOp second) {
  return UNIFIED_SIMD_SELECT(target, FindPair)(first, second);
}

}  // namespace unified
#endif
