// The promise that traced equals eager, checked on whole random programs. To
// try other programs, pass --gtest_random_seed=N.

#include <cstdint>
#include <vector>

#include "tests/runtime/random_program.h"
#include "tests/support/matchers.h"
#include "tests/support/tensors.h"
#include "unified_api/autodiff.h"
#include "unified_api/ops/cast.h"
#include "unified_api/ops/filling.h"
#include "unified_api/ops/math.h"
#include "unified_api/ops/operators.h"
#include "unified_api/ops/reduction.h"
#include "unified_api/runtime.h"
#include "unified_api/testing.h"

namespace unified {
namespace {

using Tensors = std::vector<Tensor>;

void ExpectResults(const absl::StatusOr<Tensors>& results,
                   const Tensors& expected) {
  ASSERT_OK(results);
  ASSERT_EQ(results->size(), expected.size());
  for (size_t i = 0; i < expected.size(); ++i) {
    ASSERT_OK(CheckIdentical((*results)[i], expected[i])) << "output " << i;
  }
}

class RandomPrograms : public ::testing::Test {
 protected:
  // Draws programs on one thread, and checks them until one fails.
  void ForEach(int count, void (*check)(const RandomProgram&)) {
    const uint64_t first = uint64_t{10'000} * GTEST_FLAG_GET(random_seed);
    for (uint64_t seed = first; seed < first + count && !HasFailure(); ++seed) {
      SCOPED_TRACE(::testing::Message() << "program " << seed);
      const RandomProgram program = RandomProgram::Draw(seed);
      SCOPED_TRACE(program);
      check(program);
    }
  }

 private:
  Runtime runtime_{{.threads = 1}};
};

TEST_F(RandomPrograms, GiveTheSameBitsInAllModesWithTwoThreadsOrNoPasses) {
  ForEach(300, [](const RandomProgram& program) {
    ExpectResults(RunInAllModes(program, program.inputs), program.expected);
    for (const RuntimeOptions& options :
         {RuntimeOptions{.threads = 2}, {.threads = 1, .optimize = false}}) {
      const Runtime other(options);
      for (const RunMode mode : {RunMode::kEager, RunMode::kUnknownSizes}) {
        program.Reset();
        ExpectResults(RunInMode(mode, program, program.inputs),
                      program.expected);
      }
    }
  });
}

// With respect to the inputs and to the variables.
Tensors GradientsOf(const RandomProgram& program, const Tensors& inputs) {
  const auto loss = [&](const Tensors& arguments) {
    Tensor sum = Constant(0.0);
    for (const Tensor& output : program(arguments))
      sum += Sum(Sin(Cast(output, kFloat)));
    return sum;
  };
  std::vector<Variable> variables;
  for (const auto& [variable, initial] : program.variables)
    variables.push_back(variable);
  std::vector<Gradient> gradients;
  const auto both = [&] {
    auto [value, of_inputs] = ValueAndGrad(loss)(inputs);
    gradients = std::move(of_inputs);
    return value;
  };
  // A variable that changes its shape has no one gradient.
  std::erase_if(variables,
                [](const Variable& v) { return !v.shape().has_rank(); });
  for (const auto& [variable, gradient] : ValueAndGrad(both, variables).second)
    gradients.push_back(gradient);
  Tensors present;
  for (const Gradient& gradient : gradients)
    present.push_back(gradient.has_value() ? gradient.Dense()
                                           : Constant("absent"));
  return present;
}

TEST_F(RandomPrograms, HaveTheSameGradientsInAllModes) {
  ForEach(100, [](const RandomProgram& program) {
    const auto model = [&](const Tensors& x) {
      return GradientsOf(program, x);
    };
    const absl::StatusOr<Tensors> gradients =
        RunInAllModes(model, program.inputs);
    ASSERT_OK(gradients);
    program.Reset();
    const Runtime parallel({.threads = 2});
    ExpectResults(RunInMode(RunMode::kUnknownSizes, model, program.inputs),
                  *gradients);
  });
}

// A plan that kept anything of one call's values would spoil the next.
TEST_F(RandomPrograms, KeepNothingFromOneCallToTheNext) {
  ForEach(150, [](const RandomProgram& program) {
    std::vector<Spec> specs;
    Tensors others;
    for (const Tensor& input : program.inputs) {
      specs.push_back({input.dtype()});
      others.push_back(Noise(input.shape(), input.dtype(), others.size()));
    }
    const Function traced = Trace("program", program, specs);
    const auto call = [&](const Tensors& inputs) {
      program.Reset();
      return Try([&]() -> Tensors { return traced.Call(inputs); });
    };
    const absl::StatusOr<Tensors> first = call(program.inputs);
    const absl::StatusOr<Tensors> second = call(others);
    // Other values may give shapes that later lines do not take.
    program.Reset();
    const auto eager = RunInMode(RunMode::kEager, program, others);
    if (eager.ok()) ExpectResults(second, *eager);
    ExpectResults(call(program.inputs), program.expected);
    ExpectResults(first, program.expected);
  });
}

}  // namespace
}  // namespace unified
