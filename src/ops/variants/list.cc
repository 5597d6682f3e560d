#include "ops/variants/list.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "core/limits.h"
#include "core/memory/memory_charge.h"
#include "core/shapes.h"
#include "core/status.h"
#include "ops/int_inputs.h"

namespace unified {

List::List(std::shared_ptr<const Traits> traits, PersistentVector items)
    : Variant(items.nesting()),
      traits_(std::move(traits)),
      items_(std::move(items)) {}

Array List::Create(Traits traits, PersistentVector items) {
  return Ref<List>::Adopt(
             new List(std::make_shared<const Traits>(std::move(traits)),
                      std::move(items)))
      ->AsArray();
}

Array List::With(PersistentVector items) const {
  return Ref<List>::Adopt(new List(traits_, std::move(items)))->AsArray();
}

absl::Status List::CheckIndex(int64_t index) const {
  if (index >= 0 && index < size()) return absl::OkStatus();
  return InvalidArgument("the index ", index, " is out of range for a ",
                         Describe());
}

std::string List::Describe() const {
  return Cat("list of ", Count(items_.size(), "item"), " of ", element().dtype,
             element().shape);
}

absl::Status CheckListSize(int64_t size) {
  // An item's place, and what the ops on whole lists keep for it meanwhile.
  constexpr int64_t kBytesPerItem = 4 * sizeof(Array);
  if (size < 0) return InvalidArgument("a list cannot have ", size, " items");
  // What is in use does not count here, or a long list could not be changed.
  const Limits& limits = LimitsScope::InForce();
  if (size <=
      std::min(limits.tensor_bytes, limits.memory_bytes) / kBytesPerItem)
    return absl::OkStatus();
  return CheckRoomFor(size, kBytesPerItem, Cat("a list of ", size, " items"));
}

absl::Status CheckItem(const Spec& element, DType dtype, const Shape& shape) {
  if ((element.dtype == dtype || element.dtype == DType::kInvalid) &&
      element.shape.IsCompatibleWith(shape)) {
    return absl::OkStatus();
  }
  return InvalidArgument("the list's items are ", element.dtype, element.shape,
                         ", not ", dtype, shape);
}

absl::StatusOr<Shape> ItemShape(const Spec& element, DType dtype,
                                const Shape& shape) {
  UNIFIED_RETURN_IF_ERROR(CheckItem(element, dtype, shape));
  return MergeShapes(element.shape, shape);
}

absl::StatusOr<Spec> ListElement(const ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckScalar(c, 0, "the list"));
  return c.input(0).contents != nullptr ? *c.input(0).contents : Spec();
}

absl::StatusOr<Shape> ElementShapeInput(const ShapeContext& c, int input) {
  const int rank = c.shape(input).rank();
  if (rank > 1) {
    return InvalidArgument(
        "element_shape must be a vector or -1, but has shape ", c.shape(input));
  }
  if (rank == 0 && KnownInt(c, input).value_or(-1) != -1) {
    return InvalidArgument("element_shape must be a vector or -1, but is ",
                           KnownInt(c, input).value_or(-1));
  }
  const std::optional<PartialInts> sizes = c.partial_ints(input);
  if (rank != 1 || !sizes) return Shape::Unknown();
  Dims dims;
  for (const auto& size : *sizes) dims.push_back(size.value_or(kAny));
  Shape shape(std::move(dims));
  UNIFIED_RETURN_IF_ERROR(CheckShape(shape));
  return shape;
}

absl::StatusOr<Shape> WantedShape(const ShapeContext& c, int shape_input) {
  UNIFIED_ASSIGN_OR_RETURN(const Spec element, ListElement(c));
  UNIFIED_ASSIGN_OR_RETURN(const Shape shape,
                           ElementShapeInput(c, shape_input));
  return ItemShape(element, c.attr<DType>("element_dtype"), shape);
}

void SetNewList(ShapeContext& c, Shape shape) {
  c.set_output(0, Shape());
  c.output(0).contents = std::make_shared<const Spec>(
      Spec{c.attr<DType>("element_dtype"), std::move(shape)});
}

void SetChangedList(ShapeContext& c) {
  c.set_output(0, Shape());
  c.output(0).contents = c.input(0).contents;
}

absl::StatusOr<const List*> InputList(const KernelContext& c) {
  if (const List* list = Object::In<List>(c.input(0))) return list;
  return InvalidArgument("the input must be a list, but is: ",
                         Object::In(c.input(0))->Describe());
}

Shape ElementShapeInput(const KernelContext& c, int input) {
  const Array& sizes = c.input(input);
  return sizes.shape().rank() == 0 ? Shape::Unknown() : Shape(IntsOf(sizes));
}

absl::StatusOr<Shape> WantedShape(const KernelContext& c, const List& list,
                                  int shape_input) {
  return ItemShape(list.element(), c.attr<DType>("element_dtype"),
                   ElementShapeInput(c, shape_input));
}

void SetNewList(KernelContext& c, int shape_input, PersistentVector items,
                int64_t capacity) {
  Spec element{c.attr<DType>("element_dtype"),
               ElementShapeInput(c, shape_input)};
  c.set_output(0,
               List::Create({std::move(element), capacity}, std::move(items)));
}

absl::StatusOr<Shape> CommonShape(Shape shape, absl::Span<const Array> items) {
  for (const Array& item : items) {
    if (!item.has_value() || item.shape() == shape) continue;
    if (!item.shape().Refines(shape)) {
      return InvalidArgument("an item has the shape ", item.shape(), ", where ",
                             shape, " is needed");
    }
    shape = item.shape();
  }
  return shape;
}

absl::StatusOr<Array> UnsetItem(DType dtype, const Shape& shape) {
  if (!shape.is_full()) {
    return InvalidArgument(
        "an item that was never set reads as zeros, but the "
        "element shape ",
        shape, " does not say how many");
  }
  UNIFIED_ASSIGN_OR_RETURN(Array zeros, Array::Allocate(dtype, shape));
  if (dtype != kString) std::memset(zeros.mutable_data(), 0, zeros.byte_size());
  return zeros;
}

}  // namespace unified
