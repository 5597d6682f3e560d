// How long running work takes to stop once its deadline has passed.

#include <algorithm>
#include <chrono>
#include <functional>

#include "benchmark/benchmark.h"
#include "unified_api/cancellation.h"
#include "unified_api/unified_api.h"

namespace unified {
namespace {

using Clock = Cancellation::Clock;
using Work = std::function<void()>;

// The time of a turn is from the deadline to the return of `work`.
void TimeToStop(benchmark::State& state, Work (*prepare)()) {
  const Runtime runtime({.threads = static_cast<int>(state.range(0))});
  const Work work = prepare();
  double worst = 0;
  std::chrono::milliseconds timeout(10);
  for (auto turn : state) {
    // Each deadline finds the work at another point.
    timeout += std::chrono::milliseconds(7);
    const Clock::time_point deadline = Clock::now() + timeout;
    const CancellationScope scope(Cancellation::At(deadline));
    if (!absl::IsDeadlineExceeded(Try(work))) {
      state.SkipWithError("the work was not stopped");
      break;
    }
    const std::chrono::duration<double> late = Clock::now() - deadline;
    state.SetIterationTime(late.count());
    worst = std::max(worst, late.count());
  }
  state.counters["worst_ms"] = worst * 1e3;
}

Tensor FlipForever(const Tensor& start) {
  return While([](const Tensor& x) { return NotEqual(x, 0); },
               [](const Tensor& x) { return -x; }, start);
}

Work EagerLoop() {
  return [] { FlipForever(Constant(1.0)); };
}

Work TracedLoop() {
  return [loop = Trace("flip", FlipForever, {Spec{kFloat, {}}})] {
    loop(Constant(1.0));
  };
}

Work Chain() {
  const auto chain = [](Tensor x) {
    for (int i = 0; i < 1000; ++i) x = Tanh(MatMul(x, x));
    return x;
  };
  return [function = Trace("chain", chain, {Spec{kFloat, {384, 384}}}),
          x = Ones({384, 384})] { function(x); };
}

Work LargeMatMul() {
  return [x = Ones({8192, 8192})] { MatMul(x, x); };
}

template <int kTaps>
Work LargeConv() {
  return [x = Ones({16, 128, 128, 256}), w = Ones({kTaps, kTaps, 256, 512})] {
    Conv2D(x, w);
  };
}

Work LargeMap() {
  const Tensor x = Ones({1 << 24}, kDouble);
  // The result takes over this one's memory, whose pages have been touched.
  Abs(x);
  return [x] { Pow(x, x); };
}

// Too large for the memory that is kept, so it waits for fresh pages.
Work HugeMap() {
  return [x = Ones({1 << 26}, kDouble)] { Pow(x, x); };
}

void Configure(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgName("threads")->Arg(1)->Arg(2)->Iterations(8);
  benchmark->UseManualTime()->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(TimeToStop, eager_loop, EagerLoop)->Apply(Configure);
BENCHMARK_CAPTURE(TimeToStop, traced_loop, TracedLoop)->Apply(Configure);
BENCHMARK_CAPTURE(TimeToStop, chain, Chain)->Apply(Configure);
BENCHMARK_CAPTURE(TimeToStop, matmul, LargeMatMul)->Apply(Configure);
BENCHMARK_CAPTURE(TimeToStop, conv3x3, LargeConv<3>)->Apply(Configure);
BENCHMARK_CAPTURE(TimeToStop, conv5x5, LargeConv<5>)->Apply(Configure);
BENCHMARK_CAPTURE(TimeToStop, map, LargeMap)->Apply(Configure);
BENCHMARK_CAPTURE(TimeToStop, huge_map, HugeMap)->Apply(Configure);

}  // namespace
}  // namespace unified
