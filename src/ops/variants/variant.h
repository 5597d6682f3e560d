// The base of lists and optionals, which may hold each other to any depth.

#ifndef UNIFIED_API_SRC_OPS_VARIANTS_VARIANT_H_
#define UNIFIED_API_SRC_OPS_VARIANTS_VARIANT_H_

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "core/object.h"
#include "unified_api/array.h"

namespace unified {

class Variant : public Object {
 public:
  // What some arrays are, or keep alive.
  struct Nesting {
    bool Covers(const Nesting& other) const {
      return levels >= other.levels && has_resource >= other.has_resource;
    }

    // The most levels of variants in one of them: 0 if none is a variant.
    int64_t levels = 0;
    bool has_resource = false;
  };

  static Nesting NestingOf(absl::Span<const Array> arrays);

 protected:
  // `inner_nesting` covers all that it keeps alive.
  explicit Variant(Nesting inner_nesting)
      : Object(kVariant), inner_nesting_(inner_nesting) {}

 private:
  Nesting inner_nesting_;
};

// Fails if `value` is a resource or keeps one alive. A `holder` that can change
// might come to hold itself, which would never be freed.
absl::Status CheckHoldsNoResource(std::string_view holder, const Array& value);

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_VARIANTS_VARIANT_H_
