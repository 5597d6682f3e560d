#include "ops/images/image_helpers.h"

#include <cstdint>
#include <limits>
#include <optional>
#include <utility>

#include "core/shapes.h"
#include "core/status.h"
#include "ops/int_inputs.h"

namespace unified {

absl::StatusOr<Dims> ImageDims(const ShapeContext& c, int input,
                               std::string_view name) {
  const Shape& shape = c.shape(input);
  if (!shape.has_rank()) return Dims(4, kAny);
  if (shape.rank() == 4) return shape.dims();
  return InvalidArgument(name, " must have rank 4, but has shape ", shape);
}

absl::StatusOr<Dims> SampledImageDims(const ShapeContext& c, int input,
                                      std::string_view name) {
  UNIFIED_ASSIGN_OR_RETURN(Dims dims, ImageDims(c, input, name));
  if (dims[kHeightAxis] != 0 && dims[kWidthAxis] != 0) return dims;
  return InvalidArgument(
      name, " must have a positive height and width, but has shape ",
      c.shape(input));
}

absl::StatusOr<Dims> ImageSizeFromInput(const ShapeContext& c, int input,
                                        std::string_view name) {
  // Positions are computed as floats, which cannot count further.
  constexpr int64_t kMaxSize = int64_t{1} << std::numeric_limits<float>::digits;
  if (!c.shape(input).IsCompatibleWith({2})) {
    return InvalidArgument(name,
                           " must hold a height and a width, but has shape ",
                           c.shape(input));
  }
  const PartialInts sizes = c.partial_ints(input).value_or(PartialInts(2));
  Dims dims;
  for (const std::optional<int64_t>& size : sizes) {
    if (size && (*size < 1 || *size > kMaxSize)) {
      return InvalidArgument(name, " must be from 1 to ", kMaxSize,
                             ", but holds ", *size);
    }
    dims.push_back(size.value_or(kAny));
  }
  return dims;
}

absl::StatusOr<int64_t> CountBoxes(const ShapeContext& c, int boxes,
                                   int per_box, std::string_view name) {
  UNIFIED_RETURN_IF_ERROR(CheckVector(c, per_box, name));
  const absl::StatusOr<Shape> shape =
      MergeShapes(c.shape(boxes), {c.shape(per_box)[0], 4});
  if (shape.ok()) return (*shape)[0];
  return InvalidArgument("boxes ", c.shape(boxes),
                         " must have a row of 4 for each element of ", name,
                         " ", c.shape(per_box));
}

absl::StatusOr<View> FloatTable(ProgramBuilder& builder, int64_t length,
                                absl::FunctionRef<float(int64_t)> element) {
  UNIFIED_ASSIGN_OR_RETURN(Array table, Array::Allocate(kFloat, {length}));
  int64_t i = 0;
  for (float& entry : table.mutable_values<float>()) entry = element(i++);
  return builder.Constant(std::move(table));
}

View ForEachChannel(ProgramBuilder& builder, const View& x, int64_t channels) {
  View repeated = x;
  repeated.dims.push_back(channels);
  repeated.strides.push_back(0);
  return builder.Dense(repeated);
}

View Lerp(ProgramBuilder& builder, const View& low, const View& high,
          const View& fraction) {
  const View rise = builder.Map(MapOp::kSub, {high, low});
  return builder.Map(MapOp::kAdd,
                     {low, builder.Map(MapOp::kMul, {rise, fraction})});
}

}  // namespace unified
