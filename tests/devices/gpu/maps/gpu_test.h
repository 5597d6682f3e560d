// Runs models on the GPU's kernels and on the CPU's.
//
// scripts/check-gpu-kernels repeats the tests that have "Small" in their names
// under Oclgrind. With --full it also runs the disabled ones, which are long.

#ifndef UNIFIED_API_TESTS_DEVICES_GPU_MAPS_GPU_TEST_H_
#define UNIFIED_API_TESTS_DEVICES_GPU_MAPS_GPU_TEST_H_

#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "tests/devices/gpu/gpu_runtime.h"
#include "tests/support/matchers.h"
#include "tests/support/tensors.h"
#include "unified_api/runtime.h"
#include "unified_api/scopes.h"
#include "unified_api/testing.h"

namespace unified {

using Tensors = std::vector<Tensor>;
using Model = std::function<Tensors(const Tensors&)>;

// Ops outside of these functions run on the CPU.
class GpuTest : public ::testing::Test {
 protected:
  int64_t Launches() {
    return OrThrow(runtime_.context().StatsOf("GPU:0")).launches;
  }

  Tensors OnGpu(RunMode mode, const Model& model, const Tensors& inputs) {
    const int64_t before = Launches();
    const DeviceScope gpu("GPU:0");
    Tensors results = OrThrow(RunInMode(mode, model, inputs));
    EXPECT_GT(Launches(), before) << "nothing ran on the GPU";
    return results;
  }

  static void ExpectIdentical(const Tensors& actual, const Tensors& expected) {
    ASSERT_EQ(actual.size(), expected.size());
    for (size_t i = 0; i < actual.size(); ++i) {
      EXPECT_OK(CheckIdentical(actual[i], expected[i])) << "result " << i;
    }
  }

  // For a model whose results leave no room for rounding. It is traced.
  void ExpectAsOnCpu(const Model& model, const Tensors& inputs) {
    ExpectIdentical(OnGpu(RunMode::kStaticShapes, model, inputs),
                    model(inputs));
  }

  // Returns the results.
  Tensors ExpectTracedAsEager(const Model& model, const Tensors& inputs) {
    Tensors results = OnGpu(RunMode::kStaticShapes, model, inputs);
    ExpectIdentical(results, OnGpu(RunMode::kEager, model, inputs));
    return results;
  }

 private:
  Runtime runtime_{{.threads = 1, .gpu = unified::OnGpu().gpu}};
};

// Whole numbers from 0 to 100 in no order, whose sums are exact.
inline Tensor Digits(const Shape& shape, DType dtype = kFloat) {
  return Tabulate(shape, dtype, [](int64_t i) {
    return static_cast<int64_t>((i + 1) * uint64_t{2654435761} % 1000003 % 101);
  });
}

}  // namespace unified

#endif  // UNIFIED_API_TESTS_DEVICES_GPU_MAPS_GPU_TEST_H_
