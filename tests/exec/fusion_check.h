// Checks that what the planner does to a model keeps its bits.

#ifndef UNIFIED_API_TESTS_EXEC_FUSION_CHECK_H_
#define UNIFIED_API_TESTS_EXEC_FUSION_CHECK_H_

#include <string>
#include <vector>

#include "core/status.h"
#include "devices/cpu/simd.h"
#include "exec/plan/profile.h"
#include "tests/support/all_modes.h"
#include "unified_api/runtime.h"
#include "unified_api/trace.h"

namespace unified {

// On every target, compares a function's plans with its ops run one by one.
// Returns the work of each step that the plans ran. Needs a current Runtime.
template <typename Model>
std::vector<std::string> StepsOf(const Model& model,
                                 const std::vector<Tensor>& inputs) {
  std::vector<Spec> specs;
  specs.reserve(inputs.size());
  for (const Tensor& input : inputs)
    specs.push_back({input.dtype(), input.shape()});
  const Function function = Trace("model", model, specs);
  std::vector<std::string> steps;
  for (const SimdTarget target : SupportedSimdTargets()) {
    const std::string simd(SimdTargetName(target));
    const auto run = [&](int threads, bool optimize) {
      const Runtime runtime(
          {.threads = threads, .simd = simd, .optimize = optimize});
      const Outputs outputs = function.Call(inputs);
      return std::vector<Tensor>(outputs.begin(), outputs.end());
    };
    const std::vector<Tensor> expected = run(1, /*optimize=*/false);
    const Profile profile;
    for (const int threads : {1, 3}) {
      EXPECT_TRUE(Are(run(threads, /*optimize=*/true), expected))
          << simd << " on " << threads;
    }
    steps.clear();
    for (const Profile::PlanTotals& plan : profile.plans()) {
      for (const StepNote& step : plan.notes->steps) steps.push_back(step.work);
    }
  }
  return steps;
}

}  // namespace unified

#endif  // UNIFIED_API_TESTS_EXEC_FUSION_CHECK_H_
