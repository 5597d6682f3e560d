// The shapes of tensors, known in full or in part.

#ifndef UNIFIED_API_SHAPE_H_
#define UNIFIED_API_SHAPE_H_

#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <string>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "unified_api/dtype.h"

namespace unified {

// A size that is not known until a function is called.
inline constexpr int64_t kAny = -1;

// One integer per axis.
using Dims = absl::InlinedVector<int64_t, 4>;

// A list of sizes, any of which may be kAny, or a shape of unknown rank.
// `Shape{}` is the shape of a scalar.
class Shape {
 public:
  Shape() = default;
  Shape(std::initializer_list<int64_t> dims) : dims_(dims) {}
  explicit Shape(Dims dims) : dims_(std::move(dims)) {}
  explicit Shape(absl::Span<const int64_t> dims)
      : dims_(dims.begin(), dims.end()) {}

  // A shape whose very rank is unknown.
  static Shape Unknown() {
    Shape shape;
    shape.has_rank_ = false;
    return shape;
  }
  // A shape of `rank` unknown sizes.
  static Shape OfRank(int rank) { return Shape(Dims(rank, kAny)); }

  bool has_rank() const { return has_rank_; }
  // The number of axes, or -1 if it is unknown.
  int rank() const { return has_rank_ ? static_cast<int>(dims_.size()) : -1; }
  // The sizes; empty if the rank is unknown.
  const Dims& dims() const { return dims_; }
  // The size of an axis in [0, rank), or kAny if it or the rank is unknown.
  int64_t operator[](int axis) const { return has_rank_ ? dims_[axis] : kAny; }

  // Whether the rank and every size are known.
  bool is_full() const;
  // The product of the sizes; kAny unless the shape is full and the product
  // fits in 63 bits.
  int64_t num_elements() const;
  // Whether one tensor could have both this shape and `other`.
  bool IsCompatibleWith(const Shape& other) const;
  // Whether every tensor of this shape also has the shape `other`.
  bool Refines(const Shape& other) const;

  // "[2,?]", or "[...]" if the rank is unknown.
  std::string ToString() const;

  friend bool operator==(const Shape& a, const Shape& b) {
    return a.has_rank_ == b.has_rank_ && a.dims_ == b.dims_;
  }

 private:
  Dims dims_;
  bool has_rank_ = true;
};

// Describes an input or an output of a function.
struct Spec {
  DType dtype = DType::kInvalid;
  Shape shape = Shape::Unknown();
  std::string name = {};

  friend bool operator==(const Spec&, const Spec&) = default;
};

// Prints what ToString gives.
std::ostream& operator<<(std::ostream& out, const Shape& shape);
// Prints as "pixels: float32[?,784]".
std::ostream& operator<<(std::ostream& out, const Spec& spec);

}  // namespace unified

#endif  // UNIFIED_API_SHAPE_H_
