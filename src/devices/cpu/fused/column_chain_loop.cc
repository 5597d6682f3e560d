#include <cstdint>

#include "devices/cpu/fused/column_chain.h"
#include "devices/cpu/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "devices/cpu/fused/column_chain_loop.cc"
#include "hwy/foreach_target.h"
// This comes after foreach_target.h.
#include "devices/cpu/map/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace unified::HWY_NAMESPACE {
namespace {

// Does as many strips of kVectors as fit from `column` on, and returns the
// first column that is left. A strip's operands stay in registers.
template <bool kHasResidual, int kVectors, typename D>
HWY_INLINE int64_t RunStrips(D d, const ColumnChain::Part& part,
                             int64_t column) {
  using enum ColumnChain::Stage;
  constexpr int64_t kLanes = hn::MaxLanes(D());
  const auto floor = hn::Set(d, *part.values[kFloor]);
  const auto ceiling = hn::Set(d, *part.values[kCeiling]);
  for (; column + (kVectors * kLanes) <= part.columns;
       column += kVectors * kLanes) {
    hn::Vec<D> values[kResidual][kVectors];
#pragma GCC unroll 3
    for (int stage = 0; stage < kResidual; ++stage) {
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v) {
        values[stage][v] =
            part.steps[stage] == 0
                ? hn::Set(d, *part.values[stage])
                : hn::LoadU(d, part.values[stage] + column + (v * kLanes));
      }
    }
    int64_t at = column;
    for (int64_t row = 0; row < part.rows; ++row, at += part.row_stride) {
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v) {
        float* x = part.x + at + (v * kLanes);
        auto y = ((hn::LoadU(d, x) - values[kCenter][v]) * values[kGain][v]) +
                 values[kShift][v];
        if constexpr (kHasResidual)
          y = y + hn::LoadU(d, part.values[kResidual] + at + (v * kLanes));
        hn::StoreU(LesserOf(GreaterOf(y, floor), ceiling), d, x);
      }
    }
  }
  return column;
}

// Ever narrower strips take the columns that are left.
template <bool kHasResidual>
HWY_INLINE void RunColumns(const ColumnChain::Part& part) {
  constexpr int kWidest = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64 ? 4 : 3;
  int64_t column = RunStrips<kHasResidual, kWidest>(Tag<float>(), part, 0);
  column = RunStrips<kHasResidual, 2>(Tag<float>(), part, column);
  column = RunStrips<kHasResidual, 1>(Tag<float>(), part, column);
  if (column == part.columns) return;
  column = RunStrips<kHasResidual, 1>(hn::CappedTag<float, 8>(), part, column);
  column = RunStrips<kHasResidual, 1>(hn::CappedTag<float, 4>(), part, column);
  RunStrips<kHasResidual, 1>(hn::CappedTag<float, 1>(), part, column);
}

void RunColumnChain(const ColumnChain::Part& given) {
  // A copy, which the stores cannot be taken to change.
  const ColumnChain::Part part = given;
  if (part.values[ColumnChain::kResidual] != nullptr) {
    RunColumns<true>(part);
  } else {
    RunColumns<false>(part);
  }
}

}  // namespace
}  // namespace unified::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace unified {

ColumnChain::Loop ColumnChainLoopFor(SimdTarget target) {
  return UNIFIED_SIMD_SELECT(target, RunColumnChain);
}

}  // namespace unified
#endif
