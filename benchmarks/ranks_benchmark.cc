// How many images a second single-threaded ranks train the example's network
// on, against one of them alone. Each takes 64 images a step.
//
//   scripts/mpirun-here -np 2 build/bin/ranks_benchmark

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <vector>

#include "examples/fashion_mnist/model.h"
#include "unified_api/mpi_world.h"

namespace unified {
namespace {

constexpr int64_t kImagesPerRank = 64;
constexpr int kRounds = 9;
constexpr int kStepsPerRound = 20;

class Trainer {
 public:
  explicit Trainer(const ReplicaGroup& replicas)
      : batch_(kImagesPerRank * replicas.size()),
        images_(Cast(RandomUniformInt({batch_, 28, 28}, 0, 256), kUInt8)),
        labels_(RandomUniformInt({batch_}, 0, examples::kClasses)),
        step_(Trace("step",
                    examples::TrainingStep(examples::Cnn(), 10'000, replicas),
                    {{kUInt8, {kAny, 28, 28}}, {kInt32, {kAny}}})) {}

  double ImagesPerSecond() const {
    // This one plans, and waits for the other ranks.
    step_(images_, labels_);
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < kStepsPerRound; ++i) step_(images_, labels_);
    const std::chrono::duration<double> time =
        std::chrono::steady_clock::now() - start;
    return static_cast<double>(batch_ * kStepsPerRound) / time.count();
  }

 private:
  int64_t batch_;
  Tensor images_;
  Tensor labels_;
  Function step_;
};

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

void Run() {
  const Runtime runtime({.threads = 1});
  const MpiWorld world;
  const Trainer alone{ReplicaGroup()};
  const Trainer together(world.replicas());
  std::vector<double> one;
  std::vector<double> all;
  // In turns, so that both meet the same noise.
  for (int round = 0; round < kRounds; ++round) {
    if (world.rank() == 0) one.push_back(alone.ImagesPerSecond());
    all.push_back(together.ImagesPerSecond());
  }
  if (world.rank() != 0) return;
  std::printf("1 rank: %.0f images/s\n%d ranks: %.0f images/s, %.2f times\n",
              Median(one), world.size(), Median(all),
              Median(all) / Median(one));
}

}  // namespace
}  // namespace unified

int main() {
  try {
    unified::Run();
    return 0;
  } catch (const unified::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
