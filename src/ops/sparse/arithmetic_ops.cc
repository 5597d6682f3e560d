// Sums, products and reductions of sparse tensors.

#include <algorithm>
#include <complex>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/op_record.h"
#include "core/program/indexing.h"
#include "core/shapes.h"
#include "core/status.h"
#include "ops/accumulation.h"
#include "ops/host_arrays.h"
#include "ops/int_inputs.h"
#include "ops/lowering_parts.h"
#include "ops/nested_ops.h"
#include "ops/shape_rules.h"
#include "ops/sparse/gradients.h"
#include "ops/sparse/sparse_tensor.h"
#include "ops/working_memory.h"

namespace unified {
namespace {

// The dense shape of the sparse tensor that the first three inputs make.
absl::StatusOr<Shape> DenseShape(const ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(SparseSizesOf(c, 0, 1, 2).status());
  return ShapeFromInput(c, 2, "the dense shape");
}

absl::Status MatMulShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const Shape a, DenseShape(c));
  const Shape& b = c.shape(3);
  const int inner_a = c.attr<bool>("adjoint_a") ? 0 : 1;
  const int inner_b = c.attr<bool>("adjoint_b") ? 1 : 0;
  if (!a.IsCompatibleWith({kAny, kAny}) || !b.IsCompatibleWith({kAny, kAny})) {
    return InvalidArgument("both factors must be matrices, but have shapes ", a,
                           " and ", b);
  }
  if (!Shape{a[inner_a]}.IsCompatibleWith({b[inner_b]})) {
    return InvalidArgument("the inner sizes must be equal, but are ",
                           a[inner_a], " in ", a, " and ", b[inner_b], " in ",
                           b);
  }
  c.set_output(0, {a[1 - inner_a], b[1 - inner_b]});
  return absl::OkStatus();
}

absl::Status LowerMatMul(Lowering& c) {
  const bool adjoint_a = c.attr<bool>("adjoint_a");
  const bool adjoint_b = c.attr<bool>("adjoint_b");
  const int64_t count = c.input(0).dims[0];
  const DType dtype = AccumulatorType(c.output_dtype());
  const auto column = [&](int i) {
    return c.Reshape(SliceAxis(c.input(0), 1, i, 1), {count});
  };
  const auto factor = [&](const View& x, bool is_adjoint) {
    return is_adjoint && IsComplex(dtype) ? c.Map(MapOp::kConj, {x})
                                          : c.Cast(x, dtype);
  };
  const View rows =
      Gather(c, adjoint_b ? TransposeMatrices(c.input(3)) : c.input(3),
             column(adjoint_a ? 0 : 1));
  const View terms =
      c.Map(MapOp::kMul, {factor(c.Reshape(c.input(1), {count, 1}), adjoint_a),
                          factor(rows, adjoint_b)});
  return c.Return(c.Cast(Scatter(c, ScatterOp::kAdd,
                                 Broadcast(c.Number(dtype, 0), c.output_dims()),
                                 column(adjoint_a ? 1 : 0), terms),
                         c.output_dtype()));
}

absl::Status DenseAddShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const Shape a, DenseShape(c));
  UNIFIED_ASSIGN_OR_RETURN(c.output(0).shape, MergeShapes(a, c.shape(3)));
  return CheckRankAtLeast(c, 3, 1, "b");
}

absl::Status LowerDenseAdd(Lowering& c) {
  const DType dtype = AccumulatorType(c.output_dtype());
  return c.Return(
      c.Cast(Scatter(c, ScatterOp::kAdd, c.Cast(c.input(3), dtype), c.input(0),
                     c.Cast(c.input(1), dtype), {.tuples = true}),
             c.output_dtype()));
}

// Runs one of the unsorted segment ops.
absl::StatusOr<Array> ReduceSegments(const KernelContext& c,
                                     std::string_view op, const Array& values,
                                     absl::Span<const int64_t> ids,
                                     int64_t count) {
  UNIFIED_ASSIGN_OR_RETURN(const Array id_array, IntVector(ids));
  UNIFIED_ASSIGN_OR_RETURN(const Array count_array,
                           IntArray(kInt64, {count}, {}));
  return RunNested(c, op, {}, {&values, &id_array, &count_array});
}

absl::Status AddShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const SparseSizes a, SparseSizesOf(c, 0, 1, 2));
  UNIFIED_ASSIGN_OR_RETURN(const SparseSizes b, SparseSizesOf(c, 3, 4, 5));
  SetSparseOutputs(c, {kAny, std::max(a.rank, b.rank)});
  return CheckScalar(c, 6, "thresh");
}

// Of the entries whose sums are `sums`, those that are not negligible.
absl::StatusOr<WorkingVector<int64_t>> KeptSums(
    const KernelContext& c, const Array& sums,
    const std::vector<bool>& has_both) {
  const AttrMap to_complex = {{"DstT", kComplex128}};
  UNIFIED_ASSIGN_OR_RETURN(const Array wide,
                           RunNested(c, "Cast", to_complex, {&sums}));
  UNIFIED_ASSIGN_OR_RETURN(const Array least,
                           RunNested(c, "Cast", to_complex, {&c.input(6)}));
  using Complex = std::complex<double>;
  WorkingVector<int64_t> kept;
  for (int64_t i = 0; i < std::ssize(has_both); ++i) {
    if (!has_both[i] || least.values<Complex>()[0].real() <=
                            std::abs(wide.values<Complex>()[i])) {
      kept.push_back(i);
    }
  }
  return kept;
}

// Merges the two lists of entries, which gives a sorted one if they are sorted.
absl::Status Add(KernelContext& c) {
  if (!SameBits(c.input(2), c.input(5))) {
    return InvalidArgument("the dense shapes must be equal, but are [",
                           Join(IntsOf(c.input(2)), ","), "] and [",
                           Join(IntsOf(c.input(5)), ","), "]");
  }
  const Array& a = c.input(0);
  const Array& b = c.input(3);
  const int64_t count_a = a.shape()[0];
  const int64_t count_b = b.shape()[0];
  WorkingVector<int64_t> merged;
  // The entry of the result for each of a's, and then each of b's.
  WorkingVector<int64_t> places(count_a + count_b);
  std::vector<bool> has_both;
  for (int64_t i = 0, j = 0; i < count_a || j < count_b;) {
    const bool takes_a =
        i < count_a &&
        (j == count_b || CoordinatesAt(a, i) <= CoordinatesAt(b, j));
    const bool takes_b =
        j < count_b &&
        (i == count_a || CoordinatesAt(b, j) <= CoordinatesAt(a, i));
    const Coordinates position =
        takes_a ? CoordinatesAt(a, i) : CoordinatesAt(b, j);
    merged.insert(merged.end(), position.begin(), position.end());
    if (takes_a) places[i++] = std::ssize(has_both);
    if (takes_b) places[count_a + j++] = std::ssize(has_both);
    has_both.push_back(takes_a && takes_b);
  }
  const int64_t count = std::ssize(has_both);
  UNIFIED_ASSIGN_OR_RETURN(
      Array terms, Array::Allocate(c.input(1).dtype(), {count_a + count_b}));
  CopyElements(c.input(1), 0, count_a, terms, 0);
  CopyElements(c.input(4), 0, count_b, terms, count_a);
  UNIFIED_ASSIGN_OR_RETURN(
      const Array sums,
      ReduceSegments(c, "UnsortedSegmentSum", terms, places, count));
  UNIFIED_ASSIGN_OR_RETURN(const WorkingVector<int64_t> kept,
                           KeptSums(c, sums, has_both));
  UNIFIED_ASSIGN_OR_RETURN(const Array indices,
                           IntArray(kInt64, merged, {count, a.shape()[1]}));
  c.set_output(2, c.input(2));
  return SetEntries(c, indices, sums, kept);
}

absl::Status AddGradShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const SparseSizes sum,
                           SparseSizesOf(c, 3, 0, kNoInput));
  for (int i = 0; i < 2; ++i) {
    UNIFIED_ASSIGN_OR_RETURN(const SparseSizes term,
                             SparseSizesOf(c, i + 1, kNoInput, kNoInput));
    if (!Shape{term.rank}.IsCompatibleWith({sum.rank})) {
      return InvalidArgument("a term has rank ", term.rank,
                             ", but the sum has rank ", sum.rank);
    }
    c.set_output(i, {term.count});
  }
  return absl::OkStatus();
}

absl::Status AddGrad(KernelContext& c) {
  const Array& sum = c.input(3);
  const WorkingVector<int64_t> order = SortedEntries(sum);
  const auto position_of = [&](int64_t entry) {
    return CoordinatesAt(sum, entry);
  };
  for (int term = 0; term < 2; ++term) {
    const Array& indices = c.input(term + 1);
    WorkingVector<int64_t> sources(indices.shape()[0], -1);
    for (int64_t i = 0; i < std::ssize(sources); ++i) {
      const Coordinates position = CoordinatesAt(indices, i);
      const auto found =
          std::ranges::lower_bound(order, position, {}, position_of);
      if (found != order.end() && position_of(*found) == position)
        sources[i] = *found;
    }
    UNIFIED_RETURN_IF_ERROR(SetOutputs(
        c, {TakeRows(c.input(0), sources, {std::ssize(sources)})}, term));
  }
  return absl::OkStatus();
}

// For each axis of a reduction's result, that of the input, or -1 if it has
// been reduced to size 1.
absl::StatusOr<Dims> ResultAxes(const OpContext& c, int rank,
                                const Dims& reduced) {
  Dims axes(rank);
  for (int axis = 0; axis < rank; ++axis) axes[axis] = axis;
  for (const int64_t given : reduced) {
    UNIFIED_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(given, rank));
    axes[axis] = -1;
  }
  if (!c.attr<bool>("keep_dims"))
    axes.erase(std::remove(axes.begin(), axes.end(), -1), axes.end());
  return axes;
}

Dims Picked(absl::Span<const int64_t> values, const Dims& axes,
            int64_t otherwise) {
  Dims picked;
  for (const int64_t axis : axes)
    picked.push_back(axis < 0 ? otherwise : values[axis]);
  return picked;
}

// The dense shape itself may be too large for any tensor.
absl::Status ReduceShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const SparseSizes sizes, SparseSizesOf(c, 0, 1, 2));
  const bool is_sparse = c.num_outputs() > 1;
  if (is_sparse) SetSparseOutputs(c, {kAny, kAny});
  const std::optional<Dims> reduced = c.ints(3);
  if (!reduced || sizes.rank == kAny) return absl::OkStatus();
  UNIFIED_ASSIGN_OR_RETURN(
      const Dims axes, ResultAxes(c, static_cast<int>(sizes.rank), *reduced));
  if (is_sparse) {
    SetSparseOutputs(c, {kAny, std::ssize(axes)});
  } else {
    c.set_output(0, Shape::OfRank(static_cast<int>(axes.size())));
  }
  return absl::OkStatus();
}

absl::Status Reduce(KernelContext& c, std::string_view segment_op) {
  const Dims input_shape = IntsOf(c.input(2));
  UNIFIED_RETURN_IF_ERROR(CheckWithin(c.input(0), input_shape));
  UNIFIED_ASSIGN_OR_RETURN(
      const Dims axes,
      ResultAxes(c, static_cast<int>(input_shape.size()), IntsOf(c.input(3))));
  const int64_t count = c.input(0).shape()[0];
  const int64_t rank = std::ssize(axes);
  UNIFIED_ASSIGN_OR_RETURN(Array targets,
                           Array::Allocate(kInt64, {count, rank}));
  for (int64_t i = 0; i < count; ++i) {
    std::ranges::copy(Picked(CoordinatesAt(c.input(0), i), axes, 0),
                      targets.mutable_values<int64_t>().data() + i * rank);
  }
  // The first entry of each group with one target, and the group of each entry.
  WorkingVector<int64_t> leaders;
  WorkingVector<int64_t> groups(count);
  for (const int64_t i : SortedEntries(targets)) {
    if (leaders.empty() ||
        CoordinatesAt(targets, leaders.back()) != CoordinatesAt(targets, i)) {
      leaders.push_back(i);
    }
    groups[i] = std::ssize(leaders) - 1;
  }
  const int64_t num_groups = std::ssize(leaders);
  UNIFIED_ASSIGN_OR_RETURN(
      const Array values,
      ReduceSegments(c, segment_op, c.input(1), groups, num_groups));
  const Dims shape = Picked(input_shape, axes, 1);
  if (c.num_outputs() > 1) {
    return SetOutputs(c, {TakeRows(targets, leaders, {num_groups, rank}),
                          values, IntVector(shape)});
  }
  UNIFIED_ASSIGN_OR_RETURN(Array dense,
                           ZeroArray(values.dtype(), Shape(shape)));
  for (int64_t group = 0; group < num_groups; ++group) {
    CopyElements(values, group, 1, dense,
                 OffsetOf(CoordinatesAt(targets, leaders[group]), shape));
  }
  return SetOutputs(c, {dense});
}

OpBuilder AddReduction(OpBuilder op, bool is_sum, bool gives_sparse) {
  op.Attrs({"keep_dims: bool = false", is_sum ? "T: {number}" : "T: {real}"})
      .Inputs({"input_indices: int64", "input_values: T", "input_shape: int64",
               "reduction_axes: int32"})
      .Shapes(ReduceShapes)
      .Kernel([is_sum](KernelContext& c) {
        return Reduce(c, is_sum ? "UnsortedSegmentSum" : "UnsortedSegmentMax");
      });
  if (!gives_sparse) return op.Outputs({"output: T"});
  return op.Outputs(
      {"output_indices: int64", "output_values: T", "output_shape: int64"});
}

const OpFamily kArithmeticOps([](OpRegistry& ops) {
  ops.Add("SparseTensorDenseMatMul", "A sparse matrix times a dense one.")
      .Attrs({"T: {floating, complex, int32, int64}",
              "Tindices: {int32, int64} = int64", "adjoint_a: bool = false",
              "adjoint_b: bool = false"})
      .Inputs({"a_indices: Tindices", "a_values: T", "a_shape: int64", "b: T"})
      .Outputs({"product: T"})
      .ReadsValuesOf({"a_shape"})
      .Shapes(MatMulShapes)
      .Lower(UnlessEmpty(LowerMatMul))
      .Gradient({"a_values for b", "b for a_values"},
                SparseDenseMatMulGradient);
  ops.Add("SparseTensorDenseAdd", "A sparse tensor plus a dense one.")
      .Attrs({"T: {number}", "Tindices: {int32, int64}"})
      .Inputs(
          {"a_indices: Tindices", "a_values: T", "a_shape: Tindices", "b: T"})
      .Outputs({"output: T"})
      .ReadsValuesOf({"a_shape"})
      .Shapes(DenseAddShapes)
      .Lower(UnlessEmpty(LowerDenseAdd))
      .Gradient({}, SparseDenseAddGradient);
  ops.Add("SparseAdd",
          "Adds sorted sparse tensors, and drops the sums below a threshold.")
      .Attrs({"T: {number}", "Treal: {real}"})
      .Inputs({"a_indices: int64", "a_values: T", "a_shape: int64",
               "b_indices: int64", "b_values: T", "b_shape: int64",
               "thresh: Treal"})
      .Outputs({"sum_indices: int64", "sum_values: T", "sum_shape: int64"})
      .Shapes(AddShapes)
      .Kernel(Add)
      .Gradient({"sum_indices"}, SparseAddGradient);
  ops.Add("SparseAddGrad", "The gradients of SparseAdd.")
      .Attrs({"T: {number}"})
      .Inputs({"backprop_val_grad: T", "a_indices: int64", "b_indices: int64",
               "sum_indices: int64"})
      .Outputs({"a_val_grad: T", "b_val_grad: T"})
      .Shapes(AddGradShapes)
      .Kernel(AddGrad);
  AddReduction(
      ops.Add("SparseReduceSum", "The sums of a sparse tensor along axes."),
      /*is_sum=*/true, /*gives_sparse=*/false)
      .Gradient({}, SparseReduceSumGradient);
  AddReduction(
      ops.Add("SparseReduceMax",
              "The greatest entries of a sparse tensor along axes, or else 0."),
      /*is_sum=*/false, /*gives_sparse=*/false);
  AddReduction(ops.Add("SparseReduceSumSparse",
                       "SparseReduceSum, with a sparse result."),
               /*is_sum=*/true, /*gives_sparse=*/true);
  AddReduction(ops.Add("SparseReduceMaxSparse",
                       "SparseReduceMax, with a sparse result."),
               /*is_sum=*/false, /*gives_sparse=*/true);
});

}  // namespace
}  // namespace unified
