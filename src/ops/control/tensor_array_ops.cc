// The TensorArray ops. A flow is a scalar of no meaning, which orders them.

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/op_record.h"
#include "core/shapes.h"
#include "core/status.h"
#include "ops/control/tensor_array.h"
#include "ops/int_inputs.h"
#include "ops/old_ops.h"
#include "ops/shape_rules.h"
#include "ops/variants/list.h"
#include "ops/variants/rows.h"

namespace unified {
namespace {

Spec DeclaredItem(const OpContext& c) {
  return {c.attr<DType>("dtype"), c.attr<Shape>("element_shape")};
}

// A handle and, in V3, a flow.
void SetHandleShapes(ShapeContext& c) {
  c.set_output(0, Shape(Dims(c.output(0).dtype == kString ? 1 : 0, 2)));
  if (c.num_outputs() > 1) c.set_output(1, {});
}

absl::Status NewShapes(ShapeContext& c) {
  if (c.attr<DType>("dtype") == kResource) {
    return Unimplemented("a TensorArray cannot hold resources");
  }
  SetHandleShapes(c);
  c.output(0).contents = std::make_shared<const Spec>(DeclaredItem(c));
  return CheckScalar(c, 0, "the size");
}

absl::Status ArrayGradShapes(ShapeContext& c) {
  SetHandleShapes(c);
  if (c.num_inputs() == 2) return absl::OkStatus();
  return CheckVector(c, 2, "shape_to_prepend");
}

Shape ElementShape(const ShapeContext& c) {
  const Spec* contents = c.input(0).contents.get();
  return contents == nullptr ? Shape::Unknown() : contents->shape;
}

absl::Status ArrayReadShapes(ShapeContext& c) {
  c.set_output(0, ElementShape(c));
  return CheckScalar(c, 1, "the index");
}

absl::Status WriteShapes(ShapeContext& c) {
  c.set_output(0, {});
  return CheckScalar(c, 1, "the index");
}

absl::Status ArrayGatherShapes(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckVector(c, 1, "the indices"));
  UNIFIED_ASSIGN_OR_RETURN(
      const Shape row,
      MergeShapes(ElementShape(c), c.attr<Shape>("element_shape")));
  c.set_output(0, Chained({{c.shape(1)[0]}, row}));
  return absl::OkStatus();
}

absl::Status ArrayScatterShapes(ShapeContext& c) {
  c.set_output(0, {});
  UNIFIED_RETURN_IF_ERROR(CheckVector(c, 1, "the indices"));
  UNIFIED_RETURN_IF_ERROR(CheckRankAtLeast(c, 2, 1, "the value"));
  return AxesAfter(c, 2, "the value", 1, "the indices").status();
}

absl::Status ArrayConcatShapes(ShapeContext& c) {
  c.set_output(0, Chained({{kAny}, c.attr<Shape>("element_shape_except0")}));
  c.set_output(1, {kAny});
  return absl::OkStatus();
}

absl::Status ArraySplitShapes(ShapeContext& c) {
  c.set_output(0, {});
  UNIFIED_RETURN_IF_ERROR(CheckRankAtLeast(c, 1, 1, "the value"));
  return CheckVector(c, 2, "the lengths");
}

absl::Status SizeShapes(ShapeContext& c) {
  c.set_output(0, {});
  return absl::OkStatus();
}

absl::Status GiveFlow(KernelContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(Array flow, UnsetItem(kFloat, {}));
  c.set_output(c.num_outputs() - 1, std::move(flow));
  return absl::OkStatus();
}

absl::Status RunArrayNew(KernelContext& c) {
  const int64_t size = c.input(0).values<int32_t>()[0];
  UNIFIED_RETURN_IF_ERROR(CheckListSize(size));
  const TensorArray::Options options{
      .element = DeclaredItem(c),
      .grows = c.attr<bool>("dynamic_size"),
      .clears_after_read = c.attr<bool>("clear_after_read"),
      .has_one_shape = c.attr<bool>("identical_element_shapes")};
  c.set_output(0, MakeRef<TensorArray>(options, size)->AsArray());
  return GiveFlow(c);
}

absl::Status RunGrad(KernelContext& c, TensorArray& array) {
  const Shape leading =
      c.inputs().size() > 2 ? Shape(IntsOf(c.input(2))) : Shape();
  UNIFIED_RETURN_IF_ERROR(CheckShape(leading));
  UNIFIED_ASSIGN_OR_RETURN(
      Array handle, array.Gradient(c.attr<std::string>("source"), leading));
  c.set_output(0, std::move(handle));
  return GiveFlow(c);
}

absl::Status RunRead(KernelContext& c, TensorArray& array) {
  UNIFIED_ASSIGN_OR_RETURN(
      Array item, array.Read(c.input(1).values<int32_t>()[0],
                             c.attr<DType>("dtype"), Shape::Unknown()));
  // Zeros may have been read here before another item fixed the shape.
  UNIFIED_RETURN_IF_ERROR(
      CommonShape(array.contents().shape, {&item, 1}).status());
  c.set_output(0, std::move(item));
  return absl::OkStatus();
}

absl::Status RunWrite(KernelContext& c, TensorArray& array) {
  UNIFIED_RETURN_IF_ERROR(
      array.Write(c, c.input(1).values<int32_t>()[0], c.input(2)));
  return GiveFlow(c);
}

// The ops on many items check once for all, as there may be none.
absl::Status CheckItems(const TensorArray& array, DType dtype,
                        const Shape& shape) {
  const Spec held = array.contents();
  if (held.dtype == dtype && held.shape.IsCompatibleWith(shape)) {
    return absl::OkStatus();
  }
  return InvalidArgument("the TensorArray holds ", held.dtype, held.shape,
                         ", not ", dtype, shape);
}

absl::Status RunGather(KernelContext& c, TensorArray& array) {
  const DType dtype = c.attr<DType>("dtype");
  UNIFIED_ASSIGN_OR_RETURN(
      const Shape row,
      MergeShapes(array.contents().shape, c.attr<Shape>("element_shape")));
  UNIFIED_RETURN_IF_ERROR(CheckItems(array, dtype, row));
  UNIFIED_RETURN_IF_ERROR(CheckListSize(c.input(1).num_elements()));
  std::vector<Array> items;
  for (const int32_t index : c.input(1).values<int32_t>()) {
    UNIFIED_ASSIGN_OR_RETURN(items.emplace_back(),
                             array.Read(index, dtype, row));
  }
  UNIFIED_RETURN_IF_ERROR(CommonShape(row, items).status());
  UNIFIED_ASSIGN_OR_RETURN(Array stacked, items.empty()
                                              ? NoRows(dtype, row)
                                              : StackRows(c.host(), items));
  c.set_output(0, std::move(stacked));
  return absl::OkStatus();
}

absl::Status RunScatter(KernelContext& c, TensorArray& array) {
  UNIFIED_RETURN_IF_ERROR(
      CheckItems(array, c.input(2).dtype(), AxesOf(c.input(2).shape(), 1)));
  UNIFIED_RETURN_IF_ERROR(CheckListSize(c.input(1).num_elements()));
  UNIFIED_ASSIGN_OR_RETURN(const std::vector<Array> rows,
                           UnstackRows(c.host(), c.input(2)));
  for (size_t i = 0; i < rows.size(); ++i) {
    UNIFIED_RETURN_IF_ERROR(
        array.Write(c, c.input(1).values<int32_t>()[i], rows[i]));
  }
  return GiveFlow(c);
}

absl::Status RunConcat(KernelContext& c, TensorArray& array) {
  const DType dtype = c.attr<DType>("dtype");
  const auto& row = c.attr<Shape>("element_shape_except0");
  UNIFIED_RETURN_IF_ERROR(CheckItems(array, dtype, Chained({{kAny}, row})));
  UNIFIED_ASSIGN_OR_RETURN(const int64_t size, array.Size());
  std::vector<Array> items;
  Dims lengths;
  for (int64_t i = 0; i < size; ++i) {
    UNIFIED_ASSIGN_OR_RETURN(items.emplace_back(),
                             array.Read(i, dtype, Shape::Unknown()));
    const Shape& shape = items.back().shape();
    if (shape.rank() == 0 || !AxesOf(shape, 1).Refines(row)) {
      return InvalidArgument("the item ", i, " has shape ", shape,
                             ", where rows of shape ", row, " are needed");
    }
    lengths.push_back(shape[0]);
  }
  UNIFIED_ASSIGN_OR_RETURN(Array joined, items.empty()
                                             ? NoRows(dtype, row)
                                             : ConcatRows(c.host(), items));
  UNIFIED_ASSIGN_OR_RETURN(Array sizes, IntArray(kInt64, lengths, {size}));
  c.set_output(0, std::move(joined));
  c.set_output(1, std::move(sizes));
  return absl::OkStatus();
}

absl::Status RunSplit(KernelContext& c, TensorArray& array) {
  const Shape part = Chained({{kAny}, AxesOf(c.input(1).shape(), 1)});
  UNIFIED_RETURN_IF_ERROR(CheckItems(array, c.input(1).dtype(), part));
  const auto lengths = c.input(2).values<int64_t>();
  UNIFIED_RETURN_IF_ERROR(CheckListSize(std::ssize(lengths)));
  UNIFIED_ASSIGN_OR_RETURN(const int64_t size, array.Size());
  if (std::ssize(lengths) < size) {
    return InvalidArgument("there are ", Count(lengths.size(), "length"),
                           " for a TensorArray of ", Count(size, "item"));
  }
  for (const int64_t length : lengths) {
    if (length < 0) return InvalidArgument("a length is negative: ", length);
  }
  UNIFIED_ASSIGN_OR_RETURN(const std::vector<Array> parts,
                           SplitRows(c.host(), c.input(1), lengths));
  for (int64_t i = 0; i < std::ssize(parts); ++i) {
    UNIFIED_RETURN_IF_ERROR(array.Write(c, i, parts[i]));
  }
  return GiveFlow(c);
}

absl::Status RunSize(KernelContext& c, TensorArray& array) {
  UNIFIED_ASSIGN_OR_RETURN(const int64_t size, array.Size());
  UNIFIED_ASSIGN_OR_RETURN(Array result, IntArray(kInt32, {size}, {}));
  c.set_output(0, std::move(result));
  return absl::OkStatus();
}

absl::Status RunArrayClose(KernelContext& /*c*/, TensorArray& array) {
  array.Close();
  return absl::OkStatus();
}

using Method = absl::Status (*)(KernelContext&, TensorArray&);

HostKernel OnArray(Method method) {
  return [method](KernelContext& c) {
    auto* array = Object::In<TensorArray>(c.input(0));
    if (array != nullptr) return method(c, *array);
    return InvalidArgument("the resource is not a TensorArray");
  };
}

// Begins the V2 form of `twin`.
OpBuilder AddV2(OpRegistry& ops, std::string_view twin) {
  return OldOp(ops.Add(Cat(twin.substr(0, twin.size() - 1), '2'),
                       "Its V3 form, with strings as the handle."),
               twin);
}

constexpr std::string_view kHandle = "handle: resource";
constexpr std::string_view kOldHandle = "handle: string";
constexpr std::string_view kFlowIn = "flow_in: float";
constexpr std::string_view kFlowOut = "flow_out: float";

const OpFamily kHandles([](OpRegistry& ops) {
  const auto add_new = [](OpBuilder op) {
    return op
        .Attrs({"dtype: type", "element_shape: shape = ?",
                "dynamic_size: bool = false", "clear_after_read: bool = true"})
        .Inputs({"size: int32"})
        .Stateful()
        .Shapes(NewShapes);
  };
  constexpr std::string_view kLabel = "tensor_array_name: string = ''";
  add_new(ops.Add("TensorArrayV3", "A new array of tensors, and its flow."))
      .Attrs({"identical_element_shapes: bool = false", kLabel})
      .Outputs({kHandle, "flow: float"})
      .Kernel(RunArrayNew);
  add_new(AddV2(ops, "TensorArrayV3")).Attrs({kLabel}).Outputs({kOldHandle});

  const auto add_grad = [](OpBuilder op) {
    return op.Attrs({"source: string"}).Stateful().Shapes(ArrayGradShapes);
  };
  add_grad(ops.Add("TensorArrayGradV3",
                   "The array in which the gradients of an array are summed."))
      .Inputs({kHandle, kFlowIn})
      .Outputs({"grad_handle: resource", kFlowOut})
      .Kernel(OnArray(RunGrad));
  add_grad(ops.Add("TensorArrayGradWithShape",
                   "TensorArrayGradV3, with more axes before each item's."))
      .Inputs({kHandle, kFlowIn, "shape_to_prepend: int32"})
      .Outputs({"grad_handle: resource", kFlowOut})
      .Kernel(OnArray(RunGrad));
  add_grad(AddV2(ops, "TensorArrayGradV3"))
      .Inputs({kOldHandle, kFlowIn})
      .Outputs({"grad_handle: string"});
});

const OpFamily kItems([](OpRegistry& ops) {
  using Specs = OpBuilder::Specs;
  const auto add = [&](std::string_view name, std::string_view summary,
                       Specs attrs, Specs inputs, Specs outputs,
                       const ShapeRule& shapes, Method method) {
    for (OpBuilder op : {ops.Add(name, summary)
                             .Inputs({kHandle})
                             .Stateful()
                             .Kernel(OnArray(method)),
                         AddV2(ops, name).Inputs({kOldHandle})}) {
      op.Attrs(attrs).Inputs(inputs).Outputs(outputs).Shapes(shapes);
    }
  };
  add("TensorArrayReadV3", "An item of a TensorArray.", {"dtype: type"},
      {"index: int32", kFlowIn}, {"value: dtype"}, ArrayReadShapes, RunRead);
  add("TensorArrayWriteV3", "Sets an item of a TensorArray.", {"T: type"},
      {"index: int32", "value: T", kFlowIn}, {kFlowOut}, WriteShapes, RunWrite);
  add("TensorArrayGatherV3", "Items of a TensorArray, stacked.",
      {"dtype: type", "element_shape: shape = ?"}, {"indices: int32", kFlowIn},
      {"value: dtype"}, ArrayGatherShapes, RunGather);
  add("TensorArrayScatterV3", "Sets items of a TensorArray to a tensor's rows.",
      {"T: type"}, {"indices: int32", "value: T", kFlowIn}, {kFlowOut},
      ArrayScatterShapes, RunScatter);
  add("TensorArrayConcatV3",
      "A TensorArray's items, joined along axis 0, and their lengths.",
      {"dtype: type", "element_shape_except0: shape = ?"}, {kFlowIn},
      {"value: dtype", "lengths: int64"}, ArrayConcatShapes, RunConcat);
  add("TensorArraySplitV3",
      "Sets a TensorArray's items to a tensor's parts along axis 0.",
      {"T: type"}, {"value: T", "lengths: int64", kFlowIn}, {kFlowOut},
      ArraySplitShapes, RunSplit);
  add("TensorArraySizeV3", "The number of items in a TensorArray.", {},
      {kFlowIn}, {"size: int32"}, SizeShapes, RunSize);
  add("TensorArrayCloseV3", "Empties a TensorArray for good.", {}, {}, {}, {},
      RunArrayClose);
});

}  // namespace
}  // namespace unified
