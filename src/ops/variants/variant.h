// The base of lists and optionals, which may hold each other to any depth.

#ifndef UNIFIED_API_SRC_OPS_VARIANTS_VARIANT_H_
#define UNIFIED_API_SRC_OPS_VARIANTS_VARIANT_H_

#include <cstdint>

#include "absl/types/span.h"
#include "core/object.h"
#include "unified_api/array.h"

namespace unified {

class Variant : public Object {
 public:
  // The most levels of variants in one of `arrays`: 0 if none is a variant.
  static int64_t NestingOf(absl::Span<const Array> arrays);

 protected:
  // `inner_nesting` is at least the nesting of all that it keeps alive.
  explicit Variant(int64_t inner_nesting)
      : Object(kVariant), inner_nesting_(inner_nesting) {}

 private:
  // Takes turns with the variants that die with it, rather than recursing.
  void Destroy() const final;

  int64_t inner_nesting_;
  mutable const Variant* next_to_destroy_ = nullptr;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_VARIANTS_VARIANT_H_
