// What a call of a function returns.

#ifndef UNIFIED_API_OUTPUTS_H_
#define UNIFIED_API_OUTPUTS_H_

#include <cstddef>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "unified_api/abstract_function.h"
#include "unified_api/structure.h"
#include "unified_api/tensor.h"

namespace unified {

// The results of a call, by position or by name. A single result converts to a
// Tensor: `Tensor y = f(x);`. Asking for one that is not there throws.
class Outputs : internal::operators::Enabled {
 public:
  // `function` gives the names; it is null for the outputs of an op.
  Outputs(HandleList handles, FunctionPtr function,
          std::shared_ptr<const internal::Layouts> layouts = nullptr);

  size_t size() const { return tensors_.size(); }
  auto begin() const { return tensors_.begin(); }
  auto end() const { return tensors_.end(); }

  const Tensor& operator[](size_t index) const;
  const Tensor& operator[](std::string_view name) const;

  // The results as the structure that the traced callable returned, with its
  // absent parts; see structure.h. Those of an op or an imported function read
  // as a tuple, a vector, or a map by their names.
  template <typename T>
  T As() const {
    T value;
    const Tensor* next = tensors_.data();
    internal::Unflatten(
        LayoutFor(std::is_same_v<T, Tensor> ||
                          std::is_same_v<T, std::optional<Tensor>>
                      ? internal::Layout::Kind::kTensor
                  : internal::MapLike<T> ? internal::Layout::Kind::kMap
                                         : internal::Layout::Kind::kSequence),
        next, value);
    return value;
  }

  // NOLINTBEGIN(google-explicit-constructor): a call reads like an op.
  operator Tensor() const;
  operator std::vector<Tensor>() const { return {begin(), end()}; }
  // NOLINTEND(google-explicit-constructor)

 private:
  internal::Layout LayoutFor(internal::Layout::Kind wanted) const;

  absl::InlinedVector<Tensor, 2> tensors_;
  FunctionPtr function_;
  std::shared_ptr<const internal::Layouts> layouts_;
};

std::ostream& operator<<(std::ostream& out, const Outputs& outputs);

}  // namespace unified

#endif  // UNIFIED_API_OUTPUTS_H_
