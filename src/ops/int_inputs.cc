#include "ops/int_inputs.h"

#include <utility>

#include "core/shapes.h"
#include "core/status.h"

namespace unified {
namespace {

bool IsSmall(const Shape& shape) {
  const int64_t count = shape.num_elements();
  return count > 0 && count <= kMaxFollowedInts;
}

absl::Status CheckFits(const Shape& shape, const Shape& wanted,
                       std::string_view name, std::string_view noun) {
  if (shape.IsCompatibleWith(wanted)) return absl::OkStatus();
  return InvalidArgument(name, " must be a ", noun, ", but has shape ", shape);
}

// Where the element at a row-major `position` of `view` lies in its storage.
int64_t OffsetOf(const View& view, int64_t position) {
  int64_t offset = view.offset;
  for (int axis = view.rank() - 1; axis >= 0; --axis) {
    offset += position % view.dims[axis] * view.strides[axis];
    position /= view.dims[axis];
  }
  return offset;
}

}  // namespace

absl::Status CheckScalar(const ShapeContext& c, int input,
                         std::string_view name) {
  return CheckFits(c.shape(input), {}, name, "scalar");
}

absl::Status CheckScalarLike(const ShapeContext& c, int input,
                             std::string_view name) {
  if (c.shape(input).IsCompatibleWith({1})) return absl::OkStatus();
  return CheckScalar(c, input, name);
}

absl::Status CheckVector(const ShapeContext& c, int input,
                         std::string_view name) {
  return CheckFits(c.shape(input), {kAny}, name, "vector");
}

std::optional<int64_t> KnownInt(const ShapeContext& c, int input) {
  const std::optional<Dims> ints = c.ints(input);
  if (!ints || ints->size() != 1) return std::nullopt;
  return ints->front();
}

absl::StatusOr<int64_t> SizeFromInput(const ShapeContext& c, int input,
                                      std::string_view name) {
  UNIFIED_RETURN_IF_ERROR(CheckScalar(c, input, name));
  const std::optional<int64_t> size = KnownInt(c, input);
  if (size && *size < 0) {
    return InvalidArgument(name, " must not be negative, but is ", *size);
  }
  return size.value_or(kAny);
}

absl::StatusOr<Shape> ShapeFromInput(const ShapeContext& c, int input,
                                     std::string_view name) {
  const std::optional<PartialInts> sizes = c.partial_ints(input);
  if (!sizes) return Shape::Unknown();
  Dims dims;
  for (const std::optional<int64_t>& size : *sizes) {
    if (size && *size < 0) {
      return InvalidArgument(name, " has the negative size ", *size);
    }
    dims.push_back(size.value_or(kAny));
  }
  Shape shape(std::move(dims));
  UNIFIED_RETURN_IF_ERROR(CheckShape(shape));
  return shape;
}

std::optional<PartialInts> FollowedInts(const ShapeContext& c, int input) {
  const TensorInfo& info = c.input(input);
  if ((info.dtype != kInt32 && info.dtype != kInt64) || !IsSmall(info.shape) ||
      (info.value == nullptr && info.ints.empty())) {
    return std::nullopt;
  }
  return c.partial_ints(input);
}

void FollowInts(ShapeContext& c, int input, int output,
                absl::FunctionRef<View(const View&)> select) {
  const std::optional<PartialInts> source = FollowedInts(c, input);
  if (!source || !IsSmall(c.output(output).shape)) return;
  const View view =
      select(View::Dense(0, c.dtype(input), c.shape(input).dims()));
  PartialInts ints(view.num_elements());
  for (int64_t i = 0; i < std::ssize(ints); ++i) {
    ints[i] = (*source)[OffsetOf(view, i)];
  }
  c.set_output_ints(output, std::move(ints));
}

absl::Status SetReshaped(ShapeContext& c, Shape shape) {
  c.set_output(0, std::move(shape));
  FollowInts(c, 0, 0, [](const View& x) { return x; });
  return absl::OkStatus();
}

}  // namespace unified
