// The ops that frozen vision and detection models hold.

#include <cstdint>
#include <string>
#include <vector>

#include "tests/ops/named_op.h"

namespace unified {
namespace {

using Names = std::vector<std::string>;
using Integers = std::vector<int64_t>;

// One image of one channel.
Tensor Picture(const Literal& rows, DType dtype = kFloat) {
  const Array pixels = OrThrow(rows.ToArray(dtype));
  return Tensor(OrThrow(pixels.Reinterpreted(
      dtype, {1, pixels.shape()[0], pixels.shape()[1], 1})));
}

AttrMap Sliding(AttrMap attrs, const char* padding = "VALID") {
  attrs.Set("strides", Integers{1, 1, 1, 1});
  attrs.Set("padding", padding);
  return attrs;
}

OP_CASE(FusedPadConv2D, MirrorsAndThenConvolves) {
  const Tensor paddings = Constant({{0, 0}, {0, 0}, {1, 0}, {0, 0}});
  const Tensor filter = Floats({{{{10}}, {{1}}}});
  Given({Picture({{1, 2}}), paddings, filter},
        NamedOp{"FusedPadConv2D", Sliding({{"mode", "REFLECT"}})})
      .Gives(Picture({{21, 12}}));
  Given(
      {Picture({{1, 3}}), Constant({1, 3}), paddings, filter},
      NamedOp{"FusedResizeAndPadConv2D",
              Sliding({{"mode", "SYMMETRIC"}, {"resize_align_corners", true}})})
      .Gives(Picture({{11, 12, 23}}));
}

OP_CASE(FusedOps, ApplyTheirEpilogues) {
  const auto product = [](const Names& ops) {
    return NamedOp{"_FusedMatMul",
                   {{"fused_ops", ops}, {"leakyrelu_alpha", 0.5}}};
  };
  const std::vector<Tensor> layer = {Floats({{1, 2}}), Floats({{1, 0}, {0, 4}}),
                                     Floats({-3, 0})};
  Given(layer, product({"BiasAdd", "Relu6"})).Gives(Floats({{0, 6}}));
  Given(layer, product({"BiasAdd", "LeakyRelu"})).Gives(Floats({{-1, 8}}));
  Given(layer, product({"Relu"})).Fails({"take 2 inputs", "has 3"});
  Given(layer, product({"BiasAdd", "Shrink"}))
      .Fails({"'Shrink'", "Relu6"}, absl::StatusCode::kUnimplemented);

  const Tensor x = Picture({{1, -2}});
  Given({x, Picture({{2}}), Floats({3}), Floats({1}), Floats({2}), Floats({3})},
        NamedOp{"_FusedConv2D", Sliding({{"fused_ops", Names{"FusedBatchNorm"}},
                                         {"epsilon", 1.0},
                                         {"num_args", 4},
                                         {"num_host_args", 0}})})
      .Within(1e-6)
      .Gives(Picture({{1, -8}}));
  Given({x, Picture({{2}}), Floats({1})},
        NamedOp{"_FusedDepthwiseConv2dNative",
                Sliding({{"fused_ops", Names{"BiasAdd", "Relu"}}})})
      .Gives(Picture({{3, 0}}));
}

OP_CASE(BatchNormWithGlobalNormalization, ScalesOnlyIfAsked) {
  for (const bool scales : {false, true}) {
    Given({Picture({{1, 5}}), Floats({1}), Floats({3}), Floats({10}),
           Floats({3})},
          NamedOp{"BatchNormWithGlobalNormalization",
                  {{"variance_epsilon", 1.0},
                   {"scale_after_normalization", scales}}})
        .Within(1e-6)
        .Gives(Picture({{10, scales ? 16 : 12}}));
  }
}

OP_CASE(Colors, ConvertBothWays) {
  const Tensor rgb =
      Floats({{1, 0, 0}, {0.25, 0.5, 0.5}, {1, 0, 1}, {0.5, 0.5, 0.5}});
  const Tensor hsv =
      Floats({{0, 1, 1}, {0.5, 0.5, 0.5}, {5.0 / 6, 1, 1}, {0, 0, 0.5}});
  Given({rgb}, NamedOp{"RGBToHSV"}).Within(1e-6, 1e-6).Gives(hsv);
  Given({hsv}, NamedOp{"HSVToRGB"}).Within(1e-6, 1e-6).Gives(rgb);
  Given({Floats({1, 2})}, NamedOp{"RGBToHSV"}).Fails({"must have shape [3]"});
  Given({Picture({{1, 3}}), Floats(3)}, NamedOp{"AdjustContrastv2"})
      .Gives(Picture({{-1, 5}}));
}

OP_CASE(ImageProjectiveTransform, FillsWhatLiesBeyond) {
  const auto shift = [](double by) -> std::vector<Tensor> {
    return {Picture({{10, 20, 30}}), Floats({{1, 0, by, 0, 1, 0, 0, 0}}),
            Constant({1, 3})};
  };
  const auto nearest = [](const char* mode) {
    return NamedOp{"ImageProjectiveTransformV2",
                   {{"interpolation", "NEAREST"}, {"fill_mode", mode}}};
  };
  Given(shift(-2), nearest("CONSTANT")).Gives(Picture({{0, 0, 10}}));
  Given(shift(-2), nearest("NEAREST")).Gives(Picture({{10, 10, 10}}));
  Given(shift(-2), nearest("REFLECT")).Gives(Picture({{20, 10, 10}}));
  Given(shift(1), nearest("WRAP")).Gives(Picture({{20, 30, 10}}));
  Given(shift(1), nearest("TILE")).Fails({"fill_mode", "'TILE'"});
  std::vector<Tensor> inputs = shift(0.5);
  inputs.push_back(Floats(50));
  Given(inputs,
        NamedOp{"ImageProjectiveTransformV3", {{"interpolation", "BILINEAR"}}})
      .Gives(Picture({{15, 25, 40}}));
}

OP_CASE(ResizeArea, WeighsPixelsByHowMuchIsCovered) {
  Given({Picture({{3, 6, 12}}, kUInt8), Constant({1, 2})},
        NamedOp{"ResizeArea"})
      .Within(1e-6)
      .Gives(Picture({{4, 10}}));
}

OP_CASE(Dilation2D, LeavesOutThePadding) {
  Given(
      {Picture({{-5, -1, -9}}, kInt32), Constant({{{0}, {2}}})},
      NamedOp{"Dilation2D", Sliding({{"rates", Integers{1, 1, 1, 1}}}, "SAME")})
      .Gives(Picture({{1, -1, -9}}, kInt32));
}

OP_CASE(MaxPoolWithArgmax, NumbersTheElements) {
  AttrMap attrs = Sliding({{"ksize", Integers{1, 1, 2, 1}}});
  Given({Noise({1, 2, 3, 2}, kDouble)},
        NamedOp{"MaxPoolWithArgmax", attrs, {0}})
      .HasGradients();
  attrs.Set("include_batch_in_index", true);
  Given({Floats({{{{1, 4}, {2, 3}}}, {{{7, 5}, {6, 8}}}})},
        NamedOp{"MaxPoolWithArgmax", attrs})
      .GivesAll({Floats({{{{2, 4}}}, {{{7, 8}}}}),
                 Constant({{{{2, 1}}}, {{{4, 7}}}}, kInt64)});
}

OP_CASE(CombinedNonMaxSuppression, SuppressesWithinEachClass) {
  const Tensor boxes = Floats({{{{0, 0, 1, 2}}, {{0, 0, 1, 1.75}}}});
  const Tensor scores = Floats({{{0.5, 0.125}, {0.25, 0.75}}});
  Given({boxes, scores, Constant(2), Constant(3), Floats(0.5), Floats(0)},
        NamedOp{"CombinedNonMaxSuppression"})
      .GivesAll({Floats({{{0, 0, 1, 1}, {0, 0, 1, 1}, {0, 0, 0, 0}}}),
                 Floats({{0.75, 0.5, 0}}), Floats({{1, 0, 0}}), Constant({2})});
  Given({boxes, scores, Constant(2), Constant(3), Floats(2), Floats(0)},
        NamedOp{"CombinedNonMaxSuppression"})
      .Fails({"iou_threshold must be in [0, 1]"});
}

OP_CASE(BatchMatMulV3, SumsInTheResultsDType) {
  Given({Constant({{100, -100}}, kInt8), Constant({{200}, {1}}, kUInt8)},
        NamedOp{"BatchMatMulV3", {{"Tout", kInt32}}})
      .Gives(Constant({{19900}}));
}

}  // namespace
}  // namespace unified
