// The fixed costs of ops, tracing and calls, and what fusion gains.

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "benchmark/benchmark.h"
#include "unified_api/unified_api.h"

namespace unified {
namespace {

const Spec kScalar{kFloat, {}};

void EagerScalarAdd(benchmark::State& state) {
  const Runtime runtime;
  const Tensor one = Constant(1.0);
  Tensor sum = Constant(0.0);
  for (auto turn : state) sum = sum + one;
  benchmark::DoNotOptimize(sum.item<float>());
}
BENCHMARK(EagerScalarAdd);

void CallOneOpFunction(benchmark::State& state) {
  const Runtime runtime;
  const Function add =
      Trace("add", [](const Tensor& a, const Tensor& b) { return a + b; },
            {kScalar, kScalar});
  const Tensor one = Constant(1.0);
  Tensor sum = Constant(0.0);
  for (auto turn : state) sum = add(sum, one);
  benchmark::DoNotOptimize(sum.item<float>());
}
BENCHMARK(CallOneOpFunction);

Function TraceChain(int64_t ops) {
  const auto chain = [&](Tensor x, const Tensor& a, const Tensor& b) {
    for (int64_t i = 0; i < ops; i += 2) x = x * a + b;
    return x;
  };
  return Trace("chain", chain, {kScalar, kScalar, kScalar});
}

void ReportTimePerOp(benchmark::State& state) {
  state.counters["per_op"] =
      benchmark::Counter(static_cast<double>(state.range(0)),
                         benchmark::Counter::kIsIterationInvariantRate |
                             benchmark::Counter::kInvert);
}

// From the first op to the finalized function.
void TraceOps(benchmark::State& state) {
  for (auto turn : state) {
    std::optional<Function> chain = TraceChain(state.range(0));
    state.PauseTiming();
    chain.reset();
    state.ResumeTiming();
  }
  ReportTimePerOp(state);
}
BENCHMARK(TraceOps)
    ->RangeMultiplier(10)
    ->Range(100, 100'000)
    ->Unit(benchmark::kMicrosecond);

// The passes, the plan and one run.
void FirstCall(benchmark::State& state) {
  const Runtime runtime;
  std::optional<Function> chain;
  for (auto turn : state) {
    state.PauseTiming();
    chain = TraceChain(state.range(0));
    state.ResumeTiming();
    benchmark::DoNotOptimize((*chain)(1, 1, 1));
  }
  ReportTimePerOp(state);
}
BENCHMARK(FirstCall)
    ->RangeMultiplier(10)
    ->Range(100, 100'000)
    ->Unit(benchmark::kMicrosecond);

// Sixteen layers, which are alike but for their weights.
struct Layers {
  static constexpr int64_t kWidth = 16;

  Layers() {
    for (int i = 0; i < 16; ++i) {
      weights.push_back(StatelessRandomNormal({kWidth, kWidth}, {i, 0}));
    }
  }
  Tensor operator()(Tensor x) const {
    for (const Tensor& w : weights) x = x + Softmax(Tanh(MatMul(x, w)) * x);
    return x;
  }

  std::vector<Tensor> weights;
};

// A sequence that grows by a row in each call, so that no shape comes twice.
void NewShapes(benchmark::State& state, bool traced) {
  constexpr int64_t kLongest = 32;
  for (auto turn : state) {
    state.PauseTiming();
    const Runtime runtime({.threads = 1});
    const Layers layers;
    const Function function =
        Trace("layers", layers, {{kFloat, {kAny, Layers::kWidth}}});
    const auto run = [&](const Tensor& x) {
      return traced ? function(x)[0] : layers(x);
    };
    std::vector<Tensor> sequences;
    for (int64_t rows = 1; rows <= kLongest; ++rows) {
      sequences.push_back(Ones({rows, Layers::kWidth}));
    }
    run(Ones({kLongest + 1, Layers::kWidth}));
    state.ResumeTiming();
    for (const Tensor& x : sequences) benchmark::DoNotOptimize(run(x));
  }
  state.SetItemsProcessed(state.iterations() * kLongest);
}
BENCHMARK_CAPTURE(NewShapes, eager, false)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(NewShapes, traced, true)->Unit(benchmark::kMillisecond);

// The time per turn of a loop over a counter and a float.
void ScalarWhile(benchmark::State& state) {
  const Runtime runtime;
  const auto loop = [](const Tensor& turns) {
    return While([&](const Tensor& i, const Tensor&) { return i < turns; },
                 [](const Tensor& i, const Tensor& x) {
                   return std::pair(i + 1, x * 0.5 + 1);
                 },
                 std::pair(Constant(0), Constant(0.0)));
  };
  const Function function = Trace("loop", loop, {{kInt32, {}}});
  for (auto turn : state) benchmark::DoNotOptimize(function(state.range(0)));
  ReportTimePerOp(state);
}
BENCHMARK(ScalarWhile)
    ->Arg(1000)
    ->Arg(1'000'000)
    ->Unit(benchmark::kMicrosecond);

// A gated GELU: twelve elementwise ops, two of them transcendental.
Tensor TwelveOps(const Tensor& x) {
  const Tensor inner = (x + x * x * x * 0.044715) * 0.7978846;
  return (Tanh(inner) + 1) * x * 0.5 * Sigmoid(x) - 1;
}

void ElementwiseChain(benchmark::State& state, bool traced) {
  constexpr int64_t kSize = int64_t{4} << 20;
  const Runtime runtime;
  const Tensor x = StatelessRandomNormal({kSize}, {1, 2});
  const Function function = Trace("chain", TwelveOps, {{kFloat}});
  for (auto turn : state)
    benchmark::DoNotOptimize(traced ? function(x)[0] : TwelveOps(x));
}
BENCHMARK_CAPTURE(ElementwiseChain, eager, false)
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(ElementwiseChain, traced, true)
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace unified
