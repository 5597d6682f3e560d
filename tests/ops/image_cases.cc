#include <array>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <vector>

#include "gtest/gtest.h"
#include "tests/ops/labels.h"
#include "tests/ops/op_case.h"
#include "unified_api/ops/images.h"

namespace unified {
namespace {

using In = const Tensor&;
using Resize = Tensor (*)(const Operand&, const Ints&, const ResizeOptions&);

constexpr ResizeOptions kCorners = {.align_corners = true};
constexpr ResizeOptions kCenters = {.half_pixel_centers = true};
constexpr std::array kPixelTypes = {kUInt8, kInt8, kUInt16, kInt16, kInt32,
                                    kInt64, kHalf, kFloat,  kDouble};

// One image of one channel, from its rows.
Tensor Image(const Literal& rows, DType dtype = kFloat) {
  const Tensor matrix = Constant(rows, dtype);
  return Tensor(OrThrow(matrix.array().Reinterpreted(
      dtype, {1, matrix.size(0), matrix.size(1), 1})));
}

auto To(Resize resize, int height, int width, ResizeOptions options = {}) {
  return [=](In x) { return resize(x, {height, width}, options); };
}

OP_CASE(ResizeNearestNeighbor, CopiesThePixelThatTheGridNames) {
  for (const DType dtype : kPixelTypes) {
    Given({Image({{1, 2}, {3, 4}}, dtype)}, To(ResizeNearestNeighbor, 3, 4))
        .Gives(Image({{1, 1, 2, 2}, {1, 1, 2, 2}, {3, 3, 4, 4}}, dtype));
  }
  const Tensor row = Image({{0, 1, 2, 3, 4, 5}});
  Given({row}, To(ResizeNearestNeighbor, 1, 3)).Gives(Image({{0, 2, 4}}));
  Given({row}, To(ResizeNearestNeighbor, 1, 3, kCenters))
      .Gives(Image({{1, 3, 5}}));
  Given({row}, To(ResizeNearestNeighbor, 1, 3, kCorners))
      .Gives(Image({{0, 3, 5}}));
}

OP_CASE(ResizeBilinear, InterpolatesOnEachGrid) {
  for (const DType dtype : kPixelTypes) {
    Given({Image({{0, 4}, {8, 20}}, dtype)}, To(ResizeBilinear, 3, 3, kCorners))
        .Gives(Image({{0, 2, 4}, {4, 8, 12}, {8, 14, 20}}));
  }
  const Tensor row = Image({{0, 4}}, kBFloat16);
  Given({row}, To(ResizeBilinear, 1, 4)).Gives(Image({{0, 2, 4, 4}}));
  Given({row}, To(ResizeBilinear, 1, 4, kCenters)).Gives(Image({{0, 1, 3, 4}}));
  Given({row}, To(ResizeBilinear, 1, 1, kCorners)).Gives(Image({{0}}));
  Given({Image({{INFINITY, 1}})}, To(ResizeBilinear, 1, 2))
      .Gives(Image({{INFINITY, 1}}));
}

OP_CASE(ResizeBilinear, KeepsImagesAndChannelsApartWhenItSkipsRows) {
  // Each is the mean of the middle four pixels of a ramp.
  Given({Counting({2, 6, 2, 3})}, To(ResizeBilinear, 1, 1, kCenters))
      .Gives({{{{16.5, 17.5, 18.5}}}, {{{52.5, 53.5, 54.5}}}});
}

OP_CASE(ResizeBicubic, UsesTheKernelOfItsGrid) {
  // Halfway between pixels, the weights are (-3, 19, 19, -3) / 32.
  Given({Image({{0, 32, 0}}, kUInt8)}, To(ResizeBicubic, 1, 6))
      .Gives(Image({{0, 19, 32, 19, 0, -3}}));
  // Here they are (-1, 9, 9, -1) / 16, less those beyond the edge.
  Given({Image({{0}, {17}, {0}, {0}, {16}, {0}, {0}, {34}})},
        To(ResizeBicubic, 4, 1, kCenters))
      .Within(1e-6)
      .Gives(Image({{9}, {-33.0 / 16}, {9}, {18}}));
}

OP_CASE(Resize, ChecksItsInputs) {
  const Tensor image = Image({{1}});
  for (const Resize resize :
       {ResizeNearestNeighbor, ResizeBilinear, ResizeBicubic}) {
    Given({Counting({0, 2, 2, 3}, kFloat)}, To(resize, 4, 5))
        .Gives(Counting({0, 4, 5, 3}, kFloat));
    Given({image}, To(resize, 2, 0)).Fails({"size", "holds 0"});
    Given({image}, To(resize, 2'000'000'000, 1)).Fails({"2000000000"});
    Given({image}, To(resize, 1, 1, {true, true})).Fails({"both"});
    Given({Counting({1, 2, 2})}, To(resize, 1, 1))
        .Fails({"rank 4, but has shape ["});
    Given({Counting({1, 0, 2, 1})}, To(resize, 1, 1)).Fails({"positive"});
    Given({Counting({1, 2, 2, 0})}, To(resize, 1, 1)).Fails({"channel"});
    Given({image, Constant({1, 1, 1})}, [&](In x, In size) {
      return resize(x, size, {});
    }).Fails({"size", "[3]"});
  }
}

double Dot(In a, In b) {
  const absl::Span<const float> x = a.values<float>();
  return std::inner_product(x.begin(), x.end(), b.values<float>().begin(), 0.0);
}

// A resize is linear, so its gradient is its transpose: <Rx, g> = <x, R'g>.
OP_CASE(ResizeGradients, AreTheTransposesOfTheirResizes) {
  const Tensor x = Noise({2, 5, 4, 3});
  for (const ResizeOptions options : {ResizeOptions{}, kCorners, kCenters}) {
    for (const Shape& size : {Shape{2, 7}, Shape{9, 3}}) {
      const Tensor g = Noise({2, size[0], size[1], 3}, kFloat, 1);
      const std::vector<Tensor> results =
          Given({x, g}, [&](In images, In gradient) {
            return std::vector{
                ResizeNearestNeighbor(images, size, options),
                ResizeNearestNeighborGrad(gradient, {5, 4}, options),
                ResizeBilinear(images, size, options),
                ResizeBilinearGrad(gradient, images, options),
                ResizeBicubic(images, size, options),
                ResizeBicubicGrad(gradient, images, options)};
          }).Results();
      for (int i = 0; i < 6; i += 2) {
        EXPECT_NEAR(Dot(results[i], g), Dot(x, results[i + 1]), 1e-5) << i;
      }
    }
  }
}

OP_CASE(ResizeGradients, TakeOtherDTypesAndEmptyGradients) {
  const auto bilinear = [](In g, In x) { return ResizeBilinearGrad(g, x); };
  for (const DType dtype : {kHalf, kBFloat16, kDouble}) {
    Given({Image({{1, 2, 4, 8}}), Image({{0, 0}}, dtype)}, bilinear)
        .Gives(Image({{2, 13}}, dtype));
  }
  Given({Image({{1}}), Counting({1, 0, 1, 1}, kFloat)}, bilinear)
      .Fails({"original_image"});
  for (const DType dtype : {kUInt8, kInt32, kHalf}) {
    Given({Image({{1, 2, 4, 8}}, dtype)}, To(ResizeNearestNeighborGrad, 1, 2))
        .Gives(Image({{3, 12}}, dtype));
  }
  Given({Counting({1, 0, 2, 1}, kFloat)}, To(ResizeNearestNeighborGrad, 1, 2))
      .Gives(Image({{0, 0}}));
}

auto Crops(int height, int width, CropOptions options = {}) {
  return [=](In images, In boxes, In owners) {
    return CropAndResize(images, boxes, owners, {height, width}, options);
  };
}

OP_CASE(CropAndResize, SamplesEachBoxInItsImage) {
  const Tensor boxes = Constant({{0, 0, 1, 0.5}, {1, 1, 0, 0}});
  for (const DType dtype : kPixelTypes) {
    Given({Counting({2, 2, 2, 2}, dtype), boxes, Constant({1, 0})}, Crops(2, 2))
        .Gives({{{{8, 9}, {9, 10}}, {{12, 13}, {13, 14}}},
                {{{6, 7}, {4, 5}}, {{2, 3}, {0, 1}}}},
               kFloat);
  }
  const Tensor image = Image({{0, 4}, {8, 12}});
  const Tensor first = Constant({0});
  Given({image, Constant({{0, 0, 1, 0.5}}), first}, Crops(1, 1))
      .Gives(Image({{5}}));
  Given({image, Constant({{0, 0, 1, 0.5}}), first},
        Crops(1, 3, {.nearest = true}))
      .Gives(Image({{8, 8, 12}}));
  Given({image, Constant({{-1, 0, 1, 2.0}}), first},
        Crops(2, 3, {.extrapolation_value = -1}))
      .Gives(Image({{-1, -1, -1}, {8, 12, -1}}));
  Given({image, Constant({{0, -3e38, 0, 3e38}}), first}, Crops(1, 2))
      .Gives(Image({{0, 0}}));
}

OP_CASE(CropAndResize, ChecksItsBoxes) {
  const Tensor image = Image({{1}});
  const Tensor box = Constant({{0, 0, 1, 1}}, kFloat);
  Given({image, Counting({0, 4}, kFloat), Counting({0})}, Crops(2, 3))
      .Gives(Counting({0, 2, 3, 1}, kFloat));
  Given({image, box, Constant({1})}, Crops(1, 1))
      .Fails({"holds 1", "[0, 1)"}, absl::StatusCode::kOutOfRange);
  Given({image, box, Constant({-1})}, Crops(1, 1))
      .Fails({"holds -1"}, absl::StatusCode::kOutOfRange);
  Given({image, box, Constant({0, 0})}, Crops(1, 1)).Fails({"[1,4]", "[2]"});
  Given({image, box, Constant({0})}, Crops(1, -1)).Fails({"crop_size", "-1"});
  Given({image, Constant({{0, NAN, 1, 1}}), Constant({0})}, Crops(1, 1))
      .Fails({"box 0", "nan"});
}

auto Patches(const Spatial& size, const PatchOptions& options = {}) {
  return [=](In x) { return ExtractImagePatches(x, size, options); };
}

OP_CASE(ExtractImagePatches, FlattensEachWindow) {
  for (const DType dtype : kEveryDType) {
    if (dtype == kString) continue;
    Given({Labels({{{{1}, {2}, {3}}, {{4}, {5}, {6}}}}, dtype)},
          Patches(2, {.strides = 2, .padding = kSame}))
        .Gives(Labels({{{{1, 2, 4, 5}, {3, 0, 6, 0}}}}, dtype));
  }
  Given({Counting({1, 2, 3, 2})}, Patches({1, 2}, {.dilations = 2}))
      .Gives({{{{0, 1, 4, 5}}, {{6, 7, 10, 11}}}});
  Given({Image({{1, 2}})},
        Patches({1, 3}, {.padding = kSame, .dilations = int64_t{1} << 50}))
      .Gives({{{{0, 1, 0}, {0, 2, 0}}}}, kFloat);
}

OP_CASE(ExtractImagePatches, ChecksItsWindows) {
  const Tensor image = Counting({1, 2, 2, 1});
  Given({image}, Patches(3)).Gives(Counting({1, 0, 0, 9}));
  Given({image}, Patches(5)).Fails({"spans 5"});
  Given({image}, Patches(0)).Fails({"ksizes"});
  Given({image}, Patches(int64_t{1} << 40, {.padding = kSame}))
      .Fails({"too many"});
}

// With box 0, box 1 has an overlap of 1/2 and box 2, whose corners are swapped,
// one of 1. Box 3 has no area, and box 4 lies apart.
std::vector<Tensor> Boxes(DType dtype = kFloat) {
  return {Constant({{0, 0, 2, 2},
                    {0, 0, 2, 1},
                    {2, 2, 0, 0},
                    {1, 1, 1, 1},
                    {5, 5, 6, 6}},
                   dtype),
          Constant({8, 6, 4, 4, -1}, dtype)};
}

auto Best(int most, const SuppressionOptions& options = {}) {
  return [=](In boxes, In scores) {
    const auto [indices, chosen, count] =
        NonMaxSuppression(boxes, scores, most, options);
    return std::vector{indices, chosen, count};
  };
}

OP_CASE(NonMaxSuppression, DropsWhatOverlapsABetterBox) {
  for (const DType dtype : {kHalf, kFloat}) {
    Given(Boxes(dtype), Best(9))
        .GivesAll({Constant({0, 1, 3, 4}), Constant({8, 6, 4, -1}, dtype),
                   Constant(4)});
    Given(Boxes(dtype),
          Best(3, {.iou_threshold = 0.4, .score_threshold = -1, .pad = true}))
        .GivesAll(
            {Constant({0, 3, 0}), Constant({8, 4, 0}, dtype), Constant(2)});
  }
  Given(Boxes(), Best(3, {.iou_threshold = 1}))
      .GivesAll(
          {Constant({0, 1, 2}), Constant({8, 6, 4}, kFloat), Constant(3)});
  Given({Counting({0, 4}, kFloat), Counting({0}, kFloat)}, Best(2))
      .GivesAll({Counting({0}), Counting({0}, kFloat), Constant(0)});
}

OP_CASE(NonMaxSuppression, LowersScoresIfItIsSoft) {
  Given(Boxes(), Best(9, {.score_threshold = 0, .soft_sigma = 0.25}))
      .Within(1e-6)
      .GivesAll({Constant({0, 3, 1, 2}),
                 Constant({8, 4, 6 * std::exp(-0.5), 4 * std::exp(-2.5)}),
                 Constant(4)});
}

OP_CASE(NonMaxSuppression, HasOlderVersions) {
  const auto version = [](const char* type,
                          const std::vector<double>& thresholds,
                          const AttrMap& attrs = {}) {
    return [=](In boxes, In scores) {
      RawOp op(type);
      op.Inputs(boxes, scores).Input(4);
      for (const double threshold : thresholds) op.Input(threshold);
      for (const auto& [name, value] : attrs) op.Attr(name, value);
      return op.RunAll();
    };
  };
  Given(Boxes(), version("NonMaxSuppression", {}, {{"iou_threshold", 0.25}}))
      .Gives({0, 3, 4});
  Given(Boxes(kHalf), version("NonMaxSuppressionV2", {0.25})).Gives({0, 3, 4});
  Given(Boxes(), version("NonMaxSuppressionV3", {0.5, 4})).Gives({0, 1});
  Given(Boxes(), version("NonMaxSuppressionV4", {0.5, 0},
                         {{"pad_to_max_output_size", true}}))
      .GivesAll({Constant({0, 1, 3, 0}), Constant(3)});
}

OP_CASE(NonMaxSuppression, ChecksItsInputs) {
  Given(Boxes(), Best(-1)).Fails({"max_output_size", "-1"});
  Given(Boxes(), Best(1, {.iou_threshold = 1.5})).Fails({"1.5"});
  Given(Boxes(), Best(1, {.iou_threshold = NAN})).Fails({"iou_threshold"});
  Given(Boxes(), Best(1, {.soft_sigma = -2})).Fails({"-2"});
  Given(Boxes(), Best(1, {.score_threshold = Counting({0}, kFloat)}))
      .Fails({"score_threshold", "scalar"});
  Given({Counting({2, 3}, kFloat), Counting({2}, kFloat)}, Best(1))
      .Fails({"[2,3]"});
}

}  // namespace
}  // namespace unified
