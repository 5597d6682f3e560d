#include "unified_api/array.h"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <new>
#include <string>
#include <utility>

#include "core/dtypes.h"
#include "core/exceptions.h"
#include "core/limits.h"
#include "core/memory/array_size.h"
#include "core/memory/host_memory.h"
#include "core/memory/memory_charge.h"
#include "core/memory/repeated_buffer.h"
#include "core/memory/text_memory.h"
#include "core/monitoring/tallies.h"
#include "core/object.h"
#include "core/shapes.h"
#include "core/status.h"

namespace unified {
namespace {

// Lives at the start of the block that holds its elements: one allocation.
class OwnedBuffer final : public Buffer {
 public:
  static Ref<Buffer> Create(size_t size, size_t num_strings) {
    static_assert(sizeof(OwnedBuffer) <= kAlignment);
    void* block = AllocateHostMemory(kAlignment + size);
    if (block == nullptr) return nullptr;
    return Ref<Buffer>::Adopt(new (block) OwnedBuffer(
        static_cast<char*>(block) + kAlignment, size, num_strings));
  }

  // Strings have no other kind of buffer.
  static OwnedBuffer& OfStrings(const void* first_element) {
    return *reinterpret_cast<OwnedBuffer*>(
        const_cast<char*>(static_cast<const char*>(first_element)) -
        kAlignment);
  }

  absl::Status CountText() {
    return is_text_counted_.exchange(true) ? absl::OkStatus() : Recount();
  }

  absl::Status AddText(int64_t bytes) {
    is_text_counted_ = true;
    // It may have replaced other text. Looking takes time, which is spent only
    // once as many bytes have been written as there are to look at.
    unchecked_bytes_ += bytes;
    SetTextBytes(text_bytes_ + bytes);
    if (unchecked_bytes_ < static_cast<int64_t>(size()) && CheckText().ok()) {
      return absl::OkStatus();
    }
    return Recount();
  }

 private:
  OwnedBuffer(void* data, size_t size, size_t num_strings)
      : Buffer(data, size, /*borrowed=*/false), has_strings_(num_strings > 0) {
    std::uninitialized_default_construct_n(static_cast<std::string*>(data),
                                           num_strings);
  }

  absl::Span<std::string> strings() const {
    return {static_cast<std::string*>(data()), size() / sizeof(std::string)};
  }

  void SetTextBytes(int64_t bytes) {
    Tallies::CountBytes(bytes - std::exchange(text_bytes_, bytes));
  }

  absl::Status Recount() {
    int64_t bytes = 0;
    for (const std::string& text : strings()) {
      bytes += TextBytes(text.capacity());
    }
    unchecked_bytes_ = 0;
    SetTextBytes(bytes);
    return CheckText();
  }

  absl::Status CheckText() const {
    const int64_t bytes = text_bytes_ + static_cast<int64_t>(size());
    if (bytes > LimitsScope::InForce().tensor_bytes) {
      return PastLimit(Limit::kTensorBytes,
                       Cat("a tensor of strings takes ", bytes, " bytes"));
    }
    if (text_bytes_ == 0 || FitsInMemory(0)) return absl::OkStatus();
    return NoMemoryFor("the text of strings", text_bytes_);
  }

  [[gnu::noinline]] void DestroyStrings() const {
    std::ranges::destroy(strings());
    Tallies::CountBytes(-text_bytes_);
  }

  void Destroy() const override {
    if (has_strings_) DestroyStrings();
    const size_t block_size = kAlignment + size();
    this->~OwnedBuffer();
    FreeHostMemory(const_cast<OwnedBuffer*>(this), block_size);
  }

  bool has_strings_;
  std::atomic<bool> is_text_counted_ = false;
  int64_t text_bytes_ = 0;
  // How many of those may since have been freed.
  int64_t unchecked_bytes_ = 0;
};

class BorrowedBuffer final : public Buffer {
 public:
  // Takes `release`, once nothing can fail.
  BorrowedBuffer(void* data, size_t size, std::function<void()>& release)
      : Buffer(data, size, /*borrowed=*/true), release_(std::move(release)) {}
  ~BorrowedBuffer() override {
    if (release_) release_();
  }

 private:
  std::function<void()> release_;
};

[[gnu::noinline]] absl::StatusOr<size_t> ByteSizeOrReason(DType dtype,
                                                          const Shape& shape) {
  const size_t element_size = ElementSize(dtype);
  if (IsObjectType(dtype))
    return Unimplemented("tensors of dtype ", dtype,
                         " can only be scalars that ops have made");
  if (element_size == 0)
    return Unimplemented("tensors of dtype ", dtype, " are not supported");
  UNIFIED_RETURN_IF_ERROR(CheckShape(shape));
  const int64_t count = shape.num_elements();
  if (count == kAny)
    return InvalidArgument("a value needs a full shape, not ", shape);
  return count * element_size;
}

// The same, in one pass over the dims of an everyday array.
inline absl::StatusOr<size_t> ByteSize(DType dtype, const Shape& shape) {
  constexpr uint64_t kEverydayLimit = uint64_t{1} << 31;
  size_t size = ElementSize(dtype);
  bool is_everyday = !IsObjectType(dtype) && shape.has_rank() &&
                     shape.rank() <= LimitsScope::InForce().rank;
  for (const uint64_t dim : shape.dims()) {
    is_everyday &= (dim | size) < kEverydayLimit;
    size *= dim;
  }
  if (is_everyday && size > 0 && size < kEverydayLimit) return size;
  return ByteSizeOrReason(dtype, shape);
}

[[gnu::cold, gnu::noinline]] absl::Status NoRoomForArray(DType dtype,
                                                         const Shape& shape,
                                                         size_t size) {
  const std::string what = Cat(dtype, shape);
  UNIFIED_RETURN_IF_ERROR(CheckRoomFor(size, 1, what));
  return NoMemoryFor(what, size + Buffer::kAlignment);
}

absl::Status CheckAligned(DType dtype, const void* data) {
  size_t alignment = 1;
  VisitDType(dtype, [&]<typename T>(std::type_identity<T>) {
    alignment = alignof(T);
  });
  if (reinterpret_cast<uintptr_t>(data) % alignment == 0)
    return absl::OkStatus();
  return InvalidArgument("memory for ", dtype, " must be aligned to ",
                         alignment, " bytes");
}

}  // namespace

absl::StatusOr<size_t> ByteSizeOfArray(DType dtype, const Shape& shape) {
  return ByteSize(dtype, shape);
}

absl::Status CountText(const Array& strings) {
  if (strings.num_elements() == 0 ||
      RepeatedBuffer::OfUnread(strings) != nullptr) {
    return absl::OkStatus();
  }
  return OwnedBuffer::OfStrings(strings.data()).CountText();
}

absl::Status AddText(void* first_element, int64_t bytes) {
  return OwnedBuffer::OfStrings(first_element).AddText(bytes);
}

absl::StatusOr<Array> Array::Allocate(DType dtype, Shape shape) try {
  UNIFIED_ASSIGN_OR_RETURN(const size_t size, ByteSize(dtype, shape));
  if (std::cmp_greater(size, LimitsScope::InForce().tensor_bytes)) {
    return NoRoomForArray(dtype, shape, size);
  }
  Ref<Buffer> buffer =
      OwnedBuffer::Create(size, dtype == kString ? shape.num_elements() : 0);
  if (!buffer) return NoRoomForArray(dtype, shape, size);
  return Array(dtype, std::move(shape), std::move(buffer));
} catch (...) {
  return StatusOfCurrentException();
}

absl::StatusOr<Array> Array::CopyOf(DType dtype, const void* data, size_t count,
                                    Shape shape) try {
  if (shape.is_full() && static_cast<size_t>(shape.num_elements()) != count) {
    return InvalidArgument("the shape ", shape, " does not hold ",
                           Count(count, "element"));
  }
  if (data == nullptr && count > 0)
    return InvalidArgument("the elements to copy are null");
  UNIFIED_ASSIGN_OR_RETURN(Array array, Allocate(dtype, std::move(shape)));
  if (dtype == kString) {
    std::copy_n(static_cast<const std::string*>(data), count,
                static_cast<std::string*>(array.mutable_data()));
    UNIFIED_RETURN_IF_ERROR(CountText(array));
  } else if (count > 0) {
    std::memcpy(array.mutable_data(), data, array.byte_size());
  }
  return array;
} catch (...) {
  return StatusOfCurrentException();
}

absl::StatusOr<Array> Array::Borrow(DType dtype, Shape shape, void* data,
                                    size_t size,
                                    std::function<void()> release) try {
  Ref<Buffer> buffer;
  try {
    buffer = MakeRef<BorrowedBuffer>(data, size, release);
  } catch (const std::bad_alloc&) {
    if (release) release();
    throw;
  }
  if (dtype == kString) return InvalidArgument("strings cannot be borrowed");
  UNIFIED_ASSIGN_OR_RETURN(const size_t needed, ByteSize(dtype, shape));
  if (size < needed || (data == nullptr && needed > 0)) {
    return InvalidArgument(dtype, shape, " takes ", needed, " bytes, but ",
                           data == nullptr ? 0 : size, " were given");
  }
  UNIFIED_RETURN_IF_ERROR(CheckAligned(dtype, data));
  return Array(dtype, std::move(shape), std::move(buffer));
} catch (...) {
  return StatusOfCurrentException();
}

absl::StatusOr<Array> Array::Reinterpreted(DType dtype, Shape shape) const try {
  UNIFIED_ASSIGN_OR_RETURN(const size_t size, ByteSize(dtype, shape));
  if (!has_value() || size != byte_size() ||
      (dtype == kString) != (dtype_ == kString)) {
    return InvalidArgument(dtype_, shape_, " cannot be read as ", dtype, shape);
  }
  if (!buffer_->is_on_device() && RepeatedBuffer::OfUnread(*this) == nullptr) {
    UNIFIED_RETURN_IF_ERROR(CheckAligned(dtype, data()));
  }
  return Array(dtype, std::move(shape), buffer_);
} catch (...) {
  return StatusOfCurrentException();
}

absl::StatusOr<Array> Array::Clone() const try {
  if (!has_value() || IsObjectType(dtype_)) return *this;
  UNIFIED_ASSIGN_OR_RETURN(const Array source, OnHost());
  return CopyOf(dtype_, source.data(), num_elements(), shape_);
} catch (...) {
  return StatusOfCurrentException();
}

absl::StatusOr<Array> Array::Snapshot() const try {
  if (buffer_ && buffer_->is_borrowed()) return Clone();
  return *this;
} catch (...) {
  return StatusOfCurrentException();
}

bool SameBits(const Array& a, const Array& b) {
  if (a.dtype() != b.dtype() || a.shape() != b.shape()) return false;
  const RepeatedBuffer* const unread_a = RepeatedBuffer::OfUnread(a);
  const RepeatedBuffer* const unread_b = RepeatedBuffer::OfUnread(b);
  if (unread_a != nullptr && unread_b != nullptr &&
      unread_a->head().shape() == unread_b->head().shape()) {
    return SameBits(unread_a->head(), unread_b->head());
  }
  if (a.data() == b.data() || a.num_elements() == 0) return true;
  if (IsObjectType(a.dtype())) return false;
  if (a.dtype() == kString)
    return a.values<std::string>() == b.values<std::string>();
  return std::memcmp(a.data(), b.data(), a.byte_size()) == 0;
}

}  // namespace unified
