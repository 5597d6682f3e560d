// Whole models and their gradients on the GPU.

#include <gmock/gmock.h>

#include <cstddef>
#include <cstdint>
#include <variant>
#include <vector>

#include "examples/fashion_mnist/model.h"
#include "exec/plan/profile.h"
#include "tests/devices/gpu/gpu_runtime.h"
#include "tests/support/matchers.h"
#include "unified_api/autodiff.h"
#include "unified_api/generator.h"
#include "unified_api/ops.h"
#include "unified_api/testing.h"
#include "unified_api/trace.h"

namespace unified {
namespace {

using Tensors = std::vector<Tensor>;
// Takes data and then weights.
using Loss = Tensor (*)(const Tensors& data, const Tensors& weights);

Tensor Mlp(const Tensors& data, const Tensors& w) {
  const Tensor hidden = Relu(BiasAdd(MatMul(data[0], w[0]), w[1]));
  return Mean(CrossEntropy(MatMul(hidden, w[2]), data[1]));
}

Tensor Cnn(const Tensors& data, const Tensors& w) {
  Tensor x = Relu(BiasAdd(MaxPool(Conv2D(data[0], w[0]), 2), w[1]));
  x = Mean(Tanh(Conv2D(x, w[2])), {1, 2});
  return Mean(CrossEntropy(x, data[1]));
}

Tensor Attention(const Tensors& data, const Tensors& w) {
  const Tensor x = Gather(w[0], data[0]);
  const auto heads = [&](const Tensor& weights) {
    return Transpose(Reshape(BatchMatMul(x, weights), {4, 6, 2, 4}),
                     {0, 2, 1, 3});
  };
  const Tensor scores =
      BatchMatMul(heads(w[1]), heads(w[2]), {.adjoint_b = true});
  const Tensor mixed = BatchMatMul(Softmax(scores * 0.5), heads(w[3]));
  const Tensor y = x + Reshape(Transpose(mixed, {0, 2, 1, 3}), {4, 6, 8});
  const Tensor centred = y - ExpandDims(Mean(y, {2}), 2);
  return Mean(centred *
              Rsqrt(ExpandDims(Mean(Square(centred), {2}), 2) + 1e-5) * x);
}

class ModelsTest : public ::testing::Test {
 protected:
  static Tensor Labels(int64_t count, int classes) {
    return FloorMod(Range(static_cast<int>(count)) * 7, classes);
  }

  // The loss and its gradients agree with the CPU's, have the same bits eager
  // and traced, and need nothing of the host.
  static void CheckRunsOnGpu(Loss loss, const Tensors& data,
                             const Tensors& weights) {
    const auto model = [&](const Tensors& all) {
      const auto first_weight = all.begin() + std::ssize(data);
      const Tensors given(all.begin(), first_weight);
      auto [value, results] = ValueAndGrad([&](const Tensors& w) {
        return loss(given, w);
      })(Tensors(first_weight, all.end()));
      Tensors outputs = {value};
      for (const auto& gradient : results) outputs.push_back(gradient.Dense());
      return outputs;
    };
    Tensors inputs = data;
    inputs.insert(inputs.end(), weights.begin(), weights.end());
    const Tensors on_cpu = model(inputs);

    const Runtime gpu(OnGpu());
    std::vector<Spec> specs;
    for (Tensor& input : inputs) {
      input = Identity(input);
      specs.push_back({input.dtype(), input.shape()});
    }
    Tensors eager;
    const DeviceStats eager_cost = CostOf(gpu, [&] { eager = model(inputs); });
    EXPECT_EQ(eager_cost.downloads, 0);

    const Function traced = Trace("model", model, specs);
    {
      const Profile profile;
      traced.Call(inputs);
      ASSERT_EQ(profile.plans().size(), 1);
      for (const StepNote& step : profile.plans()[0].notes->steps) {
        EXPECT_THAT(step.work,
                    ::testing::Not(::testing::ContainsRegex("[Hh]ost")));
      }
    }
    Tensors results;
    const DeviceStats cost = CostOf(gpu, [&] {
      const Outputs outputs = traced.Call(inputs);
      results.assign(outputs.begin(), outputs.end());
    });
    EXPECT_EQ(cost.uploads, 0);
    EXPECT_EQ(cost.downloads, 0);
    EXPECT_GT(cost.launches, std::ssize(weights));
    EXPECT_LT(cost.launches, eager_cost.launches) << "nothing was fused";

    for (size_t i = 0; i < on_cpu.size(); ++i) {
      EXPECT_OK(CheckIdentical(results[i], eager[i])) << "result " << i;
      EXPECT_OK(CheckClose(results[i], on_cpu[i], {1e-4, 1e-5}))
          << "result " << i;
    }
  }

  Runtime cpu_{{.seed = 1}};
};

TEST_F(ModelsTest, AnMlpRunsWhollyOnTheGpu) {
  CheckRunsOnGpu(Mlp, {RandomNormal({20, 30}), Labels(20, 5)},
                 {RandomNormal({30, 17}) * 0.2, RandomNormal({17}),
                  RandomNormal({17, 5})});
}

TEST_F(ModelsTest, ACnnRunsWhollyOnTheGpu) {
  CheckRunsOnGpu(Cnn, {RandomNormal({18, 12, 12, 3}), Labels(18, 5)},
                 {RandomNormal({3, 3, 3, 6}) * 0.2, RandomNormal({6}),
                  RandomNormal({3, 3, 6, 5}) * 0.1});
}

TEST_F(ModelsTest, AttentionRunsWhollyOnTheGpu) {
  CheckRunsOnGpu(Attention, {Reshape(Labels(24, 11), {4, 6})},
                 {RandomNormal({11, 8}), RandomNormal({8, 8}) * 0.3,
                  RandomNormal({8, 8}) * 0.3, RandomNormal({8, 8}) * 0.3});
}

TEST_F(ModelsTest, TheExampleTrainsAsOnTheCpu) {
  constexpr int kSteps = 4;
  const Tensor images = Cast(RandomUniform({20, 28, 28}) * 255, kUInt8);
  const Tensor labels = Labels(20, 10);
  // The losses, and then the weights.
  const auto train = [&](RuntimeOptions options, bool is_traced) {
    options.seed = 2;
    const Runtime runtime(options);
    const examples::Cnn net(4);
    const examples::TrainingStep step(net, kSteps);
    const Function traced = Trace(
        "step", step, {{kUInt8, images.shape()}, {kInt32, labels.shape()}});
    Tensors results;
    const auto take_step = [&] {
      results.push_back(is_traced ? Tensor(traced(images, labels))
                                  : step(images, labels));
    };
    // The first call also fetches the constants that it folds.
    take_step();
    const auto take_the_rest = [&] {
      for (int i = 1; i < kSteps; ++i) take_step();
    };
    if (options.device.empty()) {
      take_the_rest();
    } else {
      EXPECT_EQ(CostOf(runtime, take_the_rest).downloads, 0);
    }
    for (const Variable& variable : net.variables())
      results.push_back(variable.Read());
    return results;
  };
  const Tensors on_cpu = train({}, true);
  const Tensors eager = train(OnGpu(), false);
  const Tensors traced = train(OnGpu(), true);
  for (size_t i = 0; i < on_cpu.size(); ++i) {
    EXPECT_OK(CheckIdentical(traced[i], eager[i])) << "result " << i;
    EXPECT_OK(CheckClose(traced[i], on_cpu[i], {1e-3, 1e-4})) << "result " << i;
  }
  EXPECT_LT(traced[kSteps - 1].item<float>(), traced[0].item<float>());
}

}  // namespace
}  // namespace unified
