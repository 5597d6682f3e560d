#include "unified_api/collectives.h"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "core/describe.h"
#include "core/status.h"
#include "expr/current_trace.h"
#include "expr/custom_tensors.h"
#include "tracing/functional_ops.h"
#include "unified_api/casting.h"
#include "unified_api/eager_context.h"
#include "unified_api/ops/arithmetic.h"
#include "unified_api/ops/cast.h"
#include "unified_api/ops/logic.h"
#include "unified_api/ops/operators.h"
#include "unified_api/ops/rearranging.h"
#include "unified_api/ops/shaping.h"
#include "unified_api/ops/slicing.h"
#include "unified_api/raw_op.h"
#include "unified_api/scopes.h"

namespace unified {
namespace {

using Tensors = std::vector<Tensor>;

// Adds the group's size and the two keys. In eager code one of them is put on
// the replicas' device, which draws the op there whatever its operand is.
RawOp& AddKeys(RawOp& op, const ReplicaGroup& group, int instance_key) {
  Tensor key = Constant(group.key());
  auto* eager = dyn_cast<EagerContext>(&CurrentContext().innermost());
  if (eager != nullptr && IsOnCustomDevice(group.id())) {
    key = Tensor(OrThrow(
        eager->CopyToDevice(key.handle(), group.id().handle()->device_name())));
  }
  return op.Input(group.size()).Input(key).Input(instance_key);
}

// The gradients of a gather and a broadcast depend on the replica's id, which
// their ops are not given. So the builders attach them.
template <typename Rule>
Tensor WithGradient(const Tensor& x, const Tensor& result, const Rule& rule) {
  const bool may_be_wanted =
      IsFloating(x.dtype()) && (CurrentTrace() != nullptr || IsTaping());
  return may_be_wanted ? CustomGradient(x, result, rule) : result;
}

// The id, if all that run this code have the same.
std::optional<int> KnownId(const ReplicaGroup& group) {
  if (!isa<EagerTensor>(*group.id().handle())) return std::nullopt;
  return group.id().item<int32_t>();
}

// The positions of the tensors that share each all-reduce.
std::vector<std::vector<size_t>> Buckets(absl::Span<const Tensor> tensors,
                                         int64_t capacity) {
  struct Open {
    DType dtype;
    size_t bucket;
    int64_t room;
  };
  std::vector<std::vector<size_t>> buckets;
  std::vector<Open> open;
  for (size_t i = 0; i < tensors.size(); ++i) {
    const DType dtype = tensors[i].dtype();
    const Shape& shape = tensors[i].shape();
    const int64_t bytes =
        shape.is_full()
            ? shape.num_elements() * static_cast<int64_t>(ElementSize(dtype))
            : -1;
    if (bytes < 0 || bytes > capacity) {
      buckets.push_back({i});
      continue;
    }
    auto found = std::ranges::find(open, dtype, &Open::dtype);
    if (found == open.end()) found = open.insert(open.end(), {dtype, 0, -1});
    if (bytes > found->room) {
      *found = {dtype, buckets.size(), capacity};
      buckets.emplace_back();
    }
    buckets[found->bucket].push_back(i);
    found->room -= bytes;
  }
  return buckets;
}

}  // namespace

ReplicaGroup::ReplicaGroup(int size, Tensor id, int key)
    : size_(size),
      id_(std::move(id)),
      key_(key),
      instances_(std::make_shared<std::atomic<uint32_t>>(0)) {
  if (size < 1) {
    internal::Throw(InvalidArgument("a group cannot have ", size, " replicas"));
  }
  if (id_.dtype() != kInt32 || !id_.shape().IsCompatibleWith({})) {
    internal::Throw(
        InvalidArgument("a replica's id must be an int32 scalar, but is ",
                        id_.dtype(), id_.shape()));
  }
  if (const int known = KnownId(*this).value_or(0);
      known < 0 || known >= size) {
    internal::Throw(InvalidArgument("the replica's id ", known,
                                    " is not in [0, ", size, ")"));
  }
}

int internal::NewInstanceKey(const ReplicaGroup& group) {
  constexpr uint32_t kPositiveBits = 0x7fffffff;
  return static_cast<int>(++*group.instances_ & kPositiveBits);
}

Tensor AllReduce(const Operand& x, const ReplicaGroup& group,
                 AllReduceOp reduction) {
  const std::string_view merge_op = reduction == AllReduceOp::kProduct ? "Mul"
                                    : reduction == AllReduceOp::kMin   ? "Min"
                                    : reduction == AllReduceOp::kMax   ? "Max"
                                                                       : "Add";
  RawOp op("CollectiveReduceV2");
  return AddKeys(op.Input(x), group, internal::NewInstanceKey(group))
      .InputList({})
      .Attr("merge_op", merge_op)
      .Attr("final_op", reduction == AllReduceOp::kMean ? "Div" : "Id")
      .Run();
}

Tensor AllGather(const Operand& x, const ReplicaGroup& group) {
  const Tensor own = x.ToTensor();
  RawOp op("CollectiveGatherV2");
  op.At(x.location()).Input(own);
  const Tensor all =
      AddKeys(op, group, internal::NewInstanceKey(group)).InputList({}).Run();
  return WithGradient(own, all, [&](const Tensor& dy) {
    return Shard(AllReduce(dy, group), group);
  });
}

Tensor BroadcastFrom(const Operand& x, const ReplicaGroup& group, int root) {
  if (root < 0 || root >= group.size()) {
    internal::Throw(InvalidArgument("the root ", root, " of the broadcast",
                                    DescribeLocation(x.location()),
                                    " is not in [0, ", group.size(), ")"));
  }
  const Tensor own = x.ToTensor();
  const Tensor value = StopGradient(own);
  const int instance_key = internal::NewInstanceKey(group);
  const auto take_part = [&](bool sends) {
    RawOp op(sends ? "CollectiveBcastSendV2" : "CollectiveBcastRecvV2");
    op.At(x.location());
    if (sends) return AddKeys(op.Input(value), group, instance_key).Run();
    return AddKeys(op, group, instance_key)
        .Input(ShapeOf(value))
        .Attr("T", value.dtype())
        .Run();
  };
  // An If even in eager code, since the replicas take different branches.
  const auto branches = [&](int index, Tensors& results) {
    results.push_back(take_part(index == 0));
  };
  const std::optional<int> id = KnownId(group);
  const Tensor result =
      id ? take_part(*id == root)
         : internal::TraceBranches(/*is_if=*/true, group.id() == root, 2,
                                   branches, x.location())[0];
  return WithGradient(own, result, [&](const Tensor& dy) {
    return Select(group.id() == root, AllReduce(dy, group), 0);
  });
}

std::vector<Tensor> AllReduceEach(absl::Span<const Tensor> tensors,
                                  const ReplicaGroup& group,
                                  AllReduceOp reduction,
                                  const AllReduceEachOptions& options) {
  Tensors results(tensors.size());
  for (const auto& bucket : Buckets(tensors, options.bucket_bytes)) {
    if (bucket.size() == 1) {
      results[bucket[0]] = AllReduce(tensors[bucket[0]], group, reduction);
      continue;
    }
    Tensors parts;
    std::vector<int64_t> sizes;
    for (const size_t i : bucket) {
      sizes.push_back(tensors[i].shape().num_elements());
      parts.push_back(Reshape(tensors[i], {sizes.back()}));
    }
    parts = SplitInto(AllReduce(Concat(parts), group, reduction), sizes);
    for (size_t part = 0; const size_t i : bucket) {
      results[i] = Reshape(parts[part++], tensors[i].shape());
    }
  }
  return results;
}

VariableGradients AverageGradients(VariableGradients gradients,
                                   const ReplicaGroup& group,
                                   const AllReduceEachOptions& options) {
  if (group.size() == 1) return gradients;
  Tensors present;
  for (const auto& [variable, gradient] : gradients) {
    if (!gradient.has_value()) continue;
    // A trace may know more of the variable's shape than of its gradient's.
    Tensor dense = gradient.Dense();
    if (!dense.shape().is_full() && variable.shape().is_full()) {
      dense = Reshape(dense, variable.shape());
    }
    present.push_back(std::move(dense));
  }
  const Tensors means =
      AllReduceEach(present, group, AllReduceOp::kMean, options);
  size_t next = 0;
  for (auto& [variable, gradient] : gradients) {
    if (gradient.has_value()) gradient = means[next++];
  }
  return gradients;
}

Tensor Shard(const Operand& x, const ReplicaGroup& group) {
  Tensor whole = x.ToTensor();
  if (whole.shape().has_rank() && whole.rank() == 0) {
    internal::Throw(InvalidArgument("the scalar",
                                    DescribeLocation(x.location()),
                                    " has no first axis to shard"));
  }
  if (group.size() == 1) return whole;
  const Tensor rows = Dim(whole, 0, kInt64);
  const Tensor id = Cast(group.id(), kInt64);
  return whole[Slice(FloorDiv(rows * id, group.size()),
                     FloorDiv(rows * (id + 1), group.size()))];
}

Generator ReplicaGenerator(uint64_t seed, const ReplicaGroup& group) {
  // The high half of the counter sets the streams 2^64 blocks apart.
  return Generator(Variable(
      "generator", Stack({Constant(0, kInt64), Cast(group.id(), kInt64),
                          Constant(static_cast<int64_t>(seed), kInt64)})));
}

}  // namespace unified
