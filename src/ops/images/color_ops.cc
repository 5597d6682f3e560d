// Ops that change the channels of each pixel, which come last.

#include <array>
#include <cstdint>
#include <string_view>

#include "core/op_record.h"
#include "core/status.h"
#include "ops/expected_shape.h"
#include "ops/formula.h"
#include "ops/images/image_helpers.h"
#include "ops/int_inputs.h"
#include "ops/lowering_parts.h"
#include "ops/shape_rules.h"

namespace unified {
namespace {

absl::Status ThreeChannelShapes(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckRankAtLeast(c, 0, 1, "images"));
  if (!c.shape(0).has_rank()) return absl::OkStatus();
  Dims dims = c.shape(0).dims();
  dims.back() = 3;
  UNIFIED_ASSIGN_OR_RETURN(const Shape shape,
                           ExpectShape(c, 0, "images", Shape(dims)));
  c.set_output(0, shape);
  return absl::OkStatus();
}

using Colors = std::array<Formula, 3>;

Colors RgbToHsv(const Colors& rgb) {
  const auto& [r, g, b] = rgb;
  const Formula zero = r.Number(0);
  const Formula value = r.Map(MapOp::kMaximum, g).Map(MapOp::kMaximum, b);
  const Formula chroma =
      value - r.Map(MapOp::kMinimum, g).Map(MapOp::kMinimum, b);
  const Formula scale = chroma.Map(MapOp::kReciprocal) * (1.0 / 6);
  const Formula turn =
      Choose(r.Map(MapOp::kEqual, value), scale * (g - b),
             Choose(g.Map(MapOp::kEqual, value), (scale * (b - r)) + (2.0 / 6),
                    (scale * (r - g)) + (4.0 / 6)));
  return {Choose(chroma > 0, Choose(turn < 0, turn + 1, turn), zero),
          Choose(value > 0, chroma / value, zero), value};
}

Colors HsvToRgb(const Colors& hsv) {
  const Formula sixths = hsv[0] * 6;
  const auto distance = [&](int peak) {
    return (sixths - peak).Map(MapOp::kAbs);
  };
  const auto channel = [&](const Formula& pure) {
    const Formula clipped =
        pure.Map(MapOp::kMaximum, 0).Map(MapOp::kMinimum, 1);
    return ((1 - hsv[1]) + (hsv[1] * clipped)) * hsv[2];
  };
  return {channel(distance(3) - 1), channel(2 - distance(2)),
          channel(2 - distance(4))};
}

LoweringRule PerPixel(Colors (*convert)(const Colors&)) {
  return [convert](Lowering& c) {
    const View images = WidenedInput(c, 0).view();
    // Whole planes give the maps long rows.
    const View planes =
        TransposeMatrices(c.Reshape(images, {images.num_elements() / 3, 3}));
    const auto plane = [&](int i) {
      return Formula(c, SliceAxis(planes, 0, i, 1));
    };
    const auto [x, y, z] = convert({plane(0), plane(1), plane(2)});
    const View result = c.Concat({x.view(), y.view(), z.view()}, 0);
    return c.Return(c.Reshape(
        TransposeMatrices(c.Cast(result, c.output_dtype())), images.dims));
  };
}

absl::Status ContrastShapes(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckRankAtLeast(c, 0, 3, "images"));
  c.set_output(0, c.shape(0));
  return CheckScalar(c, 1, "contrast_factor");
}

absl::Status LowerContrast(Lowering& c) {
  const Formula x = WidenedInput(c, 0);
  const int rows = x.view().rank() - 3;
  const Dims& dims = x.view().dims;
  const Formula mean =
      Formula(c, c.Reduce(ReduceOp::kSum, x.view(), {rows, rows + 1})) /
      static_cast<double>(dims[rows] * dims[rows + 1]);
  return c.Return(
      (((x - mean) * WidenedInput(c, 1)) + mean).Cast(c.output_dtype()).view());
}

absl::Status GlobalNormShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const Dims images, ImageDims(c, 0, "t"));
  int input = 1;
  for (const char* name : {"m", "v", "beta", "gamma"}) {
    UNIFIED_RETURN_IF_ERROR(
        ExpectShape(c, input++, name, {images[3]}).status());
  }
  c.set_output(0, Shape(images));
  return absl::OkStatus();
}

absl::Status LowerGlobalNorm(Lowering& c) {
  Formula gain = (WidenedInput(c, 2) + c.attr<float>("variance_epsilon"))
                     .Map(MapOp::kRsqrt);
  if (c.attr<bool>("scale_after_normalization"))
    gain = gain * WidenedInput(c, 4);
  const Formula y =
      ((WidenedInput(c, 0) - WidenedInput(c, 1)) * gain) + WidenedInput(c, 3);
  return c.Return(y.Cast(c.output_dtype()).view());
}

const OpFamily kColorOps([](OpRegistry& ops) {
  const auto add = [&](std::string_view name, std::string_view summary) {
    return ops.Add(name, summary)
        .Attrs({"T: {floating} = float"})
        .Inputs({"images: T"})
        .Outputs({"output: T"})
        .Shapes(ThreeChannelShapes);
  };
  add("RGBToHSV", "Hue, saturation and value from red, green and blue.")
      .Lower(PerPixel(RgbToHsv));
  add("HSVToRGB", "Red, green and blue from hue, saturation and value.")
      .Lower(PerPixel(HsvToRgb));
  ops.Add("AdjustContrastv2",
          "Scales each pixel's distance from the mean of its image.")
      .Attrs({"T: {half, float} = float"})
      .Inputs({"images: T", "contrast_factor: float"})
      .Outputs({"output: T"})
      .Shapes(ContrastShapes)
      .Lower(UnlessEmpty(LowerContrast));
  ops.Add("BatchNormWithGlobalNormalization",
          "Normalises each channel with a given mean and variance.")
      .Attrs({"T: {floating}", "variance_epsilon: float",
              "scale_after_normalization: bool"})
      .Inputs({"t: T", "m: T", "v: T", "beta: T", "gamma: T"})
      .Outputs({"result: T"})
      .Shapes(GlobalNormShapes)
      .Lower(LowerGlobalNorm);
});

}  // namespace
}  // namespace unified
