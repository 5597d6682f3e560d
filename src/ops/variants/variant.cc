#include "ops/variants/variant.h"

#include <algorithm>

#include "core/status.h"

namespace unified {

Variant::Nesting Variant::NestingOf(absl::Span<const Array> arrays) {
  Nesting nesting;
  for (const Array& array : arrays) {
    nesting.has_resource |= array.dtype() == kResource;
    if (const Variant* variant = In<Variant>(array)) {
      const Nesting& inner = variant->inner_nesting_;
      nesting.levels = std::max(nesting.levels, inner.levels + 1);
      nesting.has_resource |= inner.has_resource;
    }
  }
  return nesting;
}

absl::Status CheckHoldsNoResource(std::string_view holder, const Array& value) {
  if (!Variant::NestingOf({&value, 1}).has_resource) return absl::OkStatus();
  return Unimplemented(holder, " cannot hold the ",
                       Object::In(value)->Describe(),
                       value.dtype() == kResource ? ", which is a resource"
                                                  : ", which holds a resource");
}

}  // namespace unified
