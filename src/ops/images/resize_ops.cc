// Resizing images, one axis at a time: tables say which old pixels each new one
// is made of. The arithmetic is TensorFlow's, in its order, because a picture
// that is cast back to bytes shows the last bit.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "core/op_record.h"
#include "core/program/indexing.h"
#include "core/status.h"
#include "expr/backward.h"
#include "ops/accumulation.h"
#include "ops/images/image_helpers.h"
#include "ops/int_inputs.h"
#include "ops/lowering_parts.h"
#include "ops/related_op.h"
#include "ops/working_memory.h"
#include "unified_api/ops/cast.h"
#include "unified_api/ops/slicing.h"

namespace unified {
namespace {

// Where the new pixels along one axis lie among the old ones.
class Grid {
 public:
  Grid(const OpContext& op, int64_t old_size, int64_t new_size)
      : old_size_(old_size),
        new_size_(new_size),
        align_corners_(op.attr<bool>("align_corners")),
        half_pixel_(op.attr<bool>("half_pixel_centers")) {
    const int ends = align_corners_ && old_size > 1 && new_size > 1 ? 1 : 0;
    scale_ = static_cast<float>(old_size - ends) /
             static_cast<float>(new_size - ends);
  }

  int64_t new_size() const { return new_size_; }
  bool half_pixel() const { return half_pixel_; }

  float Position(int64_t i) const {
    return Scaled(i) - (half_pixel_ ? 0.5F : 0);
  }
  int64_t Floor(int64_t i) const {
    return static_cast<int64_t>(std::floor(Position(i)));
  }
  float Fraction(int64_t i) const {
    return Position(i) - std::floor(Position(i));
  }
  int64_t Nearest(int64_t i) const {
    return Clamp(static_cast<int64_t>(align_corners_ ? std::round(Scaled(i))
                                                     : Scaled(i)));
  }
  int64_t Clamp(int64_t pixel) const {
    return std::clamp<int64_t>(pixel, 0, old_size_ - 1);
  }

 private:
  float Scaled(int64_t i) const {
    return (static_cast<float>(i) + (half_pixel_ ? 0.5F : 0)) * scale_;
  }

  int64_t old_size_;
  int64_t new_size_;
  bool align_corners_;
  bool half_pixel_;
  float scale_;
};

// One term of the weighted sum that gives each new pixel along an axis.
struct Tap {
  View pixels;
  // None stands for ones.
  std::optional<View> weights;
};
using Taps = std::vector<Tap>;
using Filter = absl::StatusOr<Taps> (*)(ProgramBuilder&, const Grid&);

absl::StatusOr<Taps> NearestTaps(ProgramBuilder& builder, const Grid& grid) {
  UNIFIED_ASSIGN_OR_RETURN(
      View pixels, IndexTable(builder, grid.new_size(),
                              [&](int64_t i) { return grid.Nearest(i); }));
  return Taps{{std::move(pixels), std::nullopt}};
}

absl::StatusOr<Taps> WeightedTaps(
    ProgramBuilder& builder, const Grid& grid, int count,
    absl::FunctionRef<int64_t(int64_t i, int tap)> pixel,
    absl::FunctionRef<float(int64_t i, int tap)> weight) {
  Taps taps(count);
  for (int tap = 0; tap < count; ++tap) {
    UNIFIED_ASSIGN_OR_RETURN(
        taps[tap].pixels, IndexTable(builder, grid.new_size(), [&](int64_t i) {
          return grid.Clamp(pixel(i, tap));
        }));
    UNIFIED_ASSIGN_OR_RETURN(
        taps[tap].weights, FloatTable(builder, grid.new_size(), [&](int64_t i) {
          return weight(i, tap);
        }));
  }
  return taps;
}

absl::StatusOr<Taps> LinearTaps(ProgramBuilder& builder, const Grid& grid) {
  return WeightedTaps(
      builder, grid, 2,
      [&](int64_t i, int tap) {
        return grid.Floor(i) + (grid.Fraction(i) > 0 ? tap : 0);
      },
      [&](int64_t i, int tap) {
        return tap == 0 ? 1 - grid.Fraction(i) : grid.Fraction(i);
      });
}

// Keys' cubic convolution kernel, whose slope at distance 1 is `a`.
float Cubic(double a, double distance) {
  const double x = std::abs(distance);
  return static_cast<float>(x <= 1 ? ((a + 2) * x - (a + 3)) * x * x + 1
                                   : ((a * x - 5 * a) * x + 8 * a) * x - 4 * a);
}

// With half-pixel centers, pixels beyond the edge are left out and the others
// weigh more. Otherwise the edge is repeated.
float CubicWeight(const Grid& grid, int64_t i, int tap) {
  // TensorFlow reads the kernel from a table with this many steps a pixel.
  constexpr float kSteps = 1024;
  const float fraction = std::rint(grid.Fraction(i) * kSteps) / kSteps;
  if (!grid.half_pixel()) return Cubic(-0.75, tap - 1.0 - fraction);
  std::array<float, 4> weights = {};
  float sum = 0;
  for (int k = 0; k < 4; ++k) {
    const int64_t pixel = grid.Floor(i) + k - 1;
    if (grid.Clamp(pixel) == pixel) {
      weights[k] = Cubic(-0.5, k - 1.0 - fraction);
    }
    sum += weights[k];
  }
  return sum == 0 ? weights[tap] : weights[tap] * (1 / sum);
}

absl::StatusOr<Taps> CubicTaps(ProgramBuilder& builder, const Grid& grid) {
  return WeightedTaps(
      builder, grid, 4,
      [&](int64_t i, int tap) { return grid.Floor(i) + tap - 1; },
      [&](int64_t i, int tap) { return CubicWeight(grid, i, tap); });
}

// The taps along `axis` of a resize from `old_dims` to `new_dims`.
absl::StatusOr<Taps> TapsAlong(Lowering& c, Filter filter, int axis,
                               const Dims& old_dims, const Dims& new_dims) {
  return filter(c, Grid(c, old_dims[axis], new_dims[axis]));
}

View Pick(Lowering& c, const View& images, const Tap& tap, int axis) {
  return Gather(c, images, tap.pixels, {.axis = axis});
}

// The weights, shaped to broadcast along `axis` of the images.
View WeightsAlong(Lowering& c, const Tap& tap, int axis) {
  const View& weights = *tap.weights;
  return axis == kHeightAxis
             ? c.Reshape(weights, {weights.dims[0], 1, 1})
             : ForEachChannel(c, weights, c.output_dims().back());
}

// Single pixels move more slowly than rows, so the width is done where the rows
// are fewer: in the old images or in the new.
std::array<int, 2> CheapestOrder(const Dims& from, const Dims& to) {
  if (from[kHeightAxis] < to[kHeightAxis]) return {kWidthAxis, kHeightAxis};
  return {kHeightAxis, kWidthAxis};
}

absl::Status LowerNearest(Lowering& c) {
  View images = c.input(0);
  for (const int axis : CheapestOrder(images.dims, c.output_dims())) {
    if (images.dims[axis] == c.output_dims()[axis]) continue;
    UNIFIED_ASSIGN_OR_RETURN(
        const Taps taps,
        TapsAlong(c, NearestTaps, axis, images.dims, c.output_dims()));
    images = Pick(c, images, taps[0], axis);
  }
  return c.Return(images);
}

absl::Status LowerBilinear(Lowering& c) {
  const View& images = c.input(0);
  const Dims& dims = c.output_dims();
  if (images.dims == dims) return c.Return(c.Cast(images, kFloat));
  UNIFIED_ASSIGN_OR_RETURN(
      const Taps rows,
      TapsAlong(c, LinearTaps, kHeightAxis, images.dims, dims));
  UNIFIED_ASSIGN_OR_RETURN(
      const Taps columns,
      TapsAlong(c, LinearTaps, kWidthAxis, images.dims, dims));
  const View across = WeightsAlong(c, columns[1], kWidthAxis);
  const auto resize_width = [&](const View& x) {
    const View left = Pick(c, x, columns[0], kWidthAxis);
    const View right = Pick(c, x, columns[1], kWidthAxis);
    return Lerp(c, c.Cast(left, kFloat), c.Cast(right, kFloat), across);
  };
  // A strong reduction leaves most rows unread.
  const bool skips_rows = images.dims[kHeightAxis] > 2 * dims[kHeightAxis];
  const View source = skips_rows ? images : resize_width(images);
  const auto resized_rows = [&](const Tap& tap) {
    const View picked = Pick(c, source, tap, kHeightAxis);
    return skips_rows ? resize_width(picked) : picked;
  };
  const View top = resized_rows(rows[0]);
  const View bottom = resized_rows(rows[1]);
  return c.Return(Lerp(c, top, bottom, WeightsAlong(c, rows[1], kHeightAxis)));
}

// Each new pixel is the mean of the old ones under it, as far as they are.
absl::StatusOr<Taps> AreaTaps(ProgramBuilder& builder, const Grid& grid) {
  const float width = grid.Position(1);
  const auto count = static_cast<int64_t>(std::ceil(width)) + 1;
  UNIFIED_RETURN_IF_ERROR(CheckRoomToUnroll(count, /*steps=*/5));
  if (count > std::numeric_limits<int>::max()) {
    return InvalidArgument("a new pixel cannot cover ", count, " old ones");
  }
  return WeightedTaps(
      builder, grid, static_cast<int>(count),
      [&](int64_t i, int tap) { return grid.Floor(i) + tap; },
      [&](int64_t i, int tap) {
        const auto pixel = static_cast<float>(grid.Floor(i) + tap);
        const float covered = std::min(pixel + 1, grid.Position(i + 1)) -
                              std::max(pixel, grid.Position(i));
        return std::max(covered, 0.0F) / width;
      });
}

template <Filter kFilter>
absl::Status LowerWeighted(Lowering& c) {
  View images = c.input(0);
  for (const int axis : {kHeightAxis, kWidthAxis}) {
    UNIFIED_ASSIGN_OR_RETURN(
        const Taps taps,
        TapsAlong(c, kFilter, axis, images.dims, c.output_dims()));
    std::optional<View> sum;
    for (const Tap& tap : taps) {
      const View term =
          c.Map(MapOp::kMul, {c.Cast(Pick(c, images, tap, axis), kFloat),
                              WeightsAlong(c, tap, axis)});
      sum = sum ? c.Map(MapOp::kAdd, {*sum, term}) : term;
    }
    images = *sum;
  }
  return c.Return(images);
}

// Each new pixel hands its gradient back to the old ones that it was made of.
absl::Status LowerGradient(Lowering& c, Filter filter) {
  const DType dtype = AccumulatorType(c.output_dtype());
  const View zero = c.Number(dtype, 0);
  if (c.input(0).num_elements() == 0) {
    return c.Return(Broadcast(c.Cast(zero, c.output_dtype()), c.output_dims()));
  }
  View gradient = c.Cast(c.input(0), dtype);
  for (const int axis : CheapestOrder(gradient.dims, c.output_dims())) {
    Dims dims = gradient.dims;
    dims[axis] = c.output_dims()[axis];
    UNIFIED_ASSIGN_OR_RETURN(const Taps taps,
                             TapsAlong(c, filter, axis, dims, gradient.dims));
    View sum = Broadcast(zero, dims);
    for (const Tap& tap : taps) {
      const View share =
          tap.weights
              ? c.Map(MapOp::kMul,
                      {gradient, c.Cast(WeightsAlong(c, tap, axis), dtype)})
              : gradient;
      sum = Scatter(c, ScatterOp::kAdd, sum, tap.pixels, share, {.axis = axis});
    }
    gradient = sum;
  }
  return c.Return(c.Cast(gradient, c.output_dtype()));
}

LoweringRule GradientOf(Filter filter) {
  return [filter](Lowering& c) { return LowerGradient(c, filter); };
}

absl::Status CheckOneGrid(const ShapeContext& c) {
  if (c.attr<bool>("align_corners") && c.attr<bool>("half_pixel_centers")) {
    return InvalidArgument(
        "align_corners and half_pixel_centers cannot both be true");
  }
  return absl::OkStatus();
}

absl::Status SetResized(ShapeContext& c, const Dims& images) {
  UNIFIED_ASSIGN_OR_RETURN(const Dims size, ImageSizeFromInput(c, 1, "size"));
  c.set_output(0, {images[0], size[0], size[1], images[3]});
  return absl::OkStatus();
}

absl::Status ResizeShapes(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckOneGrid(c));
  UNIFIED_ASSIGN_OR_RETURN(const Dims images, SampledImageDims(c, 0, "images"));
  if (images[3] == 0) {
    return InvalidArgument("images must have a channel, but has shape ",
                           c.shape(0));
  }
  return SetResized(c, images);
}

absl::Status NearestGradientShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const Dims grads, ImageDims(c, 0, "grads"));
  return SetResized(c, grads);
}

// As in TensorFlow, only the height and the width of the original matter.
absl::Status GradientShapes(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckOneGrid(c));
  UNIFIED_ASSIGN_OR_RETURN(const Dims grads, SampledImageDims(c, 0, "grads"));
  UNIFIED_ASSIGN_OR_RETURN(const Dims original,
                           SampledImageDims(c, 1, "original_image"));
  c.set_output(
      0, {grads[0], original[kHeightAxis], original[kWidthAxis], grads[3]});
  return absl::OkStatus();
}

// The rule that takes dy back to the size of input 0 with the op `transpose`.
GradientRule ResizeBack(std::string_view transpose) {
  return [transpose](Backward& b) {
    if (!b.wants(0)) return;
    const Tensor size = b.shape(0)[Slice(kHeightAxis, kWidthAxis + 1)];
    b.set(0, RelatedOp(b, transpose).Input(b.dy()).Input(size).Run());
  };
}

void BilinearRule(Backward& b) {
  b.set(
      0,
      RelatedOp(b, "ResizeBilinearGrad").Input(b.dy()).Input(b.input(0)).Run());
}

// ResizeBicubicGrad takes no 16-bit floats.
void BicubicRule(Backward& b) {
  const bool is_narrow = ElementSize(b.dtype()) == 2;
  const Tensor images = is_narrow ? Cast(b.input(0), kFloat) : b.input(0);
  const Tensor gradient =
      RelatedOp(b, "ResizeBicubicGrad").Input(b.dy()).Input(images).Run();
  b.set(0, is_narrow ? Cast(gradient, b.dtype()) : gradient);
}

OpBuilder AddOnGrid(OpRegistry& ops, std::string_view name,
                    std::string_view summary, std::string_view type) {
  return ops.Add(name, summary)
      .Attrs({type, "align_corners: bool = false",
              "half_pixel_centers: bool = false"});
}

OpBuilder AddResize(OpRegistry& ops, std::string_view name,
                    std::string_view summary, std::string_view output,
                    LoweringRule lowering) {
  return AddOnGrid(ops, name, summary, "T: {signed, uint8, uint16, floating}")
      .Inputs({"images: T", "size: int32"})
      .Outputs({output})
      .ReadsValuesOf({"size"})
      .Shapes(ResizeShapes)
      .Lower(UnlessEmpty(std::move(lowering)));
}

OpBuilder AddGradient(OpRegistry& ops, std::string_view name,
                      std::string_view summary, std::string_view type,
                      Filter filter) {
  return AddOnGrid(ops, name, summary, type)
      .Inputs({"grads: float", "original_image: T"})
      .Outputs({"output: T"})
      .Shapes(GradientShapes)
      .Lower(GradientOf(filter));
}

const OpFamily kResizeOps([](OpRegistry& ops) {
  AddResize(ops, "ResizeNearestNeighbor",
            "Resizes images by copying the nearest pixel.", "resized_images: T",
            LowerNearest)
      .Gradient({"shapes"}, ResizeBack("ResizeNearestNeighborGrad"));
  AddResize(ops, "ResizeBilinear",
            "Resizes images by interpolating among 2 by 2 pixels.",
            "resized_images: float", LowerBilinear)
      .Gradient({"images"}, BilinearRule);
  AddResize(ops, "ResizeBicubic",
            "Resizes images by interpolating among 4 by 4 pixels.",
            "resized_images: float", LowerWeighted<CubicTaps>)
      .Gradient({"images"}, BicubicRule);
  ops.Add("ResizeArea", "Resizes images by averaging the pixels under each.")
      .Attrs({"T: {signed, uint8, uint16, floating}",
              "align_corners: bool = false"})
      .Inputs({"images: T", "size: int32"})
      .Outputs({"resized_images: float"})
      .ReadsValuesOf({"size"})
      .Shapes(ResizeShapes)
      .Lower(UnlessEmpty(LowerWeighted<AreaTaps>));
  AddOnGrid(ops, "ResizeNearestNeighborGrad",
            "The gradient of ResizeNearestNeighbor.",
            "T: {uint8, int8, int32, floating}")
      .Inputs({"grads: T", "size: int32"})
      .Outputs({"output: T"})
      .ReadsValuesOf({"size"})
      .Shapes(NearestGradientShapes)
      .Lower(GradientOf(NearestTaps))
      .Gradient({"shapes"}, ResizeBack("ResizeNearestNeighbor"));
  AddGradient(ops, "ResizeBilinearGrad", "The gradient of ResizeBilinear.",
              "T: {floating}", LinearTaps)
      .Gradient({"shapes"}, ResizeBack("ResizeBilinear"));
  AddGradient(ops, "ResizeBicubicGrad", "The gradient of ResizeBicubic.",
              "T: {float, double}", CubicTaps)
      .Gradient({"shapes"}, ResizeBack("ResizeBicubic"));
});

}  // namespace
}  // namespace unified
