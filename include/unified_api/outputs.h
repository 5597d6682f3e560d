// What a call of a function returns.

#ifndef UNIFIED_API_OUTPUTS_H_
#define UNIFIED_API_OUTPUTS_H_

#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "unified_api/abstract_function.h"
#include "unified_api/tensor.h"

namespace unified {

// The results of a call, by position or by name. A single result converts to a
// Tensor: `Tensor y = f(x);`. Asking for one that is not there throws.
class Outputs : tensor_operators::Enabled {
 public:
  // `function` gives the names; it is null for the outputs of an op.
  Outputs(HandleList handles, FunctionPtr function);

  size_t size() const { return tensors_.size(); }
  auto begin() const { return tensors_.begin(); }
  auto end() const { return tensors_.end(); }

  const Tensor& operator[](size_t index) const;
  const Tensor& operator[](std::string_view name) const;

  // NOLINTBEGIN(google-explicit-constructor): a call reads like an op.
  operator Tensor() const;
  operator std::vector<Tensor>() const { return {begin(), end()}; }
  // NOLINTEND(google-explicit-constructor)

 private:
  absl::InlinedVector<Tensor, 2> tensors_;
  FunctionPtr function_;
};

std::ostream& operator<<(std::ostream& out, const Outputs& outputs);

}  // namespace unified

#endif  // UNIFIED_API_OUTPUTS_H_
