// The gradients of the ops on images and boxes.

#include <cstdint>
#include <vector>

#include "tests/ops/op_case.h"
#include "unified_api/autodiff.h"
#include "unified_api/ops/images.h"

namespace unified {
namespace {

using Tensors = std::vector<Tensor>;

constexpr GradientCheckOptions kFewPixels = {.order = 2, .max_elements = 12};

OP_CASE(Resize, AndItsGradientOpsHaveGradients) {
  for (const ResizeOptions options :
       {ResizeOptions{}, ResizeOptions{.align_corners = true},
        ResizeOptions{.half_pixel_centers = true}}) {
    const auto model = [&](const Tensor& x, const Tensor& dy) -> Tensors {
      return {ResizeNearestNeighbor(x, {5, 2}, options),
              ResizeBilinear(x, {5, 2}, options),
              ResizeBicubic(x, {5, 2}, options),
              ResizeNearestNeighborGrad(dy, {3, 4}, options),
              ResizeBilinearGrad(dy, x, options),
              ResizeBicubicGrad(dy, x, options)};
    };
    Given({Noise({1, 3, 4, 2}), Noise({1, 2, 5, 2}, kFloat, 1)}, model)
        .HasGradients({.max_elements = 12});
  }
}

OP_CASE(Resize, GivesAGradientOfTheImagesDtype) {
  for (const DType dtype : {kHalf, kDouble}) {
    for (const auto resize :
         {ResizeNearestNeighbor, ResizeBilinear, ResizeBicubic}) {
      const auto enlarge = [&](const Tensor& x) {
        return resize(x, {2, 2}, {});
      };
      Given({Noise({1, 1, 1, 1}, dtype)}, [&](const Tensor& x) {
        return Grad(enlarge)(x).Dense();
      }).Gives({{{{4}}}}, dtype);
    }
  }
}

OP_CASE(CropAndResize, HasGradients) {
  const Tensor images = Noise({2, 3, 4, 2});
  // The second is flipped, and reaches beyond the image.
  const Tensor boxes = Constant({{0.1, 0.2, 0.7, 0.9}, {1.3, 0.8, 0.2, 0.1}});
  for (const Tensor& size : {Constant({3, 2}), Constant({1, 1})}) {
    Given({images, boxes, size}, [](const Tensor& x, const Tensor& where,
                                    const Tensor& to) {
      return CropAndResize(x, where, {1, 0}, to, {.extrapolation_value = 2});
    }).HasGradients(kFewPixels);
  }
  Given({images}, [&](const Tensor& x) {
    return CropAndResize(x, boxes, {1, 1}, {3, 2}, {.nearest = true});
  }).HasGradients(kFewPixels);
}

OP_CASE(CropAndResize, GivesBoxesTheSlopeOfIntegerImages) {
  const Tensor image = Constant({{{{0}, {1}}, {{4}, {5}}}}, kUInt8);
  for (const bool nearest : {false, true}) {
    const auto crop = [&](const Tensor& box) {
      return CropAndResize(image, box, {0}, {1, 1}, {.nearest = nearest});
    };
    Given({Constant({{0, 0, 1, 1}}, kFloat)}, [&](const Tensor& box) {
      return Grad(crop)(box).Dense();
    }).Gives({{2.0, 0.5, 2.0, 0.5}});
  }
}

OP_CASE(CropAndResize, OfNoBoxesHasAGradientOfZeros) {
  Given({Noise({1, 2, 2, 1}), Noise({0, 4})}, [](const Tensor& x,
                                                 const Tensor& boxes) {
    return CropAndResize(x, boxes, Counting({0}), {2, 2});
  }).HasGradients();
}

OP_CASE(ExtractImagePatches, HasGradients) {
  const auto check = [](const Shape& shape, const PatchOptions& options) {
    Given({Noise(shape, kDouble)}, [&](const Tensor& x) {
      return ExtractImagePatches(x, {2, 3}, options);
    }).HasGradients(kFewPixels);
  };
  check({2, 3, 4, 2}, {});
  check({1, 4, 3, 2},
        {.strides = {2, 1}, .padding = kSame, .dilations = {1, 2}});
  check({0, 3, 3, 1}, {});
}

OP_CASE(NonMaxSuppression, ScoresHaveGradients) {
  const Tensor boxes = Constant({{0.0, 0.0, 1.0, 1.0},
                                 {1.2, 0.1, 0.2, 1.1},
                                 {0.5, 0.6, 1.6, 1.5},
                                 {3.0, 3.0, 4.0, 4.0}});
  const Tensor scores = Constant({0.9, 0.7, 1.5, 0.1});
  Given({boxes, scores, Constant(0.5)}, [](const Tensor& where, const Tensor& x,
                                           const Tensor& sigma) {
    return NonMaxSuppression(where, x, 3, {.soft_sigma = sigma}).scores;
  }).HasGradients();
  const auto hard = [&](const Tensor& x) {
    return NonMaxSuppression(boxes, x, 5, {.pad = true}).scores;
  };
  Given({scores}, [&](const Tensor& x) {
    return Grad(hard)(x).Dense();
  }).Gives({1, 0, 1, 1}, kFloat);
}

}  // namespace
}  // namespace unified
