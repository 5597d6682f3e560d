#include "unified_api/outputs.h"

#include <cstddef>
#include <ostream>
#include <string_view>
#include <utility>
#include <vector>

#include "core/status.h"

namespace unified {

Outputs::Outputs(HandleList handles, FunctionPtr function)
    : function_(std::move(function)) {
  for (Handle& handle : handles) tensors_.emplace_back(std::move(handle));
}

const Tensor& Outputs::operator[](size_t index) const {
  if (index >= size()) {
    internal::Throw(InvalidArgument("there is no output ", index, " among ",
                                    Count(size(), "output")));
  }
  return tensors_[index];
}

const Tensor& Outputs::operator[](std::string_view name) const {
  std::vector<std::string_view> names;
  for (const Spec& spec :
       function_ ? function_->outputs() : absl::Span<const Spec>()) {
    if (spec.name == name) return (*this)[names.size()];
    names.emplace_back(spec.name);
  }
  internal::Throw(NotFound("there is no output named ", Quoted(name),
                           "; the names are: ", Join(names)));
}

Outputs::operator Tensor() const {
  if (size() != 1) {
    internal::Throw(
        InvalidArgument("a call with ", Count(size(), "output"),
                        " does not convert to one Tensor; pick one with []"));
  }
  return tensors_[0];
}

std::ostream& operator<<(std::ostream& out, const Outputs& outputs) {
  return out << Join(outputs, "\n");
}

}  // namespace unified
