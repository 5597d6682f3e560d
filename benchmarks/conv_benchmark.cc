// Layers of ResNet50 and MobileNetV2 at batch 1, in floats. Each is a traced
// function whose filter is a constant. The rates count products with the
// padding, and on one thread they go by its CPU time.

#include <benchmark/benchmark.h>

#include <cstdint>
#include <thread>

#include "unified_api/ops/conv.h"
#include "unified_api/ops/random.h"
#include "unified_api/runtime.h"
#include "unified_api/trace.h"

namespace unified {
namespace {

// Images and filters are square.
struct Layer {
  int64_t size;
  int64_t channels;
  int64_t taps;
  int64_t stride;
  int64_t outputs;
  int64_t groups = 1;
};

enum class Pass : uint8_t { kForward, kEager, kInputGradient, kFilterGradient };

void Conv(benchmark::State& state, Layer layer, Pass pass) {
  const Runtime runtime({.threads = static_cast<int>(state.range(0))});
  const ConvOptions options = {.strides = layer.stride, .padding = kSame};
  const int64_t reads = layer.channels / layer.groups;
  const Tensor x = StatelessRandomNormal(
      {1, layer.size, layer.size, layer.channels}, {1, 1});
  const Tensor w = StatelessRandomNormal(
      {layer.taps, layer.taps, reads, layer.outputs}, {1, 2});
  const Tensor y = Conv2D(x, w, options);
  const auto compute = [&](const Tensor& input, const Tensor& gradient) {
    if (pass == Pass::kInputGradient) {
      return Conv2DBackpropInput(x.shape(), w, gradient, options);
    }
    return pass == Pass::kFilterGradient
               ? Conv2DBackpropFilter(input, w.shape(), gradient, options)
               : Conv2D(input, w, options);
  };
  const Function traced =
      Trace("conv", compute, {{kFloat, x.shape()}, {kFloat, y.shape()}});
  traced(x, y);
  for ([[maybe_unused]] const auto round : state) {
    benchmark::DoNotOptimize(pass == Pass::kEager ? compute(x, y)
                                                  : Tensor(traced(x, y)));
  }
  const int64_t products =
      y.shape().num_elements() * layer.taps * layer.taps * reads;
  state.counters["FLOP"] = {2 * static_cast<double>(products),
                            benchmark::Counter::kIsIterationInvariantRate};
}

void OnOneCore(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgName("threads")->Arg(1)->Unit(benchmark::kMicrosecond);
}

void OnAllCores(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgName("threads")->Arg(std::thread::hardware_concurrency());
  benchmark->UseRealTime()->Unit(benchmark::kMicrosecond);
}

#define LAYER(name, pass, ...)                                  \
  BENCHMARK_CAPTURE(Conv, name, Layer{__VA_ARGS__}, Pass::pass) \
      ->Apply(OnOneCore);                                       \
  BENCHMARK_CAPTURE(Conv, name, Layer{__VA_ARGS__}, Pass::pass) \
      ->Apply(OnAllCores)

// The names give the filter, any stride, and the input's size and channels.
LAYER(7x7s2_224x3, kForward, 224, 3, 7, 2, 64);
LAYER(3x3s2_224x3, kForward, 224, 3, 3, 2, 32);
LAYER(3x3_56x64, kForward, 56, 64, 3, 1, 64);
LAYER(3x3_14x256, kForward, 14, 256, 3, 1, 256);
LAYER(3x3_7x512, kForward, 7, 512, 3, 1, 512);
LAYER(1x1_56x64, kForward, 56, 64, 1, 1, 256);
LAYER(1x1_14x1024, kForward, 14, 1024, 1, 1, 256);
LAYER(1x1s2_56x256, kForward, 56, 256, 1, 2, 512);
LAYER(depthwise_112x32, kForward, 112, 32, 3, 1, 32, 32);
LAYER(depthwise_s2_112x96, kForward, 112, 96, 3, 2, 96, 96);
LAYER(depthwise_56x144, kForward, 56, 144, 3, 1, 144, 144);
LAYER(depthwise_14x384, kForward, 14, 384, 3, 1, 384, 384);
LAYER(depthwise_7x960, kForward, 7, 960, 3, 1, 960, 960);
LAYER(3x3_28x128_eager, kEager, 28, 128, 3, 1, 128);
LAYER(3x3_28x128_input_gradient, kInputGradient, 28, 128, 3, 1, 128);
LAYER(3x3s2_56x128_input_gradient, kInputGradient, 56, 128, 3, 2, 128);
LAYER(3x3_28x128_filter_gradient, kFilterGradient, 28, 128, 3, 1, 128);
LAYER(depthwise_56x144_filter_gradient, kFilterGradient, 56, 144, 3, 1, 144,
      144);

}  // namespace
}  // namespace unified
