// Convolutions and their gradients.
//
// In all of these ops input 0 is the image and input 1 the filter, or else the
// sizes of the one whose gradient is wanted. Input 2 is the output's gradient.

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>
#include <utility>

#include "core/op_record.h"
#include "core/program/lowering.h"
#include "core/shape_inference.h"
#include "core/status.h"
#include "expr/backward.h"
#include "ops/int_inputs.h"
#include "ops/nn/convolution.h"
#include "ops/nn/window.h"
#include "ops/product_type.h"
#include "ops/related_op.h"

namespace unified {
namespace {

// The first two are numbered as the inputs are.
enum class Wanted : uint8_t { kInputGradient, kFilterGradient, kOutput };

struct ConvVariant {
  int spatial_rank;
  // A depthwise filter is [taps..., channels, outputs per channel].
  bool is_depthwise;
  Wanted wanted;
};

// The shape of the image or of the filter.
absl::StatusOr<Shape> OperandShape(const ShapeContext& c, ConvVariant variant,
                                   int input) {
  // The older ops take the tensor itself, for its shape.
  if (input != static_cast<int>(variant.wanted) || !IsInteger(c.dtype(input))) {
    return c.shape(input);
  }
  const std::string_view name = input == 0 ? "input_sizes" : "filter_sizes";
  UNIFIED_RETURN_IF_ERROR(CheckVector(c, input, name));
  return ShapeFromInput(c, input, name);
}

absl::StatusOr<Dims> FilterDims(const ShapeContext& c, ConvVariant variant) {
  UNIFIED_ASSIGN_OR_RETURN(const Shape shape, OperandShape(c, variant, 1));
  const int rank = variant.spatial_rank + 2;
  if (!shape.has_rank()) return Dims(rank, kAny);
  if (shape.rank() == rank) return shape.dims();
  return InvalidArgument("the filter must have rank ", rank, ", but has shape ",
                         shape);
}

// With the channels last.
absl::StatusOr<Dims> ImageDims(const ShapeContext& c, ConvVariant variant,
                               const ImageLayout& layout, const Dims& filter) {
  UNIFIED_ASSIGN_OR_RETURN(const Shape shape, OperandShape(c, variant, 0));
  // Conv2DBackpropInput may be given only the height and the width.
  if (variant.wanted == Wanted::kInputGradient && variant.spatial_rank == 2 &&
      !variant.is_depthwise && shape.rank() == 2) {
    const int64_t batch = c.shape(2).rank() > 0 ? c.shape(2)[0] : kAny;
    return Dims{batch, shape[0], shape[1], filter[2]};
  }
  return layout.ToChannelsLast(shape, "the input");
}

absl::StatusOr<int64_t> OutputChannels(ConvVariant variant, int64_t channels,
                                       const Dims& filter) {
  const int64_t reads = filter[variant.spatial_rank];
  const int64_t outputs = filter.back();
  const bool fits = channels == reads || channels == kAny || reads == kAny;
  if (!fits && (variant.is_depthwise || channels == 0 || reads == 0 ||
                channels % reads != 0)) {
    return InvalidArgument(
        "the input has ", Count(channels, "channel"), ", but the filter ",
        Shape(filter), " takes ", reads,
        variant.is_depthwise ? "" : " or a multiple of that");
  }
  if (variant.is_depthwise) {
    return reads == kAny || outputs == kAny ? kAny : reads * outputs;
  }
  if (!fits && outputs != kAny && outputs % (channels / reads) != 0) {
    return InvalidArgument("the filter ", Shape(filter), " has ",
                           Count(outputs, "output channel"), ", which ",
                           channels / reads, " groups cannot share evenly");
  }
  return outputs;
}

absl::Status ConvShape(ShapeContext& c, ConvVariant variant) {
  const ImageLayout layout(c, variant.spatial_rank);
  UNIFIED_ASSIGN_OR_RETURN(const Dims filter, FilterDims(c, variant));
  UNIFIED_ASSIGN_OR_RETURN(const Dims image,
                           ImageDims(c, variant, layout, filter));
  UNIFIED_ASSIGN_OR_RETURN(const int64_t channels,
                           OutputChannels(variant, image.back(), filter));
  UNIFIED_ASSIGN_OR_RETURN(const Windows windows,
                           PlaceWindows(c, layout, image, filter));
  const Shape output =
      layout.FromChannelsLast(WindowedDims(image[0], windows, channels));
  if (variant.wanted == Wanted::kOutput) {
    c.set_output(0, output);
    return absl::OkStatus();
  }
  if (!c.shape(2).IsCompatibleWith(output)) {
    return InvalidArgument("the output's gradient has shape ", c.shape(2),
                           ", but convolving ", layout.FromChannelsLast(image),
                           " with ", Shape(filter), " gives ", output);
  }
  c.set_output(0, variant.wanted == Wanted::kInputGradient
                      ? layout.FromChannelsLast(image)
                      : Shape(filter));
  return absl::OkStatus();
}

// The result with its channels last, in the dtype of the products.
absl::StatusOr<View> Compute(Lowering& c, ConvVariant variant,
                             const ImageLayout& layout) {
  const auto dims_of = [&](int input) -> const Dims& {
    return input == static_cast<int>(variant.wanted) ? c.output_dims()
                                                     : c.input(input).dims;
  };
  UNIFIED_ASSIGN_OR_RETURN(
      const Dims image, layout.ToChannelsLast(Shape(dims_of(0)), "the input"));
  Dims filter = dims_of(1);
  if (variant.is_depthwise) filter.back() *= std::exchange(filter[2], 1);
  UNIFIED_ASSIGN_OR_RETURN(Windows windows,
                           PlaceWindows(c, layout, image, filter));

  const auto operand = [&](int input) {
    const View x = c.Cast(c.input(input), ProductType(c.output_dtype()));
    return input == 1 ? c.Reshape(x, filter) : layout.ToChannelsLast(x);
  };
  const View first = operand(variant.wanted == Wanted::kInputGradient ? 1 : 0);
  const View second = operand(c.num_inputs() - 1);
  if (variant.wanted == Wanted::kInputGradient) {
    return ConvInputGradient(c, image, first, second, windows);
  }
  if (variant.wanted == Wanted::kFilterGradient) {
    return ConvFilterGradient(c, first, filter, second, windows);
  }
  const View centered = WithWindowsCentered(c, first, windows);
  return Convolve(c, centered, second, windows);
}

absl::Status LowerConv(Lowering& c, ConvVariant variant) {
  const auto is_empty = [](const View& x) { return x.num_elements() == 0; };
  if (Shape(c.output_dims()).num_elements() == 0 ||
      std::ranges::any_of(c.inputs(), is_empty)) {
    return c.Return(Broadcast(c.Number(c.output_dtype(), 0), c.output_dims()));
  }
  const ImageLayout layout(c, variant.spatial_rank);
  UNIFIED_ASSIGN_OR_RETURN(const View sums, Compute(c, variant, layout));
  const View result = c.Cast(sums, c.output_dtype());
  return c.Return(variant.wanted == Wanted::kFilterGradient
                      ? c.Reshape(result, c.output_dims())
                      : layout.FromChannelsLast(result));
}

// The ops of the variant's family, in the order of Wanted.
std::array<std::string_view, 3> FamilyOf(ConvVariant variant) {
  if (variant.spatial_rank == 3) {
    return {"Conv3DBackpropInputV2", "Conv3DBackpropFilterV2", "Conv3D"};
  }
  if (variant.is_depthwise) {
    return {"DepthwiseConv2dNativeBackpropInput",
            "DepthwiseConv2dNativeBackpropFilter", "DepthwiseConv2dNative"};
  }
  return {"Conv2DBackpropInput", "Conv2DBackpropFilter", "Conv2D"};
}

// Each op of a family is the derivative of Sum(Conv(image, filter) * weights)
// by one of the three, given the other two. So the gradient of an input is the
// op for that input, with dy in the place of what this op computes.
void ConvGradient(Backward& b, ConvVariant variant) {
  const int computed = static_cast<int>(variant.wanted);
  for (int i = 0; i < b.num_inputs(); ++i) {
    if (i == computed || !b.wants(i)) continue;
    RawOp op = RelatedOp(b, FamilyOf(variant)[i]);
    for (int j = 0; j < 3; ++j) {
      if (j != i) {
        op.Input(j == computed ? b.dy() : b.input(j));
      } else if (i != static_cast<int>(Wanted::kOutput)) {
        op.Input(b.shape(i));
      }
    }
    b.set(i, op.Run());
  }
}

// `op` has its attributes. `sizes` is the input that stands for the operand
// whose gradient is wanted.
void Define(OpBuilder op, ConvVariant variant, std::string_view sizes = "") {
  const auto rule = [variant](Backward& b) { ConvGradient(b, variant); };
  if (variant.wanted == Wanted::kOutput) {
    op.Inputs({"input: T", "filter: T"})
        .Gradient({"filter for input", "input for filter", "shapes"}, rule);
  } else if (variant.wanted == Wanted::kInputGradient) {
    op.Inputs({sizes, "filter: T", "out_backprop: T"})
        .Gradient(
            {"filter for out_backprop", "out_backprop for filter", "shapes"},
            rule);
  } else {
    op.Inputs({"input: T", sizes, "out_backprop: T"})
        .Gradient(
            {"input for out_backprop", "out_backprop for input", "shapes"},
            rule);
  }
  if (sizes.find("_sizes") != std::string_view::npos) {
    op.ReadsValuesOf({sizes.substr(0, sizes.find(':'))});
  }
  op.Outputs({"output: T"})
      .Shapes([variant](ShapeContext& c) { return ConvShape(c, variant); })
      .Lower([variant](Lowering& c) { return LowerConv(c, variant); });
}

constexpr std::string_view kConvTypes = "T: {floating}";
constexpr std::string_view kInputSizes = "input_sizes: int32";
constexpr std::string_view kFilterSizes = "filter_sizes: int32";

OpBuilder WithWindow2D(OpBuilder op) {
  return op.Attrs({"padding: {'SAME', 'VALID', 'EXPLICIT'}",
                   "explicit_paddings: list(int) = []",
                   "data_format: {'NHWC', 'NCHW'} = 'NHWC'",
                   "dilations: list(int) = [1, 1, 1, 1]"});
}

// use_cudnn_on_gpu has no effect.
void AddConv2D(OpRegistry& ops) {
  const auto add = [&](std::string_view name, std::string_view summary,
                       std::string_view types) {
    return WithWindow2D(ops.Add(name, summary)
                            .Attrs({types, "strides: list(int)",
                                    "use_cudnn_on_gpu: bool = true"}));
  };
  constexpr std::string_view kTypes = "T: {floating, int32}";
  Define(add("Conv2D", "Convolves images with a filter.", kTypes),
         {2, false, Wanted::kOutput});
  Define(add("Conv2DBackpropInput", "The gradient of Conv2D's input.", kTypes),
         {2, false, Wanted::kInputGradient}, kInputSizes);
  Define(add("Conv2DBackpropFilter", "The gradient of Conv2D's filter.",
             kConvTypes),
         {2, false, Wanted::kFilterGradient}, kFilterSizes);
}

void AddDepthwise(OpRegistry& ops) {
  const auto add = [&](std::string_view name, std::string_view summary) {
    return WithWindow2D(
        ops.Add(name, summary).Attrs({kConvTypes, "strides: list(int)"}));
  };
  Define(add("DepthwiseConv2dNative",
             "Convolves each channel of images with filters of its own."),
         {2, true, Wanted::kOutput});
  Define(add("DepthwiseConv2dNativeBackpropInput",
             "The gradient of DepthwiseConv2dNative's input."),
         {2, true, Wanted::kInputGradient}, kInputSizes);
  Define(add("DepthwiseConv2dNativeBackpropFilter",
             "The gradient of DepthwiseConv2dNative's filter."),
         {2, true, Wanted::kFilterGradient}, kFilterSizes);
}

void AddConv3D(OpRegistry& ops) {
  constexpr std::string_view kStrides = "strides: list(int) >= 5";
  constexpr std::string_view kPadding = "padding: {'SAME', 'VALID'}";
  constexpr std::string_view kDilations =
      "dilations: list(int) = [1, 1, 1, 1, 1]";
  const auto add = [&](std::string_view name, std::string_view summary) {
    return ops.Add(name, summary)
        .Attrs({kConvTypes, kStrides, kPadding,
                "data_format: {'NDHWC', 'NCDHW'} = 'NDHWC'", kDilations});
  };
  Define(add("Conv3D", "Convolves volumes with a filter."),
         {3, false, Wanted::kOutput});
  Define(add("Conv3DBackpropInputV2", "The gradient of Conv3D's input.")
             .Attrs({"Tshape: {int32, int64} = int32"}),
         {3, false, Wanted::kInputGradient}, "input_sizes: Tshape");
  Define(add("Conv3DBackpropFilterV2", "The gradient of Conv3D's filter."),
         {3, false, Wanted::kFilterGradient}, kFilterSizes);

  const auto add_older = [&](std::string_view name, std::string_view summary) {
    return ops.Add(name, summary)
        .Attrs({"T: {half, float, double}", kStrides, kPadding, kDilations});
  };
  Define(add_older("Conv3DBackpropInput",
                   "Conv3DBackpropInputV2, given the input for its sizes."),
         {3, false, Wanted::kInputGradient}, "input: T");
  Define(add_older("Conv3DBackpropFilter",
                   "Conv3DBackpropFilterV2, given the filter for its sizes."),
         {3, false, Wanted::kFilterGradient}, "filter: T");
}

const OpFamily kConvOps([](OpRegistry& ops) {
  AddConv2D(ops);
  AddDepthwise(ops);
  AddConv3D(ops);
});

}  // namespace
}  // namespace unified
