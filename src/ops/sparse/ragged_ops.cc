// Ops that make ragged tensors, pick their rows, and convert them.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "core/memory/memory_charge.h"
#include "core/op_record.h"
#include "core/shapes.h"
#include "core/status.h"
#include "ops/host_arrays.h"
#include "ops/int_inputs.h"
#include "ops/nested_ops.h"
#include "ops/shape_rules.h"
#include "ops/size_arithmetic.h"
#include "ops/sparse/gradients.h"
#include "ops/sparse/row_splits.h"
#include "ops/sparse/sparse_tensor.h"
#include "ops/working_memory.h"

namespace unified {
namespace {

// The inputs of RaggedTensorToTensor.
constexpr int kShape = 0;
constexpr int kValues = 1;
constexpr int kDefault = 2;
constexpr int kPartitions = 3;

// The number of ragged axes.
absl::StatusOr<int> CheckPartitions(const ShapeContext& c) {
  const auto& types = c.attr<std::vector<std::string>>("row_partition_types");
  const int count = c.num_inputs() - kPartitions;
  const int first = !types.empty() && types[0] == "FIRST_DIM_SIZE" ? 1 : 0;
  bool is_valid =
      std::ssize(types) == count && count > first && types[0] != "VALUE_ROWIDS";
  for (int i = first; is_valid && i < count; ++i) {
    is_valid = types[i] == "ROW_SPLITS" || types[i] == "VALUE_ROWIDS";
    UNIFIED_RETURN_IF_ERROR(CheckVector(c, kPartitions + i, "a row partition"));
  }
  if (!is_valid) {
    return InvalidArgument(
        "row_partition_types must name ", Count(count, "partition"),
        " as ROW_SPLITS or VALUE_ROWIDS, and start with ROW_SPLITS or "
        "FIRST_DIM_SIZE, but is ",
        Quoted(Join(types)));
  }
  if (first == 1) {
    UNIFIED_RETURN_IF_ERROR(
        CheckScalarLike(c, kPartitions, "the number of rows"));
  }
  return count - first;
}

// What the input "shape" asks for: a scalar -1 leaves all open.
absl::StatusOr<Shape> WantedShape(const ShapeContext& c) {
  const std::optional<PartialInts> sizes = c.partial_ints(kShape);
  if (!sizes) return Shape::Unknown();
  if (c.shape(kShape).rank() == 0 && sizes->front().value_or(-1) == -1)
    return Shape::Unknown();
  UNIFIED_RETURN_IF_ERROR(CheckVector(c, kShape, "a shape other than -1"));
  Dims dims;
  for (const std::optional<int64_t>& size : *sizes)
    dims.push_back(size.value_or(kAny));
  UNIFIED_RETURN_IF_ERROR(CheckShape(Shape(dims)));
  return Shape(dims);
}

absl::Status ToTensorShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const int levels, CheckPartitions(c));
  UNIFIED_RETURN_IF_ERROR(CheckRankAtLeast(c, kValues, 1, "values"));
  const Shape item = AxesOf(c.shape(kValues), 1);
  const Shape& fallback = c.shape(kDefault);
  if (item.is_full() && fallback.is_full() &&
      BroadcastShapes(item, fallback).value_or(Shape::Unknown()) != item) {
    return InvalidArgument("the shape of default_value, ", fallback,
                           ", must broadcast to that of one value, ", item);
  }
  UNIFIED_ASSIGN_OR_RETURN(const Shape wanted, WantedShape(c));
  const Shape given = Chained({Shape::OfRank(levels + 1), item});
  if (!wanted.IsCompatibleWith(given)) {
    return InvalidArgument("a ragged tensor of shape ", given,
                           " cannot get the shape ", wanted);
  }
  UNIFIED_ASSIGN_OR_RETURN(c.output(0).shape, MergeShapes(wanted, given));
  return absl::OkStatus();
}

// One ragged axis: the row of each item, and its position there.
struct Level {
  Dims rows;
  Dims columns;
};

// `num_items` is kAny if the partition alone says how many there are.
absl::StatusOr<Dims> RowsOfItems(const Array& partition, bool has_splits,
                                 int64_t num_items) {
  Dims rows = IntsOf(partition);
  if (!has_splits) return rows;
  if (num_items == kAny && !rows.empty()) num_items = rows.back();
  UNIFIED_ASSIGN_OR_RETURN(const Dims splits,
                           ReadSplits(partition, num_items, "the row splits"));
  // With the columns and the places that follow from them.
  UNIFIED_RETURN_IF_ERROR(
      CheckRoomFor(num_items, 3 * sizeof(int64_t), "the rows of the items"));
  rows.clear();
  for (int64_t row = 0; row + 1 < std::ssize(splits); ++row)
    rows.resize(splits[row + 1], row);
  return rows;
}

// Appends the number of rows to `shape`, and then the longest row of each
// level.
absl::StatusOr<std::vector<Level>> ReadLevels(const KernelContext& c,
                                              Dims& shape) {
  const auto& types = c.attr<std::vector<std::string>>("row_partition_types");
  const absl::Span<const Array> partitions = c.inputs().subspan(kPartitions);
  const size_t first = types[0] == "FIRST_DIM_SIZE" ? 1 : 0;
  int64_t num_rows =
      first == 1 ? IntsOf(partitions[0])[0] : partitions[0].num_elements() - 1;
  if (num_rows < 0)
    return InvalidArgument("the number of rows, ", num_rows, ", is negative");
  shape.push_back(num_rows);
  std::vector<Level> levels;
  for (size_t i = first; i < partitions.size(); ++i) {
    const int64_t num_items =
        i + 1 == partitions.size()     ? c.input(kValues).shape()[0]
        : types[i + 1] == "ROW_SPLITS" ? partitions[i + 1].num_elements() - 1
                                       : kAny;
    Level& level = levels.emplace_back();
    UNIFIED_ASSIGN_OR_RETURN(
        level.rows,
        RowsOfItems(partitions[i], types[i] == "ROW_SPLITS", num_items));
    const Dims& rows = level.rows;
    if (num_items != kAny && std::ssize(rows) != num_items) {
      return InvalidArgument("there are row ids for ",
                             Count(rows.size(), "item"), ", not for ",
                             num_items);
    }
    int64_t& longest = shape.emplace_back(0);
    for (size_t j = 0; j < rows.size(); ++j) {
      if (rows[j] < (j > 0 ? rows[j - 1] : 0) || rows[j] >= num_rows) {
        return InvalidArgument("the row ids must be sorted and in [0, ",
                               num_rows, "), but item ", j, " has ", rows[j]);
      }
      level.columns.push_back(
          j > 0 && rows[j] == rows[j - 1] ? level.columns.back() + 1 : 0);
      longest = std::max(longest, level.columns.back() + 1);
    }
    num_rows = std::ssize(rows);
  }
  return levels;
}

absl::Status ToTensor(KernelContext& c) {
  Dims outer;
  UNIFIED_ASSIGN_OR_RETURN(const std::vector<Level> levels,
                           ReadLevels(c, outer));
  const Dims wanted = IntsOf(c.input(kShape));
  for (size_t axis = 0; axis < std::min(outer.size(), wanted.size()); ++axis) {
    if (wanted[axis] != kAny) outer[axis] = wanted[axis];
  }
  const Array& values = c.input(kValues);
  const Shape item = AxesOf(values.shape(), 1);
  const Shape shape = Chained({Shape(outer), item});
  UNIFIED_RETURN_IF_ERROR(CheckShape(shape));
  if (shape.num_elements() == 0)
    return SetOutputs(c, {Array::Allocate(values.dtype(), shape)});

  // Where each item of a level goes among those of the result, or -1.
  Dims places;
  for (size_t axis = 1; axis < outer.size(); ++axis) {
    const Level& level = levels[axis - 1];
    Dims inner(level.rows.size(), -1);
    for (size_t i = 0; i < inner.size(); ++i) {
      const int64_t row = level.rows[i];
      const int64_t parent = axis > 1 ? places[row] : row < outer[0] ? row : -1;
      if (parent >= 0 && level.columns[i] < outer[axis])
        inner[i] = parent * outer[axis] + level.columns[i];
    }
    places = std::move(inner);
  }
  WorkingVector<int64_t> sources(Shape(outer).num_elements(), -1);
  for (int64_t i = 0; i < std::ssize(places); ++i) {
    if (places[i] >= 0) sources[places[i]] = i;
  }
  Array fallback = c.input(kDefault);
  if (fallback.num_elements() != 1) {
    UNIFIED_ASSIGN_OR_RETURN(const Array dims, IntVector(item.dims()));
    UNIFIED_ASSIGN_OR_RETURN(
        fallback, RunNested(c, "BroadcastTo", {}, {&c.input(kDefault), &dims}));
  }
  return SetOutputs(c, {TakeRows(values, sources, shape, fallback)});
}

// The first inputs are `levels` splits, and then the values.
absl::Status CheckRagged(const ShapeContext& c, int levels) {
  for (int i = 0; i < levels; ++i) {
    UNIFIED_RETURN_IF_ERROR(RowsOfSplits(c, i, "the row splits").status());
  }
  return CheckRankAtLeast(c, levels, 1, "the values");
}

absl::StatusOr<std::vector<Dims>> ReadRagged(const KernelContext& c,
                                             int levels) {
  return ReadNestedSplits(c.inputs().first(levels), c.input(levels).shape()[0],
                          "the row splits");
}

absl::Status ToSparseShapes(ShapeContext& c) {
  const int levels = c.num_inputs() - 1;
  const Shape& values = c.shape(levels);
  SetSparseOutputs(c, {values.num_elements(),
                       values.has_rank() ? levels + values.rank() : kAny});
  return CheckRagged(c, levels);
}

absl::Status ToSparse(KernelContext& c) {
  const Array& values = c.inputs().back();
  UNIFIED_ASSIGN_OR_RETURN(
      const std::vector<Dims> nested,
      ReadRagged(c, static_cast<int>(c.inputs().size()) - 1));
  const Shape item = AxesOf(values.shape(), 1);
  return SetOutputs(
      c, {CoordinatesOf(nested, item),
          values.Reinterpreted(values.dtype(), {values.num_elements()}),
          IntVector(Chained({Shape(BoundingShape(nested)), item}).dims())});
}

absl::Status GatherShapes(ShapeContext& c) {
  const int levels = c.num_inputs() - 2;
  UNIFIED_RETURN_IF_ERROR(CheckRagged(c, levels));
  const Shape& indices = c.shape(levels + 1);
  const int result_levels = c.num_outputs() - 1;
  if (indices.has_rank() && result_levels != indices.rank() + levels - 1) {
    return InvalidArgument(
        "for indices of shape ", indices, ", OUTPUT_RAGGED_RANK must be ",
        indices.rank() + levels - 1, ", but is ", result_levels);
  }
  for (int i = 0; i < result_levels; ++i) c.set_output(i, {kAny});
  c.set_output(result_levels, Chained({{kAny}, AxesOf(c.shape(levels), 1)}));
  return absl::OkStatus();
}

absl::Status GatherRows(KernelContext& c) {
  const int levels = static_cast<int>(c.inputs().size()) - 2;
  UNIFIED_ASSIGN_OR_RETURN(const std::vector<Dims> nested,
                           ReadRagged(c, levels));
  const Shape& index_shape = c.inputs().back().shape();
  Dims picked = IntsOf(c.inputs().back());
  for (const int64_t row : picked) {
    if (row >= 0 && row + 1 < std::ssize(nested[0])) continue;
    return InvalidArgument("the index ", row, " is not in [0, ",
                           nested[0].size() - 1, ")");
  }
  MemoryCharge charge;
  // The axes of the indices become ragged axes whose rows are all alike.
  std::vector<Dims> result;
  for (int axis = 1; axis < index_shape.rank(); ++axis) {
    const int64_t count = AxesOf(index_shape, 0, axis).num_elements() + 1;
    UNIFIED_RETURN_IF_ERROR(
        charge.Add(count, sizeof(int64_t), "the row splits"));
    Dims& splits = result.emplace_back(count);
    for (int64_t i = 0; i < std::ssize(splits); ++i)
      splits[i] = i * index_shape[axis];
  }
  for (const Dims& splits : nested) {
    Dims& kept = result.emplace_back(1);
    for (const int64_t row : picked) {
      UNIFIED_ASSIGN_OR_RETURN(
          const int64_t end,
          AddSizes(kept.back(), splits[row + 1] - splits[row]));
      kept.push_back(end);
    }
    // For the items, and for their splits on the next level.
    UNIFIED_RETURN_IF_ERROR(
        charge.Add(kept.back(), 2 * sizeof(int64_t), "the picked rows"));
    Dims items(kept.back());
    for (size_t i = 0; i < picked.size(); ++i) {
      std::iota(items.begin() + kept[i], items.begin() + kept[i + 1],
                splits[picked[i]]);
    }
    picked = std::move(items);
  }
  if (index_shape.rank() == 0) result.erase(result.begin());
  int output = 0;
  for (const Dims& splits : result) {
    UNIFIED_RETURN_IF_ERROR(
        SetOutputs(c, {IntVector(splits, c.input(0).dtype())}, output++));
  }
  const Array& values = c.input(levels);
  return SetOutputs(
      c,
      {TakeRows(values, picked,
                Chained({{std::ssize(picked)}, AxesOf(values.shape(), 1)}))},
      output);
}

absl::Status RangeShapes(ShapeContext& c) {
  Shape vectors = Shape::Unknown();
  bool all_scalars = true;
  for (int i = 0; i < c.num_inputs(); ++i) {
    if (c.shape(i).rank() == 0) continue;
    all_scalars = false;
    UNIFIED_RETURN_IF_ERROR(CheckVector(c, i, "an input that is not a scalar"));
    UNIFIED_ASSIGN_OR_RETURN(vectors, MergeShapes(vectors, c.shape(i)));
  }
  UNIFIED_ASSIGN_OR_RETURN(const int64_t splits,
                           AddSizes(all_scalars ? 1 : vectors[0], 1));
  c.set_output(0, {splits});
  c.set_output(1, {kAny});
  return absl::OkStatus();
}

template <typename T>
absl::StatusOr<int64_t> LengthOfRange(T start, T limit, T delta) {
  if (delta == 0) return InvalidArgument("a delta must not be 0");
  if (delta > 0 ? limit <= start : limit >= start) return 0;
  double length = 0;
  if constexpr (std::is_integral_v<T>) {
    const auto distance = [](uint64_t a, uint64_t b, bool rises) {
      return rises ? b - a : a - b;
    };
    const uint64_t steps =
        (distance(start, limit, delta > 0) - 1) / distance(0, delta, delta > 0);
    length = static_cast<double>(steps) + 1;
  } else {
    length = std::ceil(std::abs((limit - start) / delta));
  }
  // Up to here doubles are exact, and it is far more than memory holds.
  if (length < 0x1p53) return static_cast<int64_t>(length);
  return InvalidArgument("the range from ", start, " to ", limit, " by ", delta,
                         " is too long");
}

template <typename T>
absl::Status RangesOf(KernelContext& c) {
  int64_t rows = 1;
  for (const Array& input : c.inputs()) {
    if (input.shape().rank() == 1) rows = input.num_elements();
  }
  const auto at = [&](int input, int64_t row) {
    return c.input(input)
        .values<T>()[c.input(input).shape().rank() == 0 ? 0 : row];
  };
  WorkingVector<int64_t> splits(rows + 1);
  for (int64_t row = 0; row < rows; ++row) {
    UNIFIED_ASSIGN_OR_RETURN(const int64_t length,
                             LengthOfRange(at(0, row), at(1, row), at(2, row)));
    UNIFIED_ASSIGN_OR_RETURN(splits[row + 1], AddSizes(splits[row], length));
  }
  UNIFIED_RETURN_IF_ERROR(
      SetOutputs(c, {IntVector(splits, c.attr<DType>("Tsplits"))}));
  UNIFIED_ASSIGN_OR_RETURN(Array result,
                           Array::Allocate(kDTypeOf<T>, {splits.back()}));
  const absl::Span<T> values = result.mutable_values<T>();
  for (int64_t row = 0; row < rows; ++row) {
    const T delta = at(2, row);
    for (int64_t i = splits[row]; i < splits[row + 1]; ++i) {
      values[i] = i == splits[row] ? at(0, row) : values[i - 1] + delta;
    }
  }
  return SetOutputs(c, {result}, 1);
}

absl::Status Ranges(KernelContext& c) {
  switch (c.input(0).dtype()) {
    case kFloat:
      return RangesOf<float>(c);
    case kDouble:
      return RangesOf<double>(c);
    case kInt32:
      return RangesOf<int32_t>(c);
    default:
      return RangesOf<int64_t>(c);
  }
}

const OpFamily kRaggedOps([](OpRegistry& ops) {
  ops.Add("RaggedTensorToTensor",
          "Pads or cuts the rows of a ragged tensor to a dense one.")
      .Attrs({kAnyElementAttr, "Tindex: {int64, int32}",
              "Tshape: {int64, int32}", "num_row_partition_tensors: int >= 1",
              "row_partition_types: list(string)"})
      .Inputs({"shape: Tshape", "values: T", "default_value: T",
               "row_partition_tensors: num_row_partition_tensors * Tindex"})
      .Outputs({"result: T"})
      .ReadsValuesOf({"shape"})
      .Shapes(ToTensorShapes)
      .Kernel(ToTensor)
      .Gradient({"shapes"}, MovedElementsGradient("RaggedTensorToTensor"));
  ops.Add("RaggedTensorToSparse", "A ragged tensor as a sparse one.")
      .Attrs({"RAGGED_RANK: int >= 1", kAnyElementAttr, kSplitsAttr})
      .Inputs({"rt_nested_splits: RAGGED_RANK * Tsplits", "rt_dense_values: T"})
      .Outputs({"sparse_indices: int64", "sparse_values: T",
                "sparse_dense_shape: int64"})
      .Shapes(ToSparseShapes)
      .Kernel(ToSparse)
      .Gradient({"shapes"}, MovedElementsGradient("RaggedTensorToSparse"));
  ops.Add("RaggedGather", "The rows of a ragged tensor at given indices.")
      .Attrs({"Tvalues: {number, bool, string}", "Tindices: {int32, int64}",
              kSplitsAttr, "PARAMS_RAGGED_RANK: int >= 1",
              "OUTPUT_RAGGED_RANK: int >= 0"})
      .Inputs({"params_nested_splits: PARAMS_RAGGED_RANK * Tsplits",
               "params_dense_values: Tvalues", "indices: Tindices"})
      .Outputs({"output_nested_splits: OUTPUT_RAGGED_RANK * Tsplits",
                "output_dense_values: Tvalues"})
      .Shapes(GatherShapes)
      .Kernel(GatherRows)
      .Gradient({"shapes"}, MovedElementsGradient("RaggedGather"));
  ops.Add("RaggedRange", "A ragged row for each of some ranges.")
      .Attrs({"T: {float, double, int32, int64} = int32", kSplitsAttr})
      .Inputs({"starts: T", "limits: T", "deltas: T"})
      .Outputs({"rt_nested_splits: Tsplits", "rt_dense_values: T"})
      .Shapes(RangeShapes)
      .Kernel(Ranges)
      .StopsGradient();
});

}  // namespace
}  // namespace unified
