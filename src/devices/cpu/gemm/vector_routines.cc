// Products of floats and of doubles, compiled once per SIMD target.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "core/rounding.h"
#include "devices/cpu/gemm/routines.h"
#include "devices/cpu/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "devices/cpu/gemm/vector_routines.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace unified::gemm::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// The sums of a tile of kTileRows by kPanelVectors, one row of the panel and an
// element of a must all stay in registers, of which there are 32 or 16.
constexpr int kPanelVectors =
    HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64 ? 4 : 2;

// Fewer independent sums than this leave the multipliers waiting for results.
constexpr int kSumsInFlight = 8;

template <typename T>
using Vector = hn::Vec<hn::ScalableTag<T>>;
constexpr int64_t kVectorBytes = sizeof(Vector<float>);
template <typename T>
constexpr int kLanes = kVectorBytes / sizeof(T);
template <typename T>
constexpr int kPanelWidth = kPanelVectors * kLanes<T>;

template <typename T>
HWY_INLINE const T* As(const std::byte* address) {
  return reinterpret_cast<const T*>(address);
}

// Stores or adds the first `count` lanes, and touches no memory after them.
template <typename T>
HWY_INLINE void PutLanes(Vector<T> sums, int count, bool accumulate, T* c) {
  const hn::ScalableTag<T> d;
  if (count == kLanes<T>) {
    hn::StoreU(accumulate ? hn::Add(hn::LoadU(d, c), sums) : sums, d, c);
    return;
  }
#if HWY_MEM_OPS_MIGHT_FAULT
  T lanes[kLanes<T>];
  hn::StoreU(sums, d, lanes);
  for (int i = 0; i < kLanes<T> - 1; ++i) {
    if (i < count) c[i] = accumulate ? c[i] + lanes[i] : lanes[i];
  }
#else
  const auto mask = hn::FirstN(d, count);
  if (accumulate) sums = hn::Add(hn::MaskedLoad(mask, d, c), sums);
  hn::BlendedStore(sums, mask, d, c);
#endif
}

// Keeps the compiler from deriving other addresses from this one. It would give
// each a register and an addition of its own, or a place on the stack.
template <typename T>
HWY_INLINE void Hide(T& address) {
  asm("" : "+r"(address));
}

// The micro-kernel: a piece of the result that is summed in registers.
template <typename T, int kRows, int kVectors>
class Tile {
 public:
  HWY_INLINE Tile() {
#pragma GCC unroll 32
    for (Vector<T>& sum : sums_) sum = hn::Zero(hn::ScalableTag<T>());
  }

  HWY_INLINE void Load(const T* sums, int64_t row_length) {
#pragma GCC unroll 8
    for (int r = 0; r < kRows; ++r, sums += row_length) {
      Hide(sums);
#pragma GCC unroll 8
      for (int v = 0; v < kVectors; ++v) {
        sums_[(r * kVectors) + v] =
            hn::LoadU(hn::ScalableTag<T>(), sums + (v * kLanes<T>));
      }
    }
  }

  static HWY_INLINE void Fetch(const std::byte* c, int64_t row_stride) {
#pragma GCC unroll 8
    for (int r = 0; r < kRows; ++r, c += row_stride) {
      Hide(c);
#pragma GCC unroll 8
      for (int64_t i = 0; i < kVectors * kVectorBytes; i += Lookahead::kLine) {
        __builtin_prefetch(c + i, 1);
      }
    }
  }

  // Each row of the left factor has its own address, so they may lie anywhere.
  // Moves `b` on.
  HWY_INLINE void AddProducts(const std::byte* const (&a_rows)[kRows],
                              int64_t a_step, Panels& b, int64_t depth,
                              Lookahead& ahead) {
    int64_t a_offset = 0;
    if constexpr (kIsUnrolled) {
      for (; depth >= Lookahead::kDepth; depth -= Lookahead::kDepth) {
        __builtin_prefetch(ahead.next, 0, 2);
        ahead.next += ahead.step;
#pragma GCC unroll 4
        for (int k = 0; k < Lookahead::kDepth; ++k)
          Step(a_rows, a_offset, a_step, b);
      }
    }
    for (; depth > 0; --depth) Step(a_rows, a_offset, a_step, b);
  }

  // Of each row's last vector, only `last_lanes` belong to the result.
  template <bool kAccumulate>
  HWY_INLINE void Put(std::byte* c, int64_t row_stride, int last_lanes) const {
#pragma GCC unroll 8
    for (int r = 0; r < kRows; ++r, c += row_stride) {
      Hide(c);
#pragma GCC unroll 8
      for (int v = 0; v < kVectors; ++v) {
        PutLanes<T>(sums_[(r * kVectors) + v],
                    v + 1 < kVectors ? kLanes<T> : last_lanes, kAccumulate,
                    reinterpret_cast<T*>(c) + (v * kLanes<T>));
      }
    }
  }

 private:
  // The tiles that nearly all the time is spent in.
  static constexpr bool kIsUnrolled =
      kRows == kTileRows && kVectors > 1 && std::is_same_v<T, float>;

  static HWY_INLINE void AddProduct(Vector<T> a, Vector<T> b, Vector<T>& sum) {
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
    if constexpr (kIsUnrolled) {
      // Left to choose, GCC moves the sums around until it runs out of
      // registers.
      asm("vfmadd231ps %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
      return;
    }
#endif
    sum = hn::MulAdd(a, b, sum);
  }

  HWY_INLINE void Step(const std::byte* const (&a_rows)[kRows],
                       int64_t& a_offset, int64_t a_step, Panels& b) {
    const hn::ScalableTag<T> d;
    Vector<T> b_row[kVectors];
#pragma GCC unroll 8
    for (int v = 0; v < kVectors; ++v) {
      b_row[v] =
          hn::LoadU(d, As<T>(b.data + (v / kPanelVectors * b.panel_stride) +
                             (v % kPanelVectors * kVectorBytes)));
    }
#pragma GCC unroll 8
    for (int r = 0; r < kRows; ++r) {
      const Vector<T> a = hn::Set(d, *As<T>(a_rows[r] + a_offset));
#pragma GCC unroll 8
      for (int v = 0; v < kVectors; ++v) {
        AddProduct(a, b_row[v], sums_[(r * kVectors) + v]);
      }
    }
    a_offset += a_step;
    b.data += b.row_stride;
    Hide(a_offset);
    Hide(b.data);
  }

  Vector<T> sums_[kRows * kVectors];
};

// Whole tiles of a block. The last vector of each may be a partial one.
struct Tiles {
  int64_t row;
  int64_t end_row;
  int64_t panel;
  int64_t end_panel;
  int last_lanes;
};

// Takes kRows rows of a, which stay in the first-level cache, across the
// panels.
template <typename T, int kRows, int kVectors>
HWY_NOINLINE void MultiplyTiles(const BlockProduct& block, const Tiles& tiles) {
  constexpr int kPanels = DivideRoundingUp(kVectors, kPanelVectors);
  Lookahead ahead =
      block.ahead != nullptr ? *block.ahead : Lookahead{block.b.data, 0};
  for (int64_t row = tiles.row; row < tiles.end_row; row += kRows) {
    for (int64_t panel = tiles.panel; panel < tiles.end_panel;
         panel += kPanels) {
      std::byte* c = block.c + (row * block.c_row_stride) +
                     (panel * kPanelVectors * kVectorBytes);
      Panels b = block.b;
      b.data += panel * b.panel_stride;
      Tile<T, kRows, kVectors> tile;
      tile.Fetch(c, block.c_row_stride);
      if (const T* partial = As<T>(block.partial_sums)) [[unlikely]] {
        tile.Load(partial + (row * block.columns) + (panel * kPanelWidth<T>),
                  block.columns);
      }
      const Runs* runs = block.a_runs;
      int64_t run = 0;
      do {
        const std::byte* a_rows[kRows];
        if (runs != nullptr) {
          const std::byte* const* starts =
              runs->starts + (run * runs->rows) + row;
#pragma GCC unroll 8
          for (int r = 0; r < kRows; ++r) a_rows[r] = starts[r];
        } else {
          a_rows[0] = block.a.From(row, 0).data;
#pragma GCC unroll 8
          for (int r = 1; r < kRows; ++r)
            a_rows[r] = a_rows[r - 1] + block.a.row_stride;
        }
        tile.AddProducts(a_rows, block.a.column_stride, b, block.RunDepth(run),
                         ahead);
      } while (++run < block.num_runs());
      if (block.accumulate) {
        tile.template Put<true>(c, block.c_row_stride, tiles.last_lanes);
      } else {
        tile.template Put<false>(c, block.c_row_stride, tiles.last_lanes);
      }
    }
  }
  if (block.ahead != nullptr) *block.ahead = ahead;
}

// The last panel has from 1 to kVectors vectors' worth of `columns`.
template <typename T, int kRows, int kVectors = kPanelVectors>
HWY_INLINE void MultiplyLastPanel(const BlockProduct& block, Tiles tiles,
                                  int columns) {
  tiles.last_lanes = columns - ((kVectors - 1) * kLanes<T>);
  if (tiles.last_lanes > 0) {
    MultiplyTiles<T, kRows, kVectors>(block, tiles);
  } else if constexpr (kVectors > 1) {
    MultiplyLastPanel<T, kRows, kVectors - 1>(block, tiles, columns);
  }
}

template <typename T, int kRows>
HWY_INLINE void MultiplyRows(const BlockProduct& block, int64_t row,
                             int64_t end) {
  const int64_t whole_panels = block.columns / kPanelWidth<T>;
  int64_t panel = 0;
  // One or two rows take several panels at once.
  constexpr int kGroup = kSumsInFlight / (kRows * kPanelVectors);
  if constexpr (kGroup > 1) {
    panel = whole_panels / kGroup * kGroup;
    MultiplyTiles<T, kRows, kGroup * kPanelVectors>(
        block, {row, end, 0, panel, kLanes<T>});
  }
  if (panel < whole_panels) {
    MultiplyTiles<T, kRows, kPanelVectors>(
        block, {row, end, panel, whole_panels, kLanes<T>});
  }
  const auto rest = static_cast<int>(block.columns % kPanelWidth<T>);
  if (rest > 0) {
    MultiplyLastPanel<T, kRows>(
        block, {row, end, whole_panels, whole_panels + 1, 0}, rest);
  }
}

template <typename T, int kRows>
HWY_INLINE void MultiplyLastRows(const BlockProduct& block, int64_t row) {
  if (block.rows - row == kRows) {
    MultiplyRows<T, kRows>(block, row, block.rows);
  } else if constexpr (kRows > 1) {
    MultiplyLastRows<T, kRows - 1>(block, row);
  }
}

template <typename T>
void Multiply(const BlockProduct& block) {
  // So many rows are still in the cache for the last panel.
  constexpr int64_t kRowsAtOnce = int64_t{4} * kTileRows;
  const int64_t whole = block.rows / kTileRows * kTileRows;
  for (int64_t row = 0; row < whole; row += kRowsAtOnce) {
    MultiplyRows<T, kTileRows>(block, row, std::min(whole, row + kRowsAtOnce));
  }
  MultiplyLastRows<T, kTileRows - 1>(block, whole);
}

// Packs a source whose rows are contiguous. Returns the columns that it did.
template <typename T>
int64_t PackRows(const BlockCopy copy) {
  // The rows are too short and far apart for the processor to fetch ahead.
  constexpr int64_t kRowsAhead = 6;
  const hn::ScalableTag<T> d;
  const int64_t whole = copy.columns / kLanes<T> * kLanes<T>;
  for (int64_t row = 0; row < copy.depth; ++row) {
    const T* in = As<T>(copy.source.From(row, 0).data);
    const T* later = As<T>(
        copy.source.From(std::min(row + kRowsAhead, copy.depth - 1), 0).data);
    for (int64_t column = 0; column < whole; column += kLanes<T>) {
      __builtin_prefetch(later + column);
      hn::StoreU(hn::LoadU(d, in + column), d,
                 PackedAt<T, kPanelWidth<T>>(copy, row, column));
    }
#if !HWY_MEM_OPS_MIGHT_FAULT
    if (whole == copy.columns) continue;
    const auto rest = hn::FirstN(d, copy.columns - whole);
    hn::StoreU(hn::MaskedLoad(rest, d, in + whole), d,
               PackedAt<T, kPanelWidth<T>>(copy, row, whole));
#endif
  }
  return HWY_MEM_OPS_MIGHT_FAULT ? whole : copy.columns;
}

// A vector whose 16-byte blocks are `stride` apart in memory.
template <typename D>
HWY_INLINE hn::Vec<D> LoadBlocks(D d, const std::byte* first, int64_t stride) {
  if constexpr (sizeof(hn::Vec<D>) == 16) {
    return hn::LoadU(d, As<hn::TFromD<D>>(first));
  } else {
    const hn::Half<D> half;
    constexpr int64_t kBlocksInHalf = sizeof(hn::Vec<D>) / 32;
    return hn::Combine(
        d, LoadBlocks(half, first + (kBlocksInHalf * stride), stride),
        LoadBlocks(half, first, stride));
  }
}

// A strip is as many contiguous columns as are read at once. More of them could
// evict each other from the first-level cache.
template <typename T>
constexpr int kStripWidth = std::min<int>(kLanes<T>, 32 / sizeof(T));
template <typename T>
using StripTag = hn::CappedTag<T, kStripWidth<T>>;
// Strips are transposed in squares whose sides are 16 bytes long.
template <typename T>
constexpr int kSide = 16 / sizeof(T);

// Loads the first rows of a strip.
template <typename T>
HWY_INLINE void LoadRows(const std::byte* strip, int64_t column_stride,
                         hn::Vec<StripTag<T>> (&rows)[kSide<T>]) {
  const StripTag<T> d;
#pragma GCC unroll 4
  for (int i = 0; i < kSide<T>; ++i) {
    rows[i] =
        LoadBlocks(d, strip + (i * column_stride), kSide<T> * column_stride);
  }
#pragma GCC unroll 2
  for (int round = 1; round < kSide<T>; round *= 2) {
    hn::Vec<StripTag<T>> mixed[kSide<T>];
#pragma GCC unroll 2
    for (int i = 0; i < kSide<T> / 2; ++i) {
      const auto other = rows[i + (kSide<T> / 2)];
      mixed[2 * i] = hn::InterleaveLower(d, rows[i], other);
      mixed[(2 * i) + 1] = hn::InterleaveUpper(d, rows[i], other);
    }
#pragma GCC unroll 4
    for (int i = 0; i < kSide<T>; ++i) rows[i] = mixed[i];
  }
}

// Adds the products for `depth` values of k, a multiple of kSide, to `sums`.
template <typename T, int kRows>
HWY_INLINE void AddStripProducts(Matrix a, const std::byte* strip,
                                 int64_t column_stride, int64_t depth,
                                 hn::Vec<StripTag<T>> (&sums)[kRows]) {
  for (int64_t k = 0; k < depth; k += kSide<T>) {
    hn::Vec<StripTag<T>> b[kSide<T>];
    LoadRows<T>(strip + (k * sizeof(T)), column_stride, b);
#pragma GCC unroll 32
    for (int i = 0; i < kSide<T> * kRows; ++i) {
      const int r = i % kRows;
      const T element = *As<T>(a.From(r, k + (i / kRows)).data);
      sums[r] =
          hn::MulAdd(hn::Set(StripTag<T>(), element), b[i / kRows], sums[r]);
    }
  }
}

// Each sum is one chain of dependent operations, so two strips take turns. A
// turn uses up a cache line of each column before the other can evict it.
constexpr int kStrips = 2;
constexpr int64_t kTurnBytes = 64;

template <typename T, int kRows>
HWY_NOINLINE void MultiplyStrips(const BlockProduct& block, Matrix b,
                                 std::byte* c) {
  constexpr int64_t kTurn = kTurnBytes / sizeof(T);
  const StripTag<T> d;
  hn::Vec<StripTag<T>> sums[kStrips][kRows];
#pragma GCC unroll 16
  for (int i = 0; i < kStrips * kRows; ++i)
    sums[i / kRows][i % kRows] = hn::Zero(d);
  for (int64_t k = 0; k < block.depth; k += kTurn) {
#pragma GCC unroll 2
    for (int s = 0; s < kStrips; ++s) {
      AddStripProducts<T, kRows>(
          block.a.From(0, k), b.From(k, s * kStripWidth<T>).data,
          b.column_stride, std::min(block.depth - k, int64_t{kTurn}), sums[s]);
    }
  }
#pragma GCC unroll 8
  for (int r = 0; r < kRows; ++r) {
#pragma GCC unroll 2
    for (int s = 0; s < kStrips; ++s) {
      T* out = reinterpret_cast<T*>(c + (r * block.c_row_stride)) +
               (s * kStripWidth<T>);
      const auto sum = sums[s][r];
      hn::StoreU(block.accumulate ? hn::Add(hn::LoadU(d, out), sum) : sum, d,
                 out);
    }
  }
}

// Transposes b in registers, on its way to the multipliers.
template <typename T, int kRows = kTileRows>
int64_t MultiplyByColumns(const BlockProduct& block, Matrix b) {
  if constexpr (kRows > 1) {
    if (block.rows < kRows) return MultiplyByColumns<T, kRows - 1>(block, b);
  }
  if (block.depth % kSide<T> != 0) return 0;
  constexpr int64_t kWidth = kStrips * kStripWidth<T>;
  int64_t done = 0;
  for (; done + kWidth <= block.columns; done += kWidth) {
    MultiplyStrips<T, kRows>(block, b.From(0, done),
                             block.c + (done * sizeof(T)));
  }
  return done;
}

// Packs a source whose columns are contiguous. Returns the columns that it did.
template <typename T>
int64_t PackColumns(const BlockCopy copy) {
  if (copy.depth < kSide<T>) return 0;
  const int64_t whole = copy.columns / kLanes<T> * kLanes<T>;
  for (int64_t column = 0; column < whole; column += kStripWidth<T>) {
    for (int64_t next = 0; next < copy.depth; next += kSide<T>) {
      // The last square overlaps the one before it, rather than the edge.
      const int64_t row = std::min(next, copy.depth - kSide<T>);
      hn::Vec<StripTag<T>> rows[kSide<T>];
      LoadRows<T>(copy.source.From(row, column).data, copy.source.column_stride,
                  rows);
#pragma GCC unroll 4
      for (int i = 0; i < kSide<T>; ++i) {
        hn::StoreU(rows[i], StripTag<T>(),
                   PackedAt<T, kPanelWidth<T>>(copy, row + i, column));
      }
    }
  }
  return whole;
}

template <typename T>
void Pack(const BlockCopy& copy) {
  int64_t done = 0;
  if (copy.source.column_stride == sizeof(T)) {
    done = PackRows<T>(copy);
  } else if (copy.source.row_stride == sizeof(T)) {
    done = PackColumns<T>(copy);
  }
  PackOneByOne<T, kLanes<T>, kPanelWidth<T>>(copy, done);
}

template <typename T>
constexpr Routines kRoutines = {sizeof(T), kLanes<T>,   kPanelWidth<T>,
                                Pack<T>,   Multiply<T>, MultiplyByColumns<T>};

}  // namespace
}  // namespace unified::gemm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace unified::gemm {

const Routines* VectorRoutines(DType dtype, SimdTarget target) {
  if (dtype == kFloat) return UNIFIED_SIMD_SELECT(target, kRoutines<float>);
  if (dtype == kDouble) return UNIFIED_SIMD_SELECT(target, kRoutines<double>);
  return nullptr;
}

}  // namespace unified::gemm
#endif
