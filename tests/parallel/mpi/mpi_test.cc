// Every rank of a job of two or more runs these tests, each in a world of its
// own.

#define OMPI_SKIP_MPICXX
#include <mpi.h>

#include <cstddef>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "tests/parallel/training.h"
#include "tests/support/tensors.h"
#include "unified_api/mpi_world.h"
#include "unified_api/parallel_device.h"

namespace unified {
namespace {

class MpiTest : public ::testing::Test {
 protected:
  const Runtime runtime{{.threads = 1, .cpu_devices = 2}};
  std::optional<MpiWorld> world{std::in_place};
  const ReplicaGroup group = world->replicas();
  const int rank = world->rank();
  const int size = world->size();
};

TEST_F(MpiTest, ReducesInTheOrderOfTheRanks) {
  EXPECT_GT(size, 1);
  for (const DType dtype : {kHalf, kFloat, kDouble}) {
    for (const Shape& shape : {Shape{}, Shape{0, 2}, Shape{7, 3001}}) {
      Tensor sum = Noise(shape, dtype, 0);
      for (int i = 1; i < size; ++i) sum += Noise(shape, dtype, i);
      const Tensor own = Noise(shape, dtype, rank);
      EXPECT_IDENTICAL(AllReduce(own, group), sum);
      EXPECT_IDENTICAL(AllReduce(own, group, AllReduceOp::kMean), sum / size);
    }
  }
  const float own = rank == 1 ? std::numeric_limits<float>::quiet_NaN() : 1;
  EXPECT_TRUE(IsNan(AllReduce(own, group, AllReduceOp::kMax)).item<bool>());
}

TEST_F(MpiTest, GathersAndBroadcastsWithGradients) {
  EXPECT_IDENTICAL(AllGather(Constant({rank}), group), Range(size));
  EXPECT_IDENTICAL(BroadcastFrom(rank == 1, group, 1), Constant(true));
  const auto f = [&](const Tensor& x) {
    return Sum(AllGather(x, group) * Cast(Range(size), kFloat)) +
           BroadcastFrom(x * 100, group, 1);
  };
  const Tensor x = Constant({1.0});
  const Tensor wanted = x * size * (rank == 1 ? 101 : rank);
  EXPECT_IDENTICAL(Grad(f)(x), wanted);
  EXPECT_IDENTICAL(Trace("f", Grad(f), {{kFloat, {kAny}}})(x), wanted);
}

TEST_F(MpiTest, SpansTheParallelDevicesOfAllRanks) {
  const ParallelDevice parallel(runtime.context(), {"CPU:0", "CPU:1"});
  const ReplicaGroup all = world->Across(parallel.replicas());
  const auto second = [&](const Tensor& x) { return parallel.Unpack(x)[1]; };
  EXPECT_IDENTICAL(second(AllGather(Stack({all.id()}), all)), Range(2 * size));
  EXPECT_IDENTICAL(second(AllReduce(all.id() * 2, all, AllReduceOp::kMean)),
                   Constant((2 * size) - 1));
  EXPECT_IDENTICAL(second(BroadcastFrom(all.id(), all, 2)), Constant(2));
}

TEST_F(MpiTest, RanksAndComponentsDoNotStandInForEachOther) {
  const ParallelDevice parallel(runtime.context(),
                                std::vector<std::string>(size, "CPU:0"));
  const Tensor x = parallel.replicas().id();
  EXPECT_THROWS(AllReduce(x, group), kFailedPrecondition, "Across");
  const Function sum =
      Trace("sum", [&] { return AllReduce(1, parallel.replicas()); });
  EXPECT_THROWS(sum(), kFailedPrecondition, "no parallel device");
  world.reset();
  EXPECT_THROWS(AllReduce(x, group), kFailedPrecondition, "no MpiWorld");
}

TEST_F(MpiTest, CollectivesOfDifferentGroupsDoNotPair) {
  const ReplicaGroup first = world->Across(ReplicaGroup());
  const ReplicaGroup second = world->Across(ReplicaGroup());
  EXPECT_THROWS(AllReduce(1, rank == 0 ? first : second), kInvalidArgument,
                "disagree", std::to_string(first.key()),
                std::to_string(second.key()));
}

TEST_F(MpiTest, RanksThatDisagreeAllFailAndMayGoOn) {
  EXPECT_THROWS(AllReduce(Zeros({rank == 1 ? 3 : 2}), group), kInvalidArgument,
                "rank 0", "float32[2]", "rank 1", "float32[3]");
  EXPECT_THROWS(AllGather(Zeros({2}, rank == 1 ? kInt32 : kFloat), group),
                kInvalidArgument, "float32[2]", "int32[2]");
  EXPECT_THROWS(
      rank == 0 ? AllGather(Zeros({2}), group) : AllReduce(Zeros({2}), group),
      kInvalidArgument, "all-gather", "all-reduce");
  EXPECT_THROWS(BroadcastFrom(1, group, rank), kInvalidArgument, "one sender");
  EXPECT_IDENTICAL(AllReduce(1, group), Constant(size));
  EXPECT_THROWS(MpiWorld(), kFailedPrecondition, "already");
}

TEST_F(MpiTest, ARankThatLeavesEndsTheOthersWait) {
  EXPECT_IDENTICAL(AllReduce(1, group), Constant(size));
  if (rank == 1) return;
  EXPECT_THROWS(AllReduce(1, group), kAborted, "rank 1 no longer takes part");
  EXPECT_THROWS(AllReduce(1, group), kAborted, "has ended");
}

TEST_F(MpiTest, ADeadlineEndsAWaitAndTellsTheOthers) {
  if (rank == 0) {
    const auto wait = [&] {
      RawOp("CollectiveBcastSendV2")
          .Input(1)
          .Input(size)
          .Input(1)
          .Input(1)
          .Attr("timeout_seconds", 0.02)
          .Run();
    };
    EXPECT_THROWS(wait(), kDeadlineExceeded, "");
  }
  MPI_Barrier(MPI_COMM_WORLD);
  EXPECT_THROWS(BroadcastFrom(1, group), kAborted, "deadline");
}

TEST_F(MpiTest, TrainingMatchesOneDeviceOnTheWholeBatch) {
  const std::vector<Tensor> alone = Train(ReplicaGroup());
  const std::vector<Tensor> together = Train(group);
  for (size_t i = 0; i < alone.size(); ++i) {
    EXPECT_IDENTICAL(together[i], BroadcastFrom(together[i], group));
    EXPECT_OK(AgreeToRounding(together[i], alone[i])) << i;
  }
}

}  // namespace
}  // namespace unified

// MPI can be initialised only once, so the worlds must not finalise it.
int main(int argc, char** argv) {
  ::testing::InitGoogleTest(&argc, argv);
  int level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &level);
  const int result = RUN_ALL_TESTS();
  MPI_Finalize();
  return result;
}
