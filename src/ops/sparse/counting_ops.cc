// Ops that count the ids in sparse or ragged rows, and the gradients of the ops
// that sum the rows which ids pick.

#include <algorithm>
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
#include "ops/sparse/row_splits.h"
#include "ops/sparse/sparse_tensor.h"

namespace unified {
namespace {

// In both ops the values are input 1, and the last two are the size and the
// weights.
absl::Status BincountShapes(ShapeContext& c, const Shape& rows) {
  const Shape& weights = c.shape(c.num_inputs() - 1);
  if (c.shape(1).is_full() && weights.num_elements() > 0 &&
      weights != c.shape(1)) {
    return InvalidArgument("the weights must be empty or have the shape ",
                           c.shape(1), ", but have shape ", weights);
  }
  UNIFIED_ASSIGN_OR_RETURN(const int64_t size,
                           SizeFromInput(c, c.num_inputs() - 2, "the size"));
  c.set_output(0, Chained({rows, {size}}));
  return absl::OkStatus();
}

// `row_of` is asked about the values in their order.
absl::Status CountInRows(KernelContext& c, const Shape& rows,
                         absl::FunctionRef<int64_t(int64_t)> row_of) {
  const int64_t size = IntsOf(c.inputs()[c.inputs().size() - 2])[0];
  const Shape shape = Chained({rows, {size}});
  UNIFIED_RETURN_IF_ERROR(CheckShape(shape));
  Dims cells = IntsOf(c.input(1));
  for (int64_t i = 0; i < std::ssize(cells); ++i) {
    if (cells[i] < 0)
      return InvalidArgument("the value ", cells[i], " is negative");
    cells[i] =
        cells[i] < size ? row_of(i) * size + cells[i] : shape.num_elements();
  }
  UNIFIED_ASSIGN_OR_RETURN(const Array ids, IntVector(cells));
  UNIFIED_ASSIGN_OR_RETURN(const Array total,
                           IntArray(kInt64, {shape.num_elements()}, {}));
  UNIFIED_ASSIGN_OR_RETURN(
      const Array bins,
      RunNested(c, "DenseBincount",
                {{"binary_output", c.attr<bool>("binary_output")}},
                {&ids, &total, &c.inputs().back()}));
  return SetOutputs(c, {bins.Reinterpreted(bins.dtype(), shape)});
}

absl::Status SparseShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const SparseSizes sizes, SparseSizesOf(c, 0, 1, 2));
  if (sizes.rank == 0)
    return InvalidArgument("the dense shape must have an axis");
  return BincountShapes(c, sizes.rank == kAny
                               ? Shape::Unknown()
                               : Shape::OfRank(sizes.rank > 1 ? 1 : 0));
}

absl::Status CountSparse(KernelContext& c) {
  const absl::Span<const int64_t> shape = c.input(2).values<int64_t>();
  UNIFIED_RETURN_IF_ERROR(CheckWithin(c.input(0), shape));
  if (shape.size() == 1) return CountInRows(c, {}, [](int64_t) { return 0; });
  return CountInRows(c, {shape[0]}, [&](int64_t i) {
    return CoordinatesAt(c.input(0), i)[0];
  });
}

absl::Status RaggedShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const int64_t rows, RowsOfSplits(c, 0, "splits"));
  UNIFIED_RETURN_IF_ERROR(CheckVector(c, 1, "values"));
  return BincountShapes(c, {rows});
}

absl::Status CountRagged(KernelContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(
      const Dims splits,
      ReadSplits(c.input(0), c.input(1).num_elements(), "splits"));
  int64_t row = 0;
  return CountInRows(c, {std::ssize(splits) - 1}, [&](int64_t i) {
    while (splits[row + 1] <= i) ++row;
    return row;
  });
}

absl::Status SegmentGradShapes(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckRankAtLeast(c, 0, 1, "grad"));
  UNIFIED_RETURN_IF_ERROR(CheckVector(c, 1, "indices"));
  UNIFIED_RETURN_IF_ERROR(CheckVector(c, 2, "segment_ids"));
  UNIFIED_RETURN_IF_ERROR(
      AxesAfter(c, 1, "indices", 2, "segment_ids").status());
  UNIFIED_ASSIGN_OR_RETURN(int64_t rows,
                           SizeFromInput(c, 3, "the number of rows"));
  if (c.num_outputs() > 1) {
    rows = kAny;
    c.set_output(1, {kAny});
  }
  c.set_output(0, Chained({{rows}, AxesOf(c.shape(0), 1)}));
  return absl::OkStatus();
}

enum class Divisor : uint8_t { kOne, kSize, kRootOfSize };

absl::Status LowerSegmentGrad(Lowering& c, Divisor divisor) {
  const DType dtype = AccumulatorType(c.output_dtype());
  const View& ids = c.input(2);
  View rows = c.Cast(Gather(c, c.input(0), ids), dtype);
  if (divisor != Divisor::kOne) {
    Dims dims(rows.rank(), 1);
    dims[0] = c.input(0).dims[0];
    const View counts =
        Scatter(c, ScatterOp::kAdd, Broadcast(c.Number(kInt64, 0), dims), ids,
                c.Number(kInt64, 1));
    View sizes = c.Cast(Gather(c, counts, ids), dtype);
    if (divisor == Divisor::kRootOfSize) sizes = c.Map(MapOp::kSqrt, {sizes});
    rows = c.Map(MapOp::kDiv, {rows, sizes});
  }
  return c.Return(c.Cast(
      Scatter(c, ScatterOp::kAdd,
              Broadcast(c.Number(dtype, 0), c.output_dims()), c.input(1), rows),
      c.output_dtype()));
}

// Runs `dense_op` as if the rows that no index picks did not exist.
absl::Status SegmentGradOfUsedRows(KernelContext& c,
                                   std::string_view dense_op) {
  const int64_t rows = IntsOf(c.input(3))[0];
  Dims indices = IntsOf(c.input(1));
  Dims used = indices;
  std::ranges::sort(used);
  used.erase(std::unique(used.begin(), used.end()), used.end());
  for (int64_t& index : indices) {
    if (index < 0 || index >= rows) {
      return InvalidArgument("the index ", index, " is not in [0, ", rows, ")");
    }
    index = std::ranges::lower_bound(used, index) - used.begin();
  }
  UNIFIED_ASSIGN_OR_RETURN(const Array ranks, IntVector(indices));
  UNIFIED_ASSIGN_OR_RETURN(const Array count,
                           IntArray(kInt32, {std::ssize(used)}, {}));
  return SetOutputs(c, {RunNested(c, dense_op, {},
                                  {&c.input(0), &ranks, &c.input(2), &count}),
                        IntVector(used, c.input(1).dtype())});
}

// `name` is a literal.
void AddSegmentGrads(OpRegistry& ops, std::string_view name,
                     std::string_view summary, Divisor divisor) {
  const auto define = [](OpBuilder op, std::string_view last_input) {
    return op
        .Attrs({"T: {floating}", "Tidx: {int32, int64} = int32",
                "Tsegmentids: {int32, int64} = int32"})
        .Inputs({"grad: T", "indices: Tidx", "segment_ids: Tsegmentids",
                 last_input})
        .Outputs({"output: T"})
        .Shapes(SegmentGradShapes);
  };
  define(ops.Add(name, summary), "output_dim0: int32")
      .ReadsValuesOf({"output_dim0"})
      .Lower(UnlessEmpty(
          [divisor](Lowering& c) { return LowerSegmentGrad(c, divisor); }));
  define(ops.Add(
             Cat(name, "V2"),
             "The op without this suffix, for only the rows that were picked."),
         "dense_output_dim0: int32")
      .Outputs({"sorted_unique_indices: Tidx"})
      .Kernel(
          [name](KernelContext& c) { return SegmentGradOfUsedRows(c, name); });
}

const OpFamily kCountingOps([](OpRegistry& ops) {
  const OpBuilder::Specs attrs = {"Tidx: {int32, int64}",
                                  "T: {int32, int64, float, double}",
                                  "binary_output: bool = false"};
  ops.Add("SparseBincount",
          "How often each number below a size is in each sparse row.")
      .Attrs(attrs)
      .Inputs({"indices: int64", "values: Tidx", "dense_shape: int64",
               "size: Tidx", "weights: T"})
      .Outputs({"output: T"})
      .ReadsValuesOf({"size"})
      .Shapes(SparseShapes)
      .Kernel(CountSparse);
  ops.Add("RaggedBincount",
          "How often each number below a size is in each ragged row.")
      .Attrs(attrs)
      .Inputs({"splits: int64", "values: Tidx", "size: Tidx", "weights: T"})
      .Outputs({"output: T"})
      .ReadsValuesOf({"size"})
      .Shapes(RaggedShapes)
      .Kernel(CountRagged);
  AddSegmentGrads(ops, "SparseSegmentSumGrad",
                  "The gradient of SparseSegmentSum.", Divisor::kOne);
  AddSegmentGrads(ops, "SparseSegmentMeanGrad",
                  "The gradient of SparseSegmentMean.", Divisor::kSize);
  AddSegmentGrads(ops, "SparseSegmentSqrtNGrad",
                  "The gradient of SparseSegmentSqrtN.", Divisor::kRootOfSize);
});

}  // namespace
}  // namespace unified
