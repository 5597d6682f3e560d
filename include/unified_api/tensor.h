// The value type of the expression level. Everything here throws Error.

#ifndef UNIFIED_API_TENSOR_H_
#define UNIFIED_API_TENSOR_H_

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <iterator>
#include <type_traits>
#include <utility>
#include <vector>

#include "unified_api/abstract_tensor_handle.h"
#include "unified_api/array.h"
#include "unified_api/error.h"
#include "unified_api/literal.h"

namespace unified {

class Index;

namespace internal::operators {
// Lets argument-dependent lookup find the operators of ops/operators.h for the
// classes derived from it. They are thus never tried on numbers alone.
class Enabled {};
}  // namespace internal::operators

// A counted reference to an immutable handle: a value in eager code, a node's
// output in a trace. Copies are cheap. It does not convert to bool, since a
// trace has no value to branch on.
class Tensor : internal::operators::Enabled {
 public:
  // A tensor that refers to nothing; using it throws.
  Tensor() = default;
  explicit Tensor(Handle handle) : handle_(std::move(handle)) {}
  explicit Tensor(Array array);
  Tensor(const Tensor&) = default;
  Tensor(Tensor&&) noexcept = default;
  Tensor& operator=(const Tensor&) & = default;
  Tensor& operator=(Tensor&&) & noexcept = default;
  // `x[i] = y` would change only a temporary.
  void operator=(const Tensor&) && = delete;  // Immutable: use UpdateSlice.
  ~Tensor() = default;

  // Null if it refers to nothing.
  const Handle& handle() const& { return handle_; }
  Handle handle() && { return std::move(handle_); }

  DType dtype() const;
  // What is known of the shape; in a trace that may be only a part.
  const Shape& shape() const;
  // These two throw if a trace does not know the answer; `Dim(x, axis)` gives a
  // size as a tensor in every case. A negative axis counts from the end.
  int rank() const;
  int64_t size(int axis) const;

  // The value. Throws for a tensor of a trace, which has none.
  const Array& array() const;
  // The elements in row-major order, valid while the tensor lives. Throws
  // unless `T` is the element type.
  template <Element T>
  absl::Span<const T> values() const& {
    return ArrayOf(kDTypeOf<T>).template values<T>();
  }
  // The span would outlive the tensor.
  template <Element T>
  void values() const&& = delete;  // Name the tensor, or use ToVector.
  // A copy of the elements in row-major order.
  template <Element T>
  std::vector<T> ToVector() const {
    const absl::Span<const T> elements = values<T>();
    return std::vector<T>(elements.begin(), elements.end());
  }
  // The only element. Throws if there are more or fewer.
  template <Element T>
  T item() const {
    CheckOneElement();
    return values<T>()[0];
  }
  // The element at one index per axis; negative ones count from the end.
  template <Element T>
  T at(std::initializer_list<int64_t> indices) const {
    return values<T>()[FlatIndex(indices)];
  }

  // Slices as NumPy does: `x[0]`, `x[{Slice(1, 3), kNewAxis}]`. Index is in
  // <unified_api/ops/slicing.h>.
  Tensor operator[](const Index& index) const;
  Tensor operator[](std::initializer_list<Index> indices) const;

 private:
  const Array& ArrayOf(DType dtype) const;
  void CheckOneElement() const;
  size_t FlatIndex(std::initializer_list<int64_t> indices) const;

  Handle handle_;
};

// A tensor from a number, a string, or nested lists such as {{1, 2}, {3, 4}}.
// Without a dtype, whole numbers give int32 and fractions float32.
Tensor Constant(const Literal& literal, DType dtype = DType::kInvalid);
template <Element T>
void Constant(const std::vector<T>&, DType = {}) = delete;  // Use FromSpan.

// A tensor of `shape` with a copy of `values`: any contiguous range, such as a
// span or a vector, in row-major order.
template <typename Range>
  requires Element<
      std::remove_cvref_t<decltype(*std::data(std::declval<const Range&>()))>>
Tensor FromSpan(const Range& values, Shape shape) {
  using T = std::remove_cvref_t<decltype(*std::data(values))>;
  return Tensor(OrThrow(Array::CopyOf(kDTypeOf<T>, std::data(values),
                                      std::size(values), std::move(shape))));
}
// The same, as a vector.
template <typename Range>
Tensor FromSpan(const Range& values) {
  return FromSpan(values, Shape{static_cast<int64_t>(std::size(values))});
}

// Prints the value, or for a traced tensor what is known about it.
std::ostream& operator<<(std::ostream& out, const Tensor& tensor);

}  // namespace unified

#endif  // UNIFIED_API_TENSOR_H_
