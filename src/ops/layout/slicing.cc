#include "ops/layout/slicing.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "core/shapes.h"
#include "core/status.h"

namespace unified {
namespace {

// One item of a NumPy index, as StridedSlice's vectors and masks encode it.
struct Item {
  enum class Kind : uint8_t { kEllipsis, kNewAxis, kPosition, kRange };

  bool takes_axis() const {
    return kind == Kind::kPosition || kind == Kind::kRange;
  }

  Kind kind;
  MaybeInt begin = std::nullopt;
  MaybeInt end = std::nullopt;
  MaybeInt step = std::nullopt;
  bool open_begin = false;
  bool open_end = false;
};

// TensorFlow's limit, which follows from its masks being int32.
constexpr size_t kMaxItems = 31;

// The items, with exactly one ellipsis: at the end, if none was given.
absl::StatusOr<std::vector<Item>> DecodeItems(const OpContext& c,
                                              const Bounds& bounds) {
  const auto mask = [&](std::string_view name) {
    return static_cast<uint32_t>(c.attr<int64_t>(name));
  };
  const size_t length = bounds[0].size();
  if (length > kMaxItems) {
    return InvalidArgument("an index may have ", kMaxItems,
                           " items, but this has ", length);
  }
  if (std::popcount(mask("ellipsis_mask")) > 1) {
    return InvalidArgument("an index may have only one ellipsis");
  }
  std::vector<Item> items;
  for (size_t i = 0; i < length; ++i) {
    const auto has = [&](std::string_view name) {
      return ((mask(name) >> i) & 1U) != 0;
    };
    Item item{Item::Kind::kRange, bounds[0][i],      bounds[1][i],
              bounds[2][i],       has("begin_mask"), has("end_mask")};
    // Where masks overlap, the later of these wins.
    if (has("shrink_axis_mask")) item.kind = Item::Kind::kPosition;
    if (has("new_axis_mask")) item.kind = Item::Kind::kNewAxis;
    if (has("ellipsis_mask")) item.kind = Item::Kind::kEllipsis;
    items.push_back(item);
  }
  if (std::ranges::count(items, Item::Kind::kEllipsis, &Item::kind) == 0) {
    items.push_back({Item::Kind::kEllipsis});
  }
  return items;
}

absl::StatusOr<AxisCut> PositionCut(int axis, int64_t size, const Item& item) {
  if (item.step && *item.step <= 0) {
    return InvalidArgument("a single position needs a positive step, but axis ",
                           axis, " has the step ", *item.step);
  }
  if (!item.begin || size == kAny) return AxisCut{std::nullopt, 1};
  const int64_t position = *item.begin;
  if (position < -size || position >= size) {
    return InvalidArgument("index ", position, " is out of range for axis ",
                           axis, " of size ", size);
  }
  return AxisCut{position < 0 ? position + size : position, 1};
}

absl::StatusOr<AxisCut> RangeCut(int axis, int64_t size, const Item& item) {
  if (item.step == 0) {
    return InvalidArgument("the step along axis ", axis, " must not be 0");
  }
  if (size == kAny || !item.step || !(item.open_begin || item.begin) ||
      !(item.open_end || item.end)) {
    return AxisCut{};
  }
  const int64_t step = *item.step;
  const bool forwards = step > 0;
  const int64_t low = forwards ? 0 : -1;
  const int64_t high = forwards ? size : size - 1;
  const auto clamp = [&](const MaybeInt& bound) {
    const int64_t position = bound.value_or(0);
    return std::clamp(position < 0 ? position + size : position, low, high);
  };
  const int64_t first = forwards ? low : high;
  const int64_t last = forwards ? high : low;
  const int64_t begin = item.open_begin ? first : clamp(item.begin);
  const int64_t distance = (item.open_end ? last : clamp(item.end)) - begin;
  if (forwards ? distance <= 0 : distance >= 0) return AxisCut{begin, 0};
  return AxisCut{begin, (distance + (forwards ? -1 : 1)) / step + 1, step};
}

// Adds what `item` does to the next axes; an ellipsis spans `spare_axes`.
absl::Status AddItem(const Item& item, const Shape& input, int64_t spare_axes,
                     Slicing& slicing) {
  const int axis = static_cast<int>(slicing.cuts.size());
  if (item.kind == Item::Kind::kEllipsis) {
    for (int i = axis; i < axis + spare_axes; ++i) {
      slicing.cuts.push_back({0, input[i]});
      slicing.output.push_back(input[i]);
    }
  } else if (item.kind == Item::Kind::kNewAxis) {
    slicing.output.push_back(1);
  } else {
    const bool is_range = item.kind == Item::Kind::kRange;
    UNIFIED_ASSIGN_OR_RETURN(
        const AxisCut cut,
        (is_range ? RangeCut : PositionCut)(axis, input[axis], item));
    slicing.cuts.push_back(cut);
    if (is_range) slicing.output.push_back(cut.count);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Slicing> StridedSlicing(const OpContext& c, const Shape& input,
                                       const Bounds& bounds) {
  UNIFIED_ASSIGN_OR_RETURN(const std::vector<Item> items,
                           DecodeItems(c, bounds));
  const int64_t taken = std::ranges::count_if(items, &Item::takes_axis);
  if (taken > input.rank()) {
    return InvalidArgument("too many indices: ", taken,
                           " for a tensor of rank ", input.rank());
  }
  Slicing slicing;
  for (const Item& item : items) {
    UNIFIED_RETURN_IF_ERROR(
        AddItem(item, input, input.rank() - taken, slicing));
  }
  return slicing;
}

absl::StatusOr<std::optional<Bounds>> ReadBounds(const ShapeContext& c,
                                                 int count) {
  Shape shape = {kAny};
  for (int i = 1; i <= count; ++i) {
    if (!shape.IsCompatibleWith(c.shape(i))) {
      return InvalidArgument(
          "the bounds must be vectors of one length, but input ", i,
          " has shape ", c.shape(i));
    }
    UNIFIED_ASSIGN_OR_RETURN(shape, MergeShapes(shape, c.shape(i)));
  }
  if (shape[0] == kAny) return std::nullopt;
  if (shape[0] > kMaxRank) {
    return InvalidArgument("the bounds are too long, with ", shape[0],
                           " items");
  }
  Bounds bounds;
  for (int i = 1; i <= count; ++i) {
    bounds.push_back(c.partial_ints(i).value_or(PartialInts(shape[0])));
  }
  return bounds;
}

Bounds BoundsOf(const Lowering& c, int count) {
  Bounds bounds;
  for (int i = 1; i <= count; ++i) {
    const Dims ints = c.ints(i);
    bounds.emplace_back(ints.begin(), ints.end());
  }
  return bounds;
}

}  // namespace unified
