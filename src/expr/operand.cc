#include "unified_api/operand.h"

#include <cstdint>
#include <vector>

#include "core/describe.h"
#include "core/status.h"
#include "unified_api/raw_op.h"

namespace unified {

Tensor Operand::ToTensor(DType dtype) const {
  if (!number_) return tensor_;
  absl::StatusOr<Array> array = number_->ToArray(
      dtype == DType::kInvalid ? number_->default_dtype() : dtype);
  if (!array.ok()) {
    internal::Throw(
        Annotate(array.status(), "an operand" + DescribeLocation(location_)));
  }
  return Tensor(*std::move(array));
}

Ints::Ints(const Shape& shape, SourceLocation location)
    : items_(shape.dims().begin(), shape.dims().end()), location_(location) {
  if (!shape.is_full()) {
    internal::Throw(FailedPrecondition(
        "the shape ", shape, DescribeLocation(location),
        " is not fully known while tracing; use ShapeOf(x)"));
  }
}

Tensor Ints::ToTensor() const {
  if (whole_) return *whole_;
  DType dtype = kInt32;
  bool all_numbers = true;
  for (const Operand& item : items_) {
    all_numbers &= item.number() != nullptr;
    if (item.number() == nullptr || item.dtype() == kInt64)
      dtype = item.dtype();
    if (!all_numbers) break;
  }
  if (all_numbers) {
    Array array = OrThrow(Array::Allocate(dtype, {std::ssize(items_)}));
    auto* element = static_cast<char*>(array.mutable_data());
    for (const Operand& item : items_) {
      OrThrow(item.number()->Store(dtype, element));
      element += ElementSize(dtype);
    }
    return Tensor(std::move(array));
  }
  std::vector<Tensor> scalars;
  scalars.reserve(items_.size());
  for (const Operand& item : items_) scalars.push_back(item.ToTensor(dtype));
  return RawOp("Pack").At(location_).InputList(scalars).Run();
}

}  // namespace unified
