// Reductions of float and double. Every target combines the elements in the
// same order, whatever the width of its vectors.

#include <cstdint>

#include "devices/cpu/reduce_loops.h"
#include "devices/cpu/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "devices/cpu/reduce_vector_loops.cc"
#include "hwy/foreach_target.h"  // Before any other Highway header.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace unified::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using enum ReduceOp;

// A row is reduced in this many interleaved parts.
template <typename T>
constexpr int64_t kRowLanes = 128 / sizeof(T);
template <typename T>
constexpr int64_t kVectorLanes = HWY_LANES(T);

// The next narrower way to step over columns: 16 bytes, then one element.
template <typename T>
constexpr int64_t Narrower(int64_t lanes) {
  constexpr int64_t kBlockLanes = 16 / sizeof(T);
  return lanes > kBlockLanes ? kBlockLanes : 1;
}

template <ReduceOp kOp, class V>
HWY_INLINE auto Beats(V challenger, V holder) {
  return SeeksGreatest(kOp) ? hn::Gt(challenger, holder)
                            : hn::Lt(challenger, holder);
}

// The holder stays on a tie, and if either is NaN. That is just what x86's
// instructions do; on other processors Highway's Max and Min differ.
template <ReduceOp kOp, class V>
HWY_INLINE V Winner(V challenger, V holder) {
  if constexpr (HWY_ARCH_X86 != 0) {
    return SeeksGreatest(kOp) ? hn::Max(challenger, holder)
                              : hn::Min(challenger, holder);
  } else {
    return hn::IfThenElse(Beats<kOp>(challenger, holder), challenger, holder);
  }
}

template <ReduceOp kOp, class V>
HWY_INLINE V Apply(V a, V b) {
  if constexpr (kOp == kSum) {
    return hn::Add(a, b);
  } else if constexpr (kOp == kProd) {
    return hn::Mul(a, b);
  } else if constexpr (FindsPosition(kOp)) {
    return Winner<kOp>(b, a);
  } else {
    return hn::IfThenElse(hn::IsNaN(b), b, Winner<kOp>(b, a));
  }
}

// `kLanes` running results, in as many vectors as that takes.
template <ReduceOp kOp, typename T, int64_t kLanes,
          bool kOneVector = kLanes <= kVectorLanes<T>>
struct Partials {
  using Half = Partials<kOp, T, kLanes / 2>;

  static HWY_INLINE Partials Start() { return {Half::Start(), Half::Start()}; }
  HWY_INLINE void Take(const T* x) {
    low.Take(x);
    high.Take(x + kLanes / 2);
  }
  HWY_INLINE Partials With(const Partials& other) const {
    return {low.With(other.low), high.With(other.high)};
  }
  HWY_INLINE Half Folded() const { return low.With(high); }

  Half low;
  Half high;
};

template <ReduceOp kOp, typename T, int64_t kLanes>
struct Partials<kOp, T, kLanes, true> {
  using D = hn::CappedTag<T, kLanes>;

  static HWY_INLINE Partials Start() {
    return {hn::Set(D(), ReduceIdentity<kOp, T>())};
  }
  HWY_INLINE void Take(const T* x) { all = Apply<kOp>(all, hn::LoadU(D(), x)); }
  HWY_INLINE Partials With(const Partials& other) const {
    return {Apply<kOp>(all, other.all)};
  }
  HWY_INLINE auto Folded() const {
    const hn::Half<D> half;
    return Partials<kOp, T, kLanes / 2>{
        Apply<kOp>(LowerHalf(half, all), UpperHalf(half, all))};
  }

  hn::Vec<D> all;
};

// Halves the partial results down to one. The last `n` < kLanes elements of the
// row join in pieces of a power of two, so nothing past them is read.
template <ReduceOp kOp, typename T, int64_t kLanes>
HWY_INLINE T Finish(const Partials<kOp, T, kLanes>& partials, const T* x,
                    int64_t n) {
  if constexpr (kLanes == 1) {
    return hn::GetLane(partials.all);
  } else {
    auto half = partials.Folded();
    if ((n & kLanes / 2) != 0) {
      half.Take(x);
      x += kLanes / 2;
    }
    return Finish(half, x, n);
  }
}

template <ReduceOp kOp, typename T, int64_t kLanes>
HWY_INLINE T ReduceRow(const T* x, int64_t n) {
  auto partials = Partials<kOp, T, kLanes>::Start();
  for (; n >= kLanes; n -= kLanes, x += kLanes) partials.Take(x);
  return Finish(partials, x, n);
}

// The first position of `value`, which is among the `n` elements.
template <typename T, int64_t kLanes = kVectorLanes<T>>
HWY_INLINE int64_t Find(const T* x, int64_t n, T value) {
  if constexpr (kLanes > 1) {
    if (n < kLanes) return Find<T, Narrower<T>(kLanes)>(x, n, value);
  }
  const hn::CappedTag<T, kLanes> d;
  for (int64_t next = 0; next < n; next += kLanes) {
    const int64_t i = HWY_MIN(next, n - kLanes);
    const intptr_t lane =
        hn::FindFirstTrue(d, hn::Eq(hn::LoadU(d, x + i), hn::Set(d, value)));
    if (lane >= 0) return i + lane;
  }
  return 0;
}

template <ReduceOp kOp, typename T>
void ReduceRows(const ReduceBlock& block) {
  // Short rows would spend their time folding lanes that they never filled.
  constexpr int64_t kFewLanes = kRowLanes<T> / 8;
  const auto [input, count, n, stride, results, positions] = block;
  for (int64_t row = 0; row < count; ++row) {
    const T* x = static_cast<const T*>(input) + row * stride;
    const T result = n < kRowLanes<T> ? ReduceRow<kOp, T, kFewLanes>(x, n)
                                      : ReduceRow<kOp, T, kRowLanes<T>>(x, n);
    static_cast<T*>(results)[row] = result;
    if constexpr (FindsPosition(kOp)) {
      positions[row] =
          result == ReduceIdentity<kOp, T>() ? 0 : Find(x, n, result);
    }
  }
}

// Combines one vector from each of `kRows` rows, pairwise.
template <ReduceOp kOp, int64_t kRows, class D>
HWY_INLINE hn::Vec<D> Tree(D d, const hn::TFromD<D>* x, int64_t stride) {
  if constexpr (kRows == 1) {
    return hn::LoadU(d, x);
  } else {
    return Apply<kOp>(Tree<kOp, kRows / 2>(d, x, stride),
                      Tree<kOp, kRows / 2>(d, x + kRows / 2 * stride, stride));
  }
}

// Takes `kRows` rows of `count` elements into the results, or starts the
// results with them if they are the `first`.
template <ReduceOp kOp, int64_t kRows, typename T,
          int64_t kLanes = kVectorLanes<T>>
HWY_INLINE void TakeRows(const T* x, int64_t stride, int64_t count, bool first,
                         T* results) {
  const hn::CappedTag<T, kLanes> d;
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    const auto so_far = first ? hn::Set(d, ReduceIdentity<kOp, T>())
                              : hn::LoadU(d, results + i);
    hn::StoreU(Apply<kOp>(so_far, Tree<kOp, kRows>(d, x + i, stride)), d,
               results + i);
  }
  if constexpr (kLanes > 1) {
    TakeRows<kOp, kRows, T, Narrower<T>(kLanes)>(x + i, stride, count - i,
                                                 first, results + i);
  }
}

// Reads a few rows at a time from start to end, which prefetchers can follow.
template <ReduceOp kOp, typename T>
void ReduceColumns(const ReduceBlock& block) {
  constexpr int64_t kRowsAtOnce = 4;
  const auto [input, count, n, stride, untyped_results, positions] = block;
  const T* x = static_cast<const T*>(input);
  T* results = static_cast<T*>(untyped_results);
  int64_t row = 0;
  for (; row + kRowsAtOnce <= n; row += kRowsAtOnce) {
    TakeRows<kOp, kRowsAtOnce>(x + row * stride, stride, count, row == 0,
                               results);
  }
  for (; row < n; ++row) {
    TakeRows<kOp, 1>(x + row * stride, stride, count, row == 0, results);
  }
  for (int64_t i = 0; n == 0 && i < count; ++i) {
    results[i] = ReduceIdentity<kOp, T>();
  }
}

// Counts rows in `T`, which is exact for the heights that blocks have.
template <ReduceOp kOp, typename T, int64_t kLanes = kVectorLanes<T>>
void SearchColumns(const ReduceBlock& block) {
  const auto [input, count, n, stride, results, positions] = block;
  if constexpr (kLanes > 1) {
    if (count < kLanes)
      return SearchColumns<kOp, T, Narrower<T>(kLanes)>(block);
  }
  const hn::CappedTag<T, kLanes> d;
  for (int64_t next = 0; next < count; next += kLanes) {
    const int64_t column = HWY_MIN(next, count - kLanes);
    const T* x = static_cast<const T*>(input) + column;
    auto best = hn::Set(d, ReduceIdentity<kOp, T>());
    auto best_row = hn::Zero(d);
    auto this_row = hn::Zero(d);
    for (int64_t row = 0; row < n; ++row) {
      const auto values = hn::LoadU(d, x + row * stride);
      const auto better = Beats<kOp>(values, best);
      best = hn::IfThenElse(better, values, best);
      best_row = hn::IfThenElse(better, this_row, best_row);
      this_row = hn::Add(this_row, hn::Set(d, T{1}));
    }
    hn::StoreU(best, d, static_cast<T*>(results) + column);
    T rows[kLanes];  // NOLINT(modernize-avoid-c-arrays)
    hn::StoreU(best_row, d, rows);
    for (int64_t lane = 0; lane < kLanes; ++lane) {
      positions[column + lane] = static_cast<int64_t>(rows[lane]);
    }
  }
}

template <typename T>
ReduceLoops LoopsFor(ReduceOp op) {
  switch (op) {
    case kSum:
      return {ReduceRows<kSum, T>, ReduceColumns<kSum, T>};
    case kProd:
      return {ReduceRows<kProd, T>, ReduceColumns<kProd, T>};
    case kMax:
      return {ReduceRows<kMax, T>, ReduceColumns<kMax, T>};
    case kMin:
      return {ReduceRows<kMin, T>, ReduceColumns<kMin, T>};
    case kArgMax:
      return {ReduceRows<kArgMax, T>, SearchColumns<kArgMax, T>};
    case kArgMin:
      return {ReduceRows<kArgMin, T>, SearchColumns<kArgMin, T>};
  }
  return {};
}

ReduceLoops Choose(ReduceOp op, DType dtype) {
  return dtype == kFloat ? LoopsFor<float>(op) : LoopsFor<double>(op);
}

}  // namespace
}  // namespace unified::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace unified {

ReduceLoops VectorReduceLoops(ReduceOp op, DType dtype, SimdTarget target) {
  return UNIFIED_SIMD_SELECT(target, Choose)(op, dtype);
}

}  // namespace unified
#endif  // HWY_ONCE
