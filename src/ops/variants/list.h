// The variant that the list ops work on, and what their rules and kernels
// share.

#ifndef UNIFIED_API_SRC_OPS_VARIANTS_LIST_H_
#define UNIFIED_API_SRC_OPS_VARIANTS_LIST_H_

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/op_context.h"
#include "core/shape_inference.h"
#include "ops/variants/persistent_vector.h"
#include "ops/variants/variant.h"

namespace unified {

// Every item is unset, or fits the dtype and the shape that the list was made
// with. Those are its contents, which so stay the same through a loop.
class List final : public Variant {
 public:
  struct Traits {
    Spec element;
    // The size beyond which nothing can be pushed, if not negative.
    int64_t capacity = -1;
  };

  // `items` must fit the traits, and none may be borrowed.
  static Array Create(Traits traits, PersistentVector items);
  // A list like this one, of other `items`.
  Array With(PersistentVector items) const;

  const Spec& element() const { return traits_->element; }
  int64_t capacity() const { return traits_->capacity; }
  const PersistentVector& items() const { return items_; }
  int64_t size() const { return static_cast<int64_t>(items_.size()); }

  absl::Status CheckIndex(int64_t index) const;

  Spec contents() const override { return element(); }
  std::string Describe() const override;

 private:
  List(std::shared_ptr<const Traits> traits, PersistentVector items);

  std::shared_ptr<const Traits> traits_;
  PersistentVector items_;
};

// Fails if no list can have so many items.
absl::Status CheckListSize(int64_t size);

// Whether a list of `element`, whose dtype may be unknown, can hold such items.
absl::Status CheckItem(const Spec& element, DType dtype, const Shape& shape);

// The shape of the items of a list of `element` that an op wants as `dtype` and
// `shape`.
absl::StatusOr<Shape> ItemShape(const Spec& element, DType dtype,
                                const Shape& shape);

// For shape rules. An op's list is its first input, and its first output.

// What is known of the input list's items.
absl::StatusOr<Spec> ListElement(const ShapeContext& c);
// The shape that an input spells out, where -1 alone is an unknown rank.
absl::StatusOr<Shape> ElementShapeInput(const ShapeContext& c, int input);
// ItemShape for the attribute element_dtype and an element_shape input.
absl::StatusOr<Shape> WantedShape(const ShapeContext& c, int shape_input);
// Says that the output is a list of element_dtype and `shape`.
void SetNewList(ShapeContext& c, Shape shape);
// Says that the output is a list like the input.
void SetChangedList(ShapeContext& c);

// For kernels.

absl::StatusOr<const List*> InputList(const KernelContext& c);
// The input must be among the record's value inputs, so that it was checked.
Shape ElementShapeInput(const KernelContext& c, int input);
absl::StatusOr<Shape> WantedShape(const KernelContext& c, const List& list,
                                  int shape_input);
// Sets the output to a list of element_dtype and the shape in `shape_input`.
void SetNewList(KernelContext& c, int shape_input, PersistentVector items,
                int64_t capacity = -1);

// Narrows `shape` to that of the `items` that are set, which must all fit it.
absl::StatusOr<Shape> CommonShape(Shape shape, absl::Span<const Array> items);
// What an unset item reads as. Fails unless `shape` is full.
absl::StatusOr<Array> UnsetItem(DType dtype, const Shape& shape);

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_VARIANTS_LIST_H_
