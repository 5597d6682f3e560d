// Eager tensors for tests, made without running any op.

#ifndef UNIFIED_API_TESTS_SUPPORT_TENSORS_H_
#define UNIFIED_API_TESTS_SUPPORT_TENSORS_H_

#include <cstddef>
#include <cstdint>
#include <utility>

#include "absl/functional/function_ref.h"
#include "unified_api/tensor.h"

namespace unified {

// A numeric tensor whose element i, in row-major order, is `element(i)`,
// converted as Scalar::Store does.
inline Tensor Tabulate(Shape shape, DType dtype,
                       absl::FunctionRef<Scalar(int64_t)> element) {
  Array array = OrThrow(Array::Allocate(dtype, std::move(shape)));
  auto* bytes = static_cast<std::byte*>(array.mutable_data());
  const int64_t count = array.num_elements();
  for (int64_t i = 0; i < count; ++i) {
    OrThrow(element(i).Store(dtype, bytes + i * ElementSize(dtype)));
  }
  return Tensor(std::move(array));
}

// 0, 1, 2 and so on, in row-major order. It also makes empty tensors.
inline Tensor Counting(Shape shape, DType dtype = kInt32) {
  return Tabulate(std::move(shape), dtype, [](int64_t i) { return i; });
}

// Floating-point numbers scattered over [-1, 1), the same for the same seed.
inline Tensor Noise(Shape shape, DType dtype = kFloat, uint64_t seed = 0) {
  return Tabulate(std::move(shape), dtype, [seed](int64_t i) {
    uint64_t bits = ((seed << 40U) + i + 1) * 0x9E3779B97F4A7C15U;
    bits = (bits ^ (bits >> 32U)) * 0xD6E8FEB86659FD93U;
    return static_cast<double>(bits >> 11U) * 0x1p-52 - 1;
  });
}

}  // namespace unified

#endif  // UNIFIED_API_TESTS_SUPPORT_TENSORS_H_
