// For shape rules whose inputs have fixed ranks and share sizes.

#ifndef UNIFIED_API_SRC_OPS_EXPECTED_SHAPE_H_
#define UNIFIED_API_SRC_OPS_EXPECTED_SHAPE_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "core/shape_inference.h"
#include "core/shapes.h"
#include "core/status.h"

namespace unified {

// What follows from an input having the shape `expected`. Fails, calling the
// input `name`, if it has another.
inline absl::StatusOr<Shape> ExpectShape(const ShapeContext& c, int input,
                                         std::string_view name,
                                         const Shape& expected) {
  if (c.shape(input).IsCompatibleWith(expected)) {
    return MergeShapes(c.shape(input), expected);
  }
  return InvalidArgument(name, " must have shape ", expected, ", but has ",
                         c.shape(input));
}

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_EXPECTED_SHAPE_H_
