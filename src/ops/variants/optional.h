// The variant that holds some tensors, or nothing.

#ifndef UNIFIED_API_SRC_OPS_VARIANTS_OPTIONAL_H_
#define UNIFIED_API_SRC_OPS_VARIANTS_OPTIONAL_H_

#include <string>
#include <utility>

#include "core/kernel_host.h"
#include "core/memory/memory_charge.h"
#include "ops/variants/variant.h"
#include "unified_api/error.h"

namespace unified {

class Optional final : public Variant {
 public:
  // None of `values` may be borrowed. Throws Error past memory_bytes, which a
  // chain of optionals could fill.
  explicit Optional(ArrayList values)
      : Variant(NestingOf(values)), values_(std::move(values)) {
    OrThrow(charge_.Add(1, sizeof(Optional) + values_.size() * sizeof(Array),
                        "an optional"));
  }

  // Empty if it has no value.
  const ArrayList& values() const { return values_; }

  std::string Describe() const override;

 private:
  ArrayList values_;
  MemoryCharge charge_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_VARIANTS_OPTIONAL_H_
