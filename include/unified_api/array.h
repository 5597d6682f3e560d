// Dense values: what eager tensors and tensor attributes hold.

#ifndef UNIFIED_API_ARRAY_H_
#define UNIFIED_API_ARRAY_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "unified_api/dtype.h"
#include "unified_api/ref.h"
#include "unified_api/shape.h"

namespace unified {

// Memory that arrays share.
class Buffer : public RefCounted {
 public:
  // Memory that the library allocates is aligned to this many bytes.
  static constexpr size_t kAlignment = 64;

  // The bytes, in host memory. If they are on a GPU, this waits for them and
  // keeps a copy, and throws Error if that fails; see Array::OnHost. So it
  // is with a large constant that a file gives as one repeated value, which
  // takes no memory until it is read.
  void* data() const { return deferred_ ? HostCopy() : data_; }
  size_t size() const { return size_; }
  // Whether its owner may refill it. The library never writes to such memory,
  // and keeps nothing that it derived from it.
  bool is_borrowed() const { return borrowed_; }
  // Whether it was made in the memory of a GPU.
  bool is_on_device() const { return on_device_; }

 protected:
  Buffer(void* data, size_t size, bool borrowed)
      : borrowed_(borrowed), data_(data), size_(size) {}

 private:
  friend class DeviceBuffer;
  friend class RepeatedBuffer;

  void* HostCopy() const;

  bool borrowed_;
  bool on_device_ = false;
  bool deferred_ = false;
  void* data_;
  size_t size_;
};

// A dtype, a full shape, and the elements in row-major order. Copies share the
// elements, so fill an array before handing it on, and leave it alone after.
class Array {
 public:
  // An array without a value; its dtype is kInvalid.
  Array() = default;

  // Numbers are left uninitialised; strings start empty. Fails if the shape is
  // not full, if arrays cannot hold the dtype, or if memory or Limits run out.
  static absl::StatusOr<Array> Allocate(DType dtype, Shape shape);

  // Copies `count` elements of `dtype`, which must be as many as `shape` has.
  static absl::StatusOr<Array> CopyOf(DType dtype, const void* data,
                                      size_t count, Shape shape);
  template <Element T>
  static absl::StatusOr<Array> CopyOf(absl::Span<const T> values, Shape shape) {
    return CopyOf(kDTypeOf<T>, values.data(), values.size(), std::move(shape));
  }

  // Wraps the caller's `size` bytes without a copy. They must cover the shape
  // and be aligned for the element type; strings cannot be borrowed. `release`
  // may be empty. It is called once: when the last user is gone, or on failure.
  static absl::StatusOr<Array> Borrow(DType dtype, Shape shape, void* data,
                                      size_t size,
                                      std::function<void()> release);

  bool has_value() const { return dtype_ != DType::kInvalid; }
  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  int64_t num_elements() const {
    return has_value() ? shape_.num_elements() : 0;
  }
  // The number of elements times their ElementSize.
  size_t byte_size() const { return num_elements() * ElementSize(dtype_); }
  const Ref<Buffer>& buffer() const { return buffer_; }
  // The first element, as Buffer::data gives it; null without a buffer.
  const void* data() const { return buffer_ ? buffer_->data() : nullptr; }
  void* mutable_data() { return buffer_ ? buffer_->data() : nullptr; }

  // The elements; empty unless `T` is the element type.
  template <Element T>
  absl::Span<const T> values() const {
    if (dtype_ != kDTypeOf<T>) return {};
    return absl::MakeSpan(static_cast<const T*>(data()), num_elements());
  }
  template <Element T>
  absl::Span<T> mutable_values() {
    if (dtype_ != kDTypeOf<T>) return {};
    return {static_cast<T*>(mutable_data()),
            static_cast<size_t>(num_elements())};
  }

  // The same memory under another dtype and shape of the same size in bytes.
  // Strings can only change their shape.
  absl::StatusOr<Array> Reinterpreted(DType dtype, Shape shape) const;
  // The same value in memory of its own. Resources and variants stay shared.
  absl::StatusOr<Array> Clone() const;
  // This array, or a clone if its memory is borrowed: safe to keep.
  absl::StatusOr<Array> Snapshot() const;

  // This array, or if it is on a GPU its value in host memory.
  absl::StatusOr<Array> OnHost() const;

 private:
  friend class DeviceMemory;
  friend class Object;
  friend class RepeatedBuffer;

  Array(DType dtype, Shape shape, Ref<Buffer> buffer)
      : dtype_(dtype), shape_(std::move(shape)), buffer_(std::move(buffer)) {}

  DType dtype_ = DType::kInvalid;
  Shape shape_;
  Ref<Buffer> buffer_;
};

// Whether two arrays have the same dtype, shape and bits.
bool SameBits(const Array& a, const Array& b);

// Prints the dtype, the shape and the elements, with the middle of long axes
// left out. Each number has the fewest digits that read back to it.
std::ostream& operator<<(std::ostream& out, const Array& array);

}  // namespace unified

#endif  // UNIFIED_API_ARRAY_H_
