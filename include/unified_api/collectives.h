// Ops in which all replicas of a computation take part: the components of a
// ParallelDevice, the processes of an MpiWorld, or both. They work eagerly and
// in traces, and have gradients. Everything here throws Error.
//
//   const ReplicaGroup replicas = parallel.replicas();
//   const Tensor total = AllReduce(Sum(Shard(x, replicas)), replicas);
//
// All replicas must make the same calls in the same order, with tensors of one
// dtype and shape; if they do not, or if one fails, all get an error. All get
// the same bits. A gradient is that of the sum of the replicas' results.

#ifndef UNIFIED_API_COLLECTIVES_H_
#define UNIFIED_API_COLLECTIVES_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/types/span.h"
#include "unified_api/autodiff.h"
#include "unified_api/generator.h"
#include "unified_api/operand.h"
#include "unified_api/tensor.h"

namespace unified {

class ReplicaGroup;

namespace internal {
// TensorFlow's `instance_key`, which tells the group's collectives apart.
int NewInstanceKey(const ReplicaGroup& group);
}  // namespace internal

// Who takes part in a collective. Copies are the same group.
class ReplicaGroup {
 public:
  // One replica alone.
  ReplicaGroup() : ReplicaGroup(1, Constant(0)) {}
  // `id` is an int32 scalar that counts the `size` replicas from 0, in the
  // order of their ranks and components. It may be a parameter of a trace, so
  // that all replicas share one exported graph. `key` is TensorFlow's group
  // key, so each group of an exported graph needs its own. Those from 2^29 on
  // belong to the groups of ParallelDevice and MpiWorld. A group with another
  // key meets within the caller's parallel device if it fits there, and else
  // across all processes.
  ReplicaGroup(int size, Tensor id, int key = 1);

  int size() const { return size_; }
  const Tensor& id() const { return id_; }
  int key() const { return key_; }

 private:
  friend int internal::NewInstanceKey(const ReplicaGroup& group);

  int size_;
  Tensor id_;
  int key_;
  std::shared_ptr<std::atomic<uint32_t>> instances_;
};

// A mean of integers is rounded towards zero.
enum class AllReduceOp : uint8_t { kSum, kMean, kProduct, kMin, kMax };

// The replicas' tensors, combined element by element in the order of their ids.
// They are real floats, int32 or int64.
Tensor AllReduce(const Operand& x, const ReplicaGroup& group,
                 AllReduceOp reduction = AllReduceOp::kSum);

// The replicas' tensors, joined along the first axis in the order of their ids.
// They are float16, float32, float64, int32 or int64.
Tensor AllGather(const Operand& x, const ReplicaGroup& group);

// The tensor of the replica whose id is `root`; of the others' only the dtype
// and shape count. It takes bool too.
Tensor BroadcastFrom(const Operand& x, const ReplicaGroup& group, int root = 0);

struct AllReduceEachOptions {
  // Tensors of one dtype share an all-reduce while they fit into this many
  // bytes. One whose shape a trace does not know goes alone.
  int64_t bucket_bytes = int64_t{4} << 20;
};

// The AllReduce of each tensor, with the same bits, in few collectives.
std::vector<Tensor> AllReduceEach(absl::Span<const Tensor> tensors,
                                  const ReplicaGroup& group,
                                  AllReduceOp reduction = AllReduceOp::kSum,
                                  const AllReduceEachOptions& options = {});

// The means of the replicas' gradients, in few collectives. Absent gradients
// stay absent, and sparse ones become dense. A group of one gets its own back.
VariableGradients AverageGradients(VariableGradients gradients,
                                   const ReplicaGroup& group,
                                   const AllReduceEachOptions& options = {});

// This replica's run of the first axis of `x`. The runs' lengths differ by at
// most 1, and may be 0. It involves no other replica.
Tensor Shard(const Operand& x, const ReplicaGroup& group);

// A generator that gives each replica a stream of its own. That of replica 0 is
// the stream of `Generator(seed)`.
Generator ReplicaGenerator(uint64_t seed, const ReplicaGroup& group);

}  // namespace unified

#endif  // UNIFIED_API_COLLECTIVES_H_
