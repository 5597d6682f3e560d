// Ops that move the entries of sparse tensors.

#include <algorithm>
#include <cstdint>

#include "core/op_record.h"
#include "core/program/indexing.h"
#include "core/shapes.h"
#include "core/status.h"
#include "ops/accumulation.h"
#include "ops/host_arrays.h"
#include "ops/int_inputs.h"
#include "ops/size_arithmetic.h"
#include "ops/sparse/gradients.h"
#include "ops/sparse/sparse_tensor.h"
#include "ops/working_memory.h"

namespace unified {
namespace {

absl::Status ReorderShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const SparseSizes sizes, SparseSizesOf(c, 0, 1, 2));
  SetSparseOutputs(c, sizes);
  return absl::OkStatus();
}

absl::Status Reorder(KernelContext& c) {
  return SetEntries(c, c.input(0), c.input(1), SortedEntries(c.input(0)));
}

absl::Status FillShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const SparseSizes sizes, SparseSizesOf(c, 0, 1, 2));
  if (sizes.rank == 0)
    return InvalidArgument("the dense shape must have an axis");
  SetSparseOutputs(c, {kAny, sizes.rank});
  const std::optional<PartialInts> shape = c.partial_ints(2);
  const std::optional<int64_t> rows = shape ? shape->front() : std::nullopt;
  if (rows && *rows < 0) {
    return InvalidArgument("the number of rows, ", *rows, ", is negative");
  }
  c.set_output(2, {rows.value_or(kAny)});
  c.set_output(3, {sizes.count});
  return CheckScalar(c, 3, "default_value");
}

absl::Status FillEmptyRows(KernelContext& c) {
  const Array& indices = c.input(0);
  const int64_t count = indices.shape()[0];
  const int64_t rank = indices.shape()[1];
  const absl::Span<const int64_t> first_axis =
      c.input(2).values<int64_t>().first(1);
  UNIFIED_RETURN_IF_ERROR(CheckWithin(indices, first_axis));
  const int64_t rows = first_axis[0];
  UNIFIED_ASSIGN_OR_RETURN(Array is_empty, Array::Allocate(kBool, {rows}));
  // First how many entries each row has, then where its next one goes.
  WorkingVector<int64_t> next(rows);
  for (int64_t i = 0; i < count; ++i) ++next[CoordinatesAt(indices, i)[0]];
  int64_t total = 0;
  for (int64_t row = 0; row < rows; ++row) {
    is_empty.mutable_values<bool>()[row] = next[row] == 0;
    total += std::max<int64_t>(std::exchange(next[row], total), 1);
  }
  WorkingVector<int64_t> sources(total, -1);
  WorkingVector<int64_t> places(count);
  for (int64_t i = 0; i < count; ++i) {
    places[i] = next[CoordinatesAt(indices, i)[0]]++;
    sources[places[i]] = i;
  }
  UNIFIED_ASSIGN_OR_RETURN(Array filled,
                           TakeRows(indices, sources, {total, rank}));
  for (int64_t row = 0; row < rows; ++row) {
    if (is_empty.values<bool>()[row])
      filled.mutable_values<int64_t>()[next[row] * rank] = row;
  }
  return SetOutputs(
      c, {filled, TakeRows(c.input(1), sources, {total}, c.input(3)), is_empty,
          IntVector(places)});
}

absl::Status FillGradShapes(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckVector(c, 0, "reverse_index_map"));
  c.set_output(0, {c.shape(0)[0]});
  c.set_output(1, {});
  return CheckVector(c, 1, "grad_values");
}

absl::Status LowerFillGrad(Lowering& c) {
  const DType dtype = c.output_dtype();
  const View wide = c.Cast(c.input(1), AccumulatorType(dtype));
  const View of_default =
      Scatter(c, ScatterOp::kAssign, wide, c.input(0), c.Number(wide.dtype, 0));
  c.set_output(0, Gather(c, c.input(1), c.input(0)));
  c.set_output(
      1,
      c.Cast(c.Reshape(c.Reduce(ReduceOp::kSum, of_default, {0}), {}), dtype));
  return absl::OkStatus();
}

absl::Status ReshapeShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const SparseSizes sizes,
                           SparseSizesOf(c, 0, kNoInput, 1));
  UNIFIED_RETURN_IF_ERROR(CheckVector(c, 2, "new_shape"));
  c.set_output(0, {sizes.count, c.shape(2)[0]});
  c.set_output(1, {c.shape(2)[0]});
  return absl::OkStatus();
}

// Leaves out the size at `skipped`.
absl::StatusOr<int64_t> ProductOf(const Dims& shape,
                                  const int64_t* skipped = nullptr) {
  int64_t product = 1;
  for (const int64_t& size : shape) {
    if (&size == skipped) continue;
    if (size < 0) {
      return InvalidArgument("the shape [", Join(shape, ","),
                             "] has a negative size that cannot be inferred");
    }
    UNIFIED_ASSIGN_OR_RETURN(product, MultiplySizes(product, size));
  }
  return product;
}

// `wanted`, with the size in place of its -1.
absl::StatusOr<Dims> Resolved(const Dims& shape, Dims wanted) {
  const auto open = std::ranges::find(wanted, -1);
  const bool is_open = open != wanted.end();
  UNIFIED_ASSIGN_OR_RETURN(const int64_t total, ProductOf(shape));
  UNIFIED_ASSIGN_OR_RETURN(const int64_t given, ProductOf(wanted, open));
  if (is_open ? given == 0 || total % given != 0 : given != total) {
    return InvalidArgument("the dense shape [", Join(shape, ","),
                           "] cannot become [", Join(wanted, ","), "]");
  }
  if (is_open) *open = total / given;
  return wanted;
}

absl::Status Reshape(KernelContext& c) {
  const Array& indices = c.input(0);
  const Dims from = IntsOf(c.input(1));
  UNIFIED_ASSIGN_OR_RETURN(const Dims to, Resolved(from, IntsOf(c.input(2))));
  if (to == from) return SetOutputs(c, {indices, c.input(1)});
  UNIFIED_RETURN_IF_ERROR(CheckWithin(indices, from));
  const int64_t count = indices.shape()[0];
  const int64_t rank = std::ssize(to);
  UNIFIED_ASSIGN_OR_RETURN(Array result,
                           Array::Allocate(kInt64, {count, rank}));
  const absl::Span<int64_t> moved = result.mutable_values<int64_t>();
  for (int64_t i = 0; i < count && rank > 0; ++i) {
    int64_t offset = OffsetOf(CoordinatesAt(indices, i), from);
    for (int64_t axis = rank - 1; axis >= 0; --axis) {
      moved[i * rank + axis] = offset % to[axis];
      offset /= to[axis];
    }
  }
  return SetOutputs(c, {result, IntVector(to)});
}

absl::Status ConcatShapes(ShapeContext& c) {
  const int parts = c.num_inputs() / 3;
  SparseSizes total = {0, kAny};
  for (int i = 0; i < parts; ++i) {
    UNIFIED_ASSIGN_OR_RETURN(const SparseSizes part,
                             SparseSizesOf(c, i, parts + i, 2 * parts + i));
    if (part.rank != kAny && total.rank != kAny && part.rank != total.rank) {
      return InvalidArgument("the parts must have one rank, but have ",
                             total.rank, " and ", part.rank);
    }
    total.rank = std::max(total.rank, part.rank);
    UNIFIED_ASSIGN_OR_RETURN(total.count, AddSizes(total.count, part.count));
  }
  SetSparseOutputs(c, total);
  if (total.rank == kAny) return absl::OkStatus();
  return NormalizeAxis(c.attr<int64_t>("concat_dim"),
                       static_cast<int>(total.rank))
      .status();
}

absl::Status Concat(KernelContext& c) {
  const int parts = static_cast<int>(c.inputs().size()) / 3;
  Dims shape = IntsOf(c.input(2 * parts));
  const int64_t rank = std::ssize(shape);
  const int64_t axis = (c.attr<int64_t>("concat_dim") + rank) % rank;
  int64_t count = 0;
  for (int i = 0; i < parts; ++i) count += c.input(i).shape()[0];
  UNIFIED_ASSIGN_OR_RETURN(Array indices,
                           Array::Allocate(kInt64, {count, rank}));
  UNIFIED_ASSIGN_OR_RETURN(Array values,
                           Array::Allocate(c.input(parts).dtype(), {count}));
  int64_t at = 0;
  int64_t length = 0;
  for (int i = 0; i < parts; ++i) {
    const Dims part = IntsOf(c.input(2 * parts + i));
    UNIFIED_RETURN_IF_ERROR(CheckWithin(c.input(i), part));
    shape[axis] = part[axis];
    if (part != shape) {
      return InvalidArgument(
          "the dense shapes must differ only along axis ", axis, ", but are ",
          Shape(IntsOf(c.input(2 * parts))), " and ", Shape(part));
    }
    const int64_t start = length;
    UNIFIED_ASSIGN_OR_RETURN(length, AddSizes(length, part[axis]));
    const int64_t entries = c.input(i).shape()[0];
    CopyElements(c.input(i), 0, entries * rank, indices, at * rank);
    CopyElements(c.input(parts + i), 0, entries, values, at);
    for (const int64_t end = at + entries; at < end; ++at) {
      indices.mutable_values<int64_t>()[at * rank + axis] += start;
    }
  }
  shape[axis] = length;
  UNIFIED_RETURN_IF_ERROR(
      SetEntries(c, indices, values, SortedEntries(indices)));
  return SetOutputs(c, {IntVector(shape)}, 2);
}

absl::Status CheckPerAxis(const ShapeContext& c, int input,
                          std::string_view name, int64_t rank) {
  if (c.shape(input).IsCompatibleWith({rank})) return absl::OkStatus();
  return InvalidArgument(name, " must have shape ", Shape{rank}, ", but has ",
                         c.shape(input));
}

absl::Status SliceShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const SparseSizes sizes, SparseSizesOf(c, 0, 1, 2));
  SetSparseOutputs(c, {kAny, sizes.rank});
  UNIFIED_RETURN_IF_ERROR(CheckPerAxis(c, 3, "start", sizes.rank));
  return CheckPerAxis(c, 4, "size", sizes.rank);
}

absl::Status Slice(KernelContext& c) {
  const Array& indices = c.input(0);
  const Dims start = IntsOf(c.input(3));
  const Dims size = IntsOf(c.input(4));
  Dims shape = IntsOf(c.input(2));
  UNIFIED_RETURN_IF_ERROR(CheckWithin(indices, shape));
  const int64_t rank = std::ssize(shape);
  for (int axis = 0; axis < rank; ++axis) {
    if (start[axis] < 0 || size[axis] < 0) {
      return InvalidArgument("start and size must not be negative, but are [",
                             Join(start, ","), "] and [", Join(size, ","), "]");
    }
    shape[axis] = std::clamp<int64_t>(shape[axis] - start[axis], 0, size[axis]);
  }
  WorkingVector<int64_t> entries;
  WorkingVector<int64_t> moved;
  for (int64_t i = 0; i < indices.shape()[0]; ++i) {
    bool is_inside = true;
    for (int axis = 0; axis < rank; ++axis) {
      moved.push_back(CoordinatesAt(indices, i)[axis] - start[axis]);
      is_inside &= moved.back() >= 0 && moved.back() < shape[axis];
    }
    if (is_inside) entries.push_back(i);
    moved.resize(entries.size() * rank);
  }
  const int64_t count = std::ssize(entries);
  return SetOutputs(c,
                    {IntArray(kInt64, moved, {count, rank}),
                     TakeRows(c.input(1), entries, {count}), IntVector(shape)});
}

absl::Status SliceGradShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const SparseSizes input,
                           SparseSizesOf(c, 1, kNoInput, 2));
  c.set_output(0, {input.count});
  return SparseSizesOf(c, 3, 0, 2).status();
}

// The slice has some of the input's entries, in their order.
absl::Status SliceGrad(KernelContext& c) {
  const absl::Span<const int64_t> start = c.input(2).values<int64_t>();
  const int64_t count = c.input(1).shape()[0];
  const int64_t sliced = c.input(0).num_elements();
  WorkingVector<int64_t> sources(count, -1);
  int64_t next = 0;
  for (int64_t i = 0; i < count && next < sliced; ++i) {
    bool is_next = true;
    for (size_t axis = 0; axis < start.size(); ++axis) {
      int64_t position = 0;
      is_next &= !__builtin_add_overflow(CoordinatesAt(c.input(3), next)[axis],
                                         start[axis], &position) &&
                 position == CoordinatesAt(c.input(1), i)[axis];
    }
    if (is_next) sources[i] = next++;
  }
  if (next < sliced) {
    return InvalidArgument("entry ", next,
                           " of the slice is not among those of the input");
  }
  return SetOutputs(c, {TakeRows(c.input(0), sources, {count})});
}

const OpFamily kLayoutOps([](OpRegistry& ops) {
  ops.Add("SparseReorder",
          "Sorts the entries of a sparse tensor in row-major order.")
      .Attrs({kAnyElementAttr})
      .Inputs({"input_indices: int64", "input_values: T", "input_shape: int64"})
      .Outputs({"output_indices: int64", "output_values: T"})
      .Shapes(ReorderShapes)
      .Kernel(Reorder)
      .Gradient({"shapes"}, MovedElementsGradient("SparseReorder"));
  ops.Add("SparseFillEmptyRows",
          "Gives each empty row of a sparse tensor one entry.")
      .Attrs({kAnyElementAttr})
      .Inputs({"indices: int64", "values: T", "dense_shape: int64",
               "default_value: T"})
      .Outputs({"output_indices: int64", "output_values: T",
                "empty_row_indicator: bool", "reverse_index_map: int64"})
      .Shapes(FillShapes)
      .Kernel(FillEmptyRows)
      .Gradient({"shapes"}, MovedElementsGradient("SparseFillEmptyRows"));
  ops.Add("SparseFillEmptyRowsGrad", "The gradients of SparseFillEmptyRows.")
      .Attrs({"T: {number}"})
      .Inputs({"reverse_index_map: int64", "grad_values: T"})
      .Outputs({"d_values: T", "d_default_value: T"})
      .Shapes(FillGradShapes)
      .Lower(LowerFillGrad);
  ops.Add("SparseReshape",
          "The indices of a sparse tensor under another shape.")
      .Inputs(
          {"input_indices: int64", "input_shape: int64", "new_shape: int64"})
      .Outputs({"output_indices: int64", "output_shape: int64"})
      .Shapes(ReshapeShapes)
      .Kernel(Reshape);
  ops.Add("SparseConcat", "Joins sparse tensors along an axis.")
      .Attrs({"concat_dim: int", "N: int >= 2", kAnyElementAttr})
      .Inputs({"indices: N * int64", "values: N * T", "shapes: N * int64"})
      .Outputs(
          {"output_indices: int64", "output_values: T", "output_shape: int64"})
      .Shapes(ConcatShapes)
      .Kernel(Concat)
      .Gradient({"shapes"}, MovedElementsGradient("SparseConcat"));
  ops.Add("SparseSlice", "The part of a sparse tensor that lies in a block.")
      .Attrs({kAnyElementAttr})
      .Inputs({"indices: int64", "values: T", "shape: int64", "start: int64",
               "size: int64"})
      .Outputs(
          {"output_indices: int64", "output_values: T", "output_shape: int64"})
      .Shapes(SliceShapes)
      .Kernel(Slice)
      .Gradient({"shapes"}, MovedElementsGradient("SparseSlice"));
  ops.Add("SparseSliceGrad", "The gradient of SparseSlice.")
      .Attrs({"T: {number}"})
      .Inputs({"backprop_val_grad: T", "input_indices: int64",
               "input_start: int64", "output_indices: int64"})
      .Outputs({"val_grad: T"})
      .Shapes(SliceGradShapes)
      .Kernel(SliceGrad);
});

}  // namespace
}  // namespace unified
