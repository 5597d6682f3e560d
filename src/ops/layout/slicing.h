// Which positions an index picks, for the ops that read or write slices.

#ifndef UNIFIED_API_SRC_OPS_LAYOUT_SLICING_H_
#define UNIFIED_API_SRC_OPS_LAYOUT_SLICING_H_

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/program/lowering.h"
#include "core/program/view.h"
#include "core/shape_inference.h"

namespace unified {

using MaybeInt = std::optional<int64_t>;

// The positions taken from one axis of the input.
struct AxisCut {
  MaybeInt start = std::nullopt;
  int64_t count = kAny;
  int64_t step = 1;
};

// What a slicing op does, as far as that is known.
struct Slicing {
  bool is_known() const {
    return std::ranges::all_of(cuts, [](const AxisCut& cut) {
      return cut.start && cut.count != kAny;
    });
  }
  // The result, but with the input's rank. The slicing must be known.
  View Apply(View x) const {
    for (int axis = 0; axis < x.rank(); ++axis) {
      const AxisCut& cut = cuts[axis];
      x = SliceAxis(x, axis, cut.start.value_or(0), cut.count, cut.step);
    }
    return x;
  }

  std::vector<AxisCut> cuts;
  Dims output;
};

// The vectors that follow the sliced input, all of one length.
using Bounds = std::vector<PartialInts>;

// The bounds in the inputs 1 to `count`, as far as they are known; nothing
// unless their length is.
absl::StatusOr<std::optional<Bounds>> ReadBounds(const ShapeContext& c,
                                                 int count);
// The same in a lowering, where they are all known.
Bounds BoundsOf(const Lowering& c, int count);

// What a NumPy index picks, given StridedSlice's masks among the attributes and
// its begin, end and strides as `bounds`. `input` must have a known rank.
absl::StatusOr<Slicing> StridedSlicing(const OpContext& c, const Shape& input,
                                       const Bounds& bounds);

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_LAYOUT_SLICING_H_
