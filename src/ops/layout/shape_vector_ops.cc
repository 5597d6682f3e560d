// Ops that compute with shapes and permutations, mostly for gradients. Where
// their inputs are known, so are their results, without any step.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "core/op_record.h"
#include "core/program/lowering.h"
#include "core/shapes.h"
#include "core/status.h"
#include "ops/int_inputs.h"
#include "ops/size_arithmetic.h"

namespace unified {
namespace {

using Shapes = std::vector<Shape>;

// The elements of each output, as far as they follow from the partial shapes
// that the inputs hold. An unknown rank stands for an unknown length.
using VectorRule = absl::StatusOr<Shapes> (*)(const Shapes& given,
                                              int64_t axis);

absl::StatusOr<Shapes> Broadcasted(const Shapes& given, int64_t /*axis*/) {
  UNIFIED_ASSIGN_OR_RETURN(Shape both, BroadcastShapes(given[0], given[1]));
  return Shapes{std::move(both)};
}

// As in TensorFlow, an axis of size 1 counts even if the other shape has that
// size too, unless the shapes are equal.
absl::StatusOr<Shapes> RepeatedAxes(const Shapes& given, int64_t /*axis*/) {
  UNIFIED_ASSIGN_OR_RETURN(const Shape both,
                           BroadcastShapes(given[0], given[1]));
  if (!given[0].is_full() || !given[1].is_full()) {
    return Shapes(2, Shape::Unknown());
  }
  if (given[0] == given[1]) return Shapes(2);
  Shapes results;
  for (const Shape& shape : given) {
    const int added = both.rank() - shape.rank();
    Dims axes;
    for (int axis = 0; axis < both.rank(); ++axis) {
      if (axis < added || shape[axis - added] == 1) axes.push_back(axis);
    }
    results.emplace_back(std::move(axes));
  }
  return results;
}

absl::StatusOr<Shapes> Offsets(const Shapes& given, int64_t given_axis) {
  if (!std::ranges::all_of(given, &Shape::has_rank)) {
    return Shapes(given.size(), Shape::Unknown());
  }
  const int rank = given[0].rank();
  UNIFIED_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(given_axis, rank));
  Dims common = given[0].dims();
  common[axis] = kAny;
  Shapes offsets;
  Dims offset(rank, 0);
  for (const Shape& part : given) {
    if (!part.IsCompatibleWith(Shape(common))) {
      return InvalidArgument("the shapes ", given[0], " and ", part,
                             " may differ only along axis ", axis);
    }
    offsets.emplace_back(offset);
    UNIFIED_ASSIGN_OR_RETURN(offset[axis], AddSizes(offset[axis], part[axis]));
  }
  return offsets;
}

// The inputs from `first` on are shapes; one before them is an axis.
ShapeRule VectorShapes(VectorRule rule, int first = 0) {
  return [=](ShapeContext& c) -> absl::Status {
    if (first > 0) UNIFIED_RETURN_IF_ERROR(CheckScalar(c, 0, "the axis"));
    Shapes given;
    for (int i = first; i < c.num_inputs(); ++i) {
      UNIFIED_RETURN_IF_ERROR(CheckVector(c, i, "a shape"));
      UNIFIED_ASSIGN_OR_RETURN(given.emplace_back(),
                               ShapeFromInput(c, i, "a shape"));
    }
    Shapes results(c.num_outputs(), Shape::Unknown());
    if (const std::optional<int64_t> axis = first > 0 ? KnownInt(c, 0) : 0) {
      UNIFIED_ASSIGN_OR_RETURN(results, rule(given, *axis));
    }
    for (int i = 0; i < c.num_outputs(); ++i) {
      c.set_output(i, {results[i].rank()});
      c.set_output_ints(i, SizesAsInts(results[i]));
    }
    return absl::OkStatus();
  };
}

LoweringRule LowerVectors(VectorRule rule, int first = 0) {
  return [=](Lowering& c) -> absl::Status {
    Shapes given;
    for (int i = first; i < c.num_inputs(); ++i) given.emplace_back(c.ints(i));
    UNIFIED_ASSIGN_OR_RETURN(const Shapes results,
                             rule(given, first > 0 ? c.ints(0)[0] : 0));
    for (int i = 0; i < c.num_outputs(); ++i) {
      UNIFIED_ASSIGN_OR_RETURN(
          Array vector,
          IntArray(c.output_dtype(i), results[i].dims(), {results[i].rank()}));
      c.set_output(i, c.Constant(std::move(vector)));
    }
    return absl::OkStatus();
  };
}

absl::StatusOr<Dims> InversePermutation(const Dims& permutation) {
  const int64_t size = std::ssize(permutation);
  Dims inverse(size, -1);
  for (int64_t i = 0; i < size; ++i) {
    const int64_t position = permutation[i];
    if (position < 0 || position >= size) {
      return InvalidArgument("the index ", position, " is not in [0, ", size,
                             ")");
    }
    if (inverse[position] >= 0) {
      return InvalidArgument("the permutation lists ", position, " twice");
    }
    inverse[position] = i;
  }
  return inverse;
}

absl::Status InvertPermutationShapes(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckVector(c, 0, "the permutation"));
  c.set_output(0, {c.shape(0)[0]});
  if (const std::optional<Dims> known = c.ints(0)) {
    UNIFIED_ASSIGN_OR_RETURN(const Dims inverse, InversePermutation(*known));
    c.set_output_ints(0, PartialInts(inverse.begin(), inverse.end()));
  }
  return absl::OkStatus();
}

// A kernel, so that a long permutation need not be part of a plan's key.
absl::Status InvertPermutation(KernelContext& c) {
  const Array& x = c.input(0);
  UNIFIED_ASSIGN_OR_RETURN(const Dims inverse, InversePermutation(IntsOf(x)));
  UNIFIED_ASSIGN_OR_RETURN(Array y, IntArray(x.dtype(), inverse, x.shape()));
  c.set_output(0, std::move(y));
  return absl::OkStatus();
}

const OpFamily kShapeVectorOps([](OpRegistry& ops) {
  const OpBuilder::Specs index_type = {"T: {int32, int64} = int32"};
  ops.Add("BroadcastArgs", "The shape that two shapes broadcast to.")
      .Attrs(index_type)
      .Inputs({"s0: T", "s1: T"})
      .Outputs({"r0: T"})
      .ReadsValuesOf({"s0", "s1"})
      .Shapes(VectorShapes(Broadcasted))
      .Lower(LowerVectors(Broadcasted));
  ops.Add("BroadcastGradientArgs",
          "The axes along which broadcasting repeats each of two shapes.")
      .Attrs(index_type)
      .Inputs({"s0: T", "s1: T"})
      .Outputs({"r0: T", "r1: T"})
      .ReadsValuesOf({"s0", "s1"})
      .Shapes(VectorShapes(RepeatedAxes))
      .Lower(LowerVectors(RepeatedAxes));
  ops.Add("ConcatOffset",
          "Where each part begins in a concatenation, from their shapes.")
      .Attrs({"N: int >= 2", "shape_type: {int32, int64} = int32"})
      .Inputs({"concat_dim: int32", "shape: N * shape_type"})
      .Outputs({"offset: N * shape_type"})
      .ReadsValuesOf({"concat_dim", "shape"})
      .Shapes(VectorShapes(Offsets, 1))
      .Lower(LowerVectors(Offsets, 1));
  ops.Add("InvertPermutation", "The vector y for which y[x[i]] = i.")
      .Attrs(index_type)
      .Inputs({"x: T"})
      .Outputs({"y: T"})
      .Shapes(InvertPermutationShapes)
      .Kernel(InvertPermutation);
});

}  // namespace
}  // namespace unified
