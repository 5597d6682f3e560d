#include "core/op_context.h"

#include <cstdint>
#include <utility>

#include "core/status.h"

namespace unified {

absl::StatusOr<Callee*> KernelContext::callee(size_t number,
                                              const FunctionAttr& function) {
  if (callees_.size() <= number) callees_.resize(number + 1);
  if (callees_[number] == nullptr) {
    UNIFIED_ASSIGN_OR_RETURN(callees_[number], host_.NewCallee(function));
  }
  return callees_[number].get();
}

Dims IntsOf(const Array& array) {
  const auto widen = [](auto values) {
    return Dims(values.begin(), values.end());
  };
  if (array.dtype() == kInt16) return widen(array.values<int16_t>());
  if (array.dtype() == kInt32) return widen(array.values<int32_t>());
  return widen(array.values<int64_t>());
}

absl::StatusOr<Array> IntArray(DType dtype, absl::Span<const int64_t> values,
                               Shape shape) {
  if (dtype == kInt64) return Array::CopyOf(values, std::move(shape));
  absl::InlinedVector<int32_t, 8> narrow;
  for (const int64_t value : values) {
    if (dtype != kInt32 || !std::in_range<int32_t>(value)) {
      return InvalidArgument("the value ", value, " does not fit in ", dtype);
    }
    narrow.push_back(static_cast<int32_t>(value));
  }
  return Array::CopyOf<int32_t>(narrow, std::move(shape));
}

}  // namespace unified
