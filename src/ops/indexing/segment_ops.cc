// Ops that reduce the rows that share an id, and those that count ids.

#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>
#include <utility>

#include "core/op_record.h"
#include "core/program/indexing.h"
#include "core/status.h"
#include "ops/accumulation.h"
#include "ops/finite_limit.h"
#include "ops/indexing/index_gradients.h"
#include "ops/int_inputs.h"
#include "ops/lowering_parts.h"
#include "ops/shape_rules.h"

namespace unified {
namespace {

// What an unsorted segment starts from, and so what an empty one gives.
Scalar FiniteStart(ScatterOp op, DType dtype) {
  if (op == ScatterOp::kAdd) return 0;
  if (op == ScatterOp::kMul) return 1;
  return FiniteLimit(dtype, /*least=*/op == ScatterOp::kMax);
}

View Filled(Lowering& c, DType dtype, Scalar value, const Dims& dims) {
  return Broadcast(c.Number(dtype, value), dims);
}

View Widened(Lowering& c, const View& data) {
  return c.Cast(data, AccumulatorType(data.dtype));
}

absl::Status CheckAllDropped(const Array& ids) {
  for (const int64_t id : IntsOf(ids)) {
    if (id >= 0) return InvalidArgument("the index ", id, " is not in [0, 0)");
  }
  return absl::OkStatus();
}

absl::Status LowerUnsorted(Lowering& c, ScatterOp op) {
  // No primitive runs for an empty result, yet rows must not be lost unseen.
  if (c.output_dims()[0] == 0 && c.input(0).num_elements() > 0) {
    return c.Return(AfterCheck<CheckAllDropped>(
        c, c.input(1), c.Allocate(c.output_dtype(), c.output_dims())));
  }
  const View data = Widened(c, c.input(0));
  const View start =
      Filled(c, data.dtype, FiniteStart(op, c.output_dtype()), c.output_dims());
  return c.Return(c.Cast(Scatter(c, op, start, c.input(1), data,
                                 {.out_of_range = OutOfRange::kSkipNegative}),
                         c.output_dtype()));
}

// The number of segments that sorted ids stand for, or kAny.
absl::StatusOr<int64_t> CountSegments(const ShapeContext& c, int input) {
  const std::optional<Dims> ids = c.ints(input);
  if (!ids) return kAny;
  if (ids->empty()) return 0;
  for (size_t i = 1; i < ids->size(); ++i) {
    if ((*ids)[i] >= (*ids)[i - 1]) continue;
    return InvalidArgument("segment_ids must be sorted, but ", (*ids)[i],
                           " follows ", (*ids)[i - 1], " at position ", i);
  }
  if (ids->front() < 0) {
    return InvalidArgument("the segment id ", ids->front(), " is negative");
  }
  if (ids->back() == std::numeric_limits<int64_t>::max()) {
    return InvalidArgument("the segment id ", ids->back(), " is too large");
  }
  return ids->back() + 1;
}

// The input before the ids has an item for each of them: the data, or the
// indices of its rows. An input after them is the number of segments.
int IdsInput(int num_inputs) { return num_inputs == 2 ? 1 : 2; }

absl::Status SortedShapes(ShapeContext& c) {
  const int ids = IdsInput(c.num_inputs());
  const bool is_sparse = ids == 2;
  UNIFIED_RETURN_IF_ERROR(CheckRankAtLeast(c, 0, 1, "data"));
  UNIFIED_RETURN_IF_ERROR(CheckVector(c, ids, "segment_ids"));
  if (is_sparse) UNIFIED_RETURN_IF_ERROR(CheckVector(c, 1, "indices"));
  UNIFIED_RETURN_IF_ERROR(
      AxesAfter(c, ids - 1, is_sparse ? "indices" : "data", ids, "segment_ids")
          .status());
  UNIFIED_ASSIGN_OR_RETURN(int64_t count, CountSegments(c, ids));
  if (c.num_inputs() > ids + 1) {
    const int64_t needed = count;
    UNIFIED_ASSIGN_OR_RETURN(count, SizeFromInput(c, ids + 1, "num_segments"));
    if (count != kAny && needed > count) {
      return InvalidArgument("the segment id ", needed - 1, " is not in [0, ",
                             count, ")");
    }
  }
  c.set_output(0, Chained({{count}, AxesOf(c.shape(0), 1)}));
  return absl::OkStatus();
}

const View& SortedIds(const Lowering& c) {
  return c.input(IdsInput(c.num_inputs()));
}

// How many rows each segment has, shaped to broadcast over the result.
View SegmentSizes(Lowering& c) {
  Dims dims(c.output_dims().size(), 1);
  dims[0] = c.output_dims()[0];
  return Scatter(c, ScatterOp::kAdd, Filled(c, kInt64, 0, dims), SortedIds(c),
                 c.Number(kInt64, 1));
}

// Long segments are summed in blocks, and those again, to stay accurate.
absl::StatusOr<View> SumSorted(Lowering& c, View rows) {
  constexpr int64_t kBlockRows = 256;
  Dims ids = c.ints(IdsInput(c.num_inputs()));
  const auto has_long_segment = [&] {
    for (int64_t i = kBlockRows; i < std::ssize(ids); i += kBlockRows) {
      if (ids[i] == ids[i - kBlockRows]) return true;
    }
    return false;
  };
  const auto sum = [&](const View& targets, int64_t count) {
    Dims dims = rows.dims;
    dims[0] = count;
    return Scatter(c, ScatterOp::kAdd, Filled(c, rows.dtype, 0, dims), targets,
                   rows);
  };
  View targets = SortedIds(c);
  while (!IsInteger(rows.dtype) && has_long_segment()) {
    Dims block_ids;
    UNIFIED_ASSIGN_OR_RETURN(
        const View blocks, IndexTable(c, std::ssize(ids), [&](int64_t i) {
          if (i % kBlockRows == 0 || ids[i] != ids[i - 1]) {
            block_ids.push_back(ids[i]);
          }
          return std::ssize(block_ids) - 1;
        }));
    rows = sum(blocks, std::ssize(block_ids));
    ids = std::move(block_ids);
    UNIFIED_ASSIGN_OR_RETURN(
        targets,
        IndexTable(c, std::ssize(ids), [&](int64_t i) { return ids[i]; }));
  }
  return sum(targets, c.output_dims()[0]);
}

enum class Divisor : uint8_t { kOne, kSize, kRootOfSize };

View Divided(Lowering& c, const View& sums, Divisor divisor) {
  if (divisor == Divisor::kOne) return sums;
  // A narrow integer cannot hold every size.
  const DType dtype = IsInteger(sums.dtype) && ElementSize(sums.dtype) < 8
                          ? kInt64
                          : sums.dtype;
  View sizes = c.Cast(
      c.Map(MapOp::kMaximum, {SegmentSizes(c), c.Number(kInt64, 1)}), dtype);
  if (divisor == Divisor::kRootOfSize) sizes = c.Map(MapOp::kSqrt, {sizes});
  return c.Map(MapOp::kDiv, {c.Cast(sums, dtype), sizes});
}

template <Divisor kDivisor>
absl::Status LowerSortedSum(Lowering& c) {
  const View rows =
      c.num_inputs() > 2 ? Gather(c, c.input(0), c.input(1)) : c.input(0);
  UNIFIED_ASSIGN_OR_RETURN(const View sums, SumSorted(c, Widened(c, rows)));
  return c.Return(c.Cast(Divided(c, sums, kDivisor), c.output_dtype()));
}

absl::Status LowerSortedProduct(Lowering& c) {
  return LowerUnsorted(c, ScatterOp::kMul);
}

// An empty segment gives 0.
template <ScatterOp kOp>
absl::Status LowerSortedExtreme(Lowering& c) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const View data = Widened(c, c.input(0));
  const Scalar identity =
      IsFloating(data.dtype) ? (kOp == ScatterOp::kMax ? -kInfinity : kInfinity)
                             : FiniteStart(kOp, data.dtype);
  const View start =
      c.Map(MapOp::kSelect,
            {c.Map(MapOp::kEqual, {SegmentSizes(c), c.Number(kInt64, 0)}),
             c.Number(data.dtype, 0), c.Number(data.dtype, identity)});
  return c.Return(c.Cast(
      Scatter(c, kOp, Broadcast(start, c.output_dims()), SortedIds(c), data),
      c.output_dtype()));
}

// Bincount counts all of its input together, and DenseBincount row by row.
absl::Status BincountShapes(ShapeContext& c, bool by_row) {
  UNIFIED_ASSIGN_OR_RETURN(const int64_t size, SizeFromInput(c, 1, "the size"));
  const Shape& input = c.shape(0);
  const Shape& weights = c.shape(2);
  if (input.is_full() && weights.num_elements() > 0 &&
      (by_row ? weights != input
              : weights.num_elements() != input.num_elements())) {
    return InvalidArgument("the weights must be empty or have the shape ",
                           input, ", but have shape ", weights);
  }
  if (by_row && input.rank() > 2) {
    return InvalidArgument(
        "the input must have a rank of at most 2, but has "
        "shape ",
        input);
  }
  if (by_row && !input.has_rank()) return absl::OkStatus();
  c.set_output(
      0, by_row && input.rank() == 2 ? Shape{input[0], size} : Shape{size});
  return absl::OkStatus();
}

absl::Status LowerBincount(Lowering& c, bool is_binary) {
  const int batch_axes = static_cast<int>(c.output_dims().size()) - 1;
  const View& input = c.input(0);
  // Counting in floats would stall at 2^24.
  const View weights = is_binary || c.input(2).num_elements() == 0
                           ? c.Number(kInt64, 1)
                           : c.Reshape(c.input(2), input.dims);
  const View bins =
      Scatter(c, is_binary ? ScatterOp::kAssign : ScatterOp::kAdd,
              Filled(c, weights.dtype, 0, c.output_dims()), input, weights,
              {.axis = batch_axes,
               .batch_axes = batch_axes,
               .out_of_range = OutOfRange::kSkipTooLarge});
  return c.Return(c.Cast(bins, c.output_dtype()));
}

OpBuilder AddSorted(OpRegistry& ops, std::string_view name,
                    std::string_view summary, std::string_view type_attr,
                    LoweringRule lowering) {
  return ops.Add(name, summary)
      .Attrs({type_attr, "Tindices: {int32, int64}"})
      .Inputs({"data: T", "segment_ids: Tindices"})
      .Outputs({"output: T"})
      .ReadsValuesOf({"segment_ids"})
      .Shapes(SortedShapes)
      .Lower(UnlessEmpty(std::move(lowering)));
}

// Adds the op, and its twin that is told the number of segments.
void AddSparse(OpRegistry& ops, std::string_view name, std::string_view summary,
               std::string_view type_attr, const LoweringRule& lowering,
               const GradientRule& gradient) {
  const auto define = [&](OpBuilder op) {
    return op
        .Attrs({"Tsegmentids: {int32, int64} = int32",
                "sparse_gradient: bool = false"})
        .Inputs({"data: T", "indices: Tidx", "segment_ids: Tsegmentids"})
        .Outputs({"output: T"})
        .ReadsValuesOf({"segment_ids"})
        .Shapes(SortedShapes)
        .Lower(UnlessEmpty(lowering))
        .Gradient({"shapes"}, gradient);
  };
  constexpr std::string_view kIndexType = "Tidx: {int32, int64} = int32";
  define(ops.Add(name, summary).Attrs({type_attr, kIndexType}));
  define(ops.Add(Cat(name, "WithNumSegments"),
                 "The op without this suffix, for a given number of segments.")
             .Attrs({type_attr, kIndexType,
                     "Tnumsegments: {int32, int64} = int32"}))
      .Inputs({"num_segments: Tnumsegments"})
      .ReadsValuesOf({"num_segments"});
}

OpBuilder AddUnsorted(OpRegistry& ops, std::string_view name,
                      std::string_view summary, ScatterOp op) {
  const bool orders = op == ScatterOp::kMin || op == ScatterOp::kMax;
  return ops.Add(name, summary)
      .Attrs({orders ? "T: {real}" : "T: {number}",
              op == ScatterOp::kAdd ? "Tindices: {int16, int32, int64}"
                                    : "Tindices: {int32, int64}",
              "Tnumsegments: {int32, int64} = int32"})
      .Inputs(
          {"data: T", "segment_ids: Tindices", "num_segments: Tnumsegments"})
      .Outputs({"output: T"})
      .ReadsValuesOf({"num_segments"})
      .Shapes([](ShapeContext& c) { return UnsortedSegmentShape(c, "data"); })
      .Lower([op](Lowering& c) { return LowerUnsorted(c, op); });
}

const OpFamily kSegments([](OpRegistry& ops) {
  AddSorted(ops, "SegmentSum", "The sums of the rows with equal, sorted ids.",
            "T: {number}", LowerSortedSum<Divisor::kOne>)
      .Gradient({}, SegmentSumGradient);
  AddSorted(ops, "SegmentMean", "The means of the rows with equal, sorted ids.",
            "T: {number}", LowerSortedSum<Divisor::kSize>)
      .Gradient({}, SegmentMeanGradient);
  AddSorted(ops, "SegmentProd",
            "The products of the rows with equal, sorted ids.", "T: {number}",
            LowerSortedProduct)
      .Gradient({"data", "output"}, SegmentProdGradient);
  AddSorted(ops, "SegmentMax", "The maxima of the rows with equal, sorted ids.",
            "T: {real}", LowerSortedExtreme<ScatterOp::kMax>)
      .Gradient({"data", "output"}, SegmentExtremeGradient);
  AddSorted(ops, "SegmentMin", "The minima of the rows with equal, sorted ids.",
            "T: {real}", LowerSortedExtreme<ScatterOp::kMin>)
      .Gradient({"data", "output"}, SegmentExtremeGradient);
  AddSparse(ops, "SparseSegmentSum", "SegmentSum of the rows at given indices.",
            "T: {real}", LowerSortedSum<Divisor::kOne>,
            SparseSegmentSumGradient);
  AddSparse(ops, "SparseSegmentMean",
            "SegmentMean of the rows at given indices.", "T: {floating}",
            LowerSortedSum<Divisor::kSize>, SparseSegmentMeanGradient);
  AddSparse(ops, "SparseSegmentSqrtN",
            "SparseSegmentSum over the root of each segment's size.",
            "T: {floating}", LowerSortedSum<Divisor::kRootOfSize>,
            SparseSegmentSqrtNGradient);
  AddUnsorted(ops, "UnsortedSegmentSum", "The sums of the rows with equal ids.",
              ScatterOp::kAdd)
      .Gradient({}, SegmentSumGradient);
  AddUnsorted(ops, "UnsortedSegmentProd",
              "The products of the rows with equal ids.", ScatterOp::kMul)
      .Gradient({"data", "output"}, SegmentProdGradient);
  AddUnsorted(ops, "UnsortedSegmentMax",
              "The maxima of the rows with equal ids.", ScatterOp::kMax)
      .Gradient({"data", "output"}, SegmentExtremeGradient);
  AddUnsorted(ops, "UnsortedSegmentMin",
              "The minima of the rows with equal ids.", ScatterOp::kMin)
      .Gradient({"data", "output"}, SegmentExtremeGradient);
});

const OpFamily kBincounts([](OpRegistry& ops) {
  constexpr std::string_view kWeightAttr = "T: {int32, int64, float, double}";
  ops.Add("Bincount", "How often each number below a size occurs.")
      .Attrs({kWeightAttr})
      .Inputs({"arr: int32", "size: int32", "weights: T"})
      .Outputs({"bins: T"})
      .ReadsValuesOf({"size"})
      .Shapes([](ShapeContext& c) { return BincountShapes(c, false); })
      .Lower([](Lowering& c) { return LowerBincount(c, false); })
      .Gradient({"shapes"}, BincountGradient);
  ops.Add("DenseBincount", "How often each number below a size is in each row.")
      .Attrs(
          {"Tidx: {int32, int64}", kWeightAttr, "binary_output: bool = false"})
      .Inputs({"input: Tidx", "size: Tidx", "weights: T"})
      .Outputs({"output: T"})
      .ReadsValuesOf({"size"})
      .Shapes([](ShapeContext& c) { return BincountShapes(c, true); })
      .Lower([](Lowering& c) {
        return LowerBincount(c, c.attr<bool>("binary_output"));
      })
      .Gradient({"shapes"}, BincountGradient);
});

}  // namespace
}  // namespace unified
