#include "unified_api/outputs.h"

#include <cstddef>
#include <ostream>
#include <string_view>
#include <utility>
#include <vector>

#include "core/status.h"

namespace unified {

Outputs::Outputs(HandleList handles, FunctionPtr function,
                 std::shared_ptr<const internal::Layouts> layouts)
    : function_(std::move(function)), layouts_(std::move(layouts)) {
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

internal::Layout Outputs::LayoutFor(internal::Layout::Kind wanted) const {
  using Kind = internal::Layout::Kind;
  if (layouts_ != nullptr) return layouts_->outputs;
  if (wanted == Kind::kTensor && size() == 1) return {};
  internal::Layout flat{Kind::kSequence, std::vector<internal::Layout>(size())};
  if (wanted == Kind::kMap && function_ != nullptr) {
    flat.kind = Kind::kMap;
    for (const Spec& spec : function_->outputs())
      flat.keys.push_back(spec.name);
  }
  return flat;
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
