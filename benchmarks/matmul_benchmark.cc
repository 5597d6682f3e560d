// MatMul of floats through the C++ API, beside Eigen's product and the cores'
// peak rate of multiply-adds, all on the same number of threads.
//
// The three take turns, so that they meet the same clock speeds and the same
// neighbours. Time is MatMul's mean; the counters compare the best rounds, and
// above 1 `vs_Eigen` means faster than Eigen. Eigen is given its result's
// memory.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <random>
#include <thread>
#include <vector>

#include "matmul_peers.h"
#include "unified_api/ops/matmul.h"
#include "unified_api/runtime.h"
#include "unified_api/trace.h"

namespace unified {
namespace {

constexpr int kRounds = 20;

// Weights are a constant of a traced function, which packs them once.
enum class Call : uint8_t { kEager, kTracedWeights };

Tensor RandomMatrix(int64_t rows, int64_t columns, bool transposed) {
  std::minstd_rand engine(rows + (2 * columns));
  std::uniform_real_distribution<float> uniform(-1, 1);
  std::vector<float> values(rows * columns);
  for (float& value : values) value = uniform(engine);
  return FromSpan(values,
                  transposed ? Shape{columns, rows} : Shape{rows, columns});
}

// Times rounds of at least a millisecond, each after a call that warms up.
class Stopwatch {
 public:
  explicit Stopwatch(std::function<void()> call) : call_(std::move(call)) {
    while (Round() * repeats_ < 1e-3) repeats_ *= 2;
  }

  // These are in seconds per call.
  double Round() {
    call_();
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < repeats_; ++i) call_();
    const std::chrono::duration<double> time =
        std::chrono::steady_clock::now() - start;
    best_ = std::min(best_, time.count() / repeats_);
    return time.count() / repeats_;
  }
  double best() const { return best_; }

 private:
  std::function<void()> call_;
  int repeats_ = 1;
  double best_ = std::numeric_limits<double>::infinity();
};

bool Agree(const Tensor& ours, const std::vector<float>& theirs) {
  return std::ranges::equal(ours.values<float>(), theirs, [](float x, float y) {
    return std::abs(x - y) < 1e-3F;
  });
}

void Product(benchmark::State& state, ProductSizes sizes, Call call) {
  const auto threads = static_cast<int>(state.range(0));
  const Runtime runtime({.threads = threads});
  const Tensor a = RandomMatrix(sizes.m, sizes.k, sizes.transpose_a);
  const Tensor b = RandomMatrix(sizes.k, sizes.n, sizes.transpose_b);
  const auto multiply = [&](const Tensor& x) {
    return MatMul(x, b, {sizes.transpose_a, sizes.transpose_b});
  };
  const Function traced = Trace("multiply", multiply, {{kFloat, a.shape()}});

  Tensor product;
  std::vector<float> eigen_product(sizes.m * sizes.n);
  double peak_flops = 0;
  Stopwatch ours([&] {
    product = call == Call::kEager ? multiply(a) : Tensor(traced(a));
  });
  Stopwatch eigen([&, left = a.values<float>(), right = b.values<float>()] {
    MultiplyWithEigen(sizes, left.data(), right.data(), eigen_product.data(),
                      threads);
  });
  Stopwatch peak([&] { peak_flops = RunMultiplyAdds(threads); });
  for ([[maybe_unused]] const auto round : state) {
    // OpenMP's threads spin for a while, and would take the cores from ours.
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    state.SetIterationTime(ours.Round());
    eigen.Round();
    peak.Round();
  }
  if (!Agree(product, eigen_product)) state.SkipWithError("the results differ");

  const double rate =
      2.0 * static_cast<double>(sizes.m * sizes.k * sizes.n) / ours.best();
  state.counters["GFLOP/s"] = rate / 1e9;
  state.counters["%_of_peak"] = 100 * rate / (peak_flops / peak.best());
  state.counters["vs_Eigen"] = eigen.best() / ours.best();
}

void OnOneCoreAndAll(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgName("threads")->Arg(1);
  const unsigned cores = std::thread::hardware_concurrency();
  if (cores > 1) benchmark->Arg(cores);
  benchmark->Iterations(kRounds)->UseManualTime();
  benchmark->Unit(benchmark::kMicrosecond);
}

// The names give m, k and n.
#define PRODUCT(name, call, ...)                                          \
  BENCHMARK_CAPTURE(Product, name, ProductSizes{__VA_ARGS__}, Call::call) \
      ->Apply(OnOneCoreAndAll)

PRODUCT(1024x1024x1024, kEager, 1024, 1024, 1024);
PRODUCT(1024x1024x1024_transpose_a, kEager, 1024, 1024, 1024, true, false);
PRODUCT(1024x1024x1024_transpose_b, kEager, 1024, 1024, 1024, false, true);
PRODUCT(256x256x256, kEager, 256, 256, 256);
PRODUCT(64x64x64, kEager, 64, 64, 64);
PRODUCT(16x16x16, kEager, 16, 16, 16);
PRODUCT(128x768x3072, kEager, 128, 768, 3072);
PRODUCT(128x768x3072_weights, kTracedWeights, 128, 768, 3072);
PRODUCT(16x768x3072, kEager, 16, 768, 3072);
PRODUCT(512x128x10, kEager, 512, 128, 10);
PRODUCT(1x784x256, kEager, 1, 784, 256);
PRODUCT(1x784x256_transpose_b, kEager, 1, 784, 256, false, true);
PRODUCT(1x784x256_weights, kTracedWeights, 1, 784, 256);
PRODUCT(1x4096x4096, kEager, 1, 4096, 4096);
PRODUCT(4096x4096x1, kEager, 4096, 4096, 1);

}  // namespace
}  // namespace unified
