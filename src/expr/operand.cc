#include "unified_api/operand.h"

#include <utility>

#include "core/describe.h"
#include "core/status.h"
#include "expr/int_vector.h"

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

Ints::Ints(std::initializer_list<Operand> items, SourceLocation location)
    : items_(items), location_(location) {}

Ints::Ints(const std::vector<int64_t>& items, SourceLocation location)
    : items_(items.begin(), items.end()), location_(location) {}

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
  return IntVector(items_, IntVectorType({items_}), location_);
}

}  // namespace unified
