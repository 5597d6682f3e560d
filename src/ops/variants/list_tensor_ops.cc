// Ops that divide a tensor into a list's items, and that join those again.

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "core/op_record.h"
#include "core/status.h"
#include "ops/int_inputs.h"
#include "ops/shape_rules.h"
#include "ops/variants/list.h"
#include "ops/variants/list_gradients.h"
#include "ops/variants/rows.h"

namespace unified {
namespace {

Shape WithRows(int64_t count, const Shape& row) {
  return Chained({{count}, row});
}

absl::StatusOr<Shape> CheckedRowShape(const Shape& shape,
                                      std::string_view subject) {
  if (shape.rank() != 0) return AxesOf(shape, 1);
  return InvalidArgument(subject, " must have an axis, but is a scalar");
}

// The first input's rows become the items of a new list.
absl::Status FromRowsShapes(ShapeContext& c, int shape_input) {
  UNIFIED_ASSIGN_OR_RETURN(const Shape row,
                           CheckedRowShape(c.shape(0), "the tensor"));
  UNIFIED_ASSIGN_OR_RETURN(const Shape shape,
                           ElementShapeInput(c, shape_input));
  SetNewList(c, shape);
  const DType dtype = c.attr<DType>("element_dtype");
  return CheckItem({dtype, shape}, dtype, row);
}

absl::StatusOr<std::vector<Array>> RowsOf(KernelContext& c, int input) {
  UNIFIED_RETURN_IF_ERROR(CheckListSize(c.input(input).shape()[0]));
  return UnstackRows(c.host(), c.input(input));
}

absl::Status RunFromTensor(KernelContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(std::vector<Array> rows, RowsOf(c, 0));
  SetNewList(c, 1, PersistentVector(std::move(rows)));
  return absl::OkStatus();
}

// The indices are the input after the tensor.
absl::Status CheckIndexPerRow(const ShapeContext& c, int tensor) {
  const int64_t rows = c.shape(tensor)[0];
  const int64_t count = c.shape(tensor + 1).num_elements();
  if (rows == kAny || count == kAny || rows == count) return absl::OkStatus();
  return InvalidArgument("the tensor has ", Count(rows, "row"),
                         ", but the indices have the shape ",
                         c.shape(tensor + 1));
}

// Sets the rows of the input `tensor` among `items`, at the indices that follow
// it. Those must be less than `bound`, unless that is -1.
absl::StatusOr<PersistentVector> Scattered(KernelContext& c, int tensor,
                                           PersistentVector items,
                                           int64_t bound) {
  const auto indices = c.input(tensor + 1).values<int32_t>();
  for (const int64_t index : indices) {
    if (index < 0) return InvalidArgument("the index ", index, " is negative");
    if (bound != -1 && index >= bound) {
      return InvalidArgument("the index ", index,
                             " is out of range for num_elements of ", bound);
    }
    UNIFIED_RETURN_IF_ERROR(CheckListSize(index + 1));
  }
  UNIFIED_ASSIGN_OR_RETURN(std::vector<Array> rows, RowsOf(c, tensor));
  for (size_t i = 0; i < rows.size(); ++i) {
    items = items.With(indices[i], std::move(rows[i]));
  }
  return items;
}

absl::Status ScatterShapes(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(FromRowsShapes(c, 2));
  if (c.num_inputs() > 3) {
    UNIFIED_RETURN_IF_ERROR(CheckScalar(c, 3, "num_elements"));
  }
  return CheckIndexPerRow(c, 0);
}

absl::Status RunScatter(KernelContext& c) {
  const int64_t bound =
      c.inputs().size() > 3 ? c.input(3).values<int32_t>()[0] : -1;
  const int64_t size = bound == -1 ? 0 : bound;
  UNIFIED_RETURN_IF_ERROR(CheckListSize(size));
  UNIFIED_ASSIGN_OR_RETURN(
      PersistentVector items,
      Scattered(c, 0, PersistentVector().Resized(size), bound));
  SetNewList(c, 2, std::move(items));
  return absl::OkStatus();
}

absl::Status ScatterIntoShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const Spec element, ListElement(c));
  UNIFIED_ASSIGN_OR_RETURN(const Shape row,
                           CheckedRowShape(c.shape(1), "the tensor"));
  UNIFIED_RETURN_IF_ERROR(CheckVector(c, 2, "the indices"));
  UNIFIED_RETURN_IF_ERROR(CheckIndexPerRow(c, 1));
  SetChangedList(c);
  return CheckItem(element, c.attr<DType>("element_dtype"), row);
}

absl::Status RunScatterInto(KernelContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const List* list, InputList(c));
  UNIFIED_RETURN_IF_ERROR(CheckItem(list->element(), c.input(1).dtype(),
                                    AxesOf(c.input(1).shape(), 1)));
  UNIFIED_ASSIGN_OR_RETURN(
      PersistentVector items,
      Scattered(c, 1, list->items().Resized(list->size()), -1));
  c.set_output(0, list->With(std::move(items)));
  return absl::OkStatus();
}

absl::Status SplitShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const Shape row,
                           CheckedRowShape(c.shape(0), "the tensor"));
  UNIFIED_ASSIGN_OR_RETURN(const Shape shape, ElementShapeInput(c, 1));
  UNIFIED_RETURN_IF_ERROR(CheckedRowShape(shape, "each item").status());
  UNIFIED_RETURN_IF_ERROR(CheckVector(c, 2, "the lengths"));
  SetNewList(c, shape);
  const DType dtype = c.attr<DType>("element_dtype");
  return CheckItem({dtype, shape}, dtype, WithRows(kAny, row));
}

absl::Status RunSplit(KernelContext& c) {
  const Array& whole = c.input(0);
  const auto lengths = c.input(2).values<int64_t>();
  UNIFIED_RETURN_IF_ERROR(CheckListSize(std::ssize(lengths)));
  int64_t left = whole.shape()[0];
  for (const int64_t length : lengths) {
    if (length < 0 || length > left) {
      return InvalidArgument("an item cannot have ", length, " rows when ",
                             left, " of ", whole.shape()[0], " are left");
    }
    left -= length;
  }
  if (left != 0) {
    return InvalidArgument("the lengths leave ", left, " of the tensor's ",
                           whole.shape()[0], " rows unused");
  }
  UNIFIED_ASSIGN_OR_RETURN(std::vector<Array> parts,
                           SplitRows(c.host(), whole, lengths));
  const Spec element{whole.dtype(), ElementShapeInput(c, 1)};
  for (const Array& part : parts) {
    UNIFIED_RETURN_IF_ERROR(CheckItem(element, part.dtype(), part.shape()));
  }
  SetNewList(c, 1, PersistentVector(std::move(parts)));
  return absl::OkStatus();
}

// Stacks `items` of `list`, with zeros for the unset ones.
absl::Status GiveStacked(KernelContext& c, const List& list,
                         std::vector<Array> items, int shape_input) {
  const DType dtype = list.element().dtype;
  UNIFIED_ASSIGN_OR_RETURN(Shape shape, WantedShape(c, list, shape_input));
  UNIFIED_ASSIGN_OR_RETURN(shape, CommonShape(shape, items));
  Array zeros;
  for (Array& item : items) {
    if (item.has_value()) continue;
    if (!zeros.has_value()) {
      UNIFIED_ASSIGN_OR_RETURN(zeros, UnsetItem(dtype, shape));
    }
    item = zeros;
  }
  UNIFIED_ASSIGN_OR_RETURN(Array stacked, items.empty()
                                              ? NoRows(dtype, shape)
                                              : StackRows(c.host(), items));
  c.set_output(0, std::move(stacked));
  return absl::OkStatus();
}

absl::Status StackShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const Shape row, WantedShape(c, 1));
  c.set_output(0, WithRows(c.attr<int64_t>("num_elements"), row));
  return absl::OkStatus();
}

absl::Status RunStack(KernelContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const List* list, InputList(c));
  const int64_t count = c.attr<int64_t>("num_elements");
  if (count != -1 && count != list->size()) {
    return InvalidArgument("num_elements is ", count, ", but the input is a ",
                           list->Describe());
  }
  return GiveStacked(c, *list, list->items().ToVector(), 1);
}

absl::Status GatherShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const Shape row, WantedShape(c, 2));
  c.set_output(0, WithRows(c.shape(1).num_elements(), row));
  return absl::OkStatus();
}

absl::Status RunGather(KernelContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const List* list, InputList(c));
  UNIFIED_RETURN_IF_ERROR(CheckListSize(c.input(1).num_elements()));
  std::vector<Array> items;
  for (const int32_t index : c.input(1).values<int32_t>()) {
    UNIFIED_RETURN_IF_ERROR(list->CheckIndex(index));
    items.push_back(list->items()[index]);
  }
  return GiveStacked(c, *list, std::move(items), 2);
}

// The older op has the shape as an attribute, and ignores its first size.
absl::StatusOr<Shape> OlderConcatShape(const OpContext& c,
                                       const Spec& element) {
  UNIFIED_ASSIGN_OR_RETURN(
      const Shape row,
      CheckedRowShape(c.attr<Shape>("element_shape"), "each item"));
  return ItemShape(element, c.attr<DType>("element_dtype"),
                   WithRows(kAny, row));
}

absl::Status ConcatShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const Spec element, ListElement(c));
  UNIFIED_ASSIGN_OR_RETURN(const Shape shape, c.num_inputs() == 1
                                                  ? OlderConcatShape(c, element)
                                                  : WantedShape(c, 1));
  UNIFIED_ASSIGN_OR_RETURN(const Shape row,
                           CheckedRowShape(shape, "each item"));
  c.set_output(0, WithRows(kAny, row));
  c.set_output(1, {kAny});
  return absl::OkStatus();
}

// What the `items` that are set have in common, given that they fit `shape`.
absl::StatusOr<Shape> CommonPartShape(const Shape& shape,
                                      absl::Span<const Array> items) {
  UNIFIED_ASSIGN_OR_RETURN(Shape row, CheckedRowShape(shape, "each item"));
  std::optional<int64_t> length;
  for (const Array& item : items) {
    if (!item.has_value()) continue;
    UNIFIED_ASSIGN_OR_RETURN(Shape own,
                             CheckedRowShape(item.shape(), "each item"));
    if (!own.Refines(row) || !item.shape().Refines(shape)) {
      return InvalidArgument("an item has the shape ", item.shape(), ", where ",
                             WithRows(shape[0], row), " is needed");
    }
    row = std::move(own);
    length = !length || length == item.shape()[0] ? item.shape()[0] : kAny;
  }
  return WithRows(length.value_or(shape[0]), row);
}

absl::Status RunConcat(KernelContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const List* list, InputList(c));
  const bool is_older = c.inputs().size() == 1;
  UNIFIED_ASSIGN_OR_RETURN(Shape shape,
                           is_older ? OlderConcatShape(c, list->element())
                                    : WantedShape(c, *list, 1));
  std::vector<Array> items = list->items().ToVector();
  UNIFIED_ASSIGN_OR_RETURN(shape, CommonPartShape(shape, items));
  const Shape row = AxesOf(shape, 1);
  const DType dtype = list->element().dtype;
  const Dims given = is_older ? Dims() : IntsOf(c.input(2));
  Dims lengths;
  for (Array& item : items) {
    if (!item.has_value()) {
      const size_t i = lengths.size();
      if (i < given.size() && given[i] < 0) {
        return InvalidArgument("leading_dims has the negative size ", given[i]);
      }
      const int64_t length = i < given.size() ? given[i] : shape[0];
      UNIFIED_ASSIGN_OR_RETURN(item, UnsetItem(dtype, WithRows(length, row)));
    }
    lengths.push_back(item.shape()[0]);
  }
  UNIFIED_ASSIGN_OR_RETURN(Array joined, items.empty()
                                             ? NoRows(dtype, row)
                                             : ConcatRows(c.host(), items));
  UNIFIED_ASSIGN_OR_RETURN(Array sizes,
                           IntArray(kInt64, lengths, {list->size()}));
  c.set_output(0, std::move(joined));
  c.set_output(1, std::move(sizes));
  return absl::OkStatus();
}

OpBuilder AddDivider(OpBuilder op, OpBuilder::Specs inputs) {
  return op.Attrs({"element_dtype: type", "shape_type: {int32, int64}"})
      .Inputs(inputs)
      .Outputs({"output_handle: variant"})
      .ReadsValuesOf({"element_shape"});
}

const OpFamily kListTensorOps([](OpRegistry& ops) {
  AddDivider(ops.Add("TensorListFromTensor", "The list of a tensor's rows."),
             {"tensor: element_dtype", "element_shape: shape_type"})
      .Shapes([](ShapeContext& c) { return FromRowsShapes(c, 1); })
      .Kernel(RunFromTensor)
      .Gradient({"shapes"}, ListFromTensorGradient);
  AddDivider(
      ops.Add("TensorListSplit",
              "The list of a tensor's parts of given lengths along axis 0."),
      {"tensor: element_dtype", "element_shape: shape_type", "lengths: int64"})
      .Shapes(SplitShapes)
      .Kernel(RunSplit)
      .Gradient({"shapes"}, ListSplitGradient);
  AddDivider(ops.Add("TensorListScatterV2",
                     "A list with a tensor's rows at given indices."),
             {"tensor: element_dtype", "indices: int32",
              "element_shape: shape_type", "num_elements: int32"})
      .Shapes(ScatterShapes)
      .Kernel(RunScatter)
      .Gradient({"shapes"}, ListScatterGradient);
  AddDivider(
      ops.Add("TensorListScatter",
              "TensorListScatterV2, ending at the greatest index."),
      {"tensor: element_dtype", "indices: int32", "element_shape: shape_type"})
      .Shapes(ScatterShapes)
      .Kernel(RunScatter)
      .Gradient({"shapes"}, ListScatterGradient);
  ops.Add("TensorListScatterIntoExistingList",
          "A list with a tensor's rows at given indices, grown if need be.")
      .Attrs({"element_dtype: type"})
      .Inputs(
          {"input_handle: variant", "tensor: element_dtype", "indices: int32"})
      .Outputs({"output_handle: variant"})
      .Shapes(ScatterIntoShapes)
      .Kernel(RunScatterInto)
      .Gradient({"shapes", "input_handle for input_handle"},
                ListScatterIntoGradient);

  ops.Add("TensorListStack", "A list's items, joined along a new first axis.")
      .Attrs({"element_dtype: type", "num_elements: int = -1"})
      .Inputs({"input_handle: variant", "element_shape: int32"})
      .Outputs({"tensor: element_dtype"})
      .ReadsValuesOf({"element_shape"})
      .Shapes(StackShapes)
      .Kernel(RunStack)
      .Gradient({}, ListStackGradient);
  ops.Add("TensorListGather", "A list's items at given indices, stacked.")
      .Attrs({"element_dtype: type"})
      .Inputs(
          {"input_handle: variant", "indices: int32", "element_shape: int32"})
      .Outputs({"values: element_dtype"})
      .ReadsValuesOf({"element_shape"})
      .Shapes(GatherShapes)
      .Kernel(RunGather)
      .Gradient({"input_handle"}, ListGatherGradient);
  ops.Add("TensorListConcatV2",
          "A list's items, joined along their first axis, and their lengths.")
      .Attrs({"element_dtype: type", "shape_type: {int32, int64}"})
      .Inputs({"input_handle: variant", "element_shape: shape_type",
               "leading_dims: int64"})
      .Outputs({"tensor: element_dtype", "lengths: int64"})
      .ReadsValuesOf({"element_shape"})
      .Shapes(ConcatShapes)
      .Kernel(RunConcat)
      .Gradient({"lengths"}, ListConcatGradient);
  ops.Add("TensorListConcat",
          "TensorListConcatV2, with the shape as an attribute.")
      .Attrs({"element_dtype: type", "element_shape: shape = ?"})
      .Inputs({"input_handle: variant"})
      .Outputs({"tensor: element_dtype", "lengths: int64"})
      .Shapes(ConcatShapes)
      .Kernel(RunConcat)
      .Gradient({"lengths"}, ListConcatGradient);
});

}  // namespace
}  // namespace unified
