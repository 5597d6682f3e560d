// The records of TensorFlow's Collective*V2 ops.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/op_record.h"
#include "core/shape_inference.h"
#include "core/status.h"
#include "expr/backward.h"
#include "ops/int_inputs.h"
#include "parallel/collective_kernels.h"
#include "unified_api/ops/cast.h"
#include "unified_api/ops/logic.h"
#include "unified_api/ops/operators.h"
#include "unified_api/ops/shaping.h"
#include "unified_api/raw_op.h"

namespace unified {
namespace {

// The group's size and the two keys are the inputs from `first` on.
absl::Status CheckGroup(const ShapeContext& c, int first) {
  UNIFIED_RETURN_IF_ERROR(CheckScalar(c, first, "group_size"));
  UNIFIED_RETURN_IF_ERROR(CheckScalar(c, first + 1, "group_key"));
  UNIFIED_RETURN_IF_ERROR(CheckScalar(c, first + 2, "instance_key"));
  if (const int64_t size = KnownInt(c, first).value_or(1); size < 1) {
    return InvalidArgument("group_size must be at least 1, but is ", size);
  }
  return absl::OkStatus();
}

absl::Status SameShape(ShapeContext& c) {
  c.set_output(0, c.shape(0));
  return CheckGroup(c, 1);
}

absl::Status GatheredShape(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckGroup(c, 1));
  const Shape& shape = c.shape(0);
  if (!shape.has_rank()) return absl::OkStatus();
  if (shape.rank() == 0) {
    return InvalidArgument("a scalar has no first axis to gather along");
  }
  std::vector<int64_t> sizes(shape.dims().begin(), shape.dims().end());
  const std::optional<int64_t> group_size = KnownInt(c, 1);
  if (!group_size || sizes[0] == kAny) {
    sizes[0] = kAny;
  } else if (__builtin_mul_overflow(shape[0], *group_size, sizes.data())) {
    return InvalidArgument(*group_size, " tensors of shape ", shape,
                           " are too large to gather");
  }
  c.set_output(0, Shape(sizes));
  return absl::OkStatus();
}

absl::Status ReceivedShape(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckGroup(c, 0));
  UNIFIED_ASSIGN_OR_RETURN(c.output(0).shape, ShapeFromInput(c, 3, "shape"));
  return absl::OkStatus();
}

// Every replica's result depends on every replica's input, so each input gets
// the sum of all the results' gradients, times its own derivative. Effects keep
// their order and the shape is the same, so the keys can serve again.
void ReduceGradient(Backward& b) {
  const auto reduce = [&](const Tensor& x, std::string_view merge_op,
                          std::string_view final_op = "Id") {
    return RawOp("CollectiveReduceV2")
        .Input(x)
        .Input(b.input(1))
        .Input(b.input(2))
        .Input(b.input(3))
        .InputList({})
        .Attr("merge_op", merge_op)
        .Attr("final_op", final_op)
        .Attr("timeout_seconds", b.attr<float>("timeout_seconds"))
        .Run();
  };
  const auto& merge_op = b.attr<std::string>("merge_op");
  const Tensor total = reduce(b.dy(), "Add", b.attr<std::string>("final_op"));
  if (merge_op == "Add") {
    b.set(0, total);
    return;
  }
  const Tensor& x = b.input(0);
  if (merge_op == "Mul") {
    // The product of the others, without a division by zero.
    const Tensor is_zero = x == 0;
    const Tensor own_zeros = Cast(is_zero, x.dtype());
    const Tensor factor = Select(is_zero, 1, x);
    const Tensor others = reduce(factor, "Mul") / factor;
    b.set(0, total * Select(reduce(own_zeros, "Add") == own_zeros, others, 0));
    return;
  }
  // Replicas that tie share the gradient, as elements do in Max.
  const Tensor wins = Cast(x == reduce(StopGradient(x), merge_op), x.dtype());
  b.set(0, total * wins / reduce(wins, "Add"));
}

const OpFamily kCollectives([](OpRegistry& ops) {
  constexpr std::string_view kHint = "communication_hint: string = 'auto'";
  constexpr std::string_view kTimeout = "timeout_seconds: float = 0";
  constexpr std::string_view kStateless = "is_stateless: bool = false";
  constexpr std::string_view kTokenCount = "Nordering_token: int >= 0 = 0";
  constexpr std::string_view kBroadcastTypes =
      "T: {bool, float, half, double, int32, int64}";
  constexpr std::string_view kSize = "group_size: int32";
  constexpr std::string_view kGroup = "group_key: int32";
  constexpr std::string_view kInstance = "instance_key: int32";
  constexpr std::string_view kTokens =
      "ordering_token: Nordering_token * resource";

  ops.Add("CollectiveReduceV2",
          "Combines the tensors of a group's replicas element by element.")
      .Attrs({"T: {floating, int32, int64}",
              "merge_op: {'Min', 'Max', 'Mul', 'Add'}",
              "final_op: {'Id', 'Div'}", kHint, kTimeout, kStateless,
              kTokenCount, "max_subdivs_per_device: int = -1"})
      .Inputs({"input: T", kSize, kGroup, kInstance, kTokens})
      .Outputs({"data: T"})
      .ReadsValuesOf({"group_size"})
      .Stateful()
      .Shapes(SameShape)
      .Kernel(RunAllReduce)
      .Gradient({"input"}, ReduceGradient);
  ops.Add("CollectiveGatherV2",
          "Joins the tensors of a group's replicas along their first axis.")
      .Attrs({"T: {float, half, double, int32, int64}", kHint, kTimeout,
              kStateless, kTokenCount})
      .Inputs({"input: T", kSize, kGroup, kInstance, kTokens})
      .Outputs({"data: T"})
      .ReadsValuesOf({"group_size"})
      .Stateful()
      .Shapes(GatheredShape)
      .Kernel(RunAllGather);
  ops.Add("CollectiveBcastSendV2",
          "Gives a tensor to the other replicas of a group.")
      .Attrs({kBroadcastTypes, kHint, kTimeout})
      .Inputs({"input: T", kSize, kGroup, kInstance})
      .Outputs({"data: T"})
      .ReadsValuesOf({"group_size"})
      .Stateful()
      .Shapes(SameShape)
      .Kernel(RunBroadcastSend);
  ops.Add("CollectiveBcastRecvV2",
          "The tensor that another replica of a group sends.")
      .Attrs(
          {kBroadcastTypes, "Tshape: {int32, int64} = int32", kHint, kTimeout})
      .Inputs({kSize, kGroup, kInstance, "shape: Tshape"})
      .Outputs({"data: T"})
      .ReadsValuesOf({"group_size", "shape"})
      .Stateful()
      .Shapes(ReceivedShape)
      .Kernel(RunBroadcastReceive);
});

}  // namespace
}  // namespace unified
