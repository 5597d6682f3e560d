// Ops that reorder, repeat, join and divide whole tensors.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "core/lowering.h"
#include "core/op_record.h"
#include "core/shapes.h"
#include "core/status.h"
#include "ops/int_inputs.h"

namespace unified {
namespace {

// `order` may count axes from the end.
View Transposed(const View& x, Dims order) {
  for (int64_t& axis : order) axis += axis < 0 ? x.rank() : 0;
  return Permute(x, order);
}

absl::Status TransposeShapes(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckVector(c, 1, "the permutation"));
  const Shape& input = c.shape(0);
  const int64_t length = c.shape(1)[0];
  if (input.has_rank() && length != kAny && length != input.rank()) {
    return InvalidArgument("the permutation must list ", input.rank(),
                           " axes, but lists ", length);
  }
  const std::optional<PartialInts> order = c.partial_ints(1);
  if (!order) {
    if (input.has_rank()) c.set_output(0, Shape::OfRank(input.rank()));
    return absl::OkStatus();
  }
  std::vector<bool> listed(order->size());
  Dims dims(order->size(), kAny);
  for (size_t i = 0; i < dims.size(); ++i) {
    const std::optional<int64_t>& given = (*order)[i];
    if (!given) continue;
    UNIFIED_ASSIGN_OR_RETURN(
        const int axis, NormalizeAxis(*given, static_cast<int>(dims.size())));
    if (listed[axis]) {
      return InvalidArgument("the permutation lists axis ", axis, " twice");
    }
    listed[axis] = true;
    dims[i] = input[axis];
  }
  c.set_output(0, Shape(std::move(dims)));
  if (const std::optional<Dims> known = c.ints(1)) {
    FollowInts(c, 0, 0, [&](const View& x) { return Transposed(x, *known); });
  }
  return absl::OkStatus();
}

absl::Status BroadcastToShapes(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckVector(c, 1, "shape"));
  UNIFIED_ASSIGN_OR_RETURN(const Shape target, ShapeFromInput(c, 1, "shape"));
  if (!target.has_rank()) return absl::OkStatus();
  const Shape& input = c.shape(0);
  const auto mismatch = [&] {
    return InvalidArgument("cannot broadcast ", input, " to ", target);
  };
  if (input.rank() > target.rank()) return mismatch();
  Dims dims = target.dims();
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (input[axis] == 1 || input[axis] == kAny) continue;
    int64_t& size = dims[target.rank() - input.rank() + axis];
    if (size != kAny && size != input[axis]) return mismatch();
    size = input[axis];
  }
  c.set_output(0, Shape(dims));
  FollowInts(c, 0, 0, [&](const View& x) { return Broadcast(x, dims); });
  return absl::OkStatus();
}

// Passes on the known elements of the first `count` inputs, which the output
// holds side by side along `axis`.
void FollowJoinedInts(ShapeContext& c, int count, int axis) {
  const TensorInfo& output = c.output(0);
  const int64_t total = output.shape.num_elements();
  if (!IsInteger(output.dtype) || total <= 0 || total > kMaxFollowedInts)
    return;
  int64_t rows = 1;
  for (int i = 0; i < axis; ++i) rows *= output.shape[i];
  PartialInts joined(total);
  int64_t column = 0;
  for (int i = 0; i < count; ++i) {
    if (!c.shape(i).is_full()) return;
    const int64_t width = c.shape(i).num_elements() / rows;
    const std::optional<PartialInts> part = FollowedInts(c, i);
    for (int64_t row = 0; part && row < rows; ++row) {
      std::copy_n(part->begin() + row * width, width,
                  joined.begin() + row * (total / rows) + column);
    }
    column += width;
  }
  c.set_output_ints(0, std::move(joined));
}

// The rank of the first `count` inputs, or -1 if none has a known one.
absl::StatusOr<int> CommonRank(const ShapeContext& c, int count) {
  int rank = -1;
  for (int i = 0; i < count; ++i) {
    if (!c.shape(i).has_rank()) continue;
    if (rank >= 0 && c.shape(i).rank() != rank) {
      return InvalidArgument("the parts must have one rank, but part ", i,
                             " has rank ", c.shape(i).rank(), " and not ",
                             rank);
    }
    rank = c.shape(i).rank();
  }
  return rank;
}

// Appends `part` to the shape `joined` along `axis`.
absl::Status Append(const Shape& part, int axis, Dims& joined) {
  for (int i = 0; i < std::ssize(joined); ++i) {
    if (i == axis || part[i] == kAny) continue;
    if (joined[i] != kAny && joined[i] != part[i]) {
      return InvalidArgument("the parts may differ only along axis ", axis,
                             ", but axis ", i, " has the sizes ", joined[i],
                             " and ", part[i]);
    }
    joined[i] = part[i];
  }
  if (joined[axis] == kAny || part[axis] == kAny) {
    joined[axis] = kAny;
  } else if (__builtin_add_overflow(joined[axis], part[axis], &joined[axis])) {
    return InvalidArgument("the result is too large along axis ", axis);
  }
  return absl::OkStatus();
}

absl::Status ConcatShapes(ShapeContext& c) {
  const int count = c.num_inputs() - 1;
  UNIFIED_RETURN_IF_ERROR(CheckScalarLike(c, count, "the axis"));
  UNIFIED_ASSIGN_OR_RETURN(const int rank, CommonRank(c, count));
  if (rank < 0) return absl::OkStatus();
  if (rank == 0) {
    return InvalidArgument("cannot concatenate scalars; stack them instead");
  }
  c.set_output(0, Shape::OfRank(rank));
  const std::optional<int64_t> given = KnownInt(c, count);
  if (!given) return absl::OkStatus();
  UNIFIED_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(*given, rank));
  Dims dims(rank, kAny);
  dims[axis] = 0;
  for (int i = 0; i < count; ++i) {
    UNIFIED_RETURN_IF_ERROR(Append(c.shape(i), axis, dims));
  }
  c.set_output(0, Shape(std::move(dims)));
  FollowJoinedInts(c, count, axis);
  return absl::OkStatus();
}

absl::Status LowerConcat(Lowering& c) {
  const int count = c.num_inputs() - 1;
  UNIFIED_ASSIGN_OR_RETURN(const int axis,
                           NormalizeAxis(c.ints(count)[0], c.input(0).rank()));
  return c.Return(c.Concat(c.inputs().first(count), axis));
}

absl::Status PackShapes(ShapeContext& c) {
  Shape part = Shape::Unknown();
  for (int i = 0; i < c.num_inputs(); ++i) {
    if (!part.IsCompatibleWith(c.shape(i))) {
      return InvalidArgument("the parts must have one shape, but part ", i,
                             " has shape ", c.shape(i), " and not ", part);
    }
    UNIFIED_ASSIGN_OR_RETURN(part, MergeShapes(part, c.shape(i)));
  }
  if (!part.has_rank()) return absl::OkStatus();
  UNIFIED_ASSIGN_OR_RETURN(
      const int axis, NormalizeAxis(c.attr<int64_t>("axis"), part.rank() + 1));
  Dims dims = part.dims();
  dims.insert(dims.begin() + axis, c.num_inputs());
  c.set_output(0, Shape(std::move(dims)));
  FollowJoinedInts(c, c.num_inputs(), axis);
  return absl::OkStatus();
}

absl::Status LowerPack(Lowering& c) {
  UNIFIED_ASSIGN_OR_RETURN(
      const int axis,
      NormalizeAxis(c.attr<int64_t>("axis"), c.input(0).rank() + 1));
  Dims dims = c.output_dims();
  dims[axis] = 1;
  std::vector<View> parts;
  for (const View& part : c.inputs()) parts.push_back(c.Reshape(part, dims));
  return c.Return(c.Concat(parts, axis));
}

// Piece `index` of `count` equal ones along `axis`.
View Piece(const View& x, int axis, int index, int count) {
  const int64_t size = x.dims[axis] / count;
  return SliceAxis(x, axis, index * size, size);
}

// Gives every output the shape `dims`, as the pieces of `input` along `axis`.
absl::Status SetPieces(ShapeContext& c, int input, int axis, const Dims& dims) {
  const int count = c.num_outputs();
  for (int i = 0; i < count; ++i) {
    c.set_output(i, Shape(dims));
    FollowInts(c, input, i,
               [&](const View& x) { return Piece(x, axis, i, count); });
  }
  return absl::OkStatus();
}

absl::Status LowerPieces(Lowering& c, const View& x, int64_t given_axis) {
  UNIFIED_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(given_axis, x.rank()));
  for (int i = 0; i < c.num_outputs(); ++i) {
    c.set_output(
        i, c.Reshape(Piece(x, axis, i, c.num_outputs()), c.output_dims(i)));
  }
  return absl::OkStatus();
}

absl::Status UnpackShapes(ShapeContext& c) {
  const Shape& input = c.shape(0);
  if (!input.has_rank()) return absl::OkStatus();
  UNIFIED_ASSIGN_OR_RETURN(
      const int axis, NormalizeAxis(c.attr<int64_t>("axis"), input.rank()));
  if (input[axis] != kAny && input[axis] != c.num_outputs()) {
    return InvalidArgument("cannot unstack axis ", axis, " of size ",
                           input[axis], " into ",
                           Count(c.num_outputs(), "part"));
  }
  Dims dims = input.dims();
  dims.erase(dims.begin() + axis);
  return SetPieces(c, 0, axis, dims);
}

absl::Status SplitShapes(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckScalar(c, 0, "the axis"));
  const Shape& input = c.shape(1);
  if (!input.has_rank()) return absl::OkStatus();
  const int count = c.num_outputs();
  const std::optional<int64_t> given = KnownInt(c, 0);
  if (!given) {
    for (int i = 0; i < count; ++i)
      c.set_output(i, Shape::OfRank(input.rank()));
    return absl::OkStatus();
  }
  UNIFIED_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(*given, input.rank()));
  Dims dims = input.dims();
  if (dims[axis] != kAny) {
    if (dims[axis] % count != 0) {
      return InvalidArgument("cannot split axis ", axis, " of size ",
                             dims[axis], " into ", count, " equal parts");
    }
    dims[axis] /= count;
  }
  return SetPieces(c, 1, axis, dims);
}

void AddViews(OpRegistry& ops) {
  ops.Add("Transpose", "Reorders the axes: axis i of y is axis perm[i] of x.")
      .Attrs({"T: type", "Tperm: {int32, int64} = int32"})
      .Inputs({"x: T", "perm: Tperm"})
      .Outputs({"y: T"})
      .ReadsValuesOf({"perm"})
      .Shapes(TransposeShapes)
      .Lower([](Lowering& c) {
        return c.Return(Transposed(c.input(0), c.ints(1)));
      });
  ops.Add("BroadcastTo", "Repeats a tensor to fill a shape, as NumPy does.")
      .Attrs({"T: type", "Tidx: {int32, int64} = int32"})
      .Inputs({"input: T", "shape: Tidx"})
      .Outputs({"output: T"})
      .ReadsValuesOf({"shape"})
      .Shapes(BroadcastToShapes)
      .Lower([](Lowering& c) {
        return c.Return(Broadcast(c.input(0), c.output_dims()));
      });
}

void AddJoins(OpRegistry& ops) {
  ops.Add("ConcatV2", "Joins tensors along one of their axes.")
      .Attrs({"N: int >= 2", "T: type", "Tidx: {int32, int64} = int32"})
      .Inputs({"values: N * T", "axis: Tidx"})
      .Outputs({"output: T"})
      .ReadsValuesOf({"axis"})
      .Shapes(ConcatShapes)
      .Lower(LowerConcat);
  ops.Add("Pack", "Joins tensors of one shape along a new axis.")
      .Attrs({"N: int >= 1", "T: type", "axis: int = 0"})
      .Inputs({"values: N * T"})
      .Outputs({"output: T"})
      .Shapes(PackShapes)
      .Lower(LowerPack);
}

void AddDivisions(OpRegistry& ops) {
  ops.Add("Unpack", "The slices of a tensor along an axis, without that axis.")
      .Attrs({"num: int >= 0", "T: type", "axis: int = 0"})
      .Inputs({"value: T"})
      .Outputs({"output: num * T"})
      .Shapes(UnpackShapes)
      .Lower([](Lowering& c) {
        return LowerPieces(c, c.input(0), c.attr<int64_t>("axis"));
      });
  ops.Add("Split", "Divides a tensor into equal parts along an axis.")
      .Attrs({"num_split: int >= 1", "T: type"})
      .Inputs({"split_dim: int32", "value: T"})
      .Outputs({"output: num_split * T"})
      .ReadsValuesOf({"split_dim"})
      .Shapes(SplitShapes)
      .Lower(
          [](Lowering& c) { return LowerPieces(c, c.input(1), c.ints(0)[0]); });
}

const OpFamily kFamily([](OpRegistry& ops) {
  AddViews(ops);
  AddJoins(ops);
  AddDivisions(ops);
});

}  // namespace
}  // namespace unified
