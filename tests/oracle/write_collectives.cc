// Exports one replica of a function with every collective and its gradient, and
// what two replicas of it give on a parallel device.
//
//   write_collectives FOLDER

#include <iostream>
#include <string>

#include "unified_api/numpy.h"
#include "unified_api/parallel_device.h"
#include "unified_api/unified_api.h"

namespace unified {
namespace {

Tensor Replica(const Tensor& x, const Tensor& id) {
  const ReplicaGroup group(2, id);
  const auto mix = [&](const Tensor& y) {
    Tensor sum = AllReduce(y, group);
    for (const AllReduceOp reduction :
         {AllReduceOp::kMean, AllReduceOp::kProduct, AllReduceOp::kMin,
          AllReduceOp::kMax}) {
      sum += AllReduce(y, group, reduction) * y;
    }
    const Tensor broadcast = BroadcastFrom(y, group, 1);
    return Concat({sum, broadcast * y, Square(AllGather(y, group))});
  };
  const auto [value, gradient] = ValueAndGrad(mix)(x);
  return Concat({value, gradient});
}

void Write(const std::string& folder) {
  const Runtime runtime({.cpu_devices = 2});
  const ParallelDevice parallel(runtime.context(), {"CPU:0", "CPU:1"});
  const Function replica =
      Trace("replica", Replica, {{kFloat, {3}, "x"}, {kInt32, {}, "id"}});
  replica.Save(folder + "/replica.pb");
  const Tensor x = Constant({{2.0, 0.0, 4.0}, {3.0, 5.0, 4.0}});
  const Tensor y = replica(parallel.Pack(Unstack(x)), parallel.replicas().id());
  OrThrow(
      SaveNpz(folder + "/values.npz",
              {{"x", x.array()}, {"y", Stack(parallel.Unpack(y)).array()}}));
}

}  // namespace
}  // namespace unified

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: write_collectives FOLDER\n";
    return 1;
  }
  unified::Write(argv[1]);
}
