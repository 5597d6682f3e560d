// Ops that fold axes away: sums, products, extremes and their positions.

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string_view>
#include <utility>

#include "core/op_record.h"
#include "core/program/lowering.h"
#include "core/shape_inference.h"
#include "core/shapes.h"
#include "core/status.h"
#include "ops/accumulation.h"
#include "ops/int_inputs.h"
#include "ops/math/reduction_gradients.h"

namespace unified {
namespace {

// The axes that are known, brought into [0, rank) and sorted.
absl::StatusOr<Dims> KnownAxes(const PartialInts& axes, int rank) {
  Dims known;
  for (const std::optional<int64_t>& axis : axes) {
    if (!axis) continue;
    UNIFIED_ASSIGN_OR_RETURN(const int normal, NormalizeAxis(*axis, rank));
    known.push_back(normal);
  }
  std::ranges::sort(known);
  if (const auto* twice = std::ranges::adjacent_find(known);
      twice != known.end()) {
    return InvalidArgument("axis ", *twice, " is listed more than once");
  }
  if (std::cmp_greater(axes.size(), rank)) {
    return InvalidArgument("cannot reduce ", axes.size(),
                           " axes of a tensor of rank ", rank);
  }
  return known;
}

// `shape` without the distinct `axes`, or with size 1 there if `keep_dims`.
Shape Reduced(const Shape& shape, const Dims& axes, bool keep_dims) {
  Dims dims;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (std::ranges::find(axes, axis) == axes.end()) {
      dims.push_back(shape[axis]);
    } else if (keep_dims) {
      dims.push_back(1);
    }
  }
  return Shape(std::move(dims));
}

// The shape of a result with kept dims, if any axis may have been reduced.
Shape OnlyOnesKnown(const Shape& shape) {
  Dims dims = shape.dims();
  std::ranges::replace_if(dims, [](int64_t size) { return size != 1; }, kAny);
  return Shape(std::move(dims));
}

absl::Status ReductionShape(ShapeContext& c) {
  const Shape& shape = c.shape(0);
  if (!shape.has_rank()) return absl::OkStatus();
  const bool keep_dims = c.attr<bool>("keep_dims");
  const std::optional<PartialInts> axes = c.partial_ints(1);
  UNIFIED_ASSIGN_OR_RETURN(
      const Dims known, KnownAxes(axes.value_or(PartialInts()), shape.rank()));
  if (axes && known.size() == axes->size()) {
    c.set_output(0, Reduced(shape, known, keep_dims));
  } else if (keep_dims) {
    c.set_output(0, OnlyOnesKnown(Reduced(shape, known, true)));
  } else if (axes) {
    c.set_output(0,
                 Shape::OfRank(shape.rank() - static_cast<int>(axes->size())));
  }
  return absl::OkStatus();
}

// Also follows the product of a list of sizes, which often feeds a Reshape.
absl::Status ProdShape(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(ReductionShape(c));
  if (c.dtype(0) != kInt32 && c.dtype(0) != kInt64) return absl::OkStatus();
  if (c.output(0).shape.num_elements() != 1) return absl::OkStatus();
  const int64_t count = c.shape(0).num_elements();
  if (count > kMaxFollowedInts) return absl::OkStatus();
  if (const std::optional<Dims> factors = c.ints(0)) {
    uint64_t product = 1;
    for (const int64_t factor : *factors) {
      product *= static_cast<uint64_t>(factor);
    }
    c.set_output_ints(0,
                      {c.dtype(0) == kInt32 ? static_cast<int32_t>(product)
                                            : static_cast<int64_t>(product)});
  }
  return absl::OkStatus();
}

// Reduces the op's input along its axes, in `dtype`.
View ReduceInput(Lowering& c, ReduceOp op, DType dtype) {
  const View& x = c.input(0);
  Dims axes = c.ints(1);
  for (int64_t& axis : axes) axis += axis < 0 ? x.rank() : 0;
  std::ranges::sort(axes);
  return c.Reduce(op, c.Cast(x, dtype), axes);
}

absl::Status ReturnAsOutput(Lowering& c, const View& result) {
  return c.Return(c.Reshape(c.Cast(result, c.output_dtype()), c.output_dims()));
}

LoweringRule Fold(ReduceOp op) {
  return [op](Lowering& c) {
    return ReturnAsOutput(
        c, ReduceInput(c, op, AccumulatorType(c.output_dtype())));
  };
}

// Integers are summed in 64 bits, so that a mean does not wrap.
DType MeanAccumulatorType(DType dtype) {
  if (IsSignedInteger(dtype)) return kInt64;
  return IsUnsignedInteger(dtype) ? kUInt64 : AccumulatorType(dtype);
}

absl::Status LowerMean(Lowering& c) {
  const DType dtype = MeanAccumulatorType(c.output_dtype());
  const View sum = ReduceInput(c, ReduceOp::kSum, dtype);
  const int64_t count =
      c.input(0).num_elements() / std::max<int64_t>(sum.num_elements(), 1);
  // The mean of nothing is NaN for real floats, and 0 for other types.
  if (count == 0 && !IsFloating(dtype)) return ReturnAsOutput(c, sum);
  const Scalar divisor = dtype == kFloat || dtype == kComplex64
                             ? Scalar(static_cast<float>(count))
                             : Scalar(count);
  return ReturnAsOutput(c, c.Map(MapOp::kDiv, {sum, c.Number(dtype, divisor)}));
}

// The one element of an int16, int32 or int64 array.
int64_t AxisIn(const Array& value) {
  return value.dtype() == kInt16 ? value.values<int16_t>()[0]
                                 : IntsOf(value)[0];
}

absl::Status ArgShape(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckScalar(c, 1, "the axis"));
  const Shape& shape = c.shape(0);
  if (!shape.has_rank()) return absl::OkStatus();
  if (shape.rank() == 0) {
    return InvalidArgument("a scalar has no axis to search");
  }
  const std::optional<int64_t> given =
      c.input(1).value != nullptr ? AxisIn(*c.input(1).value) : KnownInt(c, 1);
  if (!given) {
    c.set_output(0, Shape::OfRank(shape.rank() - 1));
    return absl::OkStatus();
  }
  UNIFIED_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(*given, shape.rank()));
  if (shape[axis] == 0) {
    return InvalidArgument("axis ", axis, " of shape ", shape,
                           " is empty, so it has no extreme element");
  }
  c.set_output(0, Reduced(shape, {axis}, false));
  return absl::OkStatus();
}

LoweringRule Search(ReduceOp op) {
  return [op](Lowering& c) {
    const View& x = c.input(0);
    const int64_t axis = AxisIn(c.value(1));
    return ReturnAsOutput(c, c.Reduce(op, c.Cast(x, AccumulatorType(x.dtype)),
                                      {axis < 0 ? axis + x.rank() : axis}));
  };
}

constexpr std::string_view kKeepDims = "keep_dims: bool = false";
constexpr std::string_view kAxisType = "Tidx: {int32, int64} = int32";

OpBuilder Numeric(OpBuilder op, std::string_view types) {
  return op.Attrs({kKeepDims, types, kAxisType})
      .Inputs({"input: T", "reduction_indices: Tidx"})
      .Outputs({"output: T"})
      .ReadsValuesOf({"reduction_indices"})
      .Shapes(ReductionShape);
}

OpBuilder Logical(OpBuilder op) {
  return op.Attrs({kKeepDims, kAxisType})
      .Inputs({"input: bool", "reduction_indices: Tidx"})
      .Outputs({"output: bool"})
      .ReadsValuesOf({"reduction_indices"})
      .Shapes(ReductionShape);
}

OpBuilder Positional(OpBuilder op, std::string_view axis_types,
                     std::string_view output_types) {
  return op.Attrs({"T: {real, bool}", axis_types, output_types})
      .Inputs({"input: T", "dimension: Tidx"})
      .Outputs({"output: output_type"})
      .ReadsValuesOf({"dimension"})
      .Shapes(ArgShape);
}

absl::Status LowerL2Loss(Lowering& c) {
  const View x = c.Cast(c.input(0), AccumulatorType(c.output_dtype()));
  const View halves =
      c.Map(MapOp::kMul, {c.Map(MapOp::kSquare, {x}), c.Number(x.dtype, 0.5)});
  Dims axes(x.rank());
  std::iota(axes.begin(), axes.end(), 0);
  const View sum = c.Reshape(c.Reduce(ReduceOp::kSum, halves, axes), {});
  return c.Return(c.Cast(sum, c.output_dtype()));
}

const OpFamily kReductionOps([](OpRegistry& ops) {
  ops.Add("L2Loss", "Half the sum of the squares of all elements.")
      .Attrs({"T: {floating}"})
      .Inputs({"t: T"})
      .Outputs({"output: T"})
      .Shapes([](ShapeContext& c) {
        c.set_output(0, {});
        return absl::OkStatus();
      })
      .Lower(LowerL2Loss)
      .Gradient({"t"}, L2LossGradient);
  Numeric(ops.Add("Sum", "Adds the elements along axes."), "T: {number}")
      .Lower(Fold(ReduceOp::kSum))
      .Gradient({"shapes"}, SumGradient);
  Numeric(ops.Add("Mean", "Averages the elements along axes."), "T: {number}")
      .Lower(LowerMean)
      .Gradient({"shapes"}, MeanGradient);
  Numeric(ops.Add("Prod", "Multiplies the elements along axes."), "T: {number}")
      .Shapes(ProdShape)
      .Lower(Fold(ReduceOp::kProd))
      .Gradient({"input"}, ProdGradient);
  Numeric(ops.Add("Max", "The greatest element along axes."), "T: {real}")
      .Lower(Fold(ReduceOp::kMax))
      .Gradient({"input", "output"}, ExtremeGradient);
  Numeric(ops.Add("Min", "The least element along axes."), "T: {real}")
      .Lower(Fold(ReduceOp::kMin))
      .Gradient({"input", "output"}, ExtremeGradient);
  Logical(ops.Add("All", "Whether every element along axes is true."))
      .Lower(Fold(ReduceOp::kMin));
  Logical(ops.Add("Any", "Whether some element along axes is true."))
      .Lower(Fold(ReduceOp::kMax));
  Positional(
      ops.Add("ArgMax", "The index of the first greatest element on an axis."),
      "Tidx: {int16, int32, int64} = int32",
      "output_type: {int16, uint16, int32, int64} = int64")
      .Lower(Search(ReduceOp::kArgMax));
  Positional(
      ops.Add("ArgMin", "The index of the first least element on an axis."),
      kAxisType, "output_type: {int32, int64} = int64")
      .Lower(Search(ReduceOp::kArgMin));
});

}  // namespace
}  // namespace unified
