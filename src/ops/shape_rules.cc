#include "ops/shape_rules.h"

#include <cstdint>
#include <optional>
#include <utility>

#include "core/status.h"
#include "ops/int_inputs.h"

namespace unified {

Shape AxesOf(const Shape& shape, int begin, std::optional<int> end) {
  if (!shape.has_rank()) return shape;
  return Shape(absl::MakeConstSpan(shape.dims())
                   .subspan(begin, end.value_or(shape.rank()) - begin));
}

Shape Chained(std::initializer_list<Shape> parts) {
  Dims dims;
  for (const Shape& part : parts) {
    if (!part.has_rank()) return part;
    dims.insert(dims.end(), part.dims().begin(), part.dims().end());
  }
  return Shape(std::move(dims));
}

absl::StatusOr<Shape> AxesAfter(const ShapeContext& c, int whole,
                                std::string_view whole_name, int leading,
                                std::string_view leading_name) {
  const Shape& shape = c.shape(whole);
  const Shape& start = c.shape(leading);
  if (!shape.has_rank() || !start.has_rank()) return Shape::Unknown();
  if (shape.rank() < start.rank() ||
      !AxesOf(shape, 0, start.rank()).IsCompatibleWith(start)) {
    return InvalidArgument("the shape of ", whole_name, ", ", shape,
                           ", must start with that of ", leading_name, ", ",
                           start);
  }
  return AxesOf(shape, start.rank());
}

absl::Status CheckRankAtLeast(const ShapeContext& c, int input, int rank,
                              std::string_view name) {
  const Shape& shape = c.shape(input);
  if (!shape.has_rank() || shape.rank() >= rank) return absl::OkStatus();
  return InvalidArgument(name, " must have a rank of at least ", rank,
                         ", but has shape ", shape);
}

absl::Status DeclaredShape(ShapeContext& c) {
  c.set_output(0, c.attr<Shape>("shape"));
  return absl::OkStatus();
}

absl::Status UnsortedSegmentShape(ShapeContext& c, std::string_view data_name) {
  UNIFIED_ASSIGN_OR_RETURN(const Shape row,
                           AxesAfter(c, 0, data_name, 1, "segment_ids"));
  UNIFIED_ASSIGN_OR_RETURN(const int64_t count,
                           SizeFromInput(c, 2, "num_segments"));
  c.set_output(0, Chained({{count}, row}));
  return absl::OkStatus();
}

}  // namespace unified
