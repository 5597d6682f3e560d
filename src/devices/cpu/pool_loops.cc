#include "devices/cpu/pool_loops.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "devices/cpu/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "devices/cpu/pool_loops.cc"
#include "hwy/foreach_target.h"  // Before any other Highway header.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace unified::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using enum PoolOp;

// A sum takes each row of a box by itself, and a long row in such blocks.
constexpr int64_t kBlockWidth = 256;

template <class D>
HWY_INLINE hn::Vec<D> LoadAt(D d, const void* data, int64_t offset) {
  return hn::LoadU(d, static_cast<const hn::TFromD<D>*>(data) + offset);
}

template <class D>
HWY_INLINE void StoreAt(hn::Vec<D> value, D d, void* data, int64_t offset) {
  hn::StoreU(value, d, static_cast<hn::TFromD<D>*>(data) + offset);
}

template <class D>
using Positions = hn::RebindToSigned<D>;

template <class D>
HWY_INLINE hn::Vec<Positions<D>> SetPosition(D /*d*/, int64_t pixel) {
  return hn::Set(Positions<D>(), static_cast<hn::TFromD<Positions<D>>>(pixel));
}

// A vector of channels in the source or in the result.
struct Place {
  int64_t pixel;
  int64_t offset;
};

// A fold computes one vector of the result. This one serves all the sums.
// An implicit constructor would lack the target attribute that NEON needs.
template <PoolOp kOp, class D>
struct Fold {
  using T = hn::TFromD<D>;

  HWY_INLINE Fold() = default;

  HWY_INLINE void Start(const PoolBoxes& boxes, Place /*first*/, Place to) {
    total = block = hn::Zero(D());
    if constexpr (kOp == kMaxGradient) {
      own = hn::BitCast(D(), SetPosition(D(), to.pixel));
    } else if constexpr (kOp == kTiesGradient) {
      own = LoadAt(D(), boxes.image, to.offset);
    }
  }

  HWY_INLINE void Take(const PoolBoxes& boxes, Place from) {
    hn::Vec<D> term = LoadAt(D(), boxes.source, from.offset);
    if constexpr (kOp == kMaxGradient) {
      const Positions<D> di;
      const auto chosen =
          hn::Eq(LoadAt(di, boxes.maxima, from.offset), hn::BitCast(di, own));
      term = hn::IfThenElseZero(hn::RebindMask(D(), chosen), term);
    } else if constexpr (kOp == kTiesGradient) {
      const auto gap =
          hn::Abs(hn::Sub(own, LoadAt(D(), boxes.maxima, from.offset)));
      const auto limit = hn::Set(D(), static_cast<T>(kPoolTieTolerance));
      term = hn::IfThenElseZero(hn::Lt(gap, limit), term);
    }
    block = hn::Add(block, term);
  }

  HWY_INLINE void EndBlock() {
    total = hn::Add(total, block);
    block = hn::Zero(D());
  }

  HWY_INLINE void Finish(const PoolBoxes& boxes, Place to) {
    if constexpr (kOp == kMean) {
      const int64_t count = boxes.depth * boxes.height * boxes.width;
      total = hn::Div(total, hn::Set(D(), static_cast<T>(count)));
    }
    StoreAt(total, D(), boxes.result, to.offset);
  }

  hn::Vec<D> total;
  hn::Vec<D> block;
  // The bits of what the maxima are compared with.
  hn::Vec<D> own;
};

template <class D>
struct Fold<kMax, D> {
  using T = hn::TFromD<D>;

  HWY_INLINE Fold() = default;

  HWY_INLINE void Start(const PoolBoxes& /*boxes*/, Place /*first*/,
                        Place /*to*/) {
    greatest = hn::Set(D(), std::numeric_limits<T>::lowest());
    nan_bits = hn::Zero(D());
  }

  HWY_INLINE void Take(const PoolBoxes& boxes, Place from) {
    const hn::Vec<D> x = LoadAt(D(), boxes.source, from.offset);
    greatest = hn::Max(x, greatest);
    if constexpr (std::is_floating_point_v<T>) {
      nan_bits = hn::Or(nan_bits, hn::VecFromMask(D(), hn::IsNaN(x)));
    }
  }

  HWY_INLINE void EndBlock() {}

  HWY_INLINE void Finish(const PoolBoxes& boxes, Place to) {
    StoreAt(hn::Or(greatest, nan_bits), D(), boxes.result, to.offset);
  }

  hn::Vec<D> greatest;
  // All ones, which is a NaN, once there has been one. Processors differ in
  // what Max makes of it.
  hn::Vec<D> nan_bits;
};

template <class D>
struct Fold<kArgMax, D> {
  HWY_INLINE Fold() = default;

  HWY_INLINE void Start(const PoolBoxes& boxes, Place first, Place /*to*/) {
    const bool empty = boxes.depth * boxes.height * boxes.width == 0;
    greatest = empty ? hn::Zero(D()) : LoadAt(D(), boxes.source, first.offset);
    position = SetPosition(D(), empty ? -1 : first.pixel);
  }

  HWY_INLINE void Take(const PoolBoxes& boxes, Place from) {
    const hn::Vec<D> x = LoadAt(D(), boxes.source, from.offset);
    const auto wins = hn::Gt(x, greatest);
    greatest = hn::IfThenElse(wins, x, greatest);
    position = hn::IfThenElse(hn::RebindMask(Positions<D>(), wins),
                              SetPosition(D(), from.pixel), position);
  }

  HWY_INLINE void EndBlock() {}

  HWY_INLINE void Finish(const PoolBoxes& boxes, Place to) {
    StoreAt(position, Positions<D>(), boxes.result, to.offset);
  }

  hn::Vec<D> greatest;
  hn::Vec<Positions<D>> position;
};

// The folds of kVectors neighbouring vectors, from `channel` on.
template <PoolOp kOp, int kVectors, class D>
struct Tile {
  static constexpr int64_t kLanes = hn::MaxLanes(D());

  HWY_INLINE Place At(int64_t pixel, int vector) const {
    return {pixel, (pixel * boxes.pixel_size) + channel + (vector * kLanes)};
  }

  HWY_INLINE void TakeRow(int64_t pixel, Fold<kOp, D>* folds) const {
    for (const int64_t end = pixel + boxes.width; pixel < end;) {
      const int64_t block_end = std::min(end, pixel + kBlockWidth);
      for (; pixel < block_end; ++pixel) {
#pragma GCC unroll 4
        for (int i = 0; i < kVectors; ++i) folds[i].Take(boxes, At(pixel, i));
      }
#pragma GCC unroll 4
      for (int i = 0; i < kVectors; ++i) folds[i].EndBlock();
    }
  }

  HWY_INLINE void Compute(int64_t first, int64_t to) const {
    Fold<kOp, D> folds[kVectors];
#pragma GCC unroll 4
    for (int i = 0; i < kVectors; ++i) {
      folds[i].Start(boxes, At(first, i), At(to, i));
    }
    for (int64_t z = 0; z < boxes.depth; ++z) {
      for (int64_t y = 0; y < boxes.height; ++y) {
        TakeRow(first + (z * boxes.plane_size) + (y * boxes.row_size), folds);
      }
    }
#pragma GCC unroll 4
    for (int i = 0; i < kVectors; ++i) folds[i].Finish(boxes, At(to, i));
  }

  const PoolBoxes& boxes;
  int64_t channel;
};

// Does as many tiles as fit from channel `begin` on, in every pixel, and
// returns the first channel that is left.
template <PoolOp kOp, int kVectors, class D>
HWY_NOINLINE int64_t ComputeTiles(const PoolBoxes& given, int64_t begin) {
  constexpr int64_t kWidth = kVectors * hn::MaxLanes(D());
  const int64_t end = begin + ((given.channels - begin) / kWidth * kWidth);
  if (begin == end) return end;
  // A copy, which the compiler knows that no store changes.
  const PoolBoxes boxes = given;
  for (int64_t i = 0; i < boxes.count; ++i) {
    for (int64_t channel = begin; channel < end; channel += kWidth) {
      Tile<kOp, kVectors, D>{boxes, channel}.Compute(
          boxes.source_start + (i * boxes.source_step),
          boxes.result_start + (i * boxes.result_step));
    }
  }
  return end;
}

// Ever narrower tiles take the channels that are left, with the same bits.
template <PoolOp kOp, typename T>
void ComputeBoxes(const PoolBoxes& boxes) {
  int64_t channel = ComputeTiles<kOp, 4, hn::ScalableTag<T>>(boxes, 0);
  if (channel == boxes.channels) return;
  channel = ComputeTiles<kOp, 1, hn::ScalableTag<T>>(boxes, channel);
  channel = ComputeTiles<kOp, 1, hn::Full128<T>>(boxes, channel);
  ComputeTiles<kOp, 1, hn::CappedTag<T, 1>>(boxes, channel);
}

template <PoolOp kOp>
PoolLoop FloatingLoop(DType dtype) {
  if (dtype == kFloat) return ComputeBoxes<kOp, float>;
  return dtype == kDouble ? ComputeBoxes<kOp, double> : nullptr;
}

template <PoolOp kOp>
PoolLoop RealLoop(DType dtype) {
  return dtype == kInt64 ? ComputeBoxes<kOp, int64_t>
                         : FloatingLoop<kOp>(dtype);
}

PoolLoop FindPoolLoop(PoolOp op, DType dtype) {
  switch (op) {
    case kMax:
      return RealLoop<kMax>(dtype);
    case kArgMax:
      return RealLoop<kArgMax>(dtype);
    case kMaxGradient:
      return RealLoop<kMaxGradient>(dtype);
    case kSum:
    case kSumGradient:
      return FloatingLoop<kSum>(dtype);
    case kMean:
      return FloatingLoop<kMean>(dtype);
    case kTiesGradient:
      return FloatingLoop<kTiesGradient>(dtype);
  }
  return nullptr;
}

}  // namespace
}  // namespace unified::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace unified {

PoolLoop PoolLoopFor(PoolOp op, DType dtype, SimdTarget target) {
  return UNIFIED_SIMD_SELECT(target, FindPoolLoop)(op, dtype);
}

}  // namespace unified
#endif
