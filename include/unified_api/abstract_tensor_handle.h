// What operations take and give: a value, or a stand-in for one in a trace.

#ifndef UNIFIED_API_ABSTRACT_TENSOR_HANDLE_H_
#define UNIFIED_API_ABSTRACT_TENSOR_HANDLE_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "unified_api/array.h"
#include "unified_api/dtype.h"
#include "unified_api/ref.h"
#include "unified_api/shape.h"

namespace unified {

namespace internal {
class Tape;
}  // namespace internal

// Handles are immutable, may be shared between threads, and stay safe to use
// after their context is gone.
class AbstractTensorHandle : public RefCounted {
 public:
  enum class Kind : uint8_t {
    kEager,
    kGraph,
    // Belongs to a tracing engine from outside this library.
    kOtherTracing,
    // A value that only a custom device can look into.
    kCustomDevice,
  };

  Kind kind() const { return kind_; }
  virtual DType dtype() const = 0;
  // Full for an eager tensor; what has been inferred for a traced one.
  virtual const Shape& shape() const = 0;
  // The full name of the device that made the value. For a traced tensor, the
  // name that its op asked for, which may be empty.
  virtual std::string_view device_name() const { return {}; }

 protected:
  explicit AbstractTensorHandle(Kind kind) : kind_(kind) {}

 private:
  friend class internal::Tape;

  Kind kind_;
  // Tells it from all others, even once it is gone. 0 until a tape needs that.
  mutable std::atomic<uint64_t> serial_ = 0;
};

// Shares the ownership of a handle; it may be null.
using Handle = Ref<AbstractTensorHandle>;
using HandleList = absl::InlinedVector<Handle, 4>;

// A handle to a value. It belongs to no context: every eager context takes it,
// and a trace captures it: as a constant, or by reference if it is a resource
// or a variant.
class EagerTensor final : public AbstractTensorHandle {
 public:
  explicit EagerTensor(Array array)
      : AbstractTensorHandle(Kind::kEager), array_(std::move(array)) {}

  DType dtype() const override { return array_.dtype(); }
  const Shape& shape() const override { return array_.shape(); }
  std::string_view device_name() const override;
  const Array& array() const { return array_; }

  static bool classof(const AbstractTensorHandle* handle) {
    return handle->kind() == Kind::kEager;
  }

  // NOLINTNEXTLINE(*-new-delete-*,cert-dcl54-cpp): its partner takes the size.
  static void* operator new(size_t size);
  static void operator delete(void* block, size_t size);

 private:
  friend class DeviceSet;
  friend class EagerRegion;
  struct Origin;

  Array array_;
  // Lasts as long as the process. Null for the first CPU, and for values that
  // no op has made.
  const char* device_ = nullptr;
  // Null unless it was made inside an eager branch or loop.
  std::shared_ptr<const Origin> origin_;
};

}  // namespace unified

#endif  // UNIFIED_API_ABSTRACT_TENSOR_HANDLE_H_
