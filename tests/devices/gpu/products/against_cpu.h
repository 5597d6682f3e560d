// Runs a model on the GPU, eager and traced, and compares it with the CPU.

#ifndef UNIFIED_API_TESTS_DEVICES_GPU_PRODUCTS_AGAINST_CPU_H_
#define UNIFIED_API_TESTS_DEVICES_GPU_PRODUCTS_AGAINST_CPU_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <random>
#include <vector>

#include "gtest/gtest.h"
#include "tests/devices/gpu/gpu_runtime.h"
#include "tests/support/matchers.h"
#include "unified_api/eager_context.h"
#include "unified_api/ops/cast.h"
#include "unified_api/runtime.h"
#include "unified_api/scopes.h"
#include "unified_api/testing.h"

namespace unified {

using Tensors = std::vector<Tensor>;
using Model = std::function<Tensors(const Tensors&)>;

// Outside of its checks, ops run on the CPU.
class AgainstCpu : public ::testing::Test {
 protected:
  // Whole numbers from `low` to `high`.
  Tensor Whole(const Shape& shape, int low, int high, DType dtype = kInt32) {
    std::uniform_int_distribution<int32_t> numbers(low, high);
    std::vector<int32_t> values(shape.num_elements());
    for (int32_t& value : values) value = numbers(engine_);
    return Cast(FromSpan(values, shape), dtype);
  }

  // Floats are fractions, so that the order of a sum shows in its bits.
  // Integers are large enough for their products to wrap around.
  Tensor Noise(const Shape& shape, DType dtype = kFloat) {
    if (!IsFloating(dtype)) return Whole(shape, -99'999, 99'999, dtype);
    std::uniform_real_distribution<float> numbers(-1, 1);
    std::vector<float> values(shape.num_elements());
    for (float& value : values) value = numbers(engine_);
    return Cast(FromSpan(values, shape), dtype);
  }

  // Without a tolerance the bits must be the CPU's. Traced must always have
  // those of eager.
  void Check(const Model& model, const Tensors& inputs,
             std::optional<Tolerance> tolerance = std::nullopt) {
    const Tensors wanted = model(inputs);
    const ContextScope scope(gpu());
    const int64_t launches = OrThrow(gpu().StatsOf("GPU:0")).launches;
    const Tensors eager = model(inputs);
    EXPECT_GT(OrThrow(gpu().StatsOf("GPU:0")).launches, launches);
    const Tensors traced =
        OrThrow(RunInMode(RunMode::kStaticShapes, model, inputs));
    for (size_t i = 0; i < wanted.size(); ++i) {
      EXPECT_OK(tolerance ? CheckClose(eager[i], wanted[i], *tolerance)
                          : CheckIdentical(eager[i], wanted[i]))
          << "result " << i << " of shape " << wanted[i].shape();
      EXPECT_OK(CheckIdentical(traced[i], eager[i])) << "traced result " << i;
    }
  }

  EagerContext& gpu() { return gpu_.context(); }

 private:
  std::minstd_rand engine_;
  Runtime gpu_{OnGpu()};
  Runtime cpu_;
};

}  // namespace unified

#endif  // UNIFIED_API_TESTS_DEVICES_GPU_PRODUCTS_AGAINST_CPU_H_
