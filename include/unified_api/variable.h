// State that lasts from one op, and one call, to the next. Everything here
// throws Error.

#ifndef UNIFIED_API_VARIABLE_H_
#define UNIFIED_API_VARIABLE_H_

#include <concepts>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "unified_api/operand.h"
#include "unified_api/source_location.h"
#include "unified_api/tensor.h"

namespace unified {

struct VariableOptions {
  // The shapes that it may take on. By default, that of the initial value.
  std::optional<Shape> shape = {};
};

// A reference to a tensor value that can be replaced. Copies refer to the same
// variable, and threads may share it; each read and each update is atomic.
//
// Wherever an op takes it, it is read at that moment. A value once read never
// changes. Reads and updates happen in program order, eager or traced.
//
// A trace captures a variable by reference, and the function keeps it alive.
// One that is made inside a trace is made anew by each call, as in eager code.
class Variable : internal::operators::Enabled {
 public:
  // The name is a label for errors and exported files; it need not be unique.
  // Outside a trace no Runtime is needed.
  Variable(std::string_view name, const Operand& initial,
           const VariableOptions& options = {});
  explicit Variable(const Operand& initial) : Variable("variable", initial) {}

  // The variable behind a tensor of dtype kResource, such as a function's
  // capture or parameter. `spec` says what it holds.
  static Variable FromHandle(Tensor handle, Spec spec) {
    return {std::move(handle), std::move(spec)};
  }

  const std::string& name() const { return spec_.name; }
  DType dtype() const { return spec_.dtype; }
  const Shape& shape() const { return spec_.shape; }

  // The scalar of dtype kResource that TensorFlow's variable ops take.
  const Tensor& handle() const { return handle_; }

  // The present value.
  Tensor Read(SourceLocation location = SourceLocation::Current()) const;
  operator Tensor() const { return Read({}); }  // NOLINT(*-explicit-*)

  // `value` must have the variable's dtype, and a shape that it may take on.
  void Assign(const Operand& value) const;

  // `=` makes a Variable refer to another one, and takes no value.
  template <typename T>
    requires std::same_as<T, Tensor> || Number<T>
  void operator=(const T&) = delete;  // Use Assign(value).
  // These update the memory in place, unless a value read from it is still
  // held. `delta` has the variable's present shape.
  void AssignAdd(const Operand& delta) const;
  void AssignSub(const Operand& delta) const;
  const Variable& operator+=(const Operand& delta) const {
    AssignAdd(delta);
    return *this;
  }
  const Variable& operator-=(const Operand& delta) const {
    AssignSub(delta);
    return *this;
  }

 private:
  Variable(Tensor handle, Spec spec)
      : handle_(std::move(handle)), spec_(std::move(spec)) {}

  Tensor handle_;
  Spec spec_;
  // Whether it must keep the shape of its initial value, which a trace may know
  // only in part.
  bool keeps_shape_ = false;
};

}  // namespace unified

#endif  // UNIFIED_API_VARIABLE_H_
