// Times the first GPU against what NVIDIA's own code reaches on it: fused maps
// and reductions against a copy, and MatMul against bare cuBLAS.

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "devices/gpu/cuda/libraries.h"
#include "devices/gpu/discovery.h"
#include "devices/gpu/driver.h"
#include "unified_api/unified_api.h"

namespace unified {
namespace {

using Action = absl::FunctionRef<void()>;

// The seconds that a call takes in the best of five batches of 50 ms or more.
double Time(Action call, Action wait) {
  const auto batch = [&](int64_t calls) {
    const auto start = std::chrono::steady_clock::now();
    for (int64_t i = 0; i < calls; ++i) call();
    wait();
    const std::chrono::duration<double> time =
        std::chrono::steady_clock::now() - start;
    return time.count();
  };
  batch(2);
  int64_t calls = 1;
  while (batch(calls) < 0.05) calls *= 2;
  double best = batch(calls);
  for (int i = 1; i < 5; ++i) best = std::min(best, batch(calls));
  return best / static_cast<double>(calls);
}

// `reference` is the rate of which `target` percent should be reached.
void Print(const std::string& name, double rate, const char* unit,
           std::optional<double> reference = std::nullopt, int target = 0) {
  std::printf("%-28s %10.1f %s", name.c_str(), rate, unit);
  if (reference) {
    const double percent = 100 * rate / *reference;
    std::printf("  %5.1f%% (target %d%%: %s)", percent, target,
                percent >= target ? "met" : "missed");
  }
  std::printf("\n");
}

// Bytes read and written per second by CUDA's own copy, in billions.
std::optional<double> CopyRate(gpu::Driver& driver, size_t size) {
  namespace cuda = gpu::cuda;
  if (driver.info().api != gpu::Api::kCuda) return std::nullopt;
  struct Copier : gpu::SharedLibrary {
    Copier() : SharedLibrary(cuda::Cu().file()) {}
    using Copy = cuda::Code(cuda::Address, cuda::Address, size_t);
    Copy* copy = Find<Copy>("cuMemcpyDtoD_v2");
  } copier;
  OrThrow(copier.status());
  void* const block = OrThrow(driver.Allocate(2 * size));
  // This also leaves the driver's context current.
  OrThrow(driver.Synchronize());
  const cuda::Address from = cuda::ToAddress(block);
  const double seconds = Time(
      [&] {
        OrThrow(cuda::Cu().Check(copier.copy(from + size, from, size), "copy"));
      },
      [] { OrThrow(cuda::Cu().Check(cuda::Cu().await_context(), "wait")); });
  driver.Free(block, 2 * size);
  return 2e-9 * static_cast<double>(size) / seconds;
}

void TimeMapsAndReductions(gpu::Driver& driver, int64_t side, Action wait) {
  const Tensor x = RandomNormal({side, side});
  const Tensor y = RandomNormal({side, side});
  const size_t size = x.array().byte_size();
  const std::optional<double> copy = CopyRate(driver, size);
  if (copy) Print("copy", *copy, "GB/s");
  // `passes` is how many arrays like `x` the function must read and write.
  const auto time = [&](const char* name, int passes, auto body) {
    const Spec spec{kFloat, x.shape()};
    const Function function = Trace("f", body, {spec, spec});
    const double seconds = Time([&] { function(x, y); }, wait);
    Print(name, 1e-9 * passes * static_cast<double>(size) / seconds, "GB/s",
          copy, 85);
  };
  using T = const Tensor&;
  time("x + y", 3, [](T x, T y) { return x + y; });
  time("relu(x * y + 1) * 2", 3, [](T x, T y) { return Relu(x * y + 1) * 2; });
  time("x * sigmoid(x) + tanh(y)", 3,
       [](T x, T y) { return x * Sigmoid(x) + Tanh(y); });
  time("sum(x)", 1, [](T x, T) { return Sum(x); });
  time("sum(x, 0)", 1, [](T x, T) { return Sum(x, {0}); });
  time("sum(x, 1)", 1, [](T x, T) { return Sum(x, {1}); });
}

// The driver's product adds nothing to cuBLAS but a check of its arguments.
std::optional<double> CublasSeconds(gpu::Driver& driver, const Array& matrix) {
  if (!driver.HasGemm(kFloat)) return std::nullopt;
  const int64_t n = matrix.shape()[0];
  const size_t size = matrix.byte_size();
  auto* const block = static_cast<char*>(OrThrow(driver.Allocate(3 * size)));
  OrThrow(driver.Upload(block, matrix.data(), size));
  OrThrow(driver.Upload(block + size, matrix.data(), size));
  const gpu::GemmCall call = {.dtype = kFloat,
                              .batch = 1,
                              .m = n,
                              .n = n,
                              .k = n,
                              .a = block,
                              .b = block + size,
                              .c = block + 2 * size};
  const double seconds = Time([&] { OrThrow(driver.Gemm(call)); },
                              [&] { OrThrow(driver.Synchronize()); });
  driver.Free(block, 3 * size);
  return seconds;
}

void TimeProduct(gpu::Driver& driver, int64_t n, Action wait) {
  const Tensor a = RandomNormal({n, n});
  const Tensor b = RandomNormal({n, n});
  const double work = 2e-9 * static_cast<double>(n * n * n);
  const std::string size = " " + std::to_string(n);
  std::optional<double> cublas = CublasSeconds(driver, a.array());
  if (cublas) {
    cublas = work / *cublas;
    Print("cuBLAS" + size, *cublas, "GFLOP/s");
  }
  Print("matmul" + size, work / Time([&] { MatMul(a, b); }, wait), "GFLOP/s",
        cublas, 95);
}

void TimeEagerOp(bool has_target, Action wait) {
  const Tensor step = RandomNormal({256});
  Tensor sum = step;
  const double micros = 1e6 * Time([&] { sum = sum + step; }, wait);
  std::printf("%-28s %10.1f us", "eager add", micros);
  if (has_target) {
    std::printf("  (target 5 us: %s)", micros <= 5 ? "met" : "missed");
  }
  std::printf("\n");
}

void Run() {
  const Runtime runtime({.device = "GPU:0"});
  const auto wait = [&] { OrThrow(runtime.context().Synchronize()); };
  const auto driver = OrThrow(gpu::FindGpus({}).gpus.at(0).open());
  std::printf("%s\n", driver->info().description.c_str());
  // A card needs arrays far beyond its cache. PoCL would take minutes on them.
  const bool is_card = driver->info().description.find("Portable Computing") ==
                       std::string::npos;
  TimeMapsAndReductions(*driver, is_card ? 8192 : 512, wait);
  for (const int64_t n : {1024, 4096}) {
    TimeProduct(*driver, is_card ? n : n / 16, wait);
  }
  TimeEagerOp(driver->info().api == gpu::Api::kCuda, wait);
}

}  // namespace
}  // namespace unified

int main() {
  const absl::Status status = unified::Try(unified::Run);
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.ToString().c_str());
  return status.ok() ? 0 : 1;
}
