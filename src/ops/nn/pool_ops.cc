// The maxima and means of windows, and their gradients.
//
// Input 0 is the image, or for an average's gradient its sizes. The V2 ops take
// ksize and strides as their last two inputs.

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/op_record.h"
#include "core/program/indexing.h"
#include "core/program/lowering.h"
#include "core/shape_inference.h"
#include "core/status.h"
#include "ops/accumulation.h"
#include "ops/finite_limit.h"
#include "ops/int_inputs.h"
#include "ops/nn/pool_gradients.h"
#include "ops/nn/pooling.h"
#include "ops/nn/window.h"

namespace unified {
namespace {

enum class Kind : uint8_t { kMax, kMaxGrad, kMaxGradGrad, kMean, kMeanGrad };

struct PoolVariant {
  Kind kind;
  int spatial_rank;
  bool is_v2 = false;
};

// Where the windows lie.
struct Placement {
  ImageLayout layout;
  Windows windows;
  // If above 1, so many neighbouring channels are pooled, and no pixels.
  int64_t channel_group;
  Shape pooled;
};

// The attributes of a V2 op as the first version has them.
AttrMap WithWindowAttrs(AttrMap attrs, const Dims& ksize, const Dims& strides) {
  attrs.Set("ksize", std::vector<int64_t>(ksize.begin(), ksize.end()));
  attrs.Set("strides", std::vector<int64_t>(strides.begin(), strides.end()));
  return attrs;
}

bool IsPaddedExplicitly(const OpContext& op) {
  return op.attr<std::string>("padding") == "EXPLICIT";
}

absl::StatusOr<Placement> PlaceAcrossChannels(const OpContext& op,
                                              const ImageLayout& layout,
                                              Dims image, const Dims& ksize) {
  UNIFIED_ASSIGN_OR_RETURN(const Dims strides,
                           layout.ReadPerAxis(op, "strides"));
  const int64_t group = ksize.back();
  if (ksize != Dims{1, 1, 1, group} || strides != ksize ||
      IsPaddedExplicitly(op)) {
    return InvalidArgument(
        "a pool across channels needs ksize 1 on the other axes, strides equal "
        "to ksize and no explicit padding, but has ksize [",
        Join(op.attr<std::vector<int64_t>>("ksize")), "] and strides [",
        Join(op.attr<std::vector<int64_t>>("strides")), "]");
  }
  if (image.back() != kAny) {
    if (image.back() % group != 0) {
      return InvalidArgument("windows of ", group, " do not divide ",
                             Count(image.back(), "channel"));
    }
    image.back() /= group;
  }
  return Placement{layout, {}, group, layout.FromChannelsLast(image)};
}

absl::StatusOr<Placement> Place(const OpContext& op, PoolVariant variant,
                                const Shape& shape) {
  const ImageLayout layout(op, variant.spatial_rank);
  UNIFIED_ASSIGN_OR_RETURN(const Dims image,
                           layout.ToChannelsLast(shape, "the input"));
  UNIFIED_ASSIGN_OR_RETURN(const Dims ksize, layout.ReadPerAxis(op, "ksize"));
  if (ksize.back() > 1 && variant.kind == Kind::kMax &&
      variant.spatial_rank == 2) {
    return PlaceAcrossChannels(op, layout, image, ksize);
  }
  UNIFIED_ASSIGN_OR_RETURN(const Dims taps, layout.ReadSpatial(op, "ksize"));
  UNIFIED_ASSIGN_OR_RETURN(const Windows windows,
                           PlaceWindows(op, layout, image, taps));
  for (const WindowAxis& axis : windows) {
    const int64_t pad = std::max(axis.before, axis.after);
    if (IsPaddedExplicitly(op) && pad >= axis.taps) {
      return InvalidArgument("a padding of ", pad,
                             " must be smaller than its window of ", axis.taps);
    }
  }
  return Placement{
      layout, windows, 1,
      layout.FromChannelsLast(WindowedDims(image[0], windows, image.back()))};
}

absl::StatusOr<Shape> ImageShape(const ShapeContext& c, PoolVariant variant) {
  Shape shape = c.shape(0);
  if (variant.kind == Kind::kMeanGrad) {
    UNIFIED_RETURN_IF_ERROR(CheckVector(c, 0, "orig_input_shape"));
    UNIFIED_ASSIGN_OR_RETURN(shape, ShapeFromInput(c, 0, "orig_input_shape"));
  }
  const ImageLayout layout(c, variant.spatial_rank);
  UNIFIED_ASSIGN_OR_RETURN(const Dims image,
                           layout.ToChannelsLast(shape, "the input"));
  return layout.FromChannelsLast(image);
}

absl::StatusOr<Shape> PooledShape(const ShapeContext& c, PoolVariant variant,
                                  const Shape& image) {
  AttrMap attrs = c.attrs();
  if (variant.is_v2) {
    const int first = c.num_inputs() - 2;
    if (!c.shape(first).IsCompatibleWith({4}) ||
        !c.shape(first + 1).IsCompatibleWith({4})) {
      return InvalidArgument("ksize and strides must have shape [4], not ",
                             c.shape(first), " and ", c.shape(first + 1));
    }
    const std::optional<Dims> ksize = c.ints(first);
    const std::optional<Dims> strides = c.ints(first + 1);
    if (!ksize || !strides) return Shape({image[0], kAny, kAny, kAny});
    attrs = WithWindowAttrs(std::move(attrs), *ksize, *strides);
  }
  UNIFIED_ASSIGN_OR_RETURN(const Placement placement,
                           Place(OpContext(attrs), variant, image));
  return placement.pooled;
}

absl::Status PoolShape(ShapeContext& c, PoolVariant variant) {
  UNIFIED_ASSIGN_OR_RETURN(const Shape image, ImageShape(c, variant));
  UNIFIED_ASSIGN_OR_RETURN(const Shape pooled, PooledShape(c, variant, image));
  const auto check = [&](int input, std::string_view name, const Shape& shape) {
    return c.shape(input).IsCompatibleWith(shape)
               ? absl::OkStatus()
               : InvalidArgument(name, " has shape ", c.shape(input),
                                 ", but must have ", shape, " for a pool from ",
                                 image, " to ", pooled);
  };
  const Kind kind = variant.kind;
  if (kind == Kind::kMeanGrad) {
    UNIFIED_RETURN_IF_ERROR(check(1, "the gradient", pooled));
  } else if (kind == Kind::kMaxGrad || kind == Kind::kMaxGradGrad) {
    UNIFIED_RETURN_IF_ERROR(check(1, "the pool's output", pooled));
    UNIFIED_RETURN_IF_ERROR(
        check(2, "the gradient", kind == Kind::kMaxGrad ? pooled : image));
  }
  c.set_output(
      0, kind == Kind::kMaxGrad || kind == Kind::kMeanGrad ? image : pooled);
  return absl::OkStatus();
}

// An input with its channels last.
View PoolInput(Lowering& c, const Placement& at, int input, DType dtype) {
  return at.layout.ToChannelsLast(c.Cast(c.input(input), dtype));
}

View PoolImage(Lowering& c, PoolOp op, const Placement& at, DType dtype) {
  Windows windows = at.windows;
  const View image =
      WithWindowsCentered(c, PoolInput(c, at, 0, dtype), windows);
  return Pool(c, op, windows, {image});
}

View Maxima(Lowering& c, const Placement& at) {
  const DType given = c.output_dtype();
  // The narrowest that the primitive takes and that holds every value.
  DType dtype = ElementSize(given) < 4 ? kFloat : given;
  if (given == kInt32) dtype = kDouble;
  if (at.channel_group == 1) {
    View maxima = PoolImage(c, PoolOp::kMax, at, dtype);
    if (given != kHalf && given != kBFloat16) return maxima;
    // The primitive starts from float's lowest, which would become infinite.
    return c.Map(MapOp::kMaximum,
                 {maxima, c.Number(dtype, FiniteLimit(given, /*least=*/true))});
  }

  const View image = PoolInput(c, at, 0, dtype);
  Dims dims = image.dims;
  dims.back() /= at.channel_group;
  const View groups = c.Reshape(
      image, {image.num_elements() / at.channel_group, at.channel_group});
  return c.Reshape(c.Reduce(ReduceOp::kMax, groups, {1}), dims);
}

int64_t PixelsPerImage(const Windows& windows) {
  int64_t pixels = 1;
  for (const WindowAxis& axis : windows) pixels *= axis.input;
  return pixels;
}

// The dtype in which maxima are sought. It sets the width of their positions.
DType SearchType(DType dtype, const Windows& windows) {
  if (IsInteger(dtype)) return kInt64;
  return PixelsPerImage(windows) > std::numeric_limits<int32_t>::max()
             ? kDouble
             : AccumulatorType(dtype);
}

View PositionsOfMaxima(Lowering& c, const Placement& at) {
  const DType dtype = c.input(0).dtype;
  View image = PoolInput(c, at, 0, SearchType(dtype, at.windows));
  if (dtype == kUInt64) {
    // Flipping the top bit turns the unsigned order into the signed one.
    const View top_bit = c.Number(kInt64, std::numeric_limits<int64_t>::min());
    image = c.Map(MapOp::kBitwiseXor, {image, top_bit});
  }
  return Pool(c, PoolOp::kArgMax, at.windows, {image});
}

// As in TensorFlow, the first of equal maxima gets the gradient in an image,
// and all of them get it in a volume.
View MaxGradient(Lowering& c, const Placement& at) {
  if (at.layout.spatial_rank() == 3) {
    return Pool(c, PoolOp::kTiesGradient, at.windows,
                {PoolInput(c, at, 2, kFloat), PoolInput(c, at, 1, kFloat),
                 PoolInput(c, at, 0, kFloat)});
  }
  const DType dtype = SearchType(c.output_dtype(), at.windows);
  return Pool(c, PoolOp::kMaxGradient, at.windows,
              {PoolInput(c, at, 2, dtype), PositionsOfMaxima(c, at)});
}

// The elements of input 2 at the maxima of the image.
View PickAtMaxima(Lowering& c, const Placement& at) {
  const auto swap_axes = [&](const View& x) {
    const int64_t batch = x.dims.front();
    const int64_t channels = x.dims.back();
    return TransposeMatrices(
        c.Reshape(x, {batch, x.num_elements() / batch / channels, channels}));
  };
  const View positions = PositionsOfMaxima(c, at);
  const View picked =
      Gather(c, swap_axes(at.layout.ToChannelsLast(c.input(2))),
             swap_axes(positions), {.axis = 2, .batch_axes = 2});
  return c.Reshape(TransposeMatrices(picked), positions.dims);
}

View WindowMeanGradient(Lowering& c, const Placement& at) {
  const DType dtype = AccumulatorType(c.output_dtype());
  Dims one_channel = {1};
  for (const WindowAxis& axis : at.windows) one_channel.push_back(axis.input);
  one_channel.push_back(1);
  const View counts = Pool(c, PoolOp::kSum, at.windows,
                           {Broadcast(c.Number(dtype, 1), one_channel)});
  const View shares = c.Map(MapOp::kDiv, {PoolInput(c, at, 1, dtype), counts});
  return Pool(c, PoolOp::kSumGradient, at.windows, {shares});
}

// The result, with its channels last.
View Compute(Lowering& c, Kind kind, const Placement& at) {
  switch (kind) {
    case Kind::kMax:
      return Maxima(c, at);
    case Kind::kMaxGrad:
      return MaxGradient(c, at);
    case Kind::kMaxGradGrad:
      return PickAtMaxima(c, at);
    case Kind::kMeanGrad:
      return WindowMeanGradient(c, at);
    case Kind::kMean:
      break;
  }
  return PoolImage(c, PoolOp::kMean, at, AccumulatorType(c.output_dtype()));
}

absl::Status LowerPool(Lowering& c, PoolVariant variant) {
  if (Shape(c.output_dims()).num_elements() == 0) {
    return c.Return(c.Allocate(c.output_dtype(), c.output_dims()));
  }
  const int last = c.num_inputs() - 1;
  const AttrMap attrs =
      variant.is_v2 ? WithWindowAttrs(c.attrs(), c.ints(last - 1), c.ints(last))
                    : c.attrs();
  const Shape image(variant.kind == Kind::kMeanGrad ? c.output_dims()
                                                    : c.input(0).dims);
  UNIFIED_ASSIGN_OR_RETURN(const Placement at,
                           Place(OpContext(attrs), variant, image));
  const View result = Compute(c, variant.kind, at);
  return c.Return(at.layout.FromChannelsLast(c.Cast(result, c.output_dtype())));
}

// `image` is the name of input 0.
void AddRule(OpBuilder op, PoolVariant variant, std::string_view image) {
  switch (variant.kind) {
    case Kind::kMax:
      op.Gradient({image, "output"}, MaxPoolRule);
      break;
    case Kind::kMaxGrad:
      op.Gradient({image, "orig_output"}, MaxPoolGradRule);
      break;
    case Kind::kMaxGradGrad:
      op.Gradient({image, "orig_output"}, MaxPoolGradGradRule);
      break;
    case Kind::kMean:
      op.Gradient({"shapes"}, AvgPoolRule);
      break;
    case Kind::kMeanGrad:
      op.Gradient({}, AvgPoolGradRule);
      break;
  }
}

// `op` has its attributes.
void Define(OpBuilder op, PoolVariant variant, OpBuilder::Specs inputs) {
  op.Inputs(inputs);
  if (variant.is_v2) {
    op.Inputs({"ksize: int32", "strides: int32"})
        .ReadsValuesOf({"ksize", "strides"});
  }
  if (variant.kind == Kind::kMeanGrad) op.ReadsValuesOf({"orig_input_shape"});
  op.Outputs({"output: T"})
      .Shapes([variant](ShapeContext& c) { return PoolShape(c, variant); })
      .Lower([variant](Lowering& c) { return LowerPool(c, variant); });
  const std::string_view image = *inputs.begin();
  AddRule(op, variant, image.substr(0, image.find(':')));
}

void DefineMaxGradient(OpBuilder op, PoolVariant variant) {
  Define(op, variant, {"orig_input: T", "orig_output: T", "grad: T"});
}

void DefineMeanGradient(OpBuilder op, int spatial_rank) {
  Define(op, {Kind::kMeanGrad, spatial_rank},
         {"orig_input_shape: int32", "grad: T"});
}

constexpr std::string_view kPadding = "padding: {'SAME', 'VALID'}";
constexpr std::string_view kFloats = "T: {floating}";
constexpr std::string_view kReals = "T: {real}";

void AddPools2D(OpRegistry& ops) {
  constexpr std::string_view kSize = "ksize: list(int) >= 4";
  constexpr std::string_view kStrides = "strides: list(int) >= 4";
  constexpr std::string_view kAnyPadding =
      "padding: {'SAME', 'VALID', 'EXPLICIT'}";
  constexpr std::string_view kPads = "explicit_paddings: list(int) = []";
  constexpr std::string_view kFormat = "data_format: {'NHWC', 'NCHW'} = 'NHWC'";
  constexpr std::string_view kMaxTypes =
      "T: {floating, signed, uint8, uint16} = float";
  constexpr std::string_view kGradTypes = "T: {real} = float";

  Define(ops.Add("MaxPool", "The greatest element of each window of images.")
             .Attrs({kMaxTypes, kSize, kStrides, kAnyPadding, kPads, kFormat}),
         {Kind::kMax, 2}, {"input: T"});
  Define(ops.Add("MaxPoolV2", "MaxPool, with ksize and strides as inputs.")
             .Attrs({kMaxTypes, kPadding, kFormat}),
         {Kind::kMax, 2, true}, {"input: T"});
  DefineMaxGradient(
      ops.Add("MaxPoolGrad", "The gradient of MaxPool.")
          .Attrs({kSize, kStrides, kAnyPadding, kPads, kFormat, kGradTypes}),
      {Kind::kMaxGrad, 2});
  DefineMaxGradient(ops.Add("MaxPoolGradV2", "The gradient of MaxPoolV2.")
                        .Attrs({kPadding, kFormat, kGradTypes}),
                    {Kind::kMaxGrad, 2, true});
  DefineMaxGradient(ops.Add("MaxPoolGradGrad", "The gradient of MaxPoolGrad.")
                        .Attrs({kSize, kStrides, kPadding, kFormat, kReals}),
                    {Kind::kMaxGradGrad, 2});
  DefineMaxGradient(
      ops.Add("MaxPoolGradGradV2", "The gradient of MaxPoolGradV2.")
          .Attrs({kPadding, kFormat, kReals}),
      {Kind::kMaxGradGrad, 2, true});
  Define(ops.Add("AvgPool", "The mean of each window of images.")
             .Attrs({kSize, kStrides, kPadding, kFormat, kFloats}),
         {Kind::kMean, 2}, {"value: T"});
  DefineMeanGradient(ops.Add("AvgPoolGrad", "The gradient of AvgPool.")
                         .Attrs({kSize, kStrides, kPadding, kFormat, kFloats}),
                     2);
}

void AddPools3D(OpRegistry& ops) {
  const auto add = [&](std::string_view name, std::string_view summary,
                       std::string_view types) {
    return ops.Add(name, summary)
        .Attrs({"ksize: list(int) >= 5", "strides: list(int) >= 5", kPadding,
                "data_format: {'NDHWC', 'NCDHW'} = 'NDHWC'", types});
  };
  Define(add("MaxPool3D", "The greatest element of each window of volumes.",
             "T: {half, bfloat16, float}"),
         {Kind::kMax, 3}, {"input: T"});
  Define(add("MaxPool3DGrad", "The gradient of MaxPool3D.",
             "T: {half, bfloat16, float} = float")
             .Attrs({"TInput: {half, bfloat16, float} = float"}),
         {Kind::kMaxGrad, 3},
         {"orig_input: TInput", "orig_output: TInput", "grad: T"});
  DefineMaxGradient(
      add("MaxPool3DGradGrad", "The gradient of MaxPool3DGrad.", kReals),
      {Kind::kMaxGradGrad, 3});
  Define(add("AvgPool3D", "The mean of each window of volumes.", kFloats),
         {Kind::kMean, 3}, {"input: T"});
  DefineMeanGradient(
      add("AvgPool3DGrad", "The gradient of AvgPool3D.", kFloats), 3);
}

const OpFamily kPoolOps([](OpRegistry& ops) {
  AddPools2D(ops);
  AddPools3D(ops);
});

}  // namespace
}  // namespace unified
