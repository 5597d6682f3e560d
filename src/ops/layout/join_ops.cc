// Ops that join tensors along an axis, and that divide them.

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
#include "ops/layout/layout_gradients.h"
#include "ops/size_arithmetic.h"

namespace unified {
namespace {

// Passes on the known elements of the inputs [first, end), which the output
// holds side by side along `axis`.
void FollowJoinedInts(ShapeContext& c, int first, int end, int axis) {
  const TensorInfo& output = c.output(0);
  const int64_t total = output.shape.num_elements();
  if (!IsInteger(output.dtype) || total <= 0 || total > kMaxFollowedInts) {
    return;
  }
  int64_t rows = 1;
  for (int i = 0; i < axis; ++i) rows *= output.shape[i];
  PartialInts joined(total);
  int64_t column = 0;
  for (int i = first; i < end; ++i) {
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

// The rank of the inputs [first, end), or -1 if none has a known one.
absl::StatusOr<int> CommonRank(const ShapeContext& c, int first, int end) {
  int rank = -1;
  for (int i = first; i < end; ++i) {
    if (!c.shape(i).has_rank()) continue;
    if (rank >= 0 && c.shape(i).rank() != rank) {
      return InvalidArgument("the parts must have one rank, but part ",
                             i - first, " has rank ", c.shape(i).rank(),
                             " and not ", rank);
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

// The parts start at the input `kFirst`, and the axis is the other input.
template <int kFirst>
absl::Status ConcatShapes(ShapeContext& c) {
  const int end = kFirst + c.num_inputs() - 1;
  const int axis_input = kFirst == 0 ? end : 0;
  UNIFIED_RETURN_IF_ERROR(CheckScalarLike(c, axis_input, "the axis"));
  UNIFIED_ASSIGN_OR_RETURN(const int rank, CommonRank(c, kFirst, end));
  if (rank < 0) return absl::OkStatus();
  if (rank == 0) {
    return InvalidArgument("cannot concatenate scalars; stack them instead");
  }
  c.set_output(0, Shape::OfRank(rank));
  const std::optional<int64_t> given = KnownInt(c, axis_input);
  if (!given) return absl::OkStatus();
  UNIFIED_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(*given, rank));
  Dims dims(rank, kAny);
  dims[axis] = 0;
  for (int i = kFirst; i < end; ++i) {
    UNIFIED_RETURN_IF_ERROR(Append(c.shape(i), axis, dims));
  }
  c.set_output(0, Shape(std::move(dims)));
  FollowJoinedInts(c, kFirst, end, axis);
  return absl::OkStatus();
}

template <int kFirst>
absl::Status LowerConcat(Lowering& c) {
  const int count = c.num_inputs() - 1;
  UNIFIED_ASSIGN_OR_RETURN(const int axis,
                           NormalizeAxis(c.ints(kFirst == 0 ? count : 0)[0],
                                         c.input(kFirst).rank()));
  return c.Return(c.Concat(c.inputs().subspan(kFirst, count), axis));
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
  FollowJoinedInts(c, 0, c.num_inputs(), axis);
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
    for (int i = 0; i < count; ++i) {
      c.set_output(i, Shape::OfRank(input.rank()));
    }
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

// The size of each piece of an axis of size `whole`, or kAny.
absl::StatusOr<Dims> PieceSizes(const PartialInts& given, int64_t whole) {
  if (std::ranges::count(given, std::optional<int64_t>(-1)) > 1) {
    return InvalidArgument("only one size may be -1");
  }
  Dims sizes;
  int64_t total = 0;
  for (const std::optional<int64_t>& size : given) {
    if (size && *size < -1) {
      return InvalidArgument("a part cannot have the size ", *size);
    }
    sizes.push_back(size.value_or(kAny));
    UNIFIED_ASSIGN_OR_RETURN(
        total, AddSizes(total, std::max<int64_t>(sizes.back(), 0)));
  }
  if (whole == kAny) return sizes;
  const int64_t open = std::ranges::count(sizes, kAny);
  if (open == 0 ? total != whole : total > whole) {
    return InvalidArgument("cannot split an axis of size ", whole,
                           " into the sizes [", Join(sizes, ","), "]");
  }
  if (open == 1) *std::ranges::find(sizes, kAny) = whole - total;
  return sizes;
}

// SplitV alone takes sizes as int8, which shape rules do not follow.
PartialInts GivenSizes(const ShapeContext& c) {
  const TensorInfo& sizes = c.input(1);
  if (sizes.dtype == kInt8 && sizes.value != nullptr) {
    const absl::Span<const int8_t> values = sizes.value->values<int8_t>();
    return {values.begin(), values.end()};
  }
  return c.partial_ints(1).value_or(PartialInts(c.num_outputs()));
}

absl::Status SplitVShapes(ShapeContext& c) {
  const int count = c.num_outputs();
  if (!c.shape(1).IsCompatibleWith({count})) {
    return InvalidArgument("the sizes must have shape [", count,
                           "], but have shape ", c.shape(1));
  }
  UNIFIED_RETURN_IF_ERROR(CheckScalarLike(c, 2, "the axis"));
  const Shape& input = c.shape(0);
  if (!input.has_rank()) return absl::OkStatus();
  for (int i = 0; i < count; ++i) c.set_output(i, Shape::OfRank(input.rank()));
  const std::optional<int64_t> given = KnownInt(c, 2);
  if (!given) return absl::OkStatus();
  UNIFIED_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(*given, input.rank()));
  UNIFIED_ASSIGN_OR_RETURN(const Dims sizes,
                           PieceSizes(GivenSizes(c), input[axis]));
  Dims dims = input.dims();
  int64_t start = 0;
  for (int i = 0; i < count; ++i) {
    dims[axis] = sizes[i];
    c.set_output(i, Shape(dims));
    if (start == kAny) continue;
    FollowInts(c, 0, i, [&](const View& x) {
      return SliceAxis(x, axis, start, sizes[i]);
    });
    UNIFIED_ASSIGN_OR_RETURN(start, AddSizes(start, sizes[i]));
  }
  return absl::OkStatus();
}

absl::Status LowerSplitV(Lowering& c) {
  const View& x = c.input(0);
  UNIFIED_ASSIGN_OR_RETURN(const int axis,
                           NormalizeAxis(c.ints(2)[0], x.rank()));
  int64_t start = 0;
  for (int i = 0; i < c.num_outputs(); ++i) {
    const int64_t size = c.output_dims(i)[axis];
    c.set_output(i, SliceAxis(x, axis, start, size));
    start += size;
  }
  return absl::OkStatus();
}

void AddJoins(OpRegistry& ops) {
  ops.Add("ConcatV2", "Joins tensors along one of their axes.")
      .Attrs({"N: int >= 2", "T: type", "Tidx: {int32, int64} = int32"})
      .Inputs({"values: N * T", "axis: Tidx"})
      .Outputs({"output: T"})
      .ReadsValuesOf({"axis"})
      .Shapes(ConcatShapes<0>)
      .Lower(LowerConcat<0>)
      .Gradient({"shapes"}, ConcatGradient);
  ops.Add("Concat", "ConcatV2, with the axis first.")
      .Attrs({"N: int >= 2", "T: type"})
      .Inputs({"concat_dim: int32", "values: N * T"})
      .Outputs({"output: T"})
      .ReadsValuesOf({"concat_dim"})
      .Shapes(ConcatShapes<1>)
      .Lower(LowerConcat<1>)
      .Gradient({"shapes"}, ConcatGradient);
  ops.Add("Pack", "Joins tensors of one shape along a new axis.")
      .Attrs({"N: int >= 1", "T: type", "axis: int = 0"})
      .Inputs({"values: N * T"})
      .Outputs({"output: T"})
      .Shapes(PackShapes)
      .Lower(LowerPack)
      .Gradient({}, PackGradient);
}

void AddDivisions(OpRegistry& ops) {
  ops.Add("Unpack", "The slices of a tensor along an axis, without that axis.")
      .Attrs({"num: int >= 0", "T: type", "axis: int = 0"})
      .Inputs({"value: T"})
      .Outputs({"output: num * T"})
      .Shapes(UnpackShapes)
      .Lower([](Lowering& c) {
        return LowerPieces(c, c.input(0), c.attr<int64_t>("axis"));
      })
      .Gradient({}, UnpackGradient);
  ops.Add("Split", "Divides a tensor into equal parts along an axis.")
      .Attrs({"num_split: int >= 1", "T: type"})
      .Inputs({"split_dim: int32", "value: T"})
      .Outputs({"output: num_split * T"})
      .ReadsValuesOf({"split_dim"})
      .Shapes(SplitShapes)
      .Lower(
          [](Lowering& c) { return LowerPieces(c, c.input(1), c.ints(0)[0]); })
      .Gradient({}, SplitGradient);
  ops.Add("SplitV",
          "Divides a tensor into parts of given sizes; one may be -1.")
      .Attrs({"num_split: int >= 1", "T: type",
              "Tlen: {int8, int32, int64} = int64"})
      .Inputs({"value: T", "size_splits: Tlen", "split_dim: int32"})
      .Outputs({"output: num_split * T"})
      .ReadsValuesOf({"size_splits", "split_dim"})
      .Shapes(SplitVShapes)
      .Lower(LowerSplitV)
      .Gradient({}, SplitGradient);
}

const OpFamily kJoinOps([](OpRegistry& ops) {
  AddJoins(ops);
  AddDivisions(ops);
});

}  // namespace
}  // namespace unified
