// For shape rules: reading the inputs that hold axes, sizes and positions, and
// passing small integer tensors on through ops that only move elements.

#ifndef UNIFIED_API_SRC_OPS_INT_INPUTS_H_
#define UNIFIED_API_SRC_OPS_INT_INPUTS_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/program/view.h"
#include "core/shape_inference.h"

namespace unified {

// In all of these, `name` is what error messages call the input.

absl::Status CheckScalar(const ShapeContext& c, int input,
                         std::string_view name);
// TensorFlow takes a vector of one element for some scalars.
absl::Status CheckScalarLike(const ShapeContext& c, int input,
                             std::string_view name);
absl::Status CheckVector(const ShapeContext& c, int input,
                         std::string_view name);

// The element of an input that has just one, if it is known.
std::optional<int64_t> KnownInt(const ShapeContext& c, int input);

// The value of a scalar input that must not be negative, or kAny.
absl::StatusOr<int64_t> SizeFromInput(const ShapeContext& c, int input,
                                      std::string_view name);

// The shape whose sizes an input holds. Fails if one is negative, or if they
// are too large.
absl::StatusOr<Shape> ShapeFromInput(const ShapeContext& c, int input,
                                     std::string_view name);

// The elements of a small integer input, unless none of them is known.
std::optional<PartialInts> FollowedInts(const ShapeContext& c, int input);

// Passes the known elements of `input` on to `output`, whose shape has been
// set. `select` says where they go; it is called only if both shapes are full.
void FollowInts(ShapeContext& c, int input, int output,
                absl::FunctionRef<View(const View&)> select);

// Sets the only output's shape, for an op that keeps its first input's elements
// in their order.
absl::Status SetReshaped(ShapeContext& c, Shape shape);

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_INT_INPUTS_H_
