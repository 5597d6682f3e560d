#include "expr/int_vector.h"

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "unified_api/ops/shaping.h"

namespace unified {
namespace {

bool IsTensor(const Operand& item) { return item.number() == nullptr; }

}  // namespace

DType IntVectorType(std::initializer_list<absl::Span<const Operand>> lists) {
  DType dtype = kInt32;
  for (const absl::Span<const Operand> items : lists) {
    for (const Operand& item : items) {
      if (IsTensor(item)) return item.dtype();
      if (item.dtype() == kInt64) dtype = kInt64;
    }
  }
  return dtype;
}

Tensor IntVector(absl::Span<const Operand> items, DType dtype,
                 SourceLocation location) {
  if (std::ranges::any_of(items, IsTensor)) {
    std::vector<Tensor> scalars;
    scalars.reserve(items.size());
    for (const Operand& item : items) scalars.push_back(item.ToTensor(dtype));
    return Stack(scalars, 0, location);
  }
  Array array = OrThrow(Array::Allocate(dtype, {std::ssize(items)}));
  auto* element = static_cast<std::byte*>(array.mutable_data());
  for (const Operand& item : items) {
    OrThrow(item.number()->Store(dtype, element));
    element += ElementSize(dtype);
  }
  return Tensor(std::move(array));
}

}  // namespace unified
