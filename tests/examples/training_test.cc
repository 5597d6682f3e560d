// Trains the example's network on small made-up batches.

#include <cstdint>
#include <vector>

#include "examples/fashion_mnist/model.h"
#include "tests/exec/heap_watch.h"
#include "tests/support/matchers.h"

namespace unified {
namespace {

using ::examples::Cnn;
using ::examples::Dataset;
using ::examples::TrainingStep;

Dataset RandomBatch(int size) {
  return {Cast(RandomUniformInt({size, 28, 28}, 0, 256), kUInt8),
          RandomUniformInt({size}, 0, ::examples::kClasses)};
}

Function Traced(const TrainingStep& step) {
  return Trace("step", step, {{kUInt8, {kAny, 28, 28}}, {kInt32, {kAny}}});
}

struct Outcome {
  std::vector<float> losses;
  std::vector<Tensor> weights;
};

Outcome TrainFor100Steps(bool is_traced, int threads) {
  const Runtime runtime({.threads = threads, .seed = 3});
  const Cnn net;
  const TrainingStep eager(net, 100);
  const Function traced = Traced(eager);
  const Dataset batches[] = {RandomBatch(4), RandomBatch(3)};
  Outcome outcome;
  for (int i = 0; i < 100; ++i) {
    const auto& [images, labels] = batches[i % 2];
    const Tensor loss =
        is_traced ? Tensor(traced(images, labels)) : eager(images, labels);
    outcome.losses.push_back(loss.item<float>());
  }
  for (const Variable& variable : net.variables())
    outcome.weights.push_back(variable);
  return outcome;
}

TEST(Training, EagerAndTracedGiveTheSameBits) {
  const Outcome eager = TrainFor100Steps(/*is_traced=*/false, /*threads=*/1);
  const Outcome traced = TrainFor100Steps(/*is_traced=*/true, /*threads=*/2);
  // It has learnt the batches by heart.
  EXPECT_LT(eager.losses.back(), eager.losses.front() / 10);
  EXPECT_EQ(traced.losses, eager.losses);
  for (size_t i = 0; i < eager.weights.size(); ++i)
    EXPECT_IDENTICAL(traced.weights[i], eager.weights[i]) << "variable " << i;
}

// How much the heap grows after the first hundred steps. A narrow network has
// the same ops, and is quicker.
template <typename Prepare>
int64_t GrowthInTraining(int steps, const Prepare& prepare) {
  const Runtime runtime({.threads = 1});
  const auto step = prepare(TrainingStep(Cnn(/*width=*/2), steps));
  int64_t settled = 0;
  for (int i = 0; i < steps; ++i) {
    if (i == 100) settled = HeapBytesInUse();
    const auto [images, labels] = RandomBatch(1);
    step(images, labels);
  }
  return HeapBytesInUse() - settled;
}

// Less than the smallest block, if one were lost in each step.
constexpr int64_t kSlack = 16 << 10;

TEST(Training, MemoryStaysFlatWhenTraced) {
  EXPECT_LT(GrowthInTraining(10'000, Traced), kSlack);
}

TEST(Training, MemoryStaysFlatWhenEager) {
  const auto as_it_is = [](const TrainingStep& step) { return step; };
  EXPECT_LT(GrowthInTraining(2'000, as_it_is), kSlack);
}

}  // namespace
}  // namespace unified
