#include "parallel/collective_kernels.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/status.h"
#include "ops/nested_ops.h"
#include "parallel/contribution.h"
#include "parallel/group_keys.h"
#include "parallel/meeting.h"
#include "parallel/process_group.h"
#include "unified_api/cancellation.h"
#include "unified_api/literal.h"

namespace unified {
namespace {

using Kind = Contribution::Kind;

std::string_view OpThatMerges(std::string_view merge_op) {
  if (merge_op == "Add") return "AddV2";
  if (merge_op == "Min") return "Minimum";
  return merge_op == "Max" ? "Maximum" : "Mul";
}

// One run of a collective op, on one replica.
class Collective {
 public:
  // The group's size and the two keys are the inputs from `first_key` on.
  Collective(KernelContext& c, Kind kind, int first_key)
      : c_(c),
        kind_(kind),
        group_size_(c.input(first_key).values<int32_t>()[0]),
        group_key_(c.input(first_key + 1).values<int32_t>()[0]),
        instance_key_(c.input(first_key + 2).values<int32_t>()[0]) {}

  absl::Status Give(const Array& value) {
    // Alone, it has nothing to fetch from a GPU for.
    if (group_size_ == 1) {
      UNIFIED_ASSIGN_OR_RETURN(Array kept, value.Snapshot());
      c_.set_output(0, std::move(kept));
      return absl::OkStatus();
    }
    UNIFIED_ASSIGN_OR_RETURN(Array on_host, value.OnHost());
    return Run(value.dtype(), value.shape(), std::move(on_host));
  }

  absl::Status Run(DType dtype, const Shape& shape, Array value) {
    const Meeting::Attendance* attendance = Meeting::Attendance::Current();
    const int here = attendance == nullptr ? 1 : attendance->num_replicas();
    if (group_size_ > 1) {
      UNIFIED_RETURN_IF_ERROR(CheckDevice(attendance));
      if (IsWorldGroupKey(group_key_) || group_size_ > here) {
        UNIFIED_RETURN_IF_ERROR(FindProcesses(here));
      }
    }

    std::optional<CancellationScope> limit;
    if (const float seconds = c_.attr<float>("timeout_seconds"); seconds > 0) {
      constexpr float kLongest = 1e9;
      limit.emplace(Cancellation::After(
          std::chrono::duration_cast<Cancellation::Clock::duration>(
              std::chrono::duration<double>(std::min(seconds, kLongest)))));
    }
    const Contribution own{.kind = kind_,
                           .group_key = group_key_,
                           .instance_key = instance_key_,
                           .description = Describe(dtype, shape),
                           .dtype = dtype,
                           .shape = shape,
                           .value = std::move(value)};
    const auto combine = [&](Meeting::Members all) { return Combine(all); };
    const int count = std::min(group_size_, here);
    UNIFIED_ASSIGN_OR_RETURN(
        Array result,
        count == 1 ? combine({&own}) : attendance->Meet(own, count, combine));
    c_.set_output(0, std::move(result));
    return absl::OkStatus();
  }

 private:
  std::string Describe(DType dtype, const Shape& shape) const {
    std::string what = kind_ == Kind::kGather ? "an all-gather" : "a broadcast";
    if (kind_ == Kind::kReduce) {
      what = Cat("an all-reduce (", c_.attr<std::string>("merge_op"), ", ",
                 c_.attr<std::string>("final_op"), ")");
    }
    return Cat(what, " of ", dtype, shape, " as instance ", instance_key_,
               " of group ", group_key_, " of ", group_size_);
  }

  absl::Status CheckDevice(const Meeting::Attendance* attendance) const {
    if (attendance != nullptr && attendance->is_nested()) {
      return FailedPrecondition(
          "a collective cannot run on a parallel device that is a component "
          "of another; make one device of all the components");
    }
    if (!IsDeviceGroupKey(group_key_) ||
        (attendance != nullptr && attendance->group_key() == group_key_)) {
      return absl::OkStatus();
    }
    return FailedPrecondition(
        "the group is the ", group_size_,
        " replicas of PARALLEL:", group_key_ - kFirstDeviceKey,
        ", but this runs on ", attendance == nullptr ? "no" : "another",
        " parallel device");
  }

  absl::Status FindProcesses(int replicas_here) {
    processes_ = ProcessGroup::Current();
    const bool is_of_world = IsWorldGroupKey(group_key_);
    if (is_of_world && processes_ == nullptr) {
      return FailedPrecondition(
          "the group spans processes, but this one has no MpiWorld of several");
    }
    const int64_t count = processes_ == nullptr ? 1 : processes_->size();
    if (count * replicas_here == group_size_) return absl::OkStatus();
    return FailedPrecondition(
        "the group has ", group_size_, " replicas, but this runs as ",
        Count(replicas_here, "replica"), " in ", count,
        count == 1 ? " process" : " processes",
        is_of_world
            ? "; MpiWorld::Across gives the group of all ranks' replicas"
            : "; run it on a ParallelDevice or in an MpiWorld of that size");
  }

  // The result, from the contributions of this process. It is in host memory of
  // its own, so all members can keep it.
  absl::StatusOr<Array> Combine(Meeting::Members members) const {
    std::vector<Array> values;
    for (const Contribution* member : members) {
      if (member->value.has_value()) values.push_back(member->value);
    }
    Contribution joint = *members[0];
    const bool is_all = processes_ == nullptr;
    if (kind_ == Kind::kReduce) {
      UNIFIED_ASSIGN_OR_RETURN(joint.value,
                               is_all ? Reduce(values) : Merge(values));
    } else if (kind_ == Kind::kGather) {
      UNIFIED_ASSIGN_OR_RETURN(joint.value, Concatenate(values));
      joint.shape = joint.value.shape();
    } else if (values.size() == 1 || (values.empty() && !is_all)) {
      joint.value = values.empty() ? Array() : values[0];
    } else {
      return WrongSenderCount(joint, static_cast<int>(values.size()));
    }
    if (joint.value.has_value()) {
      UNIFIED_ASSIGN_OR_RETURN(joint.value, joint.value.Snapshot());
    }
    if (is_all) return std::move(joint.value);
    return processes_->Run(
        joint, [&](absl::Span<const Array> parts) { return Reduce(parts); });
  }

  absl::StatusOr<Array> Merge(absl::Span<const Array> values) const {
    const std::string_view op = OpThatMerges(c_.attr<std::string>("merge_op"));
    Array merged = values[0];
    for (const Array& value : values.subspan(1)) {
      UNIFIED_ASSIGN_OR_RETURN(merged,
                               RunNested(c_, op, {}, {&merged, &value}));
    }
    return merged.OnHost();
  }

  // Merges, and applies the final op.
  absl::StatusOr<Array> Reduce(absl::Span<const Array> values) const {
    UNIFIED_ASSIGN_OR_RETURN(Array merged, Merge(values));
    if (c_.attr<std::string>("final_op") == "Id") return merged;
    UNIFIED_ASSIGN_OR_RETURN(
        const Array count,
        Scalar(static_cast<double>(group_size_)).ToArray(merged.dtype()));
    UNIFIED_ASSIGN_OR_RETURN(const Array mean,
                             RunNested(c_, "Div", {}, {&merged, &count}));
    return mean.OnHost();
  }

  absl::StatusOr<Array> Concatenate(absl::Span<const Array> values) const {
    if (values.size() == 1) return values[0];
    UNIFIED_ASSIGN_OR_RETURN(const Array axis, Scalar(0).ToArray(kInt32));
    std::vector<const Array*> inputs;
    for (const Array& value : values) inputs.push_back(&value);
    inputs.push_back(&axis);
    UNIFIED_ASSIGN_OR_RETURN(const Array joined,
                             RunNested(c_, "ConcatV2", {}, inputs));
    return joined.OnHost();
  }

  KernelContext& c_;
  const Kind kind_;
  const int group_size_;
  const int group_key_;
  const int instance_key_;
  // Null unless the group reaches beyond this process.
  std::shared_ptr<ProcessGroup> processes_;
};

}  // namespace

absl::Status RunAllReduce(KernelContext& c) {
  return Collective(c, Kind::kReduce, 1).Give(c.input(0));
}

absl::Status RunAllGather(KernelContext& c) {
  return Collective(c, Kind::kGather, 1).Give(c.input(0));
}

absl::Status RunBroadcastSend(KernelContext& c) {
  return Collective(c, Kind::kBroadcast, 1).Give(c.input(0));
}

absl::Status RunBroadcastReceive(KernelContext& c) {
  return Collective(c, Kind::kBroadcast, 0)
      .Run(c.attr<DType>("T"), Shape(IntsOf(c.input(3))), Array());
}

}  // namespace unified
