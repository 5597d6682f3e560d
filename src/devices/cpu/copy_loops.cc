#include "devices/cpu/copy_loops.h"

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <utility>

#include "core/memory/text_memory.h"
#include "devices/cpu/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "devices/cpu/copy_loops.cc"
#include "hwy/foreach_target.h"  // Before any other Highway header.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace unified::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <typename CopyElement>
HWY_INLINE void ForEachElement(const std::byte* from, std::byte* to,
                               CopyTile tile, CopyElement copy) {
  // An inner loop of a few steps would be all overhead.
  if (tile.columns.size < 8 && tile.rows.size > tile.columns.size) {
    std::swap(tile.rows, tile.columns);
  }
  for (int64_t row = 0; row < tile.rows.size; ++row) {
    const std::byte* from_row = from + row * tile.rows.from_stride;
    std::byte* to_row = to + row * tile.rows.to_stride;
#pragma GCC unroll 4
    for (int64_t column = 0; column < tile.columns.size; ++column) {
      copy(from_row + column * tile.columns.from_stride,
           to_row + column * tile.columns.to_stride);
    }
  }
}

template <size_t kSize>
HWY_NOINLINE void CopyStrided(const std::byte* from, std::byte* to,
                              const CopyTile& tile) {
  ForEachElement(from, to, tile,
                 [](const std::byte* source, std::byte* target) {
                   std::memcpy(target, source, kSize);
                 });
}

template <class D>
HWY_INLINE void StoreBytes(D /*d*/, hn::Vec<D> v, std::byte* to) {
  hn::StoreU(v, D(), reinterpret_cast<hn::TFromD<D>*>(to));
}

// Repeats one element along each row of the destination.
template <typename T, size_t kLanes = HWY_LANES(T)>
void FillRows(const std::byte* from, std::byte* to, const CopyTile& tile) {
  const auto [rows, columns] = tile;
  if constexpr (kLanes > 1) {
    if (std::cmp_less(columns.size, kLanes)) {
      return FillRows<T, kLanes / 2>(from, to, tile);
    }
  }
  const hn::CappedTag<T, kLanes> d;
  const int64_t last = (columns.size - kLanes) * sizeof(T);
  for (int64_t row = 0; row < rows.size; ++row) {
    T element;
    std::memcpy(&element, from + row * rows.from_stride, sizeof(T));
    const auto repeated = hn::Set(d, element);
    std::byte* to_row = to + row * rows.to_stride;
    for (int64_t at = 0; at < last; at += kLanes * sizeof(T)) {
      StoreBytes(d, repeated, to_row + at);
    }
    StoreBytes(d, repeated, to_row + last);
  }
}

#if HWY_TARGET == HWY_SCALAR

template <typename T>
void Transpose(const std::byte* from, std::byte* to, const CopyTile& tile) {
  CopyStrided<sizeof(T)>(from, to, tile);
}

#else

// Shuffles are cheap only within a vector's blocks of 16 bytes.
template <typename T>
constexpr int64_t kBlockLanes = 16 / sizeof(T);

// A vector whose blocks lie `stride` bytes apart in memory.
template <class D, typename T = hn::TFromD<D>>
HWY_INLINE hn::Vec<D> LoadBlocks(D d, const std::byte* from, int64_t stride) {
  constexpr int64_t kBlocks = hn::MaxLanes(D()) / kBlockLanes<T>;
  if constexpr (kBlocks == 1) {
    return hn::LoadU(d, reinterpret_cast<const T*>(from));
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, LoadBlocks(half, from + kBlocks / 2 * stride, stride),
                       LoadBlocks(half, from, stride));
  }
}

// Fills one vector in each of kBlockLanes rows. Each block of the vectors holds
// a square, which interleaving the two halves of its rows, once for each bit of
// a row's number, transposes.
template <class D, typename T = hn::TFromD<D>>
HWY_INLINE void TransposeSquares(D d, const std::byte* from,
                                 int64_t from_stride, std::byte* to,
                                 int64_t to_stride) {
  constexpr int64_t kSide = kBlockLanes<T>;
  // NOLINTBEGIN(modernize-avoid-c-arrays): std::array is of no SIMD target.
  hn::Vec<D> rows[kSide];
  hn::Vec<D> mixed[kSide];
  // NOLINTEND(modernize-avoid-c-arrays)
#pragma GCC unroll 16
  for (int64_t i = 0; i < kSide; ++i) {
    rows[i] = LoadBlocks(d, from + i * from_stride, kSide * from_stride);
  }
#pragma GCC unroll 4
  for (int64_t bit = 1; bit < kSide; bit *= 2) {
#pragma GCC unroll 8
    for (int64_t i = 0; i < kSide / 2; ++i) {
      mixed[2 * i] = hn::InterleaveLower(d, rows[i], rows[i + kSide / 2]);
      mixed[2 * i + 1] = hn::InterleaveUpper(d, rows[i], rows[i + kSide / 2]);
    }
#pragma GCC unroll 16
    for (int64_t i = 0; i < kSide; ++i) rows[i] = mixed[i];
  }
#pragma GCC unroll 16
  for (int64_t i = 0; i < kSide; ++i) {
    StoreBytes(d, rows[i], to + i * to_stride);
  }
}

// For a source that is contiguous down the columns, and a destination that is
// along the rows. The last squares overlap the ones before them.
template <typename T, int64_t kLanes = HWY_MIN(HWY_LANES(T), 16)>
void Transpose(const std::byte* from, std::byte* to, const CopyTile& tile) {
  constexpr int64_t kSide = kBlockLanes<T>;
  const auto [rows, columns] = tile;
  if (rows.size < kSide || columns.size < kSide) {
    return CopyStrided<sizeof(T)>(from, to, tile);
  }
  if constexpr (kLanes > kSide) {
    if (columns.size < kLanes) return Transpose<T, kSide>(from, to, tile);
  }
  for (int64_t next_row = 0; next_row < rows.size; next_row += kSide) {
    const int64_t row = HWY_MIN(next_row, rows.size - kSide);
    for (int64_t next = 0; next < columns.size; next += kLanes) {
      const int64_t column = HWY_MIN(next, columns.size - kLanes);
      TransposeSquares(
          hn::CappedTag<T, kLanes>(),
          from + row * rows.from_stride + column * columns.from_stride,
          columns.from_stride,
          to + row * rows.to_stride + column * columns.to_stride,
          rows.to_stride);
    }
  }
}

#endif  // HWY_TARGET == HWY_SCALAR

void CopyRows(const std::byte* from, std::byte* to, const CopyTile& tile) {
  const auto [rows, columns] = tile;
  for (int64_t row = 0; row < rows.size; ++row) {
    std::memcpy(to + row * rows.to_stride, from + row * rows.from_stride,
                columns.size * columns.to_stride);
  }
}

// Columns whose distance is a multiple of this compete for a few sets of the
// cache, and evict each other before their lines have been used up.
constexpr int64_t kConflictingStride = 1024;

// Avoids that by first gathering the columns side by side.
template <typename T>
void TransposeGathered(const std::byte* from, std::byte* to,
                       const CopyTile& tile) {
  constexpr int64_t kSize = sizeof(T);
  const auto [rows, columns] = tile;
  const int64_t column_bytes = rows.size * kSize;
  // NOLINTNEXTLINE(modernize-avoid-c-arrays)
  alignas(64) std::byte gathered[kCopyTileBytes];
  CopyRows(from, gathered,
           {.rows = {columns.size, columns.from_stride, column_bytes},
            .columns = {rows.size, kSize, kSize}});
  Transpose<T>(gathered, to,
               {.rows = rows, .columns = {columns.size, column_bytes, kSize}});
}

template <typename T>
CopyLoop ChooseFor(const CopyTile& tile) {
  constexpr int64_t kSize = sizeof(T);
  if (tile.columns.to_stride == kSize) {
    if (tile.columns.from_stride == 0) return FillRows<T>;
    if (tile.rows.from_stride == kSize) {
      const bool conflicts = tile.columns.size > 8 &&
                             tile.rows.size * kSize >= 64 &&
                             tile.columns.from_stride % kConflictingStride == 0;
      return conflicts ? TransposeGathered<T> : Transpose<T>;
    }
  }
  return CopyStrided<kSize>;
}

CopyLoop Choose(const CopyTile& tile, int64_t element_size) {
  if (tile.columns.from_stride == element_size &&
      tile.columns.to_stride == element_size) {
    return CopyRows;
  }
  switch (element_size) {
    case 1:
      return ChooseFor<uint8_t>(tile);
    case 2:
      return ChooseFor<uint16_t>(tile);
    case 4:
      return ChooseFor<uint32_t>(tile);
    case 8:
      return ChooseFor<uint64_t>(tile);
    default:
      return CopyStrided<kMaxCopiedElementSize>;
  }
}

}  // namespace
}  // namespace unified::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace unified {

CopyLoop ChooseCopyLoop(const CopyTile& tile, int64_t element_size,
                        SimdTarget target) {
  return UNIFIED_SIMD_SELECT(target, Choose)(tile, element_size);
}

void CopyStrings(const std::byte* from, std::byte* to, const CopyTile& tile) {
  const auto [rows, columns] = tile;
  for (int64_t row = 0; row < rows.size; ++row) {
    for (int64_t column = 0; column < columns.size; ++column) {
      const auto& text = *reinterpret_cast<const std::string*>(
          from + row * rows.from_stride + column * columns.from_stride);
      TextTally::Count(text.size());
      *reinterpret_cast<std::string*>(to + row * rows.to_stride +
                                      column * columns.to_stride) = text;
    }
  }
}

}  // namespace unified
#endif  // HWY_ONCE
