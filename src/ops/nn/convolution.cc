#include "ops/nn/convolution.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "core/program/primitives.h"
#include "core/shapes.h"
#include "core/status.h"

namespace unified {
namespace {

// Bounds the number of steps that an input's gradient takes.
constexpr int64_t kMostPhases = 1 << 16;

struct Channels {
  Channels(const Dims& input, const Dims& filter)
      : inputs(filter[filter.size() - 2]),
        groups(input.back() / inputs),
        outputs(filter.back() / groups) {}

  // `inputs` and `outputs` are those of one group.
  int64_t inputs;
  int64_t groups;
  int64_t outputs;
};

// `dims` with `tail` in place of its last `count` sizes.
Dims WithTail(Dims dims, int count, absl::Span<const int64_t> tail) {
  dims.resize(dims.size() - count);
  dims.insert(dims.end(), tail.begin(), tail.end());
  return dims;
}

// With a column for each position along the last axis.
View AsMatrix(ProgramBuilder& builder, const View& x) {
  return builder.Reshape(x, {x.num_elements() / x.dims.back(), x.dims.back()});
}

// Whether the windows cover each element of the input exactly once.
bool Tile(const Windows& windows) {
  return std::ranges::all_of(windows, [](const WindowAxis& axis) {
    return axis.before == 0 && axis.dilation == 1 &&
           (axis.stride == axis.taps || axis.output == 1) &&
           axis.output * axis.taps == axis.input;
  });
}

bool IsMatrixProduct(const Channels& channels, const Windows& windows) {
  return channels.groups == 1 && Tile(windows) &&
         std::ranges::all_of(windows,
                             [](const auto& axis) { return axis.taps == 1; });
}

// Groups with one channel on one side and `few` on the other make poor matrix
// products. They do better as depthwise, on an `image` with `few` times the
// channels.
bool ShouldWiden(const Channels& channels, int64_t few, const Dims& image) {
  constexpr int64_t kMostChannels = 16;
  return channels.groups > 1 && few > 1 && few <= kMostChannels &&
         channels.inputs * channels.outputs == few &&
         CheckShape(Shape(WithTail(image, 0, {few}))).ok();
}

// Gives a depthwise convolution's input a channel for each of the output.
View RepeatChannels(ProgramBuilder& builder, const View& input,
                    const Channels& channels) {
  const int64_t copies = channels.outputs;
  if (!ShouldWiden(channels, copies, input.dims)) return input;
  const View column = builder.Reshape(input, WithTail(input.dims, 0, {1}));
  return builder.Reshape(Broadcast(column, WithTail(input.dims, 0, {copies})),
                         WithTail(input.dims, 1, {channels.groups * copies}));
}

View EmitConv(ProgramBuilder& builder, ConvResult result, const View& input,
              const View& other, const Windows& windows, Dims dims) {
  ConvPrimitive conv = {.result = result};
  for (const WindowAxis& axis : windows) {
    conv.strides.push_back(axis.stride);
    conv.dilations.push_back(axis.dilation);
    conv.padding.push_back(axis.before);
  }
  std::vector<View> inputs = {builder.Dense(input), builder.Dense(other)};
  View output = builder.Allocate(input.dtype, std::move(dims));
  builder.Emit(std::move(conv), std::move(inputs), {output});
  return output;
}

// Convolves each channel by itself, and then adds up those of each group.
View ConvolveThenSum(ProgramBuilder& builder, const View& input,
                     const View& filter, const Windows& windows,
                     const Dims& output_dims) {
  const int64_t width = input.dims.back();
  const View weights = builder.Reshape(TransposeMatrices(filter),
                                       WithTail(filter.dims, 2, {1, width}));
  const View parts = EmitConv(builder, ConvResult::kOutput, input, weights,
                              windows, WithTail(output_dims, 1, {width}));
  const View grouped = builder.Reshape(
      parts, WithTail(output_dims, 0, {width / output_dims.back()}));
  return builder.Reshape(
      builder.Reduce(ReduceOp::kSum, grouped, {grouped.rank() - 1}),
      output_dims);
}

// Along one axis, the positions of the input that are a stride apart meet the
// same taps. So their gradient is a convolution of the output's with those.
struct Phase {
  int64_t first_position;
  // The taps are taken backwards.
  int64_t last_tap;
  int64_t tap_step;
  WindowAxis windows;
};

// So many taps on, the same phase comes again.
int64_t TapPeriod(const WindowAxis& axis) {
  return axis.stride / std::gcd(axis.stride, axis.dilation);
}

// Leaves out those that have no taps or no positions.
std::vector<Phase> PhasesOf(const WindowAxis& axis) {
  const int64_t period = TapPeriod(axis);
  std::vector<Phase> phases;
  for (int64_t first = 0; first < std::min(period, axis.taps); ++first) {
    const int64_t taps = ((axis.taps - 1 - first) / period) + 1;
    const int64_t last_tap = first + ((taps - 1) * period);
    const int64_t reach = (last_tap * axis.dilation) - axis.before;
    const int64_t position =
        ((reach % axis.stride) + axis.stride) % axis.stride;
    if (position >= axis.input) continue;
    phases.push_back(
        {position,
         last_tap,
         -period,
         {.input = axis.output,
          .taps = taps,
          .stride = 1,
          .dilation = axis.dilation / (axis.stride / period),
          .before = (reach - position) / axis.stride,
          .output = ((axis.input - 1 - position) / axis.stride) + 1}});
  }
  return phases;
}

// [taps..., m, groups * n] as [taps..., n, groups, m].
View SwapChannels(ProgramBuilder& builder, const View& filter,
                  const Channels& channels) {
  const View split = builder.Reshape(
      filter, WithTail(filter.dims, 1, {channels.groups, channels.outputs}));
  Dims order(split.rank());
  std::iota(order.begin(), order.end(), 0);
  std::reverse(order.end() - 3, order.end());
  return Permute(split, order);
}

// The gradient of the positions that have one of `phases` along each axis.
View PhaseGradient(ProgramBuilder& builder, View swapped_filter,
                   const View& output_gradient,
                   absl::Span<const Phase> phases) {
  Windows windows;
  for (const Phase& phase : phases) {
    swapped_filter =
        SliceAxis(swapped_filter, static_cast<int>(windows.size()),
                  phase.last_tap, phase.windows.taps, phase.tap_step);
    windows.push_back(phase.windows);
  }
  const Dims& dims = swapped_filter.dims;
  const View filter = builder.Reshape(
      swapped_filter, WithTail(dims, 2, {dims[dims.size() - 2] * dims.back()}));
  return Convolve(builder, output_gradient, filter, windows);
}

// For one group of windows that Tile: a matrix product gives all the patches.
View TiledInputGradient(ProgramBuilder& builder, const Dims& input_dims,
                        const View& filter, const View& output_gradient) {
  const View patches =
      builder.Gemm(AsMatrix(builder, output_gradient),
                   TransposeMatrices(AsMatrix(builder, filter)));
  const int spatial_rank = filter.rank() - 2;
  const View split = builder.Reshape(
      patches, WithTail(output_gradient.dims, 1, WithTail(filter.dims, 1, {})));
  Dims order = {0};
  for (int axis = 1; axis <= spatial_rank; ++axis) {
    order.insert(order.end(), {axis, axis + spatial_rank});
  }
  order.push_back(split.rank() - 1);
  return builder.Reshape(Permute(split, order), input_dims);
}

// Every way to pick one phase per axis.
absl::StatusOr<std::vector<std::vector<Phase>>> CombinePhases(
    const Windows& windows) {
  std::vector<std::vector<Phase>> combinations(1);
  int64_t most = 1;
  for (const WindowAxis& axis : windows) {
    most *= std::min(TapPeriod(axis), axis.taps);
    if (most > kMostPhases) {
      return Unimplemented("the strides split the filter into more than ",
                           kMostPhases, " parts");
    }
    std::vector<std::vector<Phase>> longer;
    for (const Phase& phase : PhasesOf(axis)) {
      for (const std::vector<Phase>& start : combinations) {
        longer.emplace_back(start).push_back(phase);
      }
    }
    combinations = std::move(longer);
  }
  return combinations;
}

}  // namespace

View Convolve(ProgramBuilder& builder, const View& input, const View& filter,
              const Windows& windows) {
  const Channels channels(input.dims, filter.dims);
  const Dims dims = WindowedDims(input.dims[0], windows, filter.dims.back());
  if (IsMatrixProduct(channels, windows)) {
    return builder.Reshape(
        builder.Gemm(AsMatrix(builder, input), AsMatrix(builder, filter)),
        dims);
  }
  if (ShouldWiden(channels, channels.inputs, dims)) {
    return ConvolveThenSum(builder, input, filter, windows, dims);
  }
  return EmitConv(builder, ConvResult::kOutput,
                  RepeatChannels(builder, input, channels), filter, windows,
                  dims);
}

View ConvFilterGradient(ProgramBuilder& builder, const View& input,
                        const Dims& filter_dims, const View& output_gradient,
                        const Windows& windows) {
  const Channels channels(input.dims, filter_dims);
  if (IsMatrixProduct(channels, windows)) {
    return builder.Reshape(
        builder.Gemm(TransposeMatrices(AsMatrix(builder, input)),
                     AsMatrix(builder, output_gradient)),
        filter_dims);
  }
  return EmitConv(builder, ConvResult::kFilterGradient,
                  RepeatChannels(builder, input, channels), output_gradient,
                  windows, filter_dims);
}

absl::StatusOr<View> ConvInputGradient(ProgramBuilder& builder,
                                       const Dims& input_dims,
                                       const View& filter,
                                       const View& output_gradient,
                                       const Windows& windows) {
  const Channels channels(input_dims, filter.dims);
  if (channels.groups == 1 && Tile(windows)) {
    return TiledInputGradient(builder, input_dims, filter, output_gradient);
  }
  UNIFIED_ASSIGN_OR_RETURN(const auto combinations, CombinePhases(windows));
  const View swapped = SwapChannels(builder, filter, channels);
  const View source = builder.Dense(output_gradient);
  int64_t needed = 1;
  for (const WindowAxis& axis : windows) {
    needed *= std::min(axis.stride, axis.input);
  }
  const bool covered = std::ssize(combinations) == needed;
  if (covered && needed == 1) {
    return PhaseGradient(builder, swapped, source, combinations[0]);
  }
  View gradient = builder.Allocate(filter.dtype, input_dims);
  if (!covered) {
    builder.CopyInto(Broadcast(builder.Number(filter.dtype, 0), input_dims),
                     gradient);
  }
  for (const std::vector<Phase>& phases : combinations) {
    View part = gradient;
    for (int i = 0; i < std::ssize(phases); ++i) {
      part = SliceAxis(part, i + 1, phases[i].first_position,
                       phases[i].windows.output, windows[i].stride);
    }
    builder.CopyInto(PhaseGradient(builder, swapped, source, phases), part);
  }
  return gradient;
}

}  // namespace unified
