// A running sum is that of the earlier blocks plus that within the block, which
// keeps long sums accurate and those of positive terms ascending. A product has
// no blocks: one that overflowed by itself would turn an earlier 0 into NaN.

#include "devices/cpu/scan_loops.h"

#include <algorithm>
#include <complex>
#include <cstdint>
#include <type_traits>

#include "devices/cpu/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "devices/cpu/scan_loops.cc"
#include "hwy/foreach_target.h"  // Before any other Highway header.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace unified::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using enum ReduceOp;

constexpr int64_t kBlockLength = 256;

template <typename T>
HWY_INLINE T Multiply(T a, T b) {
  // Narrow unsigned types would be promoted to int, which may overflow.
  using Wide = std::conditional_t<(sizeof(T) < sizeof(unsigned)), unsigned, T>;
  return static_cast<T>(Wide{a} * Wide{b});
}

// Takes `x` into `running` and returns the result. `earlier` is the sum of the
// earlier blocks.
template <ReduceOp kOp, typename T>
HWY_INLINE T Take(T x, T& running, T earlier) {
  if constexpr (kOp == kSum) {
    running += x;
    return earlier + running;
  } else {
    return running = Multiply(running, x);
  }
}

// Take, for a whole row.
template <ReduceOp kOp, typename T>
HWY_INLINE void TakeRow(const T* x, T* running, const T* earlier, T* results,
                        int64_t columns) {
  int64_t i = 0;
  if constexpr (kOp == kSum || std::is_floating_point_v<T>) {
    const hn::ScalableTag<T> d;
    constexpr int64_t kLanes = hn::MaxLanes(d);
    for (; i + kLanes <= columns; i += kLanes) {
      auto value = hn::LoadU(d, running + i);
      if constexpr (kOp == kSum) {
        value = hn::Add(value, hn::LoadU(d, x + i));
        hn::StoreU(hn::Add(hn::LoadU(d, earlier + i), value), d, results + i);
      } else {
        value = hn::Mul(value, hn::LoadU(d, x + i));
        hn::StoreU(value, d, results + i);
      }
      hn::StoreU(value, d, running + i);
    }
  }
  for (; i < columns; ++i) results[i] = Take<kOp>(x[i], running[i], earlier[i]);
}

// Given one column, `kColumns` lets the compiler keep the sums in registers.
template <ReduceOp kOp, typename T, int64_t kColumns>
HWY_NOINLINE void ScanColumns(const ScanStrip strip) {
  const T identity = kOp == kSum ? 0 : 1;
  const int64_t columns = kColumns == 1 ? 1 : strip.columns;
  const T* input = static_cast<const T*>(strip.input);
  T* output = static_cast<T*>(strip.output);
  const int64_t lag = strip.exclusive ? 1 : 0;
  if (strip.exclusive) std::fill_n(output, columns, identity);

  T running[kColumns];
  T earlier[kColumns];
  std::fill_n(running, columns, identity);
  std::fill_n(earlier, columns, identity);
  for (int64_t row = 0; row + lag < strip.n;) {
    const int64_t end = std::min(strip.n - lag, row + kBlockLength);
    for (; row < end; ++row) {
      TakeRow<kOp>(input + (row * strip.stride), running, earlier,
                   output + ((row + lag) * strip.stride), columns);
    }
    if constexpr (kOp == kSum) {
      for (int64_t i = 0; i < columns; ++i) {
        earlier[i] += running[i];
        running[i] = identity;
      }
    }
  }
}

template <ReduceOp kOp, typename T>
void Scan(const ScanStrip& strip) {
  if (strip.columns == 1) {
    ScanColumns<kOp, T, 1>(strip);
  } else {
    ScanColumns<kOp, T, kMaxStripBytes / sizeof(T)>(strip);
  }
}

template <typename T>
ScanLoop LoopOf(ReduceOp op) {
  return op == kSum ? Scan<kSum, T> : Scan<kProd, T>;
}

ScanLoop FindScanLoop(ReduceOp op, DType dtype) {
  if (dtype == kFloat) return LoopOf<float>(op);
  if (dtype == kDouble) return LoopOf<double>(op);
  if (IsComplex(dtype) && op == kProd) {
    return dtype == kComplex64 ? Scan<kProd, std::complex<float>>
                               : Scan<kProd, std::complex<double>>;
  }
  if (!IsInteger(dtype)) return nullptr;
  // Wrapping arithmetic is the same for both signs.
  switch (ElementSize(dtype)) {
    case 1:
      return LoopOf<uint8_t>(op);
    case 2:
      return LoopOf<uint16_t>(op);
    case 4:
      return LoopOf<uint32_t>(op);
    default:
      return LoopOf<uint64_t>(op);
  }
}

}  // namespace
}  // namespace unified::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace unified {

ScanLoop ScanLoopFor(ReduceOp op, DType dtype, SimdTarget target) {
  return UNIFIED_SIMD_SELECT(target, FindScanLoop)(op, dtype);
}

}  // namespace unified
#endif
