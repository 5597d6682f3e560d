// How a ragged tensor says where its rows are: row i has the items from
// splits[i] up to splits[i + 1]. In nested splits, the items of one level are
// the rows of the next.

#ifndef UNIFIED_API_SRC_OPS_SPARSE_ROW_SPLITS_H_
#define UNIFIED_API_SRC_OPS_SPARSE_ROW_SPLITS_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/shape_inference.h"

namespace unified {

inline constexpr std::string_view kSplitsAttr =
    "Tsplits: {int32, int64} = int64";

// The number of rows that an input of splits stands for, or kAny.
absl::StatusOr<int64_t> RowsOfSplits(const ShapeContext& c, int input,
                                     std::string_view name);

// Fail unless the splits rise from 0 to `num_items`.
absl::StatusOr<Dims> ReadSplits(const Array& splits, int64_t num_items,
                                std::string_view name);
absl::StatusOr<std::vector<Dims>> ReadNestedSplits(
    absl::Span<const Array> nested, int64_t num_items, std::string_view name);

// These two take valid splits, of at least one level.

// The number of rows, and then the longest row of each level.
Dims BoundingShape(absl::Span<const Dims> nested);

// A matrix with the position of each element in that shape, where an item has
// the shape `item`. The axes before `first_axis` are left out.
absl::StatusOr<Array> CoordinatesOf(absl::Span<const Dims> nested,
                                    const Shape& item = {}, int first_axis = 0);

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_SPARSE_ROW_SPLITS_H_
