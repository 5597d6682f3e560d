// Lists of tensors that a traced loop can grow, shrink and index. Everything
// here throws Error.
//
//   auto [n, squares] = While(
//       [](Tensor n, const TensorList&) { return n < 4; },
//       [](Tensor n, const TensorList& list) {
//         return std::tuple(n + 1, list.Push(n * n));
//       },
//       std::tuple(Constant(0), TensorList::Empty(kInt32, {})));
//   squares.Stack();  // [0, 1, 4, 9]

#ifndef UNIFIED_API_TENSOR_LIST_H_
#define UNIFIED_API_TENSOR_LIST_H_

#include <tuple>
#include <utility>

#include "unified_api/operand.h"
#include "unified_api/source_location.h"
#include "unified_api/tensor.h"

namespace unified {

// An immutable value, as a Tensor is: a change gives a new list, and leaves the
// old one as it was. Yet Get, Set, Push and Pop take amortised constant time.
// Threads may share a list.
//
// Its items have one dtype, and fit its element shape, which may be partial. An
// item that was never set reads as zeros. Sizes and indices are int32, and an
// index is never negative. Limits::tensor_bytes bounds a list as a whole.
//
// It is a structure; see structure.h. The lists that a loop's turns or a Cond's
// branches give in one place must have the same dtype and element shape.
class [[nodiscard]] TensorList {
 public:
  // A list that refers to nothing; using it throws.
  TensorList() = default;

  // A list of no items.
  static TensorList Empty(DType dtype,
                          const Shape& element_shape = Shape::Unknown(),
                          SourceLocation location = SourceLocation::Current());
  // A list of `size` items that have yet to be set.
  static TensorList Reserve(const Operand& size, DType dtype,
                            const Shape& element_shape = Shape::Unknown());
  // The rows of `x` along its first axis. Their shape is the element shape.
  static TensorList Unstack(const Operand& x);
  // The parts of `x` along its first axis, whose `lengths` add up to its size.
  // Later items may have any length, too.
  static TensorList Split(const Operand& x, const Ints& lengths);
  // The list behind a tensor of dtype kVariant, such as a parameter or, inside
  // a trace, the result of a call. `element` says what it holds.
  static TensorList FromHandle(Tensor handle, Spec element) {
    return {std::move(handle), std::move(element)};
  }

  // The scalar of dtype kVariant that TensorFlow's list ops take.
  const Tensor& handle() const { return handle_; }
  // The dtype of the items, and what is known of the element shape.
  Spec element() const;

  // The number of items, as a scalar.
  Tensor Size(SourceLocation location = SourceLocation::Current()) const;

  // For these two, `index` is a scalar below Size().
  Tensor Get(const Operand& index) const;
  TensorList Set(const Operand& index, const Operand& item) const;
  // The list with `item` at its end.
  TensorList Push(const Operand& item) const;
  // The list without its last item, and that item.
  [[nodiscard]] std::pair<TensorList, Tensor> Pop(
      SourceLocation location = SourceLocation::Current()) const;
  // Drops items from the end, or adds unset ones there.
  TensorList Resize(const Operand& size) const;

  // Sets the item at `indices[i]` to `rows[i]`, and grows as far as that needs.
  TensorList Scatter(const Ints& indices, const Operand& rows) const;

  // All the items, or those at `indices`, along a new first axis. They must
  // have one shape; if none is set, the element shape must be full.
  Tensor Stack(SourceLocation location = SourceLocation::Current()) const;
  Tensor Gather(const Ints& indices) const;
  // The items joined along their first axis, in which alone they may differ.
  Tensor Concat(SourceLocation location = SourceLocation::Current()) const;

  // Makes it a structure.
  auto tensors() { return std::tie(handle_); }

 private:
  TensorList(Tensor handle, Spec element)
      : handle_(std::move(handle)), element_(std::move(element)) {}

  Tensor handle_;
  Spec element_;
};

}  // namespace unified

#endif  // UNIFIED_API_TENSOR_LIST_H_
