// Reductions of bool, integers and complex numbers, in portable C++. Inner
// loops have fixed lengths, which is what compilers need to vectorise at -O2.

#include <algorithm>
#include <array>
#include <complex>
#include <concepts>
#include <cstdint>
#include <type_traits>

#include "core/dtypes.h"
#include "devices/cpu/reduce_loops.h"

namespace unified {
namespace {

using enum ReduceOp;

template <typename T>
constexpr int64_t kLanes = 32 / sizeof(T);

template <ReduceOp kOp, typename T>
T Apply(T a, T b) {
  if constexpr (SeeksGreatest(kOp)) {
    return std::max(a, b);
  } else if constexpr (kOp == kMin || kOp == kArgMin) {
    return std::min(a, b);
  } else {
    // Narrow unsigned types would be promoted to int, which may overflow.
    using Wide =
        std::conditional_t<(sizeof(T) < sizeof(unsigned)), unsigned, T>;
    return static_cast<T>(kOp == kSum ? Wide{a} + Wide{b} : Wide{a} * Wide{b});
  }
}

template <ReduceOp kOp, typename T>
void TakeRow(const T* __restrict x, int64_t count, T* __restrict results) {
  int64_t i = 0;
  for (; i + kLanes<T> <= count; i += kLanes<T>) {
    for (int64_t lane = 0; lane < kLanes<T>; ++lane) {
      results[i + lane] = Apply<kOp>(results[i + lane], x[i + lane]);
    }
  }
  for (; i < count; ++i) results[i] = Apply<kOp>(results[i], x[i]);
}

template <ReduceOp kOp, typename T>
T ReduceRow(const T* x, int64_t n, T identity) {
  T result = identity;
  int64_t i = 0;
  if (n >= 2 * kLanes<T>) {
    std::array<T, kLanes<T>> partials;
    partials.fill(identity);
    for (; i + kLanes<T> <= n; i += kLanes<T>) {
#pragma GCC unroll 2
      for (int64_t lane = 0; lane < kLanes<T>; ++lane) {
        partials[lane] = Apply<kOp>(partials[lane], x[i + lane]);
      }
    }
    for (const T partial : partials) result = Apply<kOp>(result, partial);
  }
  for (; i < n; ++i) result = Apply<kOp>(result, x[i]);
  return result;
}

// Elements of type `T`, which the loops read as `Bits`.
template <ReduceOp kOp, typename T, typename Bits = T>
struct Loops {
  static constexpr Bits kIdentity = ReduceIdentity<kOp, T>();

  static void Rows(const ReduceBlock& block) {
    const auto [input, count, n, stride, results, positions] = block;
    for (int64_t row = 0; row < count; ++row) {
      const Bits* x = static_cast<const Bits*>(input) + row * stride;
      const Bits result = ReduceRow<kOp>(x, n, kIdentity);
      static_cast<Bits*>(results)[row] = result;
      if constexpr (FindsPosition(kOp)) {
        int64_t position = 0;
        while (position + 1 < n && x[position] != result) ++position;
        positions[row] = position;
      }
    }
  }

  static void Columns(const ReduceBlock& block) {
    const auto [input, count, n, stride, untyped_results, positions] = block;
    Bits* results = static_cast<Bits*>(untyped_results);
    std::fill_n(results, count, kIdentity);
    if constexpr (FindsPosition(kOp)) std::fill_n(positions, count, 0);
    for (int64_t row = 0; row < n; ++row) {
      const Bits* x = static_cast<const Bits*>(input) + row * stride;
      if constexpr (FindsPosition(kOp)) {
        for (int64_t i = 0; i < count; ++i) {
          const Bits best = Apply<kOp>(results[i], x[i]);
          positions[i] = best == results[i] ? positions[i] : row;
          results[i] = best;
        }
      } else {
        TakeRow<kOp>(x, count, results);
      }
    }
  }

  static constexpr ReduceLoops kBoth = {Rows, Columns};
};

template <typename T, typename Bits = T>
ReduceLoops OrderLoops(ReduceOp op) {
  switch (op) {
    case kMax:
      return Loops<kMax, T, Bits>::kBoth;
    case kMin:
      return Loops<kMin, T, Bits>::kBoth;
    case kArgMax:
      return Loops<kArgMax, T, Bits>::kBoth;
    case kArgMin:
      return Loops<kArgMin, T, Bits>::kBoth;
    default:
      return {};
  }
}

template <typename T>
ReduceLoops LoopsFor(ReduceOp op) {
  if constexpr (std::same_as<T, bool>) {
    // As bytes, since a caller's buffer may hold others than 0 and 1.
    return OrderLoops<bool, uint8_t>(op);
  } else if constexpr (std::integral<T>) {
    // Wrapping arithmetic is the same for both signs.
    using Unsigned = std::make_unsigned_t<T>;
    if (op == kSum) return Loops<kSum, Unsigned>::kBoth;
    return op == kProd ? Loops<kProd, Unsigned>::kBoth : OrderLoops<T>(op);
  } else if constexpr (IsComplex(kDTypeOf<T>)) {
    return op == kProd ? Loops<kProd, T>::kBoth : ReduceLoops();
  } else {
    return {};
  }
}

}  // namespace

ReduceLoops PlainReduceLoops(ReduceOp op, DType dtype) {
  ReduceLoops loops;
  VisitDType(dtype, [&]<typename T>(std::type_identity<T> /*type*/) {
    loops = LoopsFor<T>(op);
  });
  return loops;
}

}  // namespace unified
