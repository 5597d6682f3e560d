// Trains a narrow version of the example's network on made-up batches.

#ifndef UNIFIED_API_TESTS_PARALLEL_TRAINING_H_
#define UNIFIED_API_TESTS_PARALLEL_TRAINING_H_

#include <string_view>
#include <utility>
#include <vector>

#include "examples/fashion_mnist/model.h"
#include "tests/support/matchers.h"
#include "unified_api/collectives.h"
#include "unified_api/testing.h"

namespace unified {

inline Function TraceStep(const examples::Cnn& net, const ReplicaGroup& group) {
  return Trace("step", examples::TrainingStep(net, 8, group),
               {{kUInt8, {kAny, 28, 28}}, {kInt32, {kAny}}});
}

// The weights after some steps, and then the last loss. The variables are made
// on `variable_device`. Some batches are shared out unevenly, and one leaves a
// replica nothing.
inline std::vector<Tensor> Train(const ReplicaGroup& group,
                                 std::string_view variable_device = "") {
  Generator::Default().state().Assign(Constant({0, 0, 5}, kInt64));
  const auto [net, step] = [&] {
    const DeviceScope scope(variable_device);
    const examples::Cnn made(/*width=*/4);
    return std::pair(made, TraceStep(made, group));
  }();
  Tensor loss;
  for (const int size : {6, 5, 1, 6}) {
    const Tensor images =
        Cast(RandomUniformInt({size, 28, 28}, 0, 256), kUInt8);
    loss = step(images, RandomUniformInt({size}, 0, examples::kClasses));
  }
  std::vector<Tensor> results;
  for (const Variable& variable : net.variables()) results.push_back(variable);
  results.push_back(loss);
  return results;
}

// A step moves a weight by about 1e-3.
inline absl::Status AgreeToRounding(const Tensor& actual,
                                    const Tensor& wanted) {
  return CheckClose(actual, wanted, {.relative = 1e-5, .absolute = 2e-6});
}

}  // namespace unified

#endif  // UNIFIED_API_TESTS_PARALLEL_TRAINING_H_
