// For shape rules: taking shapes apart and joining them, and the rules that
// several families share. Those of elementwise ops are in elementwise.h.

#ifndef UNIFIED_API_SRC_OPS_SHAPE_RULES_H_
#define UNIFIED_API_SRC_OPS_SHAPE_RULES_H_

#include <initializer_list>
#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/shape_inference.h"

namespace unified {

// The axes [begin, end) of `shape`, or all from `begin` on. A rank that is
// unknown stays so.
Shape AxesOf(const Shape& shape, int begin,
             std::optional<int> end = std::nullopt);

// The axes of all the `parts`, one after another.
Shape Chained(std::initializer_list<Shape> parts);

// The axes that input `whole` has after those of input `leading`. Fails unless
// its shape starts with that one's. The names are for the message.
absl::StatusOr<Shape> AxesAfter(const ShapeContext& c, int whole,
                                std::string_view whole_name, int leading,
                                std::string_view leading_name);

// Fails if an input is known to have fewer axes than `rank`.
absl::Status CheckRankAtLeast(const ShapeContext& c, int input, int rank,
                              std::string_view name);

// The output has the shape in the attribute "shape".
absl::Status DeclaredShape(ShapeContext& c);

// For the inputs data, segment_ids and num_segments: the output has a row per
// segment. `data_name` is for the message.
absl::Status UnsortedSegmentShape(ShapeContext& c, std::string_view data_name);

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_SHAPE_RULES_H_
