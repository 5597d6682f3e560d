#include "unified_api/collectives.h"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "tests/parallel/fixture.h"
#include "tests/parallel/training.h"
#include "tests/support/tensors.h"

namespace unified {
namespace {

using Model = std::function<Tensor(const Tensor&)>;

class CollectivesTest : public ParallelFixture {
 protected:
  // Eagerly and traced.
  void Expect(const Model& model, const Tensor& x, const Literal& first,
              const Literal& second) const {
    EXPECT_TRUE(Holds(model(x), first, second));
    const Spec spec{x.dtype(), Shape::OfRank(x.rank())};
    EXPECT_TRUE(Holds(Trace("f", model, {spec})(x), first, second));
  }

  Model Reducing(AllReduceOp reduction) const {
    return
        [=, this](const Tensor& x) { return AllReduce(x, group, reduction); };
  }

  // That of the sum of `model` on replica 0, and ten times it on replica 1.
  Model GradientOf(const Model& model) const {
    const Tensor weight = Both(1.0, 10.0);
    return [=](const Tensor& x) -> Tensor {
      return Grad([&](const Tensor& y) { return Sum(model(y)) * weight; })(x);
    };
  }

  // Runs one model on replica 0, and another on replica 1.
  Tensor Split(const Model& first, const Model& second) const {
    return Trace("split", [&] {
      const Tensor x = Constant({1.0});
      return Cond(
          group.id() == 0, [&] { return first(x); }, [&] { return second(x); });
    })();
  }
};

RawOp RawReduce(const Tensor& x, const Operand& size, const Operand& key) {
  RawOp op("CollectiveReduceV2");
  op.Input(x).Input(size).Input(key).Input(1).InputList({});
  op.Attr("merge_op", "Add").Attr("final_op", "Id");
  return op;
}

int CountAllReduces(const Function& function) {
  return static_cast<int>(std::ranges::count(
      function.nodes(), "CollectiveReduceV2", &NodeView::op));
}

TEST_F(CollectivesTest, Reduce) {
  const Tensor x = Both({-3, 7}, {0, 8});
  Expect(Reducing(AllReduceOp::kSum), x, {-3, 15}, {-3, 15});
  Expect(Reducing(AllReduceOp::kMean), x, {-1, 7}, {-1, 7});
  Expect(Reducing(AllReduceOp::kProduct), x, {0, 56}, {0, 56});
  Expect(Reducing(AllReduceOp::kMin), x, {-3, 7}, {-3, 7});
  Expect(Reducing(AllReduceOp::kMax), x, {0, 8}, {0, 8});
  EXPECT_TRUE(Holds(AllReduce(2, group), 4, 4));
}

TEST_F(CollectivesTest, AddInTheOrderOfTheIds) {
  const ParallelDevice three(runtime.context(), {"CPU:0", "CPU:1", "CPU:2"});
  for (const DType dtype : {kHalf, kBFloat16, kFloat, kDouble}) {
    const Tensor a = Noise({999}, dtype, 1);
    const Tensor b = Noise({999}, dtype, 2);
    const Tensor c = Noise({999}, dtype, 3);
    for (const Tensor& sum :
         three.Unpack(AllReduce(three.Pack({a, b, c}), three.replicas()))) {
      EXPECT_IDENTICAL(sum, a + b + c);
    }
  }
}

TEST_F(CollectivesTest, GatherBroadcastAndShard) {
  const Tensor x = Both({1, 2}, {3, 4});
  Expect([&](const Tensor& y) { return AllGather(y, group); }, x, {1, 2, 3, 4},
         {1, 2, 3, 4});
  Expect([&](const Tensor& y) { return BroadcastFrom(y, group, 1); }, x, {3, 4},
         {3, 4});
  Expect([&](const Tensor& y) { return BroadcastFrom(y, group); },
         Both(true, false), true, true);
  Expect([&](const Tensor& y) { return Shard(y, group); }, Constant({1, 2, 3}),
         {1}, {2, 3});
}

TEST_F(CollectivesTest, HaveGradients) {
  const Tensor x = Both({2.0, 0.0, 4.0}, {3.0, 5.0, 4.0});
  const auto reduced = [&](AllReduceOp r) { return GradientOf(Reducing(r)); };
  Expect(reduced(AllReduceOp::kSum), x, {11., 11., 11.}, {11., 11., 11.});
  Expect(reduced(AllReduceOp::kMean), x, {5.5, 5.5, 5.5}, {5.5, 5.5, 5.5});
  Expect(reduced(AllReduceOp::kProduct), x, {33., 55., 44.}, {22., 0., 44.});
  Expect(reduced(AllReduceOp::kMax), x, {0., 0., 5.5}, {11., 11., 5.5});
  Expect(GradientOf([&](const Tensor& y) {
           return AllGather(y, group) * Constant({1., 2., 3., 4., 5., 6.});
         }),
         x, {11., 22., 33.}, {44., 55., 66.});
  Expect(
      GradientOf([&](const Tensor& y) { return BroadcastFrom(y, group, 1); }),
      x, {0., 0., 0.}, {11., 11., 11.});
  // The first derivative is 22 y, of which the second call sums 1 or 10 times.
  Expect(GradientOf(GradientOf(
             [&](const Tensor& y) { return Square(AllGather(y, group)); })),
         x, {22., 22., 22.}, {220., 220., 220.});
}

TEST_F(CollectivesTest, RunInLoops) {
  const Model loop = [&](const Tensor& start) {
    return While(
        [&](const Tensor& y) { return AllReduce(Sum(y), group) < 100; },
        [&](const Tensor& y) { return y + BroadcastFrom(y * 1, group); },
        start);
  };
  const Tensor x = Both({1.0}, {5.0});
  Expect(loop, x, {64.0}, {68.0});
  Expect(GradientOf(loop), x, {694.0}, {10.0});
}

TEST(Collectives, SpanAGpuAndACpu) {
  const Runtime runtime({.gpu = "opencl:cpu"});
  if (!runtime.context().StatsOf("GPU:0").ok()) {
    GTEST_SKIP() << "there is no OpenCL device to stand in for a GPU";
  }
  const ParallelDevice mixed(runtime.context(), {"GPU:0", "CPU:0"});
  const Tensor a = Noise({99}, kFloat, 1);
  const Tensor b = Noise({99}, kFloat, 2);
  const Variable own("own", mixed.Pack({a, b}));
  const Variable common("common", a);
  const Function f = Trace("f", [&] {
    common += AllReduce(own + own, mixed.replicas());
    return AllGather(common, mixed.replicas());
  });
  const Tensor sum = a + ((a + a) + (b + b));
  for (const Tensor& part : mixed.Unpack(f())) {
    EXPECT_IDENTICAL(part, Concat({sum, sum}));
  }
  EXPECT_GT(runtime.context().StatsOf("GPU:0")->launches, 0);
}

TEST_F(CollectivesTest, SubgroupsMeetByTheirKeys) {
  const ParallelDevice four(runtime.context(),
                            {"CPU:0", "CPU:1", "CPU:2", "CPU:3"});
  const Tensor x = four.Scalars({1, 2, 4, 8});
  EXPECT_IDENTICAL(
      Stack(four.Unpack(RawReduce(x, 2, four.Scalars({1, 2, 1, 2})).Run())),
      Constant({5, 10, 5, 10}));
  EXPECT_THROWS(RawReduce(x, 2, 1).Run(), kInvalidArgument,
                "another group key");
}

TEST_F(CollectivesTest, ADevicesGroupMeetsOnlyThere) {
  const ParallelDevice other(runtime.context(), {"CPU:2", "CPU:3"});
  EXPECT_NE(other.replicas().key(), group.key());
  const Function sum =
      Trace("sum", Reducing(AllReduceOp::kSum), {{kInt32, {}}});
  EXPECT_THROWS(sum(other.Scalars({1, 2})), kFailedPrecondition,
                "another parallel device");
  EXPECT_THROWS(sum(Constant(1)), kFailedPrecondition, "no parallel device");
  EXPECT_TRUE(Holds(sum(Both(1, 2)), 3, 3));
}

TEST_F(CollectivesTest, NestedDevicesHaveNone) {
  const ParallelDevice other(runtime.context(), {"CPU:2", "CPU:3"});
  const ParallelDevice outer(runtime.context(), {std::string(parallel.name()),
                                                 std::string(other.name())});
  const Tensor x = outer.Pack({Both(1, 2), other.Scalars({4, 8})});
  EXPECT_THROWS(AllReduce(x, outer.replicas()), kFailedPrecondition,
                "a component of another");
  EXPECT_THROWS(RawReduce(x, 2, 1).Run(), kFailedPrecondition,
                "a component of another");
}

TEST_F(CollectivesTest, DisagreementsAreErrors) {
  EXPECT_THROWS(AllReduce(Both({1}, {1, 2}), group), kInvalidArgument,
                "replica 0", "int32[1]", "replica 1", "int32[2]");
  EXPECT_THROWS(BroadcastFrom(Both({1}, {1, 2}), group), kInvalidArgument,
                "int32[1]", "int32[2]");
  const Model raw = [](const Tensor& x) { return RawReduce(x, 2, 1).Run(); };
  const Model wide = [&](const Tensor& x) {
    return Cast(raw(Cast(x, kDouble)), kFloat);
  };
  EXPECT_THROWS(Split(raw, wide), kInvalidArgument, "float32[1]", "float64[1]");
  const Model sum = Reducing(AllReduceOp::kSum);
  EXPECT_THROWS(Split(sum, sum), kInvalidArgument, "would wait", "instance");
  EXPECT_THROWS(Split(sum, [](const Tensor& x) { return x; }), kInvalidArgument,
                "replica 1 has ended");
  const Tensor x = Both(1, 2);
  EXPECT_THROWS(
      RawOp("CollectiveBcastSendV2").Input(x).Input(2).Input(1).Input(1).Run(),
      kInvalidArgument, "one sender, but has 2");
  EXPECT_THROWS(RawReduce(x, 3, 1).Run(), kFailedPrecondition, "3 replicas",
                "2 replicas in 1 process");
  EXPECT_TRUE(Holds(sum(x), 3, 3));
}

TEST_F(CollectivesTest, AFailureEndsTheOthersWait) {
  const Model fail = [&](const Tensor& x) { return Gather(x, group.id() + 8); };
  for (int i = 0; i < 20; ++i) {
    EXPECT_THROWS(Split(Reducing(AllReduceOp::kSum), fail), kInvalidArgument,
                  "replica 1", "Gather");
  }
}

TEST_F(CollectivesTest, ATimeoutEndsAWait) {
  const Model impatient = [](const Tensor& x) {
    return RawReduce(x, 2, 1).Attr("timeout_seconds", 0.02).Run();
  };
  EXPECT_THROWS(Split(impatient, Spin), kDeadlineExceeded, "replica 0");
}

TEST_F(CollectivesTest, BuildersCheckTheirArguments) {
  EXPECT_THROWS(ReplicaGroup(0, Constant(0)), kInvalidArgument, "0 replicas");
  EXPECT_THROWS(ReplicaGroup(2, Constant(2)), kInvalidArgument, "[0, 2)");
  EXPECT_THROWS(ReplicaGroup(2, Constant(0.0)), kInvalidArgument, "int32");
  EXPECT_THROWS(BroadcastFrom(1, group, 2), kInvalidArgument, "root 2");
  EXPECT_THROWS(Shard(1, group), kInvalidArgument, "no first axis");
}

TEST_F(CollectivesTest, SmallTensorsShareAllReduces) {
  std::vector<Tensor> tensors;
  for (const auto& [size, dtype] :
       std::vector<std::pair<int, DType>>{{10, kFloat},
                                          {3, kDouble},
                                          {99, kFloat},
                                          {0, kFloat},
                                          {15, kFloat},
                                          {4, kDouble},
                                          {1, kFloat}}) {
    tensors.push_back(parallel.Pack(
        {Noise({1, size}, dtype, 1), Noise({1, size}, dtype, 2)}));
  }
  const auto count_for = [&](int64_t bytes) {
    const Function f = Trace("f", [&] {
      return AllReduceEach(tensors, group, AllReduceOp::kMean, {bytes});
    });
    const std::vector<Tensor> means = f();
    for (size_t i = 0; i < tensors.size(); ++i) {
      const std::vector<Tensor> parts = parallel.Unpack(tensors[i]);
      EXPECT_IDENTICAL(parallel.Unpack(means[i])[1], (parts[0] + parts[1]) / 2);
    }
    return CountAllReduces(f);
  };
  EXPECT_EQ(count_for(1000), 2);
  // 10, 0 and 15 floats; the doubles; 99 floats; 1 float.
  EXPECT_EQ(count_for(100), 4);
  EXPECT_EQ(count_for(0), 7);
}

TEST_F(CollectivesTest, SparseGradientsBecomeDenseAndAbsentOnesStay) {
  const Variable table("table", Ones({3}));
  const Variable unused("unused", 1.0);
  const VariableGradients means = AverageGradients(
      ValueAndGrad([&] { return Gather(table, group.id()); }, {table, unused})
          .second,
      group);
  EXPECT_TRUE(Holds(means[0].second, {0.5, 0.5, 0.0}, {0.5, 0.5, 0.0}));
  EXPECT_FALSE(means[1].second.has_value());
}

TEST_F(CollectivesTest, TheExamplesEightGradientsShareOneAllReduce) {
  // The other is that of the loss.
  EXPECT_EQ(CountAllReduces(TraceStep(examples::Cnn(), group)), 2);
}

TEST_F(CollectivesTest, TrainingMatchesOneDeviceOnTheWholeBatch) {
  const std::vector<Tensor> alone = Train(ReplicaGroup());
  const std::vector<Tensor> replicated = Train(group, parallel.name());
  const std::vector<Tensor> ordinary = Train(group);
  for (size_t i = 0; i < alone.size(); ++i) {
    const std::vector<Tensor> parts = parallel.Unpack(replicated[i]);
    EXPECT_IDENTICAL(parts[0], parts[1]);
    EXPECT_OK(AgreeToRounding(parts[0], alone[i])) << i;
    if (i + 1 < alone.size()) {
      EXPECT_IDENTICAL(ordinary[i], parts[0]);
    }
  }
}

}  // namespace
}  // namespace unified
