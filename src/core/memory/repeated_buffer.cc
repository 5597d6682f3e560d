#include "core/memory/repeated_buffer.h"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <mutex>
#include <string>
#include <utility>

#include "core/limits.h"
#include "core/memory/array_size.h"
#include "core/memory/memory_charge.h"
#include "core/memory/text_memory.h"
#include "core/status.h"

namespace unified {
namespace {

absl::StatusOr<Array> SpelledOut(const Array& head, Shape shape) {
  UNIFIED_ASSIGN_OR_RETURN(Array full,
                           Array::Allocate(head.dtype(), std::move(shape)));
  if (head.dtype() == kString) {
    const absl::Span<const std::string> given = head.values<std::string>();
    const absl::Span<std::string> all = full.mutable_values<std::string>();
    std::fill(std::ranges::copy(given, all.begin()).out, all.end(),
              given.back());
    UNIFIED_RETURN_IF_ERROR(CountText(full));
    return full;
  }
  auto* const bytes = static_cast<std::byte*>(full.mutable_data());
  std::memcpy(bytes, head.data(), head.byte_size());
  std::byte* const last = bytes + head.byte_size() - ElementSize(head.dtype());
  const size_t size = bytes + full.byte_size() - last;
  // Doubles the run, up to a length that stays in the cache.
  constexpr size_t kLongestCopy = size_t{16} << 10;
  for (size_t done = ElementSize(head.dtype()); done < size;) {
    const size_t length = std::min({done, kLongestCopy, size - done});
    std::memcpy(last + done, last, length);
    done += length;
  }
  return full;
}

}  // namespace

RepeatedBuffer::RepeatedBuffer(Array head, int64_t count, int64_t full_bytes)
    : Buffer(nullptr, count * ElementSize(head.dtype()), /*borrowed=*/false),
      head_(std::move(head)),
      count_(count),
      full_bytes_(full_bytes) {
  deferred_ = true;
}

absl::StatusOr<Array> RepeatedBuffer::NewArray(Array head, Shape shape) {
  // Shape rules read the values of vectors up to half this size.
  constexpr int64_t kMostFilledAtOnce = 4096;
  const DType dtype = head.dtype();
  UNIFIED_RETURN_IF_ERROR(ByteSizeOfArray(dtype, shape).status());
  const int64_t count = shape.num_elements();
  auto each = static_cast<int64_t>(ElementSize(dtype));
  if (dtype == kString) {
    each += TextBytes(head.values<std::string>().back().size());
  }
  int64_t bytes = 0;
  if (__builtin_mul_overflow(count, each, &bytes)) {
    bytes = std::numeric_limits<int64_t>::max();
  }
  if (bytes > LimitsScope::InForce().tensor_bytes) {
    return CheckRoomFor(bytes, 1, Cat(dtype, shape));
  }
  if (bytes <= kMostFilledAtOnce) return SpelledOut(head, std::move(shape));
  return Array(
      dtype, std::move(shape),
      Ref<Buffer>::Adopt(new RepeatedBuffer(std::move(head), count, bytes)));
}

const RepeatedBuffer* RepeatedBuffer::OfUnread(const Array& array) {
  const Buffer* buffer = array.buffer().get();
  if (buffer == nullptr || !buffer->deferred_ || buffer->is_on_device()) {
    return nullptr;
  }
  const auto* repeated = static_cast<const RepeatedBuffer*>(buffer);
  // Once it has been read, its last owner may write to it.
  const bool is_unread = repeated->elements_ == nullptr;
  return is_unread && repeated->head_.dtype() == array.dtype() ? repeated
                                                               : nullptr;
}

absl::StatusOr<void*> RepeatedBuffer::Fill() const {
  if (void* elements = elements_.load(std::memory_order_acquire)) {
    return elements;
  }
  const std::lock_guard lock(mutex_);
  if (!full_.has_value()) {
    UNIFIED_RETURN_IF_ERROR(CheckRoomFor(full_bytes_, 1, "a constant"));
    UNIFIED_ASSIGN_OR_RETURN(full_, SpelledOut(head_, {count_}));
    elements_ = full_.mutable_data();
  }
  return elements_.load();
}

}  // namespace unified
