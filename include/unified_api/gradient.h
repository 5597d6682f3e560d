// The gradient with respect to one tensor or variable. Everything here throws
// Error.

#ifndef UNIFIED_API_GRADIENT_H_
#define UNIFIED_API_GRADIENT_H_

#include <utility>
#include <vector>

#include "unified_api/tensor.h"

namespace unified {

// It is absent if the result does not depend on its subject, sparse if only
// some rows of that were used, and else dense. An op takes it as a dense
// tensor. Returned from a traced callable, it is such a tensor, or absent.
class Gradient : internal::operators::Enabled {
 public:
  Gradient() = default;
  // Absent if `dense` refers to nothing.
  Gradient(Tensor dense) : dense_(std::move(dense)) {}  // NOLINT(*-explicit-*)

  // Zeros in `num_rows` rows, with `values[i]` added to row `rows[i]` for each
  // i. `rows` is an integer vector, and `num_rows` an integer scalar.
  static Gradient OfRows(Tensor rows, Tensor values, Tensor num_rows);

  bool has_value() const { return dense_.handle() || is_sparse(); }
  bool is_sparse() const { return !parts_.empty(); }

  // Of a sparse gradient: an int64 vector in which a row may occur more than
  // once, and what is to be added to each.
  Tensor rows() const;
  Tensor values() const;

  // Throws if it is absent.
  Tensor Dense() const;
  operator Tensor() const { return Dense(); }  // NOLINT(*-explicit-*)

  // The sum is sparse unless one of them is dense, and absent if both are.
  void Accumulate(const Gradient& other);

 private:
  struct Part {
    Tensor rows;
    Tensor values;
  };

  Tensor Joined(Tensor Part::* member) const;

  Tensor dense_;
  // Kept apart, so that their dense sum rounds as that of dense terms would.
  std::vector<Part> parts_;
  Tensor num_rows_;
};

}  // namespace unified

#endif  // UNIFIED_API_GRADIENT_H_
