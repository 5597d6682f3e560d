#include "ops/host_arrays.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/status.h"
#include "ops/working_memory.h"

namespace unified {

absl::StatusOr<Array> ZeroArray(DType dtype, Shape shape) {
  UNIFIED_ASSIGN_OR_RETURN(Array zeros,
                           Array::Allocate(dtype, std::move(shape)));
  if (dtype != kString) std::memset(zeros.mutable_data(), 0, zeros.byte_size());
  return zeros;
}

absl::StatusOr<Array> IntVector(absl::Span<const int64_t> values, DType dtype) {
  return IntArray(dtype, values, {std::ssize(values)});
}

absl::StatusOr<Array> StringVector(absl::Span<const std::string_view> values) {
  UNIFIED_ASSIGN_OR_RETURN(Array strings,
                           Array::Allocate(kString, {std::ssize(values)}));
  std::ranges::copy(values, strings.mutable_values<std::string>().begin());
  return strings;
}

std::string_view BytesOfElement(const Array& array, int64_t i) {
  if (array.dtype() == kString) {
    return static_cast<const std::string*>(array.data())[i];
  }
  const size_t size = ElementSize(array.dtype());
  return {static_cast<const char*>(array.data()) + i * size, size};
}

void CopyElements(const Array& from, int64_t first, int64_t count, Array& to,
                  int64_t at) {
  if (count == 0) return;
  if (from.dtype() == kString) {
    std::copy_n(static_cast<const std::string*>(from.data()) + first, count,
                static_cast<std::string*>(to.mutable_data()) + at);
    return;
  }
  const size_t size = ElementSize(from.dtype());
  std::memcpy(static_cast<char*>(to.mutable_data()) + at * size,
              static_cast<const char*>(from.data()) + first * size,
              count * size);
}

absl::StatusOr<Array> TakeRows(const Array& source,
                               absl::Span<const int64_t> rows, Shape shape,
                               const Array& fallback) {
  UNIFIED_ASSIGN_OR_RETURN(Array result,
                           ZeroArray(source.dtype(), std::move(shape)));
  const int64_t total = result.num_elements();
  if (total == 0) return result;
  const int64_t width = total / std::ssize(rows);
  const int64_t fallback_size = fallback.num_elements();
  // One long string may be taken again and again.
  TextMeter meter;
  const auto copy = [&](const Array& from, int64_t first, int64_t count,
                        int64_t to) {
    if (from.dtype() == kString) {
      size_t size = 0;
      for (const std::string& text :
           from.values<std::string>().subspan(first, count)) {
        size += text.size();
      }
      UNIFIED_RETURN_IF_ERROR(meter.Add(1, size));
    }
    CopyElements(from, first, count, result, to);
    return absl::OkStatus();
  };
  int64_t at = 0;
  for (const int64_t row : rows) {
    if (row >= 0) {
      UNIFIED_RETURN_IF_ERROR(copy(source, row * width, width, at));
    } else if (fallback_size >= width) {
      UNIFIED_RETURN_IF_ERROR(
          copy(fallback, fallback_size == total ? at : 0, width, at));
    } else if (fallback_size == 1) {
      for (int64_t i = 0; i < width; ++i) {
        UNIFIED_RETURN_IF_ERROR(copy(fallback, 0, 1, at + i));
      }
    }
    at += width;
  }
  return result;
}

absl::Status SetOutputs(KernelContext& c,
                        std::initializer_list<absl::StatusOr<Array>> values,
                        int first) {
  for (const absl::StatusOr<Array>& value : values) {
    if (!value.ok()) return value.status();
    c.set_output(first++, *value);
  }
  return absl::OkStatus();
}

}  // namespace unified
