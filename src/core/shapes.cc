#include "core/shapes.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "core/limits.h"
#include "core/status.h"

namespace unified {

absl::Status CheckShape(const Shape& shape) {
  // Leaves room to multiply by the size of the largest element.
  constexpr int64_t kMaxElements = int64_t{1} << 57;
  if (shape.rank() > LimitsScope::InForce().rank) {
    return PastLimit(Limit::kRank, Cat("a shape has a rank of ", shape.rank()));
  }
  int64_t product = 1;
  for (const int64_t size : shape.dims()) {
    if (size < kAny)
      return InvalidArgument("the shape ", shape, " has a negative size");
    if (size > 0 && (__builtin_mul_overflow(product, size, &product) ||
                     product > kMaxElements)) {
      return InvalidArgument("the shape ", shape, " has too many elements");
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Shape> MergeShapes(const Shape& a, const Shape& b) {
  if (!a.IsCompatibleWith(b)) {
    return InvalidArgument("the shapes ", a, " and ", b, " must be equal");
  }
  if (!a.has_rank()) return b;
  Dims dims = a.dims();
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (dims[axis] == kAny) dims[axis] = b[axis];
  }
  // Two valid shapes may have too many elements together.
  Shape merged(std::move(dims));
  UNIFIED_RETURN_IF_ERROR(CheckShape(merged));
  return merged;
}

Shape WidenShapes(const Shape& a, const Shape& b) {
  if (!a.has_rank() || a.rank() != b.rank()) return Shape::Unknown();
  Dims dims = a.dims();
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (dims[axis] != b[axis]) dims[axis] = kAny;
  }
  return Shape(std::move(dims));
}

absl::StatusOr<Shape> BroadcastShapes(const Shape& a, const Shape& b) {
  if (!a.has_rank() || !b.has_rank()) return Shape::Unknown();
  const Dims& shorter = a.rank() < b.rank() ? a.dims() : b.dims();
  Dims dims = a.rank() < b.rank() ? b.dims() : a.dims();
  auto size = dims.end() - shorter.size();
  for (const int64_t other : shorter) {
    if (*size == 1 || (*size == kAny && other != 1)) {
      *size = other;
    } else if (other != *size && other != 1 && other != kAny) {
      return InvalidArgument("the shapes ", a, " and ", b,
                             " do not broadcast together");
    }
    ++size;
  }
  return Shape(std::move(dims));
}

absl::StatusOr<int> NormalizeAxis(int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) {
    return InvalidArgument("axis ", axis, " is out of range for rank ", rank);
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

}  // namespace unified
