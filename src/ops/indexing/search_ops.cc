// Ops that find where numbers stand among others.

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "core/op_record.h"
#include "core/program/indexing.h"
#include "core/program/lowering.h"
#include "core/shapes.h"
#include "core/status.h"
#include "ops/indexing/index_gradients.h"
#include "ops/int_inputs.h"
#include "ops/shape_rules.h"

namespace unified {
namespace {

absl::Status CheckCanHold(DType dtype, int64_t position) {
  // Positions have an integer dtype.
  int64_t element = 0;
  if (position < 0 || Scalar(position).Store(dtype, &element).ok()) {
    return absl::OkStatus();
  }
  return InvalidArgument(dtype, " cannot hold positions up to ", position);
}

absl::Status TopKShapes(ShapeContext& c, int64_t k) {
  UNIFIED_RETURN_IF_ERROR(CheckRankAtLeast(c, 0, 1, "the input"));
  const Shape& input = c.shape(0);
  const int last = input.rank() - 1;
  if (input[last] != kAny && k > input[last]) {
    return InvalidArgument("k is ", k, ", but the input has shape ", input);
  }
  UNIFIED_RETURN_IF_ERROR(CheckCanHold(c.output(1).dtype, input[last] - 1));
  const Shape shape = Chained({AxesOf(input, 0, last), {k}});
  c.set_output(0, shape);
  c.set_output(1, shape);
  return absl::OkStatus();
}

absl::Status TopKV2Shapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const int64_t k, SizeFromInput(c, 1, "k"));
  return TopKShapes(c, k);
}

// A sorted result serves whether or not one is asked for.
absl::Status LowerTopK(Lowering& c) {
  const Sorted sorted = SortGreatest(c, c.input(0), c.output_dims().back());
  c.set_output(0, sorted.values);
  c.set_output(1, c.Cast(sorted.positions, c.output_dtype(1)));
  return absl::OkStatus();
}

absl::Status InTopKShapes(ShapeContext& c) {
  if (c.num_inputs() == 3) UNIFIED_RETURN_IF_ERROR(CheckScalar(c, 2, "k"));
  UNIFIED_RETURN_IF_ERROR(CheckVector(c, 1, "targets"));
  const absl::StatusOr<Shape> predictions =
      MergeShapes(c.shape(0), {c.shape(1)[0], kAny});
  if (!predictions.ok()) {
    return InvalidArgument("predictions of shape ", c.shape(0),
                           " are not a row for each of the targets of shape ",
                           c.shape(1));
  }
  c.set_output(0, {(*predictions)[0]});
  return absl::OkStatus();
}

// False for a target out of range, and for a row that is not all finite.
absl::Status LowerInTopK(Lowering& c) {
  const View& predictions = c.input(0);
  const View targets =
      c.Cast(c.Reshape(c.input(1), {predictions.dims[0], 1}), kInt64);
  const View k = c.num_inputs() == 3 ? c.Cast(c.input(2), kInt64)
                                     : c.Number(kInt64, c.attr<int64_t>("k"));
  const View own =
      Gather(c, predictions, targets,
             {.axis = 1, .batch_axes = 1, .out_of_range = OutOfRange::kSkip});
  const View better =
      c.Reduce(ReduceOp::kSum,
               c.Cast(c.Map(MapOp::kLess, {own, predictions}), kInt64), {1});
  const View is_finite = c.Map(
      MapOp::kLess, {c.Map(MapOp::kAbs, {predictions}),
                     c.Number(kFloat, std::numeric_limits<float>::infinity())});
  View result = c.Reduce(ReduceOp::kMin, is_finite, {1});
  for (const auto& [low, high] :
       {std::pair(better, k), std::pair(c.Number(kInt64, -1), targets),
        std::pair(targets, c.Number(kInt64, predictions.dims[1]))}) {
    result =
        c.Map(MapOp::kLogicalAnd, {result, c.Map(MapOp::kLess, {low, high})});
  }
  return c.Return(c.Reshape(result, c.output_dims()));
}

enum class Bound : uint8_t { kLower, kUpper };

// Bisects the last axis of `sorted` for all `values` at once. The axes before
// it are common to both. The answer stays within [position, position + length].
View Bisect(Lowering& c, const View& sorted, const View& values, Bound bound) {
  const DType dtype = c.output_dtype();
  const int axis = sorted.rank() - 1;
  View position = Broadcast(c.Number(dtype, 0), values.dims);
  for (int64_t length = sorted.dims[axis]; length > 0; length /= 2) {
    const int64_t step = length - length / 2;
    const View probe = Gather(
        c, SliceAxis(sorted, axis, step - 1, sorted.dims[axis] - step + 1),
        position, {.axis = axis, .batch_axes = axis});
    const View beyond = c.Map(MapOp::kAdd, {position, c.Number(dtype, step)});
    position =
        bound == Bound::kLower
            ? c.Map(MapOp::kSelect,
                    {c.Map(MapOp::kLess, {probe, values}), beyond, position})
            : c.Map(MapOp::kSelect,
                    {c.Map(MapOp::kLess, {values, probe}), position, beyond});
  }
  return position;
}

absl::Status BoundShapes(ShapeContext& c) {
  const Shape& sorted = c.shape(0);
  const bool is_matrix = sorted.IsCompatibleWith(Shape::OfRank(2));
  const absl::StatusOr<Shape> shape =
      MergeShapes(c.shape(1), {is_matrix ? sorted[0] : kAny, kAny});
  if (!is_matrix || !shape.ok()) {
    return InvalidArgument("sorted_inputs ", sorted, " and values ", c.shape(1),
                           " must be matrices with equally many rows");
  }
  c.set_output(0, *shape);
  return CheckCanHold(c.output(0).dtype, sorted[1]);
}

absl::Status BucketizeShapes(ShapeContext& c) {
  const auto& boundaries = c.attr<std::vector<float>>("boundaries");
  if (const auto fall = std::ranges::is_sorted_until(boundaries);
      fall != boundaries.end()) {
    return InvalidArgument("the boundaries must be sorted, but ", fall[0],
                           " follows ", fall[-1]);
  }
  c.set_output(0, c.shape(0));
  return absl::OkStatus();
}

absl::Status LowerBucketize(Lowering& c) {
  const auto& boundaries = c.attr<std::vector<float>>("boundaries");
  UNIFIED_ASSIGN_OR_RETURN(
      Array sorted, Array::CopyOf<float>(boundaries, {std::ssize(boundaries)}));
  const DType dtype = c.input(0).dtype == kDouble ? kDouble : kFloat;
  return c.Return(Bisect(c, c.Cast(c.Constant(std::move(sorted)), dtype),
                         c.Cast(c.input(0), dtype), Bound::kUpper));
}

void AddBound(OpRegistry& ops, std::string_view name, std::string_view summary,
              Bound bound) {
  ops.Add(name, summary)
      .Attrs({"T: {real}", "out_type: {int32, int64} = int32"})
      .Inputs({"sorted_inputs: T", "values: T"})
      .Outputs({"output: out_type"})
      .Shapes(BoundShapes)
      .Lower([bound](Lowering& c) {
        return c.Return(Bisect(c, c.input(0), c.input(1), bound));
      });
}

const OpFamily kSearchOps([](OpRegistry& ops) {
  constexpr std::string_view kTopKSummary =
      "The k greatest elements along the last axis, and their positions.";
  ops.Add("TopK", kTopKSummary)
      .Attrs({"k: int >= 0", "sorted: bool = true", "T: {real}"})
      .Inputs({"input: T"})
      .Outputs({"values: T", "indices: int32"})
      .Shapes(
          [](ShapeContext& c) { return TopKShapes(c, c.attr<int64_t>("k")); })
      .Lower(LowerTopK)
      .Gradient({"shapes", "indices"}, TopKGradient);
  ops.Add("TopKV2", kTopKSummary)
      .Attrs({"sorted: bool = true", "T: {real}",
              "Tk: {int16, int32, int64} = int32",
              "index_type: {int16, int32, int64} = int32"})
      .Inputs({"input: T", "k: Tk"})
      .Outputs({"values: T", "indices: index_type"})
      .ReadsValuesOf({"k"})
      .Shapes(TopKV2Shapes)
      .Lower(LowerTopK)
      .Gradient({"shapes", "indices"}, TopKGradient);
  constexpr std::string_view kInTopKSummary =
      "Whether each target is among the k greatest predictions of its row.";
  ops.Add("InTopK", kInTopKSummary)
      .Attrs({"k: int", "T: {int32, int64} = int32"})
      .Inputs({"predictions: float", "targets: T"})
      .Outputs({"precision: bool"})
      .Shapes(InTopKShapes)
      .Lower(LowerInTopK);
  ops.Add("InTopKV2", kInTopKSummary)
      .Attrs({"T: {int32, int64} = int32"})
      .Inputs({"predictions: float", "targets: T", "k: T"})
      .Outputs({"precision: bool"})
      .Shapes(InTopKShapes)
      .Lower(LowerInTopK);
  AddBound(ops, "LowerBound",
           "How many elements of a sorted row are less than each value.",
           Bound::kLower);
  AddBound(ops, "UpperBound",
           "How many elements of a sorted row are at most each value.",
           Bound::kUpper);
  ops.Add("Bucketize", "How many of the boundaries are at most each element.")
      .Attrs({"T: {int32, int64, float, double}", "boundaries: list(float)"})
      .Inputs({"input: T"})
      .Outputs({"output: int32"})
      .Shapes(BucketizeShapes)
      .Lower(LowerBucketize);
});

}  // namespace
}  // namespace unified
