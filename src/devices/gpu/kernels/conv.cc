// A convolution is a tiled product for each group, whose left factor is the
// input's patches, read where they lie. Groups of a few channels would leave
// the tiles empty, so they have the depthwise kernels.
//
// A trace may fold a Pad into the padding. To keep the bits, nothing is chosen
// by the input's sizes, and the padding's zeros are multiplied like any others.

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>

#include "core/program/view.h"
#include "core/rounding.h"
#include "devices/gpu/kernels/indexing.h"
#include "devices/gpu/kernels/items.h"
#include "devices/gpu/kernels/kernels.h"
#include "devices/gpu/kernels/launch.h"
#include "devices/gpu/kernels/product.h"
#include "devices/gpu/kernels/windows.h"

namespace unified::gpu {
namespace {

// The depthwise kernels take groups of up to so many channels.
constexpr int64_t kMostDepthwiseInputs = 16;
constexpr int64_t kMostDepthwiseOutputs = 7;
// A thread of the depthwise kernel uses each weight for so many windows.
constexpr int kStrip = 4;

// A window's Place holds its image's offset and its first tap's position. That
// of an element of a patch holds its channel and its distance from that tap.
constexpr const char* kConvDefinitions = R"(
typedef struct { idx offset, z, y, x; } Place;
#define LOCATE_WINDOW(place, number) { \
  idx left = number; \
  place.x = START(x, TakeRemainder(&left, x_windows)); \
  place.y = START(y, TakeRemainder(&left, y_windows)); \
  place.z = START(z, TakeRemainder(&left, z_windows)); \
  place.offset = left * (idx)image_size; \
}
#define LOCATE_ELEMENT(place, number) { \
  idx left = number; \
  place.offset = TakeRemainder(&left, inputs); \
  place.x = TakeRemainder(&left, x_taps) * (idx)x_dilation; \
  place.y = TakeRemainder(&left, y_taps) * (idx)y_dilation; \
  place.z = left * (idx)z_dilation; \
}
#define INPUT(offset, at_z, at_y, at_x) \
  (INSIDE(z, at_z) && INSIDE(y, at_y) && INSIDE(x, at_x) \
       ? a[(((at_z) * SizeOf(y_size) + (at_y)) * SizeOf(x_size) + (at_x)) * \
               (idx)input_channels + (offset)] \
       : (T)0)
#define PATCH(p, q) INPUT(p.offset + q.offset, p.z + q.z, p.y + q.y, p.x + q.x)
)";

// A thread computes one channel of a strip of windows along x.
constexpr const char* kDepthwiseBody = R"(
idx line = item;
const idx channel = TakeRemainder(&line, output_channels);
const idx first = TakeRemainder(&line, strips) * STRIP;
const idx count = MIN(SizeOf(x_windows) - first, STRIP);
const idx window = line * SizeOf(x_windows) + first;
Place start;
LOCATE_WINDOW(start, window)
start.offset += Quotient(channel, outputs) * SizeOf(inputs);
T sums[STRIP];
UNROLL for (int s = 0; s < STRIP; ++s) sums[s] = 0;
idx element = 0;
for (idx tap_z = 0; tap_z < SizeOf(z_taps); ++tap_z) {
  const idx z = start.z + tap_z * (idx)z_dilation;
  for (idx tap_y = 0; tap_y < SizeOf(y_taps); ++tap_y) {
    const idx y = start.y + tap_y * (idx)y_dilation;
    for (idx tap_x = 0; tap_x < SizeOf(x_taps); ++tap_x) {
      for (idx i = 0; i < SizeOf(inputs); ++i, ++element) {
        const T weight = b[element * SizeOf(output_channels) + channel];
        UNROLL for (int s = 0; s < STRIP; ++s) {
          const idx x = start.x + MIN(s, count - 1) * SizeOf(x_stride) +
                        tap_x * (idx)x_dilation;
          sums[s] = MAD(INPUT(start.offset + i, z, y, x), weight, sums[s]);
        }
      }
    }
  }
}
UNROLL for (int s = 0; s < STRIP; ++s) {
  if (s < count) c[(window + s) * SizeOf(output_channels) + channel] = sums[s];
}
)";

// A thread sums one weight's gradient over one part of the windows.
constexpr const char* kDepthwiseGradientBody = R"(
idx part = item;
const idx channel = TakeRemainder(&part, output_channels);
const idx element = TakeRemainder(&part, patch_size);
Place tap;
LOCATE_ELEMENT(tap, element)
tap.offset += Quotient(channel, outputs) * SizeOf(inputs);
idx window = part * (idx)part_windows;
const idx end = (idx)MIN(window + part_windows, windows);
T sum = 0;
while (window < end) {
  const idx line_end = (Quotient(window, x_windows) + 1) * SizeOf(x_windows);
  Place start;
  LOCATE_WINDOW(start, window)
  for (; window < MIN(line_end, end); ++window, start.x += SizeOf(x_stride)) {
    sum = MAD(PATCH(start, tap), b[window * SizeOf(output_channels) + channel],
              sum);
  }
}
c[item] = sum;
)";

class ConvCompiler {
 public:
  ConvCompiler(const ConvPrimitive& conv, const Step& step)
      : is_forward_(conv.result == ConvResult::kOutput),
        input_(step.inputs[0]),
        filter_(is_forward_ ? step.inputs[1] : step.outputs[0]),
        output_(is_forward_ ? step.outputs[0] : step.inputs[1]),
        inputs_(filter_.dims[filter_.rank() - 2]),
        groups_(input_.dims.back() / inputs_),
        channels_(output_.dims.back()),
        outputs_(channels_ / groups_),
        windows_(output_.num_elements() / channels_),
        patch_size_(filter_.num_elements() / channels_) {
    const int rank = input_.rank() - 2;
    for (int i = 0; i < rank; ++i) {
      axes_[3 - rank + i] = {input_.dims[i + 1], output_.dims[i + 1],
                             filter_.dims[i],    conv.strides[i],
                             conv.dilations[i],  conv.padding[i]};
    }
  }

  KernelOr Compile(GpuDevice& device) const {
    const IndexType index(
        std::max({input_.num_elements(), filter_.num_elements(),
                  output_.num_elements(), ReachOf(axes_)}));
    LaunchSpec spec = BeginProduct(
        is_forward_ ? "conv" : "conv_filter_gradient", input_.dtype, index);
    AddWindows(axes_, index, spec);
    spec.source.definitions += kConvDefinitions;
    spec.AddInt("image_size", input_.num_elements() / input_.dims.front());
    spec.AddInt("input_channels", input_.dims.back());
    spec.AddInt("inputs", index.Divisor(inputs_));
    spec.AddInt("outputs", index.Divisor(outputs_));
    if (groups_ == 1 || inputs_ > kMostDepthwiseInputs ||
        outputs_ > kMostDepthwiseOutputs) {
      const Product product = AsProduct(spec);
      return CompileTiled(product, index, std::move(spec), device);
    }
    spec.source.name.insert(0, "depthwise_");
    spec.source.resident_groups = index.is_wide() ? 2 : 3;
    spec.AddInt("output_channels", index.Divisor(channels_));
    const PartialSums sums = is_forward_ ? AddDepthwise(index, spec)
                                         : AddDepthwiseGradient(index, spec);
    return CompileSums(std::move(spec), input_.dtype, sums, device);
  }

 private:
  // The output is the patches times the filter. The filter's gradient is their
  // transpose times the output's gradient.
  Product AsProduct(LaunchSpec& spec) const {
    Product product = {.dtype = input_.dtype,
                       .matrices = groups_,
                       .m = windows_,
                       .n = outputs_,
                       .k = patch_size_,
                       .find_factors =
                           "a += matrix * SizeOf(inputs);\n"
                           "b += matrix * SizeOf(outputs);",
                       .a = {.place = "Place",
                             .locate_line = "LOCATE_WINDOW(place, number)",
                             .locate_depth = "LOCATE_ELEMENT(place, number)",
                             .element = "PATCH(line, depth)",
                             .runs_along_depth = is_forward_},
                       .b = MatrixFactor("b", 1, channels_, spec),
                       .matrix_stride = outputs_,
                       .row_stride = channels_};
    if (!is_forward_) {
      std::swap(product.m, product.k);
      std::swap(product.a.locate_line, product.a.locate_depth);
    }
    return product;
  }

  PartialSums AddDepthwise(IndexType index, LaunchSpec& spec) const {
    const int64_t width = axes_.back().windows;
    const int64_t strips = DivideRoundingUp(width, kStrip);
    spec.source.definitions += "#define STRIP " + std::to_string(kStrip) + "\n";
    spec.AddInt("strips", index.Divisor(strips));
    ForEachItem(windows_ / width * strips * channels_, kDepthwiseBody, spec);
    return {1, 1, output_.num_elements()};
  }

  PartialSums AddDepthwiseGradient(IndexType index, LaunchSpec& spec) const {
    constexpr int64_t kEnoughThreads = 1 << 19;
    constexpr int64_t kLeastPartWindows = 64;
    const int64_t weights = filter_.num_elements();
    const int64_t part_windows = std::max(
        DivideRoundingUp(windows_, DivideRoundingUp(kEnoughThreads, weights)),
        kLeastPartWindows);
    const int64_t parts = DivideRoundingUp(windows_, part_windows);
    spec.AddInt("patch_size", index.Divisor(patch_size_));
    spec.AddInt("windows", windows_);
    spec.AddInt("part_windows", part_windows);
    ForEachItem(parts * weights, kDepthwiseGradientBody, spec);
    return {1, parts, weights};
  }

  const bool is_forward_;
  const View& input_;
  const View& filter_;
  const View& output_;
  // The input's channels in each group.
  const int64_t inputs_;
  const int64_t groups_;
  // The output's channels: in all, and in each group.
  const int64_t channels_;
  const int64_t outputs_;
  // Of all the images.
  const int64_t windows_;
  const int64_t patch_size_;
  SpatialAxes axes_ = {};
};

}  // namespace

KernelOr Compile(const ConvPrimitive& conv, const Step& step,
                 GpuDevice& device) {
  return ConvCompiler(conv, step).Compile(device);
}

}  // namespace unified::gpu
