#include "ops/control/tensor_array.h"

#include <algorithm>
#include <utility>

#include "core/shapes.h"
#include "core/status.h"
#include "ops/nested_ops.h"
#include "ops/shape_rules.h"
#include "ops/variants/list.h"
#include "ops/variants/variant.h"
#include "unified_api/error.h"

namespace unified {

TensorArray::TensorArray(Options options, int64_t size)
    : Object(kResource), options_(std::move(options)) {
  OrThrow(GrowTo(size));
}

absl::Status TensorArray::GrowTo(int64_t size) {
  // Twice, for the room that a vector keeps to grow and for the object itself.
  const int64_t added = std::max<int64_t>(size - std::ssize(items_), 1);
  UNIFIED_RETURN_IF_ERROR(
      charge_.Add(added, 2 * sizeof(Item), "a TensorArray"));
  items_.resize(size);
  return absl::OkStatus();
}

absl::Status TensorArray::CheckOpen() const {
  if (!is_closed_) return absl::OkStatus();
  return InvalidArgument("the TensorArray has been closed");
}

absl::Status TensorArray::CheckUse(int64_t index, DType dtype,
                                   bool may_grow) const {
  UNIFIED_RETURN_IF_ERROR(CheckOpen());
  if (dtype != options_.element.dtype) {
    return InvalidArgument("the TensorArray holds ", options_.element.dtype,
                           ", not ", dtype);
  }
  if (index >= 0 && (may_grow || index < std::ssize(items_))) {
    return CheckListSize(index + 1);
  }
  return InvalidArgument("the index ", index,
                         " is out of range for a TensorArray of ",
                         Count(items_.size(), "item"));
}

absl::StatusOr<int64_t> TensorArray::Size() const {
  const std::lock_guard lock(mutex_);
  UNIFIED_RETURN_IF_ERROR(CheckOpen());
  return std::ssize(items_);
}

absl::StatusOr<Array> TensorArray::Read(int64_t index, DType dtype,
                                        const Shape& hint) {
  const std::lock_guard lock(mutex_);
  UNIFIED_RETURN_IF_ERROR(CheckUse(index, dtype, /*may_grow=*/false));
  Item& item = items_[index];
  if (item.was_read && options_.clears_after_read) {
    return InvalidArgument("the item ", index,
                           " cannot be read twice, since the TensorArray was "
                           "made with clear_after_read");
  }
  if (!item.value.has_value()) {
    UNIFIED_ASSIGN_OR_RETURN(
        const Shape shape,
        MergeShapes(item.shape.value_or(options_.element.shape), hint));
    UNIFIED_ASSIGN_OR_RETURN(item.value, UnsetItem(dtype, shape));
    item.shape = shape;
  }
  item.was_read = true;
  return options_.clears_after_read ? std::exchange(item.value, Array())
                                    : item.value;
}

absl::Status TensorArray::Write(const KernelContext& c, int64_t index,
                                const Array& value) {
  UNIFIED_RETURN_IF_ERROR(CheckHoldsNoResource("a TensorArray", value));
  const std::lock_guard lock(mutex_);
  UNIFIED_RETURN_IF_ERROR(CheckUse(index, value.dtype(), options_.grows));
  if (index >= std::ssize(items_)) UNIFIED_RETURN_IF_ERROR(GrowTo(index + 1));
  Item& item = items_[index];
  if (item.was_read || (item.value.has_value() && !options_.accumulates)) {
    return InvalidArgument("the item ", index,
                           " cannot be written, since it has already been ",
                           item.was_read ? "read" : "written");
  }
  const Shape wanted = item.shape.value_or(options_.element.shape);
  if (!value.shape().Refines(wanted)) {
    return InvalidArgument("the item ", index, " must have shape ", wanted,
                           ", but the value has shape ", value.shape());
  }
  UNIFIED_ASSIGN_OR_RETURN(item.value,
                           item.value.has_value()
                               ? RunNested(c, "AddN", {}, {&item.value, &value})
                               : value.Snapshot());
  item.shape = value.shape();
  if (options_.has_one_shape) options_.element.shape = value.shape();
  return absl::OkStatus();
}

void TensorArray::Close() {
  const std::lock_guard lock(mutex_);
  items_ = std::vector<Item>();
  charge_ = {};
  is_closed_ = true;
}

absl::StatusOr<Array> TensorArray::Gradient(const std::string& source,
                                            const Shape& leading) {
  const std::lock_guard lock(mutex_);
  UNIFIED_RETURN_IF_ERROR(CheckOpen());
  if (const auto known = gradients_.find(source); known != gradients_.end()) {
    return known->second;
  }
  options_.grows = false;
  const Spec element{options_.element.dtype,
                     Chained({leading, options_.element.shape})};
  UNIFIED_RETURN_IF_ERROR(CheckShape(element.shape));
  const auto gradient = MakeRef<TensorArray>(
      Options{.element = element, .accumulates = true}, std::ssize(items_));
  for (size_t i = 0; i < items_.size(); ++i) {
    const std::optional<Shape>& shape = items_[i].shape;
    if (shape) gradient->items_[i].shape = Chained({leading, *shape});
  }
  return gradients_[source] = gradient->AsArray();
}

Spec TensorArray::contents() const {
  const std::lock_guard lock(mutex_);
  return options_.element;
}

std::string TensorArray::Describe() const {
  const Spec element = contents();
  return Cat("TensorArray of ", element.dtype, element.shape);
}

}  // namespace unified
