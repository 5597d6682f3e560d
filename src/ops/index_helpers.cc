#include "ops/index_helpers.h"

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

absl::StatusOr<int64_t> SizeFromInput(const ShapeContext& c, int input,
                                      std::string_view name) {
  UNIFIED_RETURN_IF_ERROR(CheckScalar(c, input, name));
  const std::optional<int64_t> size = KnownInt(c, input);
  if (size && *size < 0) {
    return InvalidArgument(name, " must not be negative, but is ", *size);
  }
  return size.value_or(kAny);
}

absl::StatusOr<View> ZerosOf(ProgramBuilder& builder, DType dtype,
                             const Dims& dims) {
  if (dtype != kString) return Broadcast(builder.Number(dtype, 0), dims);
  UNIFIED_ASSIGN_OR_RETURN(Array empty, Array::Allocate(kString, {}));
  return Broadcast(builder.Constant(std::move(empty)), dims);
}

absl::StatusOr<View> IndexTable(ProgramBuilder& builder, int64_t length,
                                absl::FunctionRef<int64_t(int64_t)> element) {
  UNIFIED_ASSIGN_OR_RETURN(Array table, Array::Allocate(kInt64, {length}));
  int64_t i = 0;
  for (int64_t& entry : table.mutable_values<int64_t>()) entry = element(i++);
  return builder.Constant(std::move(table));
}

const OpRecord* NewCheckRecord(absl::Status (*check)(const Array&)) {
  const auto kernel = [check](KernelContext& c) -> absl::Status {
    UNIFIED_RETURN_IF_ERROR(check(c.input(0)));
    UNIFIED_ASSIGN_OR_RETURN(Array value, c.input(1).Snapshot());
    c.set_output(0, std::move(value));
    return absl::OkStatus();
  };
  return new OpRecord{.signature = {"CheckIndices"}, .kernel = kernel};
}

LoweringRule UnlessEmpty(LoweringRule rule) {
  return [rule = std::move(rule)](Lowering& c) {
    if (Shape(c.output_dims()).num_elements() != 0) return rule(c);
    return c.Return(c.Allocate(c.output_dtype(), c.output_dims()));
  };
}

}  // namespace unified
