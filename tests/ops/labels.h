// For the cases of ops that only move elements, and so take every dtype.

#ifndef UNIFIED_API_TESTS_OPS_LABELS_H_
#define UNIFIED_API_TESTS_OPS_LABELS_H_

#include <array>
#include <cstdint>
#include <string>
#include <utility>

#include "tests/support/tensors.h"
#include "unified_api/tensor.h"

namespace unified {

inline constexpr std::array kEveryDType = {
    kBool,   kInt8,   kInt16,     kInt32,     kInt64, kUInt8,
    kUInt16, kUInt32, kUInt64,    kHalf,      kFloat, kBFloat16,
    kDouble, kString, kComplex64, kComplex128};

// A tensor of any dtype whose elements stand for the small whole `numbers`.
// Strings are long enough to live on the heap; bools tell odd from even.
inline Tensor Labels(const Literal& numbers, DType dtype) {
  const Tensor source = Constant(numbers, kInt32);
  const absl::Span<const int32_t> values = source.values<int32_t>();
  if (dtype != kString) {
    return Tabulate(source.shape(), dtype, [&](int64_t i) {
      return dtype == kBool ? values[i] % 2 : values[i];
    });
  }
  Array strings = OrThrow(Array::Allocate(kString, source.shape()));
  for (size_t i = 0; i < values.size(); ++i) {
    strings.mutable_values<std::string>()[i] =
        "the element with the number " + std::to_string(values[i]);
  }
  return Tensor(std::move(strings));
}

}  // namespace unified

#endif  // UNIFIED_API_TESTS_OPS_LABELS_H_
