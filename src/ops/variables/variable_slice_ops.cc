// Ops that read or update some slices of a variable. Each costs as much as the
// slices do, whatever the variable's size.

#include <cstdint>
#include <mutex>
#include <string_view>
#include <utility>

#include "core/program/indexing.h"
#include "core/status.h"
#include "ops/indexing/index_gradients.h"
#include "ops/layout/slicing.h"
#include "ops/lowering_parts.h"
#include "ops/nested_ops.h"
#include "ops/shape_rules.h"
#include "ops/variables/variable_access.h"

namespace unified {
namespace {

constexpr std::string_view kSliceIndexType = "Tindices: {int32, int64}";

absl::Status VariableGatherShapes(ShapeContext& c) {
  const auto batch_dims = c.attr<int64_t>("batch_dims");
  if (batch_dims < 0) {
    return InvalidArgument("batch_dims must not be negative, but is ",
                           batch_dims);
  }
  UNIFIED_ASSIGN_OR_RETURN(const TensorInfo held,
                           HeldBy(c, 0, c.attr<DType>("dtype")));
  UNIFIED_ASSIGN_OR_RETURN(Array axis, IntArray(kInt64, {batch_dims}, {}));
  UNIFIED_ASSIGN_OR_RETURN(
      c.output(0).shape,
      InferNested("GatherV2", c.attrs(),
                  {held, c.input(1), TensorInfo::OfConstant(std::move(axis))}));
  return absl::OkStatus();
}

absl::Status VariableGatherNdShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const TensorInfo held,
                           HeldBy(c, 0, c.attr<DType>("dtype")));
  UNIFIED_ASSIGN_OR_RETURN(c.output(0).shape, InferNested("GatherNd", c.attrs(),
                                                          {held, c.input(1)}));
  return absl::OkStatus();
}

// Holding the value instead of the lock would make another thread's update copy
// all of it.
absl::Status GatherWith(KernelContext& c, std::string_view op,
                        const Array* axis = nullptr) {
  UNIFIED_ASSIGN_OR_RETURN(VariableState * variable,
                           VariableIn(c.input(0), c.attr<DType>("dtype")));
  const std::lock_guard lock(variable->mutex());
  UNIFIED_ASSIGN_OR_RETURN(const Array value, ReadOnDevice(c, *variable));
  absl::InlinedVector<const Array*, 3> inputs = {&value, &c.input(1)};
  if (axis != nullptr) inputs.push_back(axis);
  UNIFIED_ASSIGN_OR_RETURN(Array slices, RunNested(c, op, c.attrs(), inputs));
  c.set_output(0, std::move(slices));
  return absl::OkStatus();
}

absl::Status GatherRows(KernelContext& c) {
  const auto batch_dims = c.attr<int64_t>("batch_dims");
  if (batch_dims == 0) return GatherWith(c, "Gather");
  UNIFIED_ASSIGN_OR_RETURN(const Array axis,
                           IntArray(kInt64, {batch_dims}, {}));
  return GatherWith(c, "GatherV2", &axis);
}

absl::Status VariableScatterShapes(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckRankAtLeast(c, 0, 1, "the variable"));
  const Shape rows = Chained({c.shape(1), AxesOf(c.shape(0), 1)});
  if (c.shape(0)[0] == 0 && c.shape(1).num_elements() > 0) {
    return InvalidArgument("no index lies within the empty shape ", c.shape(0));
  }
  if (c.shape(2).rank() == 0) return absl::OkStatus();
  if (!c.shape(2).IsCompatibleWith(rows)) {
    return InvalidArgument("indices of shape ", c.shape(1),
                           " into a variable of shape ", c.shape(0),
                           " need a scalar or updates of shape ", rows,
                           ", not ", c.shape(2));
  }
  return AxesAfter(c, 2, "the updates", 1, "the indices").status();
}

template <ScatterOp kOp>
absl::Status LowerScatter(Lowering& c) {
  return c.Return(Scatter(c, kOp, c.input(0), c.input(1), c.input(2)));
}

absl::Status LowerScatterSub(Lowering& c) {
  const View& updates = c.input(2);
  const View negated =
      IsUnsignedInteger(updates.dtype)
          ? c.Map(MapOp::kSub, {c.Number(updates.dtype, 0), updates})
          : c.Map(MapOp::kNeg, {updates});
  return c.Return(Scatter(c, ScatterOp::kAdd, c.input(0), c.input(1), negated));
}

absl::Status LowerScatterDiv(Lowering& c) {
  const View quotients =
      c.Map(MapOp::kDiv, {Gather(c, c.input(0), c.input(1)), c.input(2)});
  return c.Return(
      Scatter(c, ScatterOp::kAssign, c.input(0), c.input(1), quotients));
}

// Fails as the division would, but before any row has been written.
absl::Status CheckDivisors(KernelContext& c) {
  const Array& divisors = c.input(2);
  if (!IsInteger(divisors.dtype())) return absl::OkStatus();
  return RunNested(c, "Div", {}, {&divisors, &divisors}).status();
}

// Writes the slice as rows of the variable, which a Scatter can do in place. A
// row is made of the last axes, as far as the slice takes all of them.
absl::Status LowerSliceAssign(Lowering& c) {
  constexpr int kNumBounds = 3;
  const View& base = c.input(0);
  UNIFIED_ASSIGN_OR_RETURN(
      const Slicing slicing,
      StridedSlicing(c, Shape(base.dims), BoundsOf(c, kNumBounds)));
  const int64_t count = Shape(slicing.output).num_elements();
  if (count == 0) return c.Return(base);

  int axis = base.rank() - 1;
  int64_t row_size = 1;
  for (; axis >= 0 && slicing.cuts[axis].count == base.dims[axis] &&
         slicing.cuts[axis].step == 1;
       --axis) {
    row_size *= base.dims[axis];
  }
  View rows = c.Number(kInt64, 0);
  for (int64_t stride = 1; axis >= 0; stride *= base.dims[axis--]) {
    const AxisCut& cut = slicing.cuts[axis];
    UNIFIED_ASSIGN_OR_RETURN(
        const View offsets, IndexTable(c, cut.count, [&](int64_t i) {
          return (cut.start.value_or(0) + i * cut.step) * stride;
        }));
    rows = c.Map(MapOp::kAdd, {c.Reshape(offsets, {cut.count, 1}),
                               c.Reshape(rows, {rows.num_elements()})});
  }

  View value = c.input(1 + kNumBounds);
  if (const int extra = value.rank() - std::ssize(slicing.output); extra > 0) {
    value = c.Reshape(value, absl::MakeConstSpan(value.dims).subspan(extra));
  }
  const View result =
      Scatter(c, ScatterOp::kAssign,
              c.Reshape(base, {base.num_elements() / row_size, row_size}),
              c.Reshape(rows, {count / row_size}),
              c.Reshape(Broadcast(value, slicing.output),
                        {count / row_size, row_size}));
  return c.Return(c.Reshape(result, base.dims));
}

const OpFamily kVariableGathers([](OpRegistry& ops) {
  ops.Add("ResourceGather", "The rows of a variable at the indices.")
      .Attrs({"batch_dims: int = 0", "validate_indices: bool = true",
              "dtype: type", kSliceIndexType})
      .Inputs({"resource: resource", "indices: Tindices"})
      .Outputs({"output: dtype"})
      .Stateful()
      .Shapes(VariableGatherShapes)
      .Kernel(GatherRows)
      .Gradient({"shapes"}, GatherGradient);
  ops.Add("ResourceGatherNd", "The slices of a variable at tuples of indices.")
      .Attrs({"dtype: type", kSliceIndexType})
      .Inputs({"resource: resource", "indices: Tindices"})
      .Outputs({"output: dtype"})
      .Stateful()
      .Shapes(VariableGatherNdShapes)
      .Kernel([](KernelContext& c) { return GatherWith(c, "GatherNd"); })
      .Gradient({"shapes"}, GatherNdGradient);
});

const OpFamily kRowScatters([](OpRegistry& ops) {
  const OpBuilder::Specs inputs = {"resource: resource", "indices: Tindices",
                                   "updates: dtype"};
  const auto add = [&](std::string_view name, std::string_view summary,
                       std::string_view dtype, LoweringRule lowering) {
    AddVariableUpdate(ops, name, summary,
                      {{dtype, kSliceIndexType},
                       inputs,
                       VariableScatterShapes,
                       std::move(lowering)});
  };
  add("ResourceScatterUpdate", "Replaces rows of a variable.", "dtype: type",
      LowerScatter<ScatterOp::kAssign>);
  add("ResourceScatterAdd", "Adds to rows of a variable.", "dtype: {number}",
      LowerScatter<ScatterOp::kAdd>);
  add("ResourceScatterSub", "Subtracts from rows of a variable.",
      "dtype: {number}", LowerScatterSub);
  add("ResourceScatterMul", "Multiplies rows of a variable.", "dtype: {number}",
      LowerScatter<ScatterOp::kMul>);
  add("ResourceScatterMin", "Lowers rows of a variable to the updates.",
      "dtype: {real}", LowerScatter<ScatterOp::kMin>);
  add("ResourceScatterMax", "Raises rows of a variable to the updates.",
      "dtype: {real}", LowerScatter<ScatterOp::kMax>);
  AddVariableUpdate(ops, "ResourceScatterDiv", "Divides rows of a variable.",
                    {.attrs = {"dtype: {number}", kSliceIndexType},
                     .inputs = inputs,
                     .shapes = VariableScatterShapes,
                     .lowering = LowerScatterDiv,
                     .check = CheckDivisors,
                     .needs_distinct = {{.indices = 1, .rows = 2}}});
});

const OpFamily kSliceScatters([](OpRegistry& ops) {
  const auto add = [&](std::string_view name, std::string_view summary,
                       std::string_view dtype, std::string_view pure) {
    AddVariableUpdate(
        ops, name, summary,
        {.attrs = {dtype, kSliceIndexType, "use_locking: bool = true",
                   "bad_indices_policy: string = ''"},
         .inputs = {"ref: resource", "indices: Tindices", "updates: T"},
         .shapes = ShapeRuleOf(pure),
         .lowering = LoweringOf(pure)});
  };
  add("ResourceScatterNdUpdate", "Replaces a variable at tuples of indices.",
      "T: type", "TensorScatterUpdate");
  add("ResourceScatterNdAdd", "Adds to a variable at tuples of indices.",
      "T: {number}", "TensorScatterAdd");
  add("ResourceScatterNdSub", "Subtracts from a variable at tuples of indices.",
      "T: {number}", "TensorScatterSub");
  add("ResourceScatterNdMin", "Lowers a variable at tuples of indices.",
      "T: {real}", "TensorScatterMin");
  add("ResourceScatterNdMax", "Raises a variable at tuples of indices.",
      "T: {real}", "TensorScatterMax");
  AddVariableUpdate(
      ops, "ResourceStridedSliceAssign", "Replaces a slice of a variable.",
      {.attrs = {"T: type", "Index: {int32, int64}", "begin_mask: int = 0",
                 "end_mask: int = 0", "ellipsis_mask: int = 0",
                 "new_axis_mask: int = 0", "shrink_axis_mask: int = 0"},
       .inputs = {"ref: resource", "begin: Index", "end: Index",
                  "strides: Index", "value: T"},
       .shapes = ShapeRuleOf("TensorStridedSliceUpdate"),
       .lowering = LowerSliceAssign,
       .value_inputs = {"begin", "end", "strides"}});
});

}  // namespace
}  // namespace unified
