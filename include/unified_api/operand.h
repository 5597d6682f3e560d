// The parameter types of op builders. Callers never name them: they convert
// from what a caller writes, and note the caller's file and line.

#ifndef UNIFIED_API_OPERAND_H_
#define UNIFIED_API_OPERAND_H_

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <utility>
#include <vector>

#include "unified_api/literal.h"
#include "unified_api/outputs.h"
#include "unified_api/source_location.h"
#include "unified_api/tensor.h"

namespace unified {

class Gradient;
class Variable;

// A tensor, or a C++ number, which takes the dtype of the operands beside it.
// Strings, vectors and Arrays must become tensors first: see Constant, FromSpan
// and Tensor.
class Operand {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  Operand(Tensor tensor, SourceLocation location = SourceLocation::Current())
      : tensor_(std::move(tensor)), location_(location) {}
  Operand(const Outputs& outputs,
          SourceLocation location = SourceLocation::Current())
      : tensor_(outputs.operator Tensor()), location_(location) {}
  // Reads the variable.
  Operand(const Variable& variable,
          SourceLocation location = SourceLocation::Current());
  // Takes it as a dense tensor.
  Operand(const Gradient& gradient,
          SourceLocation location = SourceLocation::Current());
  template <Number T>
  Operand(T number, SourceLocation location = SourceLocation::Current())
      : number_(number), location_(location) {}
  // NOLINTEND(google-explicit-constructor)

  // The number, or null if this is a tensor.
  const Scalar* number() const { return number_ ? &*number_ : nullptr; }
  // The tensor's dtype, or the number's default one.
  DType dtype() const {
    return number_ ? number_->default_dtype() : tensor_.dtype();
  }
  SourceLocation location() const { return location_; }

  // The tensor as it is, or the number as a scalar of `dtype` (by default, of
  // its own). Throws if that would change the number; see Scalar::Store.
  Tensor ToTensor(DType dtype = DType::kInvalid) const;

 private:
  Tensor tensor_;
  std::optional<Scalar> number_;
  SourceLocation location_;
};

// A list of integers: axes, sizes or a permutation. It may be a braced list of
// numbers and scalar tensors, as in `{Dim(x, 0), -1}`, a vector or a full
// Shape, or an integer tensor.
class Ints {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  Ints(SourceLocation location = SourceLocation::Current())
      : location_(location) {}
  Ints(std::initializer_list<Operand> items,
       SourceLocation location = SourceLocation::Current());
  Ints(const std::vector<int64_t>& items,
       SourceLocation location = SourceLocation::Current());
  Ints(const Shape& shape, SourceLocation location = SourceLocation::Current());
  Ints(Tensor tensor, SourceLocation location = SourceLocation::Current())
      : whole_(std::move(tensor)), location_(location) {}
  // NOLINTEND(google-explicit-constructor)

  SourceLocation location() const { return location_; }

  // The tensor that was given, or a vector of the items: int32, unless a number
  // needs more bits or a tensor among them has another dtype.
  Tensor ToTensor() const;

 private:
  std::vector<Operand> items_;
  std::optional<Tensor> whole_;
  SourceLocation location_;
};

}  // namespace unified

#endif  // UNIFIED_API_OPERAND_H_
