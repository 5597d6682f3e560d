// Ops that make lists, and that read and write one item at a time.

#include <cstdint>
#include <optional>
#include <utility>

#include "core/op_record.h"
#include "core/status.h"
#include "ops/int_inputs.h"
#include "ops/variants/list.h"
#include "ops/variants/list_gradients.h"

namespace unified {
namespace {

int64_t IntInput(const KernelContext& c, int input) {
  return c.input(input).values<int32_t>()[0];
}

absl::Status NewListShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(Shape shape, ElementShapeInput(c, 0));
  SetNewList(c, std::move(shape));
  return CheckScalar(c, 1, "the number of items");
}

absl::Status RunEmpty(KernelContext& c) {
  SetNewList(c, 0, PersistentVector(), IntInput(c, 1));
  return absl::OkStatus();
}

absl::Status RunReserve(KernelContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckListSize(IntInput(c, 1)));
  SetNewList(c, 0, PersistentVector().Resized(IntInput(c, 1)));
  return absl::OkStatus();
}

absl::Status ResizeShapes(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(ListElement(c).status());
  SetChangedList(c);
  return CheckScalar(c, 1, "the size");
}

absl::Status RunResize(KernelContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const List* list, InputList(c));
  UNIFIED_RETURN_IF_ERROR(CheckListSize(IntInput(c, 1)));
  c.set_output(0, list->With(list->items().Resized(IntInput(c, 1))));
  return absl::OkStatus();
}

absl::Status LengthShapes(ShapeContext& c) {
  c.set_output(0, Shape());
  return ListElement(c).status();
}

absl::Status RunLength(KernelContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const List* list, InputList(c));
  UNIFIED_ASSIGN_OR_RETURN(Array length, IntArray(kInt32, {list->size()}, {}));
  c.set_output(0, std::move(length));
  return absl::OkStatus();
}

absl::Status ElementShapeShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const Spec element, ListElement(c));
  if (!element.shape.has_rank()) return absl::OkStatus();
  c.set_output(0, {element.shape.rank()});
  c.set_output_ints(0, SizesAsInts(element.shape));
  return absl::OkStatus();
}

absl::Status RunElementShape(KernelContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const List* list, InputList(c));
  const Shape& shape = list->element().shape;
  const DType dtype = c.attr<DType>("shape_type");
  UNIFIED_ASSIGN_OR_RETURN(Array sizes,
                           shape.has_rank()
                               ? IntArray(dtype, shape.dims(), {shape.rank()})
                               : IntArray(dtype, {-1}, {}));
  c.set_output(0, std::move(sizes));
  return absl::OkStatus();
}

// The item is the last input.
absl::Status WriteShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const Spec element, ListElement(c));
  SetChangedList(c);
  return CheckItem(element, c.attr<DType>("element_dtype"),
                   c.shape(c.num_inputs() - 1));
}

absl::Status Write(KernelContext& c, const List& list, int64_t index) {
  const Array& item = c.inputs().back();
  UNIFIED_RETURN_IF_ERROR(
      CheckItem(list.element(), item.dtype(), item.shape()));
  UNIFIED_RETURN_IF_ERROR(CheckListSize(index + 1));
  UNIFIED_ASSIGN_OR_RETURN(Array kept, item.Snapshot());
  c.set_output(0, list.With(list.items().With(index, std::move(kept))));
  return absl::OkStatus();
}

absl::Status RunPushBack(KernelContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const List* list, InputList(c));
  if (list->capacity() >= 0 && list->size() >= list->capacity()) {
    return InvalidArgument("the ", list->Describe(),
                           " is full: max_num_elements is ", list->capacity());
  }
  return Write(c, *list, list->size());
}

absl::Status SetItemShapes(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckScalar(c, 1, "the index"));
  return WriteShapes(c);
}

absl::Status RunSetItem(KernelContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const List* list, InputList(c));
  const int64_t index = IntInput(c, 1);
  if (index < list->size() || !c.attr<bool>("resize_if_index_out_of_bounds")) {
    UNIFIED_RETURN_IF_ERROR(list->CheckIndex(index));
  }
  return Write(c, *list, index);
}

absl::Status GetItemShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(c.output(0).shape, WantedShape(c, 2));
  return CheckScalar(c, 1, "the index");
}

// Later ops were planned for `shape`, so the item must have it.
absl::Status GiveItem(KernelContext& c, DType dtype, const Shape& shape,
                      Array item) {
  if (item.has_value()) {
    UNIFIED_RETURN_IF_ERROR(CommonShape(shape, {&item, 1}).status());
  } else {
    UNIFIED_ASSIGN_OR_RETURN(item, UnsetItem(dtype, shape));
  }
  c.set_output(c.num_outputs() - 1, std::move(item));
  return absl::OkStatus();
}

absl::Status RunGetItem(KernelContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const List* list, InputList(c));
  UNIFIED_ASSIGN_OR_RETURN(Shape shape, WantedShape(c, *list, 2));
  UNIFIED_RETURN_IF_ERROR(list->CheckIndex(IntInput(c, 1)));
  Array item = list->items()[IntInput(c, 1)];
  if (!item.has_value() && !shape.is_full()) {
    UNIFIED_ASSIGN_OR_RETURN(shape,
                             CommonShape(shape, list->items().ToVector()));
  }
  return GiveItem(c, list->element().dtype, shape, std::move(item));
}

absl::Status PopBackShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(c.output(1).shape, WantedShape(c, 1));
  SetChangedList(c);
  return absl::OkStatus();
}

absl::Status RunPopBack(KernelContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const List* list, InputList(c));
  UNIFIED_ASSIGN_OR_RETURN(const Shape shape, WantedShape(c, *list, 1));
  if (list->size() == 0) return InvalidArgument("the list is empty");
  UNIFIED_RETURN_IF_ERROR(GiveItem(c, list->element().dtype, shape,
                                   list->items()[list->size() - 1]));
  c.set_output(0, list->With(list->items().WithoutLast()));
  return absl::OkStatus();
}

const OpFamily kListItemOps([](OpRegistry& ops) {
  ops.Add("EmptyTensorList", "A list with no items, to push onto.")
      .Attrs({"element_dtype: type", "shape_type: {int32, int64}"})
      .Inputs({"element_shape: shape_type", "max_num_elements: int32"})
      .Outputs({"handle: variant"})
      .ReadsValuesOf({"element_shape"})
      .Shapes(NewListShapes)
      .Kernel(RunEmpty);
  ops.Add("TensorListReserve", "A list of items that have yet to be set.")
      .Attrs({"element_dtype: type", "shape_type: {int32, int64}"})
      .Inputs({"element_shape: shape_type", "num_elements: int32"})
      .Outputs({"handle: variant"})
      .ReadsValuesOf({"element_shape"})
      .Shapes(NewListShapes)
      .Kernel(RunReserve);
  ops.Add("TensorListResize", "A list cut short, or extended with unset items.")
      .Inputs({"input_handle: variant", "size: int32"})
      .Outputs({"output_handle: variant"})
      .Shapes(ResizeShapes)
      .Kernel(RunResize)
      .Gradient({"input_handle"}, ListResizeGradient);

  ops.Add("TensorListLength", "The number of items in a list.")
      .Inputs({"input_handle: variant"})
      .Outputs({"length: int32"})
      .Shapes(LengthShapes)
      .Kernel(RunLength);
  ops.Add("TensorListElementShape",
          "The shape that a list was made for, or -1 for any rank.")
      .Attrs({"shape_type: {int32, int64}"})
      .Inputs({"input_handle: variant"})
      .Outputs({"element_shape: shape_type"})
      .Shapes(ElementShapeShapes)
      .Kernel(RunElementShape);

  ops.Add("TensorListPushBack", "A list with one more item at its end.")
      .Attrs({"element_dtype: type"})
      .Inputs({"input_handle: variant", "tensor: element_dtype"})
      .Outputs({"output_handle: variant"})
      .Shapes(WriteShapes)
      .Kernel(RunPushBack)
      .Gradient({"shapes"}, ListPushBackGradient);
  ops.Add("TensorListSetItem", "A list with another item at an index.")
      .Attrs({"element_dtype: type",
              "resize_if_index_out_of_bounds: bool = false"})
      .Inputs({"input_handle: variant", "index: int32", "item: element_dtype"})
      .Outputs({"output_handle: variant"})
      .Shapes(SetItemShapes)
      .Kernel(RunSetItem)
      .Gradient({"shapes", "input_handle for input_handle"},
                ListSetItemGradient);

  ops.Add("TensorListGetItem", "A list's item, or zeros if it was never set.")
      .Attrs({"element_dtype: type"})
      .Inputs({"input_handle: variant", "index: int32", "element_shape: int32"})
      .Outputs({"item: element_dtype"})
      .ReadsValuesOf({"element_shape"})
      .Shapes(GetItemShapes)
      .Kernel(RunGetItem)
      .Gradient({"input_handle"}, ListGetItemGradient);
  ops.Add("TensorListPopBack", "A list without its last item, and that item.")
      .Attrs({"element_dtype: type"})
      .Inputs({"input_handle: variant", "element_shape: int32"})
      .Outputs({"output_handle: variant", "tensor: element_dtype"})
      .ReadsValuesOf({"element_shape"})
      .Shapes(PopBackShapes)
      .Kernel(RunPopBack)
      .Gradient({}, ListPopBackGradient);
});

}  // namespace
}  // namespace unified
