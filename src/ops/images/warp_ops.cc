// Projective transforms of images, such as rotations and shears.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>

#include "core/op_record.h"
#include "core/status.h"
#include "ops/expected_shape.h"
#include "ops/host_step.h"
#include "ops/images/image_helpers.h"
#include "ops/int_inputs.h"
#include "ops/lowering_parts.h"

namespace unified {
namespace {

constexpr int64_t kCoefficients = 8;

// What lies beyond the image.
enum class Edge : uint8_t { kConstant, kNearest, kReflect, kWrap };

absl::StatusOr<Edge> EdgeOf(const OpContext& op) {
  const auto& mode = op.attr<std::string>("fill_mode");
  if (mode == "CONSTANT") return Edge::kConstant;
  if (mode == "NEAREST") return Edge::kNearest;
  if (mode == "REFLECT") return Edge::kReflect;
  if (mode == "WRAP") return Edge::kWrap;
  return InvalidArgument(
      "fill_mode must be CONSTANT, NEAREST, REFLECT or WRAP, but is ",
      Quoted(mode));
}

absl::Status WarpShapes(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(EdgeOf(c).status());
  const auto& method = c.attr<std::string>("interpolation");
  if (method != "NEAREST" && method != "BILINEAR") {
    return InvalidArgument("interpolation must be NEAREST or BILINEAR, but is ",
                           Quoted(method));
  }
  UNIFIED_ASSIGN_OR_RETURN(const Dims images, ImageDims(c, 0, "images"));
  if (!c.shape(1).IsCompatibleWith({1, kCoefficients})) {
    UNIFIED_RETURN_IF_ERROR(
        ExpectShape(c, 1, "transforms", {images[0], kCoefficients}).status());
  }
  UNIFIED_ASSIGN_OR_RETURN(const Dims size,
                           ImageSizeFromInput(c, 2, "output_shape"));
  c.set_output(0, {images[0], size[0], size[1], images[3]});
  return c.num_inputs() == 3 ? absl::OkStatus()
                             : CheckScalar(c, 3, "fill_value");
}

// Brings a position outside an axis of `size` pixels back onto it.
float Fold(Edge edge, float x, float size) {
  if (edge == Edge::kConstant || (x >= 0 && x <= size - 1)) return x;
  if (size <= 1) return 0;
  if (edge == Edge::kReflect) {
    x = std::fmod(x, 2 * size);
    if (x < 0) {
      x = x < -size ? x + (2 * size) : -x - 1;
    } else if (x >= size) {
      x = (2 * size) - x - 1;
    }
  } else if (edge == Edge::kWrap) {
    x -= size * (std::trunc(x / (size - 1)) - (x < 0 ? 1.0F : 0.0F));
  }
  return std::clamp(x, 0.0F, size - 1);
}

// One channel of one image.
struct Plane {
  double At(double y, double x) const {
    if (!(y >= 0 && y < height && x >= 0 && x < width)) return outside;
    return first[static_cast<int64_t>((y * width) + x) * channels];
  }
  float Bilinear(float y, float x) const {
    const float top = std::floor(y);
    const float left = std::floor(x);
    const auto along = [&](float row) {
      return ((left + 1 - x) * static_cast<float>(At(row, left))) +
             ((x - left) * static_cast<float>(At(row, left + 1)));
    };
    return ((top + 1 - y) * along(top)) + ((y - top) * along(top + 1));
  }

  const double* first;
  double height;
  double width;
  int64_t channels;
  double outside;
};

absl::Status Warp(const KernelContext& c, Array& result) {
  UNIFIED_ASSIGN_OR_RETURN(const Edge edge, EdgeOf(c));
  const bool is_nearest = c.attr<std::string>("interpolation") == "NEAREST";
  const Shape& from = c.input(0).shape();
  const Shape& to = result.shape();
  Plane plane = {nullptr, static_cast<double>(from[1]),
                 static_cast<double>(from[2]), from[3],
                 c.input(2).values<double>()[0]};
  double* next = result.mutable_values<double>().data();
  for (int64_t pixel = 0; pixel < to[0] * to[1] * to[2]; ++pixel) {
    const int64_t image = pixel / (to[1] * to[2]);
    const int64_t row = pixel / to[2] % to[1];
    const float* t =
        &c.input(1)
             .values<float>()[kCoefficients * (image % c.input(1).shape()[0])];
    const auto linear = [&](int i, float constant) {
      return (t[i] * static_cast<float>(pixel % to[2])) +
             (t[i + 1] * static_cast<float>(row)) + constant;
    };
    const float depth = linear(6, 1);
    if (depth == 0 || c.input(0).num_elements() == 0) {
      next = std::fill_n(next, to[3], plane.outside);
      continue;
    }
    const float x =
        Fold(edge, linear(0, t[2]) / depth, static_cast<float>(from[2]));
    const float y =
        Fold(edge, linear(3, t[5]) / depth, static_cast<float>(from[1]));
    plane.first =
        &c.input(0).values<double>()[image * from[1] * from[2] * from[3]];
    for (int64_t channel = 0; channel < to[3]; ++channel, ++plane.first) {
      *next++ = is_nearest ? plane.At(std::round(y), std::round(x))
                           : plane.Bilinear(y, x);
    }
  }
  return absl::OkStatus();
}

absl::Status LowerWarp(Lowering& c) {
  const DType dtype = c.output_dtype();
  const View outside =
      c.num_inputs() == 3 ? c.Number(dtype, 0) : c.Cast(c.input(3), dtype);
  const View warped = OnHost<Warp>(
      c, {c.Cast(c.input(0), kDouble), c.input(1), c.Cast(outside, kDouble)},
      kDouble, c.output_dims(), c.attrs());
  return c.Return(c.Cast(warped, dtype));
}

const OpFamily kWarpOps([](OpRegistry& ops) {
  const auto add = [&](std::string_view name) {
    return ops
        .Add(name, "Takes each pixel from where a projective transform says.")
        .Attrs({"dtype: {uint8, int32, int64, floating}",
                "interpolation: string", "fill_mode: string = 'CONSTANT'"})
        .Inputs({"images: dtype", "transforms: float", "output_shape: int32"})
        .Outputs({"transformed_images: dtype"})
        .ReadsValuesOf({"output_shape"})
        .Shapes(WarpShapes)
        .Lower(UnlessEmpty(LowerWarp));
  };
  add("ImageProjectiveTransformV2");
  add("ImageProjectiveTransformV3").Inputs({"fill_value: float"});
});

}  // namespace
}  // namespace unified
