// Ops that cut pieces out of images.

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "core/op_record.h"
#include "core/program/indexing.h"
#include "core/shapes.h"
#include "core/status.h"
#include "ops/formula.h"
#include "ops/host_step.h"
#include "ops/images/image_gradients.h"
#include "ops/images/image_helpers.h"
#include "ops/int_inputs.h"
#include "ops/lowering_parts.h"
#include "ops/nn/window.h"

namespace unified {
namespace {

absl::Status CropShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const Dims image, SampledImageDims(c, 0, "image"));
  UNIFIED_ASSIGN_OR_RETURN(const int64_t boxes, CountBoxes(c, 1, 2, "box_ind"));
  UNIFIED_ASSIGN_OR_RETURN(const Dims size,
                           ImageSizeFromInput(c, 3, "crop_size"));
  c.set_output(0, {boxes, size[0], size[1], image[3]});
  return absl::OkStatus();
}

// Checks the boxes, and gives the number of each one's image.
absl::Status ImagesOfBoxes(const KernelContext& c, Array& result) {
  const absl::Span<const float> corners = c.input(0).values<float>();
  for (size_t i = 0; i < corners.size(); ++i) {
    if (!std::isfinite(corners[i])) {
      return InvalidArgument("box ", i / 4, " has the coordinate ", corners[i]);
    }
  }
  const int64_t batch = c.attr<int64_t>("batch");
  int64_t* next = result.mutable_values<int64_t>().data();
  for (const int32_t image : c.input(1).values<int32_t>()) {
    if (image < 0 || image >= batch) {
      return absl::OutOfRangeError(
          Cat("box_ind holds ", image, ", which is not in [0, ", batch, ")"));
    }
    *next++ = image;
  }
  return absl::OkStatus();
}

// Where the crops' pixels lie along one axis of the image. All have the dims
// [boxes, height, 1] or [boxes, 1, width].
struct Samples {
  Formula is_inside;
  // The pixels on either side, and how far the sample is from the lower one.
  Formula low;
  Formula high;
  Formula fraction;
};

absl::StatusOr<Samples> SampleAlong(Lowering& c, int axis) {
  const int64_t count = c.output_dims()[axis];
  const auto edge = [&](int column) {
    return Formula(c, c.Reshape(SliceAxis(c.input(1), 1, column, 1),
                                {c.output_dims()[0], 1, 1}));
  };
  const Formula from = edge(axis - 1);
  const Formula to = edge(axis + 1);
  const auto last = static_cast<float>(c.input(0).dims[axis] - 1);
  Dims dims = {1, 1, 1};
  dims[axis] = count;
  UNIFIED_ASSIGN_OR_RETURN(
      const View steps,
      FloatTable(c, count, [](int64_t i) { return static_cast<float>(i); }));
  const Formula position =
      count == 1 ? (from + to) * 0.5 * last
                 : from * last + Formula(c, c.Reshape(steps, dims)) *
                                     ((to - from) * last / (count - 1));
  const Formula zero = position.Number(0);
  const Formula is_inside =
      zero.Map(MapOp::kLessEqual, position)
          .Map(MapOp::kLogicalAnd, position.Map(MapOp::kLessEqual, last));
  const Formula inside = Choose(is_inside, position, zero);
  const Formula low = inside.Map(MapOp::kFloor);
  return Samples{is_inside, low, inside.Map(MapOp::kCeil), inside - low};
}

Formula Nearest(const Samples& samples) {
  return Choose(samples.fraction < 0.5, samples.low, samples.high);
}

absl::Status LowerCrop(Lowering& c) {
  const Dims& image = c.input(0).dims;
  const Dims& crops = c.output_dims();
  const View pixels =
      c.Reshape(c.input(0), {image[0] * image[1] * image[2], image[3]});
  const Formula owner(
      c, OnHost<ImagesOfBoxes>(c, {c.input(1), c.input(2)}, kInt64,
                               {crops[0], 1, 1}, {{"batch", image[0]}}));
  UNIFIED_ASSIGN_OR_RETURN(const Samples y, SampleAlong(c, kHeightAxis));
  UNIFIED_ASSIGN_OR_RETURN(const Samples x, SampleAlong(c, kWidthAxis));
  const auto at = [&](const Formula& row, const Formula& column) {
    const Formula pixel =
        (owner * image[1] + row.Cast(kInt64)) * image[2] + column.Cast(kInt64);
    return c.Cast(Gather(c, pixels, pixel.view()), kFloat);
  };
  const auto per_row = [&](const Formula& f) {
    return c.Reshape(f.view(), {crops[0], crops[1], 1, 1});
  };
  const auto per_column = [&](const Formula& f) {
    return ForEachChannel(c, f.view(), crops[3]);
  };

  View result;
  if (c.attr<std::string>("method") == "nearest") {
    result = at(Nearest(y), Nearest(x));
  } else {
    const View across = per_column(x.fraction);
    const View top = Lerp(c, at(y.low, x.low), at(y.low, x.high), across);
    const View bottom = Lerp(c, at(y.high, x.low), at(y.high, x.high), across);
    result = Lerp(c, top, bottom, per_row(y.fraction));
  }
  const View outside = c.Number(kFloat, c.attr<float>("extrapolation_value"));
  result = c.Map(MapOp::kSelect, {per_column(x.is_inside), result, outside});
  return c.Return(
      c.Map(MapOp::kSelect, {per_row(y.is_inside), result, outside}));
}

absl::StatusOr<Windows> PlacePatches(const OpContext& op, const Dims& images) {
  const ImageLayout layout(op, 2);
  UNIFIED_ASSIGN_OR_RETURN(const Dims taps, layout.ReadSpatial(op, "ksizes"));
  return PlaceWindows(op, layout, images, taps, "rates");
}

absl::Status PatchShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const Dims images, ImageDims(c, 0, "images"));
  UNIFIED_ASSIGN_OR_RETURN(const Windows windows, PlacePatches(c, images));
  const Shape patch = {windows[0].taps, windows[1].taps, images[3]};
  UNIFIED_RETURN_IF_ERROR(CheckShape(patch));
  c.set_output(0,
               Shape(WindowedDims(images[0], windows, patch.num_elements())));
  return absl::OkStatus();
}

// Brings the zeros of the padding into `axis`, and makes `window` describe the
// result, in which the first tap lies at 0.
absl::StatusOr<View> Padded(Lowering& c, const View& images, int axis,
                            WindowAxis& window) {
  const WindowAxis old = window;
  if (old.before == 0 && old.after == 0) return images;
  if (old.before + old.input + old.after <= old.output * old.taps) {
    const auto zeros = [&](int64_t size) {
      Dims dims = images.dims;
      dims[axis] = size;
      return Broadcast(c.Number(images.dtype, 0), dims);
    };
    return c.Concat({zeros(old.before), images, zeros(old.after)}, axis);
  }
  // Taps far apart may need any amount of padding, so only they are kept.
  UNIFIED_ASSIGN_OR_RETURN(const View taps,
                           IndexTable(c, old.output * old.taps, [&](int64_t i) {
                             return i / old.taps * old.stride +
                                    i % old.taps * old.dilation - old.before;
                           }));
  window.stride = old.taps;
  window.dilation = 1;
  return Gather(c, images, taps,
                {.axis = axis, .out_of_range = OutOfRange::kSkip});
}

absl::Status LowerPatches(Lowering& c) {
  View images = c.input(0);
  UNIFIED_ASSIGN_OR_RETURN(Windows windows, PlacePatches(c, images.dims));
  WindowAxis& y = windows[0];
  WindowAxis& x = windows[1];
  UNIFIED_ASSIGN_OR_RETURN(images, Padded(c, images, kHeightAxis, y));
  UNIFIED_ASSIGN_OR_RETURN(images, Padded(c, images, kWidthAxis, x));
  const Dims& step = images.strides;
  View patches = images;
  patches.dims = {images.dims[0], y.output, x.output,
                  y.taps,         x.taps,   images.dims[3]};
  patches.strides = {step[0],
                     step[1] * y.stride,
                     step[2] * x.stride,
                     step[1] * y.dilation,
                     step[2] * x.dilation,
                     step[3]};
  return c.Return(c.Reshape(patches, c.output_dims()));
}

const OpFamily kCropOps([](OpRegistry& ops) {
  ops.Add("CropAndResize",
          "Cuts boxes out of images, and resizes them all to one size.")
      .Attrs({"T: {signed, uint8, uint16, half, float, double}",
              "method: {'bilinear', 'nearest'} = 'bilinear'",
              "extrapolation_value: float = 0"})
      .Inputs(
          {"image: T", "boxes: float", "box_ind: int32", "crop_size: int32"})
      .Outputs({"crops: float"})
      .ReadsValuesOf({"crop_size"})
      .Shapes(CropShapes)
      .Lower(UnlessEmpty(LowerCrop))
      .Gradient({"boxes", "image for boxes", "shapes"}, CropAndResizeRule);
  ops.Add("ExtractImagePatches",
          "The pixels under each window, flattened into its channels.")
      .Attrs({"ksizes: list(int) >= 4", "strides: list(int) >= 4",
              "rates: list(int) >= 4", "T: {number, bool}",
              "padding: {'SAME', 'VALID'}"})
      .Inputs({"images: T"})
      .Outputs({"patches: T"})
      .Shapes(PatchShapes)
      .Lower(UnlessEmpty(LowerPatches))
      .Gradient({"shapes"}, ExtractImagePatchesRule);
});

}  // namespace
}  // namespace unified
