// Ops that reorder and repeat the elements of a tensor.

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "core/op_record.h"
#include "core/program/indexing.h"
#include "core/program/lowering.h"
#include "core/shapes.h"
#include "core/status.h"
#include "ops/formula.h"
#include "ops/int_inputs.h"
#include "ops/layout/layout_gradients.h"
#include "ops/lowering_parts.h"
#include "ops/shape_rules.h"
#include "ops/size_arithmetic.h"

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

absl::Status CheckOnePerAxis(const Shape& input, int64_t length,
                             std::string_view name) {
  if (!input.has_rank() || length == kAny || length == input.rank()) {
    return absl::OkStatus();
  }
  return InvalidArgument(name, " must have one item per axis of ", input,
                         ", but has ", length);
}

// `x` with an axis of repeats before each of its own.
View Repeated(const View& x, const Dims& multiples) {
  View repeated{x.storage, x.dtype, {}, {}, x.offset};
  for (int axis = 0; axis < x.rank(); ++axis) {
    for (const auto& [size, stride] :
         {std::pair(multiples[axis], int64_t{0}),
          std::pair(x.dims[axis], x.strides[axis])}) {
      if (size == 1) continue;  // Or the rank could pass the limit.
      repeated.dims.push_back(size);
      repeated.strides.push_back(stride);
    }
  }
  return repeated;
}

absl::Status TileShapes(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckVector(c, 1, "multiples"));
  const Shape& input = c.shape(0);
  UNIFIED_RETURN_IF_ERROR(CheckOnePerAxis(input, c.shape(1)[0], "multiples"));
  UNIFIED_ASSIGN_OR_RETURN(const Shape multiples,
                           ShapeFromInput(c, 1, "multiples"));
  Dims dims(std::max({input.rank(), multiples.rank(), 0}));
  for (int axis = 0; axis < std::ssize(dims); ++axis) {
    UNIFIED_ASSIGN_OR_RETURN(dims[axis],
                             MultiplySizes(input[axis], multiples[axis]));
  }
  if (!input.has_rank() && !multiples.has_rank()) return absl::OkStatus();
  c.set_output(0, Shape(std::move(dims)));
  if (const std::optional<Dims> known = c.ints(1)) {
    FollowInts(c, 0, 0, [&](const View& x) { return Repeated(x, *known); });
  }
  return absl::OkStatus();
}

// Which axes of a tensor of `rank` the known ones among `axes` are.
absl::StatusOr<std::vector<bool>> ListedAxes(const PartialInts& axes,
                                             int rank) {
  std::vector<bool> listed(rank);
  for (const std::optional<int64_t>& given : axes) {
    if (!given) continue;
    UNIFIED_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(*given, rank));
    if (listed[axis]) return InvalidArgument("axis ", axis, " is listed twice");
    listed[axis] = true;
  }
  return listed;
}

// `flags` has a bool for each axis.
View Reversed(View x, const auto& flags) {
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (flags[axis]) x = SliceAxis(x, axis, x.dims[axis] - 1, x.dims[axis], -1);
  }
  return x;
}

// TensorFlow hands back a scalar or an empty tensor whatever the axes are.
bool MayBeLeftAsItIs(const Shape& shape) {
  return shape.rank() == 0 || shape.num_elements() <= 0;
}

absl::Status ReverseV2Shapes(ShapeContext& c) {
  const Shape& input = c.shape(0);
  c.set_output(0, input);
  if (MayBeLeftAsItIs(input)) return absl::OkStatus();
  UNIFIED_RETURN_IF_ERROR(CheckVector(c, 1, "the axes"));
  UNIFIED_ASSIGN_OR_RETURN(
      const std::vector<bool> flags,
      ListedAxes(c.partial_ints(1).value_or(PartialInts()), input.rank()));
  if (c.ints(1)) {
    FollowInts(c, 0, 0, [&](const View& x) { return Reversed(x, flags); });
  }
  return absl::OkStatus();
}

absl::Status LowerReverseV2(Lowering& c) {
  const View& x = c.input(0);
  if (MayBeLeftAsItIs(Shape(x.dims))) return c.Return(x);
  const Dims axes = c.ints(1);
  UNIFIED_ASSIGN_OR_RETURN(
      const std::vector<bool> flags,
      ListedAxes(PartialInts(axes.begin(), axes.end()), x.rank()));
  return c.Return(Reversed(x, flags));
}

absl::Status ReverseShapes(ShapeContext& c) {
  c.set_output(0, c.shape(0));
  if (c.shape(0).rank() <= 0) return absl::OkStatus();
  UNIFIED_RETURN_IF_ERROR(CheckVector(c, 1, "dims"));
  return CheckOnePerAxis(c.shape(0), c.shape(1)[0], "dims");
}

absl::Status RollShapes(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckRankAtLeast(c, 0, 1, "the input"));
  if (c.shape(1).rank() > 1 || !c.shape(1).IsCompatibleWith(c.shape(2))) {
    return InvalidArgument(
        "shift and axis must be scalars, or vectors of one length, but have "
        "the shapes ",
        c.shape(1), " and ", c.shape(2));
  }
  c.set_output(0, c.shape(0));
  if (!c.shape(0).has_rank()) return absl::OkStatus();
  for (const int64_t axis : c.ints(2).value_or(Dims())) {
    UNIFIED_RETURN_IF_ERROR(NormalizeAxis(axis, c.shape(0).rank()).status());
  }
  return absl::OkStatus();
}

absl::Status LowerRoll(Lowering& c) {
  View x = c.input(0);
  const Dims shifts = c.ints(1);
  const Dims axes = c.ints(2);
  Dims totals(x.rank(), 0);
  for (size_t i = 0; i < axes.size(); ++i) {
    UNIFIED_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(axes[i], x.rank()));
    const int64_t size = x.dims[axis];
    totals[axis] = (totals[axis] + shifts[i] % size + size) % size;
  }
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (totals[axis] == 0) continue;
    const int64_t kept = x.dims[axis] - totals[axis];
    x = c.Concat(
        {SliceAxis(x, axis, kept, totals[axis]), SliceAxis(x, axis, 0, kept)},
        axis);
  }
  return c.Return(x);
}

absl::Status ReverseSequenceShapes(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckVector(c, 1, "the lengths"));
  const Shape& input = c.shape(0);
  const int64_t batch = c.attr<int64_t>("batch_dim");
  const int64_t sequence = c.attr<int64_t>("seq_dim");
  const int64_t rank = input.has_rank() ? input.rank() : kMaxRank;
  if (batch == sequence || std::min(batch, sequence) < 0 ||
      std::max(batch, sequence) >= rank) {
    return InvalidArgument("batch_dim and seq_dim must be two axes of ", input,
                           ", counted from 0, but are ", batch, " and ",
                           sequence);
  }
  const int64_t count = input[static_cast<int>(batch)];
  if (!c.shape(1).IsCompatibleWith({count})) {
    return InvalidArgument("there are ", count,
                           " sequences, but the lengths have shape ",
                           c.shape(1));
  }
  c.set_output(0, input);
  return absl::OkStatus();
}

// `numbers` holds the lengths, and then the greatest that one may be.
absl::Status CheckLengths(const Array& numbers) {
  const absl::Span<const int64_t> lengths = numbers.values<int64_t>();
  for (const int64_t length : lengths) {
    if (length < 0 || length > lengths.back()) {
      return InvalidArgument("the length ", length, " is not in [0, ",
                             lengths.back(), "]");
    }
  }
  return absl::OkStatus();
}

absl::Status LowerReverseSequence(Lowering& c) {
  const View& x = c.input(0);
  const int64_t batch = c.attr<int64_t>("batch_dim");
  const int64_t sequence = c.attr<int64_t>("seq_dim");
  const int64_t size = x.dims[sequence];
  const View lengths = c.Cast(c.input(1), kInt64);
  const View numbers =
      c.Concat({lengths, Broadcast(c.Number(kInt64, size), {1})}, 0);
  if (x.num_elements() == 0) {
    return c.Return(AfterCheck<CheckLengths>(c, numbers, x));
  }

  const Formula length(
      c, AfterCheck<CheckLengths>(c, numbers,
                                  c.Reshape(lengths, {x.dims[batch], 1})));
  UNIFIED_ASSIGN_OR_RETURN(const View counting,
                           IndexTable(c, size, [](int64_t i) { return i; }));
  const Formula i(c, counting);
  // Gather wants the batch in front, and the swap is its own inverse.
  Dims order(x.rank());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[0], order[batch]);
  const View reversed =
      Gather(c, Permute(x, order), Choose(i < length, length - 1 - i, i).view(),
             {.axis = static_cast<int>(order[sequence]), .batch_axes = 1});
  return c.Return(Permute(reversed, order));
}

constexpr std::string_view kReversibleType = "T: {number, bool, string}";

void AddViews(OpRegistry& ops) {
  ops.Add("Transpose", "Reorders the axes: axis i of y is axis perm[i] of x.")
      .Attrs({"T: type", "Tperm: {int32, int64} = int32"})
      .Inputs({"x: T", "perm: Tperm"})
      .Outputs({"y: T"})
      .ReadsValuesOf({"perm"})
      .Shapes(TransposeShapes)
      .Lower([](Lowering& c) {
        return c.Return(Transposed(c.input(0), c.ints(1)));
      })
      .Gradient({}, TransposeGradient);
  ops.Add("ConjugateTranspose", "Transpose, with complex numbers conjugated.")
      .Attrs({"T: type", "Tperm: {int32, int64} = int32"})
      .Inputs({"x: T", "perm: Tperm"})
      .Outputs({"y: T"})
      .ReadsValuesOf({"perm"})
      .Shapes(TransposeShapes)
      .Lower([](Lowering& c) {
        const View y = Transposed(c.input(0), c.ints(1));
        return c.Return(IsComplex(y.dtype) ? c.Map(MapOp::kConj, {y}) : y);
      })
      .Gradient({}, ConjugateTransposeGradient);
  ops.Add("Tile", "Repeats a tensor some number of times along each axis.")
      .Attrs({"T: type", "Tmultiples: {int32, int64} = int32"})
      .Inputs({"input: T", "multiples: Tmultiples"})
      .Outputs({"output: T"})
      .ReadsValuesOf({"multiples"})
      .Shapes(TileShapes)
      .Lower(UnlessEmpty([](Lowering& c) {
        return c.Return(
            c.Reshape(Repeated(c.input(0), c.ints(1)), c.output_dims()));
      }))
      .Gradient({"shapes"}, TileGradient);
  ops.Add("BroadcastTo", "Repeats a tensor to fill a shape, as NumPy does.")
      .Attrs({"T: type", "Tidx: {int32, int64} = int32"})
      .Inputs({"input: T", "shape: Tidx"})
      .Outputs({"output: T"})
      .ReadsValuesOf({"shape"})
      .Shapes(BroadcastToShapes)
      .Lower([](Lowering& c) {
        return c.Return(Broadcast(c.input(0), c.output_dims()));
      })
      .Gradient({"shapes"}, BroadcastToGradient);
}

void AddReorderings(OpRegistry& ops) {
  ops.Add("ReverseV2", "Reverses the order along the listed axes.")
      .Attrs({"Tidx: {int32, int64} = int32", kReversibleType})
      .Inputs({"tensor: T", "axis: Tidx"})
      .Outputs({"output: T"})
      .ReadsValuesOf({"axis"})
      .Shapes(ReverseV2Shapes)
      .Lower(LowerReverseV2)
      .Gradient({}, TransposedBy("ReverseV2"));
  ops.Add("Reverse", "ReverseV2, with a bool for each axis.")
      .Attrs({kReversibleType})
      .Inputs({"tensor: T", "dims: bool"})
      .Outputs({"output: T"})
      .ReadsValuesOf({"dims"})
      .Shapes(ReverseShapes)
      .Lower([](Lowering& c) {
        return c.Return(Reversed(c.input(0), c.value(1).values<bool>()));
      })
      .Gradient({}, TransposedBy("Reverse"));
  ops.Add("ReverseSequence", "Reverses the start of each sequence of a batch.")
      .Attrs({"seq_dim: int", "batch_dim: int = 0", "T: type",
              "Tlen: {int32, int64} = int64"})
      .Inputs({"input: T", "seq_lengths: Tlen"})
      .Outputs({"output: T"})
      .Shapes(ReverseSequenceShapes)
      .Lower(LowerReverseSequence)
      .Gradient({}, TransposedBy("ReverseSequence"));
  ops.Add("Roll", "Shifts elements along axes; those that leave come back in.")
      .Attrs({"T: type", "Tshift: {int32, int64}", "Taxis: {int32, int64}"})
      .Inputs({"input: T", "shift: Tshift", "axis: Taxis"})
      .Outputs({"output: T"})
      .ReadsValuesOf({"shift", "axis"})
      .Shapes(RollShapes)
      .Lower(UnlessEmpty(LowerRoll))
      .Gradient({}, RollGradient);
}

const OpFamily kLayoutOps([](OpRegistry& ops) {
  AddViews(ops);
  AddReorderings(ops);
});

}  // namespace
}  // namespace unified
