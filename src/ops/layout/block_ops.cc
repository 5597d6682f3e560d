// Ops that move blocks of an image into its channels or its batch, and back.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/op_record.h"
#include "core/program/lowering.h"
#include "core/shapes.h"
#include "core/status.h"
#include "ops/int_inputs.h"
#include "ops/layout/layout_gradients.h"
#include "ops/layout/margins.h"
#include "ops/lowering_parts.h"
#include "ops/shape_rules.h"
#include "ops/size_arithmetic.h"

namespace unified {
namespace {

absl::StatusOr<int64_t> DivideSize(int64_t size, int64_t block,
                                   std::string_view name) {
  if (size == kAny || block == kAny) return kAny;
  if (size % block != 0) {
    return InvalidArgument(name, ", ", size, ", is not a multiple of ", block);
  }
  return size / block;
}

absl::Status CheckImages(const Shape& shape) {
  if (shape.IsCompatibleWith(Shape::OfRank(4))) return absl::OkStatus();
  return InvalidArgument("the input must have 4 axes, but has shape ", shape);
}

bool HasChannelsFirst(const OpContext& c) {
  return c.attr<std::string>("data_format") == "NCHW";
}

template <bool kToDepth>
absl::Status DepthShapes(ShapeContext& c) {
  const Shape& input = c.shape(0);
  UNIFIED_RETURN_IF_ERROR(CheckImages(input));
  const int64_t block = c.attr<int64_t>("block_size");
  UNIFIED_ASSIGN_OR_RETURN(const int64_t area, MultiplySizes(block, block));
  const int channel_axis = HasChannelsFirst(c) ? 1 : 3;
  Dims dims(4, input[0]);
  for (int axis = 1; axis < 4; ++axis) {
    const bool is_channel = axis == channel_axis;
    const int64_t factor = is_channel ? area : block;
    UNIFIED_ASSIGN_OR_RETURN(
        dims[axis],
        is_channel == kToDepth
            ? MultiplySizes(input[axis], factor)
            : DivideSize(input[axis], factor,
                         is_channel ? "the depth" : "a side of the image"));
  }
  c.set_output(0, Shape(std::move(dims)));
  return absl::OkStatus();
}

template <bool kToDepth>
absl::Status LowerDepth(Lowering& c) {
  const int64_t block = c.attr<int64_t>("block_size");
  const bool first = HasChannelsFirst(c);
  const View x = first ? Permute(c.input(0), {0, 2, 3, 1}) : c.input(0);
  const Dims& in = x.dims;
  const Dims split =
      kToDepth
          ? Dims{in[0], in[1] / block, block, in[2] / block, block, in[3]}
          : Dims{in[0], in[1], in[2], block, block, in[3] / (block * block)};
  View moved = Permute(c.Reshape(x, split), {0, 1, 3, 2, 4, 5});
  if (first) {
    moved = Permute(moved,
                    kToDepth ? Dims{0, 3, 4, 5, 1, 2} : Dims{0, 5, 1, 2, 3, 4});
  }
  return c.Return(c.Reshape(moved, c.output_dims()));
}

// The older ops have one block size, as an attribute, for the axes of an image.
std::optional<Dims> SquareBlock(const OpContext& c) {
  const auto* size = c.attrs().FindAs<int64_t>("block_size");
  if (size == nullptr) return std::nullopt;
  return Dims{*size, *size};
}

// The sizes of a block, of which some or even the number may be unknown.
absl::StatusOr<Shape> BlockShape(const ShapeContext& c) {
  if (c.num_inputs() == 2) {
    UNIFIED_RETURN_IF_ERROR(CheckImages(c.shape(0)));
    return Shape(SquareBlock(c).value_or(Dims()));
  }
  UNIFIED_RETURN_IF_ERROR(CheckVector(c, 1, "block_shape"));
  UNIFIED_ASSIGN_OR_RETURN(Shape block, ShapeFromInput(c, 1, "block_shape"));
  for (const int64_t size : block.dims()) {
    if (size == 0) return InvalidArgument("the block ", block, " is empty");
  }
  UNIFIED_RETURN_IF_ERROR(
      CheckRankAtLeast(c, 0, block.rank() + 1, "the input"));
  return block;
}

template <bool kToBatch>
absl::Status BatchShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const Shape block, BlockShape(c));
  const Shape& input = c.shape(0);
  if (!input.has_rank()) return absl::OkStatus();
  c.set_output(0, Shape::OfRank(input.rank()));
  if (!block.has_rank()) return absl::OkStatus();
  UNIFIED_RETURN_IF_ERROR(CheckShape(block));
  UNIFIED_ASSIGN_OR_RETURN(const std::vector<Margin> margins,
                           ReadMargins(c, c.num_inputs() - 1, block.rank(),
                                       kToBatch ? "paddings" : "crops"));
  Dims dims = input.dims();
  UNIFIED_ASSIGN_OR_RETURN(
      dims[0], kToBatch
                   ? MultiplySizes(dims[0], block.num_elements())
                   : DivideSize(dims[0], block.num_elements(), "the batch"));
  for (int i = 0; i < block.rank(); ++i) {
    int64_t& size = dims[i + 1];
    UNIFIED_ASSIGN_OR_RETURN(size, kToBatch ? margins[i].Around(size)
                                            : MultiplySizes(size, block[i]));
    UNIFIED_ASSIGN_OR_RETURN(
        size, kToBatch ? DivideSize(size, block[i], "a padded size")
                       : margins[i].Within(size));
  }
  c.set_output(0, Shape(std::move(dims)));
  return absl::OkStatus();
}

Dims BlockOf(const Lowering& c) {
  return c.num_inputs() == 2 ? SquareBlock(c).value_or(Dims()) : c.ints(1);
}

// The elements of the axes after the batch and `spatial` more.
int64_t Depth(const Dims& dims, int spatial) {
  return AxesOf(Shape(dims), spatial + 1).num_elements();
}

// From [batch, size0, block0, size1, block1, ..., depth] to [block0, block1,
// ..., batch, size0, size1, ..., depth].
absl::Status LowerSpaceToBatch(Lowering& c) {
  const Dims block = BlockOf(c);
  const int count = static_cast<int>(block.size());
  UNIFIED_ASSIGN_OR_RETURN(const View zero, ZerosOf(c, c.output_dtype(), {}));
  const View x =
      Padded(c, c.input(0), MarginsOf(c, c.num_inputs() - 1), zero, 1);
  Dims split = {x.dims[0]};
  Dims order(2 * count + 2, 0);
  for (int i = 0; i < count; ++i) {
    split.insert(split.end(), {x.dims[i + 1] / block[i], block[i]});
    order[i] = 2 * i + 2;
    order[count + 1 + i] = 2 * i + 1;
  }
  split.push_back(Depth(x.dims, count));
  order.back() = 2 * count + 1;
  return c.Return(
      c.Reshape(Permute(c.Reshape(x, split), order), c.output_dims()));
}

// The reverse of that.
absl::Status LowerBatchToSpace(Lowering& c) {
  const View& x = c.input(0);
  const Dims block = BlockOf(c);
  const int count = static_cast<int>(block.size());
  Dims split = block;
  split.push_back(c.output_dims()[0]);
  Dims order = {count};
  Dims merged = x.dims;
  merged[0] = c.output_dims()[0];
  for (int i = 0; i < count; ++i) {
    split.push_back(x.dims[i + 1]);
    order.insert(order.end(), {count + 1 + i, i});
    merged[i + 1] *= block[i];
  }
  split.push_back(Depth(x.dims, count));
  order.push_back(2 * count + 1);
  const View whole = c.Reshape(Permute(c.Reshape(x, split), order), merged);
  return c.Return(Cropped(whole, MarginsOf(c, c.num_inputs() - 1), 1));
}

template <bool kToDepth>
void DepthOp(OpBuilder op) {
  op.Attrs({"T: type", "block_size: int >= 2",
            "data_format: {'NHWC', 'NCHW'} = 'NHWC'"})
      .Inputs({"input: T"})
      .Outputs({"output: T"})
      .Shapes(DepthShapes<kToDepth>)
      .Lower(UnlessEmpty(LowerDepth<kToDepth>))
      .Gradient({}, TransposedBy(kToDepth ? "DepthToSpace" : "SpaceToDepth"));
}

template <bool kToBatch>
OpBuilder BatchOp(OpBuilder op) {
  return op.Attrs({"T: type"})
      .Inputs({"input: T"})
      .Outputs({"output: T"})
      .Shapes(BatchShapes<kToBatch>)
      .Lower(UnlessEmpty(kToBatch ? LowerSpaceToBatch : LowerBatchToSpace));
}

const OpFamily kBlockOps([](OpRegistry& ops) {
  DepthOp<true>(ops.Add("SpaceToDepth",
                        "Moves square blocks of an image into its channels."));
  DepthOp<false>(ops.Add("DepthToSpace", "Undoes SpaceToDepth."));

  constexpr std::string_view kBlockType =
      "Tblock_shape: {int32, int64} = int32";
  constexpr std::string_view kPaddingType = "Tpaddings: {int32, int64} = int32";
  BatchOp<true>(
      ops.Add("SpaceToBatchND",
              "Pads images, and makes an image of each position in a block."))
      .Attrs({kBlockType, kPaddingType})
      .Inputs({"block_shape: Tblock_shape", "paddings: Tpaddings"})
      .ReadsValuesOf({"block_shape", "paddings"})
      .Gradient({}, TransposedBy("BatchToSpaceND"));
  BatchOp<false>(ops.Add("BatchToSpaceND", "Undoes SpaceToBatchND."))
      .Attrs({kBlockType, "Tcrops: {int32, int64} = int32"})
      .Inputs({"block_shape: Tblock_shape", "crops: Tcrops"})
      .ReadsValuesOf({"block_shape", "crops"})
      .Gradient({}, TransposedBy("SpaceToBatchND"));
  BatchOp<true>(ops.Add("SpaceToBatch", "SpaceToBatchND with a square block."))
      .Attrs({kPaddingType, "block_size: int >= 2"})
      .Inputs({"paddings: Tpaddings"})
      .ReadsValuesOf({"paddings"})
      .Gradient({}, TransposedBy("BatchToSpace"));
  BatchOp<false>(ops.Add("BatchToSpace", "BatchToSpaceND with a square block."))
      .Attrs({"block_size: int >= 2", "Tidx: {int32, int64} = int32"})
      .Inputs({"crops: Tidx"})
      .ReadsValuesOf({"crops"})
      .Gradient({}, TransposedBy("SpaceToBatch"));
});

}  // namespace
}  // namespace unified
