#include "ops/sparse/row_splits.h"

#include <algorithm>

#include "core/status.h"
#include "ops/int_inputs.h"

namespace unified {

absl::StatusOr<int64_t> RowsOfSplits(const ShapeContext& c, int input,
                                     std::string_view name) {
  UNIFIED_RETURN_IF_ERROR(CheckVector(c, input, name));
  const int64_t size = c.shape(input)[0];
  if (size == 0) return InvalidArgument(name, " must not be empty");
  return size == kAny ? kAny : size - 1;
}

absl::StatusOr<Dims> ReadSplits(const Array& splits, int64_t num_items,
                                std::string_view name) {
  Dims values = IntsOf(splits);
  if (values.empty()) return InvalidArgument(name, " must not be empty");
  if (values.front() != 0 || values.back() != num_items) {
    return InvalidArgument(name, " must go from 0 to ", num_items,
                           ", but goes from ", values.front(), " to ",
                           values.back());
  }
  const auto fall = std::ranges::is_sorted_until(values);
  if (fall == values.end()) return values;
  return InvalidArgument(name, " must be sorted, but ", *fall, " follows ",
                         fall[-1], " at position ", fall - values.begin());
}

absl::StatusOr<std::vector<Dims>> ReadNestedSplits(
    absl::Span<const Array> nested, int64_t num_items, std::string_view name) {
  std::vector<Dims> levels(nested.size());
  for (size_t i = nested.size(); i-- > 0;) {
    UNIFIED_ASSIGN_OR_RETURN(levels[i], ReadSplits(nested[i], num_items, name));
    num_items = std::ssize(levels[i]) - 1;
  }
  return levels;
}

Dims BoundingShape(absl::Span<const Dims> nested) {
  Dims shape = {std::ssize(nested[0]) - 1};
  for (const Dims& splits : nested) {
    int64_t& longest = shape.emplace_back(0);
    for (size_t i = 1; i < splits.size(); ++i) {
      longest = std::max(longest, splits[i] - splits[i - 1]);
    }
  }
  return shape;
}

absl::StatusOr<Array> CoordinatesOf(absl::Span<const Dims> nested,
                                    const Shape& item, int first_axis) {
  const int levels = static_cast<int>(nested.size());
  const int rank = levels + 1 + item.rank();
  const int64_t item_size = item.num_elements();
  const int64_t count = nested.back().back() * item_size;
  UNIFIED_ASSIGN_OR_RETURN(Array coordinates,
                           Array::Allocate(kInt64, {count, rank - first_axis}));
  int64_t* next = coordinates.mutable_values<int64_t>().data();
  // The row of each level that holds the element.
  Dims rows(levels);
  Dims position(rank);
  for (int64_t element = 0; element < count; ++element) {
    int64_t index = element;
    for (int axis = item.rank() - 1; axis >= 0; --axis) {
      position[levels + 1 + axis] = index % item[axis];
      index /= item[axis];
    }
    for (int level = levels - 1; level >= 0; --level) {
      int64_t& row = rows[level];
      while (nested[level][row + 1] <= index) ++row;
      position[level + 1] = index - nested[level][row];
      index = row;
    }
    position[0] = index;
    next = std::copy(position.begin() + first_axis, position.end(), next);
  }
  return coordinates;
}

}  // namespace unified
