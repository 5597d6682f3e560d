// Groups of one, but for the op that needs two. tests/parallel has the others.

#include "tests/ops/graph_case.h"
#include "tests/ops/op_case.h"
#include "tests/support/matchers.h"
#include "unified_api/collectives.h"
#include "unified_api/ops/operators.h"
#include "unified_api/parallel_device.h"
#include "unified_api/runtime.h"

namespace unified {
namespace {

using T = const Tensor&;

OP_CASE(CollectiveReduceV2, GivesALoneReplicaItsInput) {
  for (const AllReduceOp reduction :
       {AllReduceOp::kSum, AllReduceOp::kMean, AllReduceOp::kProduct,
        AllReduceOp::kMin, AllReduceOp::kMax}) {
    const auto reduce = [=](T x) { return AllReduce(x * x, {}, reduction); };
    Given({Constant({2, -3})}, reduce).Gives({4, 9});
    Given({Constant({2.0, -3.0}, kDouble)}, reduce).HasGradients();
  }
  Given({Constant(1)}, [](T x) {
    return AllReduce(x, ReplicaGroup(2, Constant(0)));
  }).Fails({"has 2 replicas"}, absl::StatusCode::kFailedPrecondition);
}

OP_CASE(CollectiveGatherV2, NeedsAFirstAxisAndAGroup) {
  const auto gather = [](T x) { return AllGather(x, {}); };
  Given({Constant({{1, 2}, {3, 4}})}, gather).Gives({{1, 2}, {3, 4}});
  Given({Constant(1)}, gather).Fails({"scalar"});
  const auto of_size = [](T x, T size) {
    return RawOp("CollectiveGatherV2")
        .Input(x)
        .Input(size)
        .Input(1)
        .Input(1)
        .InputList({})
        .Run();
  };
  Given({Constant({1}), Constant(0)}, of_size).Fails({"at least 1"});
  Given({Constant({1}), Constant({1, 1})}, of_size).Fails({"group_size"});
}

OP_CASE(CollectiveBcastSendV2, GivesItsInput) {
  Given({Constant({true, false})}, [](T x) {
    return BroadcastFrom(x, {});
  }).Gives({true, false});
}

OP_CASE(CollectiveBcastRecvV2, NeedsASender) {
  const auto receive = [](T shape) {
    return RawOp("CollectiveBcastRecvV2")
        .Input(1)
        .Input(1)
        .Input(1)
        .Input(shape)
        .Attr("T", kFloat)
        .Run();
  };
  Given({Constant({2})}, receive).Fails({"one sender, but has 0"});
  Given({Constant({-2})}, receive).Fails({"-2"});

  const Runtime runtime;
  const ParallelDevice parallel(runtime.context(), {"CPU:0", "CPU:0"});
  const Tensor both =
      BroadcastFrom(parallel.Scalars({5, 6}), parallel.replicas());
  EXPECT_IDENTICAL(parallel.Unpack(both)[1], Constant(5));
  NoteUsedOp("CollectiveBcastRecvV2");
}

}  // namespace
}  // namespace unified
