// Checks and combinations of partial shapes, for shape rules and importers.

#ifndef UNIFIED_API_SRC_CORE_SHAPES_H_
#define UNIFIED_API_SRC_CORE_SHAPES_H_

#include <cstdint>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "unified_api/shape.h"

namespace unified {

// TensorFlow's limit.
inline constexpr int kMaxRank = 254;

// Fails if a size is below kAny, if the rank is over the limit, or if the known
// sizes other than 0 have a product too large to address. Every stride and byte
// offset within a shape that passes fits in an int64_t.
absl::Status CheckShape(const Shape& shape);

// What follows from a tensor having both shapes.
absl::StatusOr<Shape> MergeShapes(const Shape& a, const Shape& b);

// The most that is known of a tensor that has either shape.
Shape WidenShapes(const Shape& a, const Shape& b);

// The shape that NumPy's broadcasting gives.
absl::StatusOr<Shape> BroadcastShapes(const Shape& a, const Shape& b);

// Brings an axis from [-rank, rank) into [0, rank).
absl::StatusOr<int> NormalizeAxis(int64_t axis, int rank);

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_SHAPES_H_
