// The values of dtypes kResource and kVariant: variables, lists and the like.

#ifndef UNIFIED_API_SRC_CORE_OBJECT_H_
#define UNIFIED_API_SRC_CORE_OBJECT_H_

#include <string>

#include "unified_api/array.h"
#include "unified_api/shape.h"

namespace unified {

constexpr bool IsObjectType(DType dtype) {
  return dtype == DType::kResource || dtype == DType::kVariant;
}

// Such an array is a scalar whose buffer is the object itself. So it is passed
// on like any other, but only host kernels can look into it. A variant is
// immutable as far as its users can tell. All objects are thread-safe.
class Object : public Buffer {
 public:
  // The object in `array` if it is a `T`, else null.
  template <typename T = Object>
  static T* In(const Array& array) {
    if (!IsObjectType(array.dtype())) return nullptr;
    return dynamic_cast<T*>(static_cast<Object*>(array.buffer().get()));
  }

  // A scalar that shares this object.
  Array AsArray();

  // The dtype of the tensors that it now holds, and a shape that they all have.
  virtual Spec contents() const { return {}; }

  // A phrase such as "variable 'w' of float32[2,3]".
  virtual std::string Describe() const = 0;

 protected:
  explicit Object(DType dtype)
      : Buffer(this, 0, /*borrowed=*/false), dtype_(dtype) {}

 private:
  // Objects may hold each other to any depth, so those that die together take
  // turns, rather than recursing.
  void Destroy() const final;

  DType dtype_;
  mutable const Object* next_to_destroy_ = nullptr;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_OBJECT_H_
