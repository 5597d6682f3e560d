// Ops that read or write the slices of a tensor at given indices.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "core/op_record.h"
#include "core/program/indexing.h"
#include "core/shapes.h"
#include "core/status.h"
#include "ops/indexing/index_gradients.h"
#include "ops/int_inputs.h"
#include "ops/lowering_parts.h"
#include "ops/shape_rules.h"

namespace unified {
namespace {

// A size picked out of a shape stays known.
void FollowGatheredInts(ShapeContext& c) {
  const std::optional<PartialInts> source = FollowedInts(c, 0);
  if (!source || c.shape(0).rank() != 1) return;
  const std::optional<PartialInts> indices = FollowedInts(c, 1);
  if (!indices) return;
  PartialInts ints;
  for (const std::optional<int64_t>& index : *indices) {
    const bool is_valid = index && *index >= 0 && *index < std::ssize(*source);
    ints.push_back(is_valid ? (*source)[*index] : std::nullopt);
  }
  c.set_output_ints(0, std::move(ints));
}

// Gather, which has neither an axis nor batch_dims, reads as 0 for both.
absl::StatusOr<Indexing> GatherIndexing(int64_t axis, int64_t batch_dims,
                                        int rank, int indices_rank) {
  Indexing indexing;
  UNIFIED_ASSIGN_OR_RETURN(indexing.axis, NormalizeAxis(axis, rank));
  if (batch_dims < -indices_rank || batch_dims > indices_rank) {
    return InvalidArgument("batch_dims is ", batch_dims,
                           ", but the indices have rank ", indices_rank);
  }
  indexing.batch_axes =
      static_cast<int>(batch_dims < 0 ? batch_dims + indices_rank : batch_dims);
  if (indexing.batch_axes > indexing.axis) {
    return InvalidArgument("axis ", axis, " is among the ", indexing.batch_axes,
                           " batch axes");
  }
  return indexing;
}

absl::Status GatherShapes(ShapeContext& c, std::optional<int64_t> axis,
                          int64_t batch_dims) {
  UNIFIED_RETURN_IF_ERROR(CheckRankAtLeast(c, 0, 1, "params"));
  const Shape& params = c.shape(0);
  const Shape& indices = c.shape(1);
  if (!params.has_rank() || !indices.has_rank()) return absl::OkStatus();
  // The last axis is valid if any is, and gives the same rank as the others.
  UNIFIED_ASSIGN_OR_RETURN(const Indexing how,
                           GatherIndexing(axis.value_or(-1), batch_dims,
                                          params.rank(), indices.rank()));
  const absl::StatusOr<Shape> batch = MergeShapes(
      AxesOf(params, 0, how.batch_axes), AxesOf(indices, 0, how.batch_axes));
  if (!batch.ok()) {
    return InvalidArgument("params ", params, " and indices ", indices,
                           " differ within their ", how.batch_axes,
                           " batch axes");
  }
  const Shape shape =
      Chained({*batch, AxesOf(params, how.batch_axes, how.axis),
               AxesOf(indices, how.batch_axes), AxesOf(params, how.axis + 1)});
  c.set_output(0, axis ? shape : Shape::OfRank(shape.rank()));
  FollowGatheredInts(c);
  return absl::OkStatus();
}

absl::Status GatherV2Shapes(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckScalar(c, 2, "the axis"));
  return GatherShapes(c, KnownInt(c, 2), c.attr<int64_t>("batch_dims"));
}

absl::Status LowerGatherV2(Lowering& c) {
  UNIFIED_ASSIGN_OR_RETURN(
      const Indexing indexing,
      GatherIndexing(c.ints(2)[0], c.attr<int64_t>("batch_dims"),
                     c.input(0).rank(), c.input(1).rank()));
  return c.Return(Gather(c, c.input(0), c.input(1), indexing));
}

constexpr std::string_view kPolicyAttr = "bad_indices_policy: string = ''";

Indexing TupleIndexing(const OpContext& c) {
  const bool skips = c.attr<std::string>("bad_indices_policy") == "IGNORE";
  return {.tuples = true,
          .out_of_range = skips ? OutOfRange::kSkip : OutOfRange::kFail};
}

absl::Status CheckPolicy(const OpContext& c) {
  const auto& policy = c.attr<std::string>("bad_indices_policy");
  for (const std::string_view known : {"", "DEFAULT", "ERROR", "IGNORE"}) {
    if (policy == known) return absl::OkStatus();
  }
  return InvalidArgument(
      "bad_indices_policy must be 'DEFAULT', 'ERROR' or 'IGNORE', but is ",
      Quoted(policy));
}

// The shape of the slices that the tuples of input `input` pick from `tensor`.
absl::StatusOr<Shape> SlicesShape(const ShapeContext& c, const Shape& tensor,
                                  int input) {
  UNIFIED_RETURN_IF_ERROR(CheckPolicy(c));
  UNIFIED_RETURN_IF_ERROR(CheckRankAtLeast(c, input, 1, "indices"));
  if (tensor.rank() == 0) return InvalidArgument("a scalar cannot be indexed");
  const Shape& indices = c.shape(input);
  const int64_t depth = indices[indices.rank() - 1];
  if (depth == kAny || !tensor.has_rank()) return Shape::Unknown();
  if (depth > tensor.rank()) {
    return InvalidArgument("indices of shape ", indices, " address ", depth,
                           " axes, but the tensor has shape ", tensor);
  }
  return Chained({AxesOf(indices, 0, indices.rank() - 1),
                  AxesOf(tensor, static_cast<int>(depth))});
}

absl::Status GatherNdShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(Shape shape, SlicesShape(c, c.shape(0), 1));
  c.set_output(0, std::move(shape));
  return absl::OkStatus();
}

// No step runs for an empty result, so none would notice the indices.
absl::Status CheckHasRoom(const Shape& tensor, const Shape& slices) {
  if (tensor.num_elements() != 0 || slices.num_elements() <= 0) {
    return absl::OkStatus();
  }
  return InvalidArgument("no index lies within the empty shape ", tensor);
}

// For the ops whose input `indices` is followed by the updates.
absl::Status ScatterShapes(ShapeContext& c, const Shape& tensor, int indices) {
  UNIFIED_ASSIGN_OR_RETURN(const Shape slices, SlicesShape(c, tensor, indices));
  const Shape& updates = c.shape(indices + 1);
  if (!updates.IsCompatibleWith(slices)) {
    return InvalidArgument(
        "indices of shape ", c.shape(indices), " into a tensor of shape ",
        tensor, " need updates of shape ", slices, ", not ", updates);
  }
  c.set_output(0, tensor);
  if (TupleIndexing(c).out_of_range == OutOfRange::kSkip) {
    return absl::OkStatus();
  }
  return CheckHasRoom(tensor, updates);
}

absl::Status ScatterNdShapes(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckVector(c, 2, "the shape"));
  UNIFIED_ASSIGN_OR_RETURN(const Shape shape,
                           ShapeFromInput(c, 2, "the shape"));
  return ScatterShapes(c, shape, 0);
}

absl::Status LowerScatterNd(Lowering& c) {
  UNIFIED_ASSIGN_OR_RETURN(const View zeros,
                           ZerosOf(c, c.output_dtype(), c.output_dims()));
  const ScatterOp op = zeros.dtype == kBool ? ScatterOp::kMax : ScatterOp::kAdd;
  return c.Return(
      Scatter(c, op, zeros, c.input(0), c.input(1), TupleIndexing(c)));
}

template <ScatterOp kOp>
absl::Status LowerTensorScatter(Lowering& c) {
  return c.Return(
      Scatter(c, kOp, c.input(0), c.input(1), c.input(2), TupleIndexing(c)));
}

absl::Status LowerTensorScatterSub(Lowering& c) {
  const View negated =
      IsUnsignedInteger(c.output_dtype())
          ? c.Map(MapOp::kSub, {c.Number(c.output_dtype(), 0), c.input(2)})
          : c.Map(MapOp::kNeg, {c.input(2)});
  return c.Return(Scatter(c, ScatterOp::kAdd, c.input(0), c.input(1), negated,
                          TupleIndexing(c)));
}

// SparseToDense's indices as [count, depth]: it also takes ranks 0 and 1.
Dims SparseIndexDims(Dims dims) {
  dims.resize(2, 1);
  return dims;
}

absl::Status SparseToDenseShapes(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckVector(c, 1, "output_shape"));
  UNIFIED_RETURN_IF_ERROR(CheckScalar(c, 3, "default_value"));
  UNIFIED_ASSIGN_OR_RETURN(const Shape shape,
                           ShapeFromInput(c, 1, "output_shape"));
  c.set_output(0, shape);
  const Shape& given = c.shape(0);
  if (!given.has_rank()) return absl::OkStatus();
  const Shape indices(SparseIndexDims(given.dims()));
  if (given.rank() > 2 || !indices.IsCompatibleWith({kAny, c.shape(1)[0]})) {
    return InvalidArgument("sparse_indices of shape ", given,
                           " do not address the elements of the shape ", shape);
  }
  if (c.shape(2).rank() != 0 && !c.shape(2).IsCompatibleWith({indices[0]})) {
    return InvalidArgument("sparse_values must be a scalar or have shape ",
                           Shape{indices[0]}, ", but has shape ", c.shape(2));
  }
  return CheckHasRoom(shape, {indices[0]});
}

absl::Status CheckRowsAscend(const Array& matrix) {
  const Shape& shape = matrix.shape();
  const Dims indices = IntsOf(matrix);
  const auto row = [&](int64_t i) {
    return absl::MakeConstSpan(indices).subspan(i * shape[1], shape[1]);
  };
  for (int64_t i = 1; i < shape[0]; ++i) {
    if (row(i - 1) < row(i)) continue;
    return InvalidArgument(
        "the index [", Join(row(i)), "] at position ", i,
        row(i - 1) == row(i) ? " is repeated" : " is out of order");
  }
  return absl::OkStatus();
}

absl::Status LowerSparseToDense(Lowering& c) {
  View indices = c.Reshape(c.input(0), SparseIndexDims(c.input(0).dims));
  // Any number of empty tuples take no memory. All name the one element, so
  // two of them do what all would.
  if (indices.dims[1] == 0 && c.input(2).rank() == 0) {
    indices.dims[0] = std::min<int64_t>(indices.dims[0], 2);
  }
  if (c.attr<bool>("validate_indices")) {
    indices = AfterCheck<CheckRowsAscend>(c, indices, indices);
  }
  return c.Return(Scatter(c, ScatterOp::kAssign,
                          Broadcast(c.input(3), c.output_dims()), indices,
                          c.input(2), {.tuples = true}));
}

OpBuilder AddTensorScatter(
    OpRegistry& ops, std::string_view name, std::string_view summary,
    std::string_view type_attr, LoweringRule lowering,
    std::string_view index_attr = "Tindices: {int32, int64}") {
  return ops.Add(name, summary)
      .Attrs({type_attr, index_attr, kPolicyAttr})
      .Inputs({"tensor: T", "indices: Tindices", "updates: T"})
      .Outputs({"output: T"})
      .Shapes([](ShapeContext& c) { return ScatterShapes(c, c.shape(0), 1); })
      .Lower(std::move(lowering));
}

const OpFamily kGathers([](OpRegistry& ops) {
  ops.Add("Gather", "The slices at the indices along the first axis.")
      .Attrs({"validate_indices: bool = true", "Tparams: type",
              "Tindices: {int32, int64}"})
      .Inputs({"params: Tparams", "indices: Tindices"})
      .Outputs({"output: Tparams"})
      .Shapes([](ShapeContext& c) { return GatherShapes(c, 0, 0); })
      .Lower([](Lowering& c) {
        return c.Return(Gather(c, c.input(0), c.input(1)));
      })
      .Gradient({"shapes"}, GatherGradient);
  ops.Add("GatherV2", "The slices at the indices along an axis.")
      .Attrs({"batch_dims: int = 0", "Tparams: type",
              "Tindices: {int16, int32, int64}", "Taxis: {int32, int64}"})
      .Inputs({"params: Tparams", "indices: Tindices", "axis: Taxis"})
      .Outputs({"output: Tparams"})
      .ReadsValuesOf({"axis"})
      .Shapes(GatherV2Shapes)
      .Lower(LowerGatherV2)
      .Gradient({"shapes"}, GatherGradient);
  ops.Add("GatherNd", "The slices at tuples of indices into the leading axes.")
      .Attrs({"Tparams: type", "Tindices: {int16, int32, int64}", kPolicyAttr})
      .Inputs({"params: Tparams", "indices: Tindices"})
      .Outputs({"output: Tparams"})
      .Shapes(GatherNdShapes)
      .Lower([](Lowering& c) {
        return c.Return(Gather(c, c.input(0), c.input(1), TupleIndexing(c)));
      })
      .Gradient({"shapes"}, GatherNdGradient);
});

const OpFamily kScatters([](OpRegistry& ops) {
  ops.Add("ScatterNd", "Zeros, with updates added at tuples of indices.")
      .Attrs({"T: type", "Tindices: {int16, int32, int64}", kPolicyAttr})
      .Inputs({"indices: Tindices", "updates: T", "shape: Tindices"})
      .Outputs({"output: T"})
      .ReadsValuesOf({"shape"})
      .Shapes(ScatterNdShapes)
      .Lower(LowerScatterNd)
      .Gradient({}, ScatterNdGradient);
  AddTensorScatter(ops, "TensorScatterUpdate",
                   "A tensor with the slices at tuples of indices replaced.",
                   "T: type", LowerTensorScatter<ScatterOp::kAssign>,
                   "Tindices: {int16, int32, int64, uint16}")
      .Gradient({}, ScatterUpdateGradient);
  AddTensorScatter(ops, "TensorScatterAdd",
                   "A tensor with updates added at tuples of indices.",
                   "T: {number}", LowerTensorScatter<ScatterOp::kAdd>)
      .Gradient({}, ScatterAddGradient);
  AddTensorScatter(ops, "TensorScatterSub",
                   "A tensor with updates subtracted at tuples of indices.",
                   "T: {number}", LowerTensorScatterSub)
      .Gradient({}, ScatterSubGradient);
  AddTensorScatter(ops, "TensorScatterMin",
                   "A tensor lowered to the updates at tuples of indices.",
                   "T: {real}", LowerTensorScatter<ScatterOp::kMin>)
      .Gradient({"tensor", "updates", "output"}, ScatterExtremeGradient);
  AddTensorScatter(ops, "TensorScatterMax",
                   "A tensor raised to the updates at tuples of indices.",
                   "T: {real}", LowerTensorScatter<ScatterOp::kMax>)
      .Gradient({"tensor", "updates", "output"}, ScatterExtremeGradient);
  ops.Add("SparseToDense", "A default value, with others at given positions.")
      .Attrs({"validate_indices: bool = true", "T: type",
              "Tindices: {int32, int64}"})
      .Inputs({"sparse_indices: Tindices", "output_shape: Tindices",
               "sparse_values: T", "default_value: T"})
      .Outputs({"dense: T"})
      .ReadsValuesOf({"output_shape"})
      .Shapes(SparseToDenseShapes)
      .Lower(LowerSparseToDense)
      .Gradient({"shapes"}, SparseToDenseGradient);
});

}  // namespace
}  // namespace unified
