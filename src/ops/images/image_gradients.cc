#include "ops/images/image_gradients.h"

#include <array>
#include <string>
#include <vector>

#include "ops/related_op.h"
#include "unified_api/autodiff.h"
#include "unified_api/ops/cast.h"
#include "unified_api/ops/diagonals.h"
#include "unified_api/ops/filling.h"
#include "unified_api/ops/gathering.h"
#include "unified_api/ops/operators.h"
#include "unified_api/ops/reduction.h"
#include "unified_api/ops/rounding.h"
#include "unified_api/ops/segments.h"
#include "unified_api/ops/shaping.h"
#include "unified_api/ops/slicing.h"

namespace unified {
namespace {

// Where the crops' pixels lie along one axis of the image. All broadcast to
// [boxes, height, width].
struct CropSamples {
  Tensor is_inside;
  // The pixels on either side, and how much each counts.
  std::array<Tensor, 2> pixels;
  std::array<Tensor, 2> weights;
  // How far a sample moves with each of the box's two edges.
  std::array<Tensor, 2> levers;
};

// `axis` is 0 for the height. The positions are rounded as the op rounds them,
// since that decides which are inside.
CropSamples SampleAlong(const Backward& b, const Tensor& size, int axis) {
  const Tensor from = b.input(1)[{kAll, axis, kNewAxis, kNewAxis}];
  const Tensor to = b.input(1)[{kAll, axis + 2, kNewAxis, kNewAxis}];
  const Tensor last = Cast(size - 1, kFloat);
  const Tensor count = b.input(3)[axis];
  const Tensor is_single = count == 1;
  const Tensor gaps = Cast(Maximum(count - 1, 1), kFloat);
  const Tensor steps = ExpandDims(Cast(Range(count), kFloat), 1 - axis);
  const Tensor middle = (from + to) * 0.5F * last;
  const Tensor offset = steps * ((to - from) * last / gaps);
  const Tensor position = Select(is_single, middle, (from * last) + offset);

  const Tensor is_past_start = position >= 0;
  const Tensor is_inside = is_past_start & (position <= last);
  const Tensor inside = Select(is_inside, position, 0);
  const Tensor low = Floor(inside);
  const Tensor fraction = inside - low;
  const Tensor lever = Select(is_single, 0.5F, steps / gaps) * last;
  return {is_inside,
          {Cast(low, kInt32), Cast(Ceil(inside), kInt32)},
          {1 - fraction, fraction},
          {last - lever, lever}};
}

// The gradients of one CropAndResize. Pixels are numbered through all images.
class CropGradients {
 public:
  explicit CropGradients(const Backward& b)
      : b_(b),
        sizes_(Unstack(b.shape(0), 0, 4)),
        num_pixels_(sizes_[0] * sizes_[1] * sizes_[2]),
        first_rows_(Reshape(b.input(2) * sizes_[1], {-1, 1, 1})),
        y_(SampleAlong(b, sizes_[1], 0)),
        x_(SampleAlong(b, sizes_[2], 1)) {
    const Tensor is_inside = ExpandDims(y_.is_inside & x_.is_inside, 3);
    dy_ = Select(is_inside, b.dy(), 0);
  }

  Tensor OfImage() const {
    std::vector<Tensor> pixels;
    std::vector<Tensor> shares;
    if (b_.attr<std::string>("method") == "nearest") {
      const auto nearest = [](const CropSamples& s) {
        return Select(s.weights[1] < 0.5F, s.pixels[0], s.pixels[1]);
      };
      const Tensor row = nearest(y_);
      pixels = {Pixel(row, nearest(x_))};
      shares = {dy_};
    } else {
      for (const int i : {0, 1}) {
        for (const int j : {0, 1}) {
          pixels.push_back(Pixel(y_.pixels[i], x_.pixels[j]));
          shares.push_back(dy_ * ExpandDims(y_.weights[i] * x_.weights[j], 3));
        }
      }
    }
    const Tensor ids = Concat(pixels);
    const Tensor sums = UnsortedSegmentSum(Concat(shares), ids, num_pixels_);
    const Tensor gradient = Cast(sums, b_.dtype());
    return Reshape(gradient, b_.shape(0));
  }

  Tensor OfBoxes() const {
    const Tensor image = Reshape(b_.input(0), {num_pixels_, sizes_[3]});
    std::array<std::array<Tensor, 2>, 2> corners;
    for (const int i : {0, 1}) {
      for (const int j : {0, 1}) {
        corners[i][j] =
            Cast(Gather(image, Pixel(y_.pixels[i], x_.pixels[j])), kFloat);
      }
    }
    const auto rise = [&](const Tensor& low, const Tensor& high) {
      return Sum((high - low) * dy_, 3);
    };
    Tensor down = rise(corners[0][0], corners[1][0]) * x_.weights[0];
    down += rise(corners[0][1], corners[1][1]) * x_.weights[1];
    Tensor across = rise(corners[0][0], corners[0][1]) * y_.weights[0];
    across += rise(corners[1][0], corners[1][1]) * y_.weights[1];
    std::vector<Tensor> edges;
    for (const int edge : {0, 1}) {
      edges.push_back(Sum(down * y_.levers[edge], {1, 2}));
      edges.push_back(Sum(across * x_.levers[edge], {1, 2}));
    }
    return Stack(edges, 1);
  }

 private:
  Tensor Pixel(const Tensor& row, const Tensor& column) const {
    return ((first_rows_ + row) * sizes_[2]) + column;
  }

  const Backward& b_;
  std::vector<Tensor> sizes_;
  Tensor num_pixels_;
  Tensor first_rows_;
  CropSamples y_;
  CropSamples x_;
  // Zero where a crop lies outside its image.
  Tensor dy_;
};

// For each box, the sum of the squares of its intersections over unions with
// those before it.
Tensor SquaredOverlaps(const Tensor& boxes) {
  const Tensor corner = boxes[{kAll, Slice(0, 2)}];
  const Tensor opposite = boxes[{kAll, Slice(2, 4)}];
  const Tensor low = Minimum(corner, opposite);
  const Tensor high = Maximum(corner, opposite);
  const auto area = [](const Tensor& sides) {
    const Tensor height = sides[{kEllipsis, 0}];
    return height * sides[{kEllipsis, 1}];
  };
  const Tensor start = Maximum(ExpandDims(low, 1), low);
  const Tensor shared =
      area(Maximum(Minimum(ExpandDims(high, 1), high) - start, 0));
  const Tensor own = area(high - low);
  const Tensor both = ExpandDims(own, 1) + own - shared;
  const Tensor squares = Square(shared / Select(both > 0, both, 1));
  return Sum(squares - MatrixBandPart(squares, 0, -1), 1);
}

}  // namespace

void CropAndResizeRule(Backward& b) {
  const CropGradients gradients(b);
  b.Give(0, [&] { return gradients.OfImage(); });
  b.Give(1, [&] { return gradients.OfBoxes(); });
}

// The patches of an image of the pixels' numbers say where each tap was read.
void ExtractImagePatchesRule(Backward& b) {
  const Tensor shape = b.shape(0);
  const std::vector<Tensor> sizes = Unstack(shape, 0, 4);
  const Tensor num_pixels = sizes[1] * sizes[2];
  // They count from 1, so that the padding's zeros become -1, and are left out.
  const Tensor numbers =
      Reshape(Range(num_pixels) + 1, {1, sizes[1], sizes[2], 1});
  const Tensor pixels = Reshape(
      RelatedOp(b, "ExtractImagePatches").Input(numbers).Run() - 1, {-1});
  const Tensor num_taps = Size(pixels);
  const Tensor taps = Reshape(b.dy(), {sizes[0], num_taps, sizes[3]});
  const Tensor sums =
      UnsortedSegmentSum(Transpose(taps, {1, 0, 2}), pixels, num_pixels);
  b.set(0, Reshape(Transpose(sums, {1, 0, 2}), shape));
}

// Given the choice of boxes, their scores are a formula.
void SuppressionRule(Backward& b) {
  constexpr std::array kInputs = {0, 1, 5};
  const Index chosen = Slice(0, b.output(2));
  const Tensor indices = b.output(0)[chosen];
  const auto scores = [&](const std::vector<Tensor>& inputs) {
    const Tensor overlaps =
        SquaredOverlaps(Gather(Cast(inputs[0], kFloat), indices));
    const Tensor sigma = Cast(inputs[2], kFloat);
    const Tensor is_soft = sigma > 0;
    const Tensor exponent = overlaps * -0.5F;
    const Tensor decay =
        Exp(Select(is_soft, exponent / Select(is_soft, sigma, 1), 0));
    return Gather(Cast(inputs[1], kFloat), indices) * decay;
  };
  const Tensor dy = Cast(b.dy(1)[chosen], kFloat);
  const std::vector<Gradient> gradients =
      Vjp(scores, std::vector{b.input(0), b.input(1), b.input(5)}).second(dy);
  for (size_t i = 0; i < kInputs.size(); ++i) {
    b.Give(kInputs[i], [&] { return gradients[i]; });
  }
}

}  // namespace unified
