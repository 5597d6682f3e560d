#include "devices/cpu/index_loops.h"

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <type_traits>

#include "core/dtypes.h"
#include "core/memory/text_memory.h"

namespace unified {
namespace {

// Slices lie where the processor cannot guess, so a later one is asked for
// while this one is worked on.
void PrefetchAfter(const SlicePairs& pairs, int64_t i) {
  constexpr int64_t kDistance = 8;
  constexpr int64_t kLineBytes = 64;
  constexpr int64_t kMostBytes = 4 * kLineBytes;
  if (i + kDistance >= pairs.count) return;
  const int64_t offset = pairs.offsets[i + kDistance];
  if (offset == kSkippedSlice) return;
  const int64_t bytes = std::min(pairs.row_bytes, kMostBytes);
  for (int64_t at = 0; at < bytes; at += kLineBytes) {
    __builtin_prefetch(pairs.tensor + offset + at);
  }
}

constexpr size_t kAnyBytes = 0;

// A length that the compiler knows turns memcpy into a move or two.
template <bool kToRows, size_t kBytes>
void MoveBytes(SlicePairs pairs) {
  const size_t bytes = kBytes == kAnyBytes ? pairs.row_bytes : kBytes;
  for (int64_t i = 0; i < pairs.count; ++i) {
    if constexpr (kBytes == kAnyBytes) PrefetchAfter(pairs, i);
    std::byte* row = pairs.rows + i * pairs.row_stride;
    const int64_t offset = pairs.offsets[i];
    if (offset == kSkippedSlice) [[unlikely]] {
      if constexpr (kToRows) std::memset(row, 0, bytes);
    } else if constexpr (kToRows) {
      std::memcpy(row, pairs.tensor + offset, bytes);
    } else {
      std::memcpy(pairs.tensor + offset, row, bytes);
    }
  }
}

template <bool kToRows, size_t... kBytes>
SliceLoop MoveLoopAmong(size_t row_bytes) {
  SliceLoop loop = MoveBytes<kToRows, kAnyBytes>;
  ((loop = row_bytes == kBytes ? MoveBytes<kToRows, kBytes> : loop), ...);
  return loop;
}

template <bool kToRows>
SliceLoop MoveLoop(int64_t row_bytes) {
  return MoveLoopAmong<kToRows, 1, 2, 3, 4, 8, 12, 16, 32>(row_bytes);
}

void GatherStrings(SlicePairs pairs) {
  const size_t length = pairs.row_bytes / sizeof(std::string);
  for (int64_t i = 0; i < pairs.count; ++i) {
    auto* row =
        reinterpret_cast<std::string*>(pairs.rows + i * pairs.row_stride);
    if (pairs.offsets[i] == kSkippedSlice) {
      std::fill_n(row, length, std::string());
    } else {
      const auto* slice =
          reinterpret_cast<const std::string*>(pairs.tensor + pairs.offsets[i]);
      for (size_t j = 0; j < length; ++j) {
        TextTally::Count(slice[j].size());
        row[j] = slice[j];
      }
    }
  }
}

template <ScatterOp kOp, typename T>
void Update(T& x, const T& y) {
  if constexpr (std::same_as<T, std::string>) TextTally::Count(y.size());
  if constexpr (kOp == ScatterOp::kAssign) {
    x = y;
  } else if constexpr (kDTypeOf<T> == kHalf || kDTypeOf<T> == kBFloat16) {
    auto wide = static_cast<float>(x);
    Update<kOp>(wide, static_cast<float>(y));
    x = T::FromFloat(wide);
  } else if constexpr (kOp == ScatterOp::kAdd) {
    x += y;
  } else if constexpr (kOp == ScatterOp::kMul && std::integral<T>) {
    // The 1 keeps narrow operands from being promoted to a signed int.
    x = static_cast<T>(1U * x * y);
  } else if constexpr (kOp == ScatterOp::kMul) {
    x *= y;
  } else {
    const T extreme = (kOp == ScatterOp::kMin ? y < x : x < y) ? y : x;
    x = std::isnan(y) ? y : extreme;
  }
}

// Blocks of a fixed length are what compilers vectorise at -O2.
template <ScatterOp kOp, typename T>
void UpdateSlice(T* __restrict slice, const T* __restrict row, int64_t length) {
  int64_t i = 0;
  if constexpr (std::is_arithmetic_v<T>) {
    constexpr int64_t kBlock = 32 / sizeof(T);
    for (; i + kBlock <= length; i += kBlock) {
      for (int64_t j = 0; j < kBlock; ++j)
        Update<kOp>(slice[i + j], row[i + j]);
    }
  }
  for (; i < length; ++i) Update<kOp>(slice[i], row[i]);
}

template <ScatterOp kOp, typename T>
void UpdateSlices(SlicePairs pairs) {
  const auto for_each_pair = [&pairs](auto update) {
    for (int64_t i = 0; i < pairs.count; ++i) {
      if (pairs.offsets[i] == kSkippedSlice) continue;
      update(i, reinterpret_cast<T*>(pairs.tensor + pairs.offsets[i]),
             reinterpret_cast<const T*>(pairs.rows + i * pairs.row_stride));
    }
  };
  const int64_t length = pairs.row_bytes / int64_t{sizeof(T)};
  if (length == 1) {
    for_each_pair(
        [](int64_t, T* slice, const T* row) { Update<kOp>(*slice, *row); });
  } else {
    for_each_pair([&](int64_t i, T* slice, const T* row) {
      PrefetchAfter(pairs, i);
      UpdateSlice<kOp>(slice, row, length);
    });
  }
}

template <typename T>
SliceLoop RingLoop(ScatterOp op) {
  if constexpr (std::signed_integral<T>) {
    return RingLoop<std::make_unsigned_t<T>>(op);
  } else if constexpr (std::same_as<T, bool>) {
    return nullptr;
  } else if constexpr (std::same_as<T, std::string>) {
    return op == ScatterOp::kAdd ? UpdateSlices<ScatterOp::kAdd, T> : nullptr;
  } else {
    return op == ScatterOp::kAdd ? UpdateSlices<ScatterOp::kAdd, T>
                                 : UpdateSlices<ScatterOp::kMul, T>;
  }
}

template <typename T>
SliceLoop OrderLoop(ScatterOp op) {
  if constexpr (std::same_as<T, bool>) {
    return OrderLoop<uint8_t>(op);
  } else if constexpr (IsInteger(kDTypeOf<T>) || IsFloating(kDTypeOf<T>)) {
    return op == ScatterOp::kMin ? UpdateSlices<ScatterOp::kMin, T>
                                 : UpdateSlices<ScatterOp::kMax, T>;
  } else {
    return nullptr;
  }
}

}  // namespace

SliceLoop ChooseGatherLoop(DType dtype, int64_t row_bytes) {
  return dtype == kString ? GatherStrings : MoveLoop<true>(row_bytes);
}

SliceLoop ChooseScatterLoop(ScatterOp op, DType dtype, int64_t row_bytes) {
  if (op == ScatterOp::kAssign) {
    return dtype == kString ? UpdateSlices<ScatterOp::kAssign, std::string>
                            : MoveLoop<false>(row_bytes);
  }
  const bool orders = op == ScatterOp::kMin || op == ScatterOp::kMax;
  SliceLoop loop = nullptr;
  VisitDType(dtype, [&]<typename T>(std::type_identity<T>) {
    loop = orders ? OrderLoop<T>(op) : RingLoop<T>(op);
  });
  return loop;
}

}  // namespace unified
