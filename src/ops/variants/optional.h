// The variant that holds some tensors, or nothing.

#ifndef UNIFIED_API_SRC_OPS_VARIANTS_OPTIONAL_H_
#define UNIFIED_API_SRC_OPS_VARIANTS_OPTIONAL_H_

#include <string>
#include <utility>

#include "core/kernel_host.h"
#include "ops/variants/variant.h"

namespace unified {

class Optional final : public Variant {
 public:
  // None of `values` may be borrowed.
  explicit Optional(ArrayList values)
      : Variant(NestingOf(values)), values_(std::move(values)) {}

  // Empty if it has no value.
  const ArrayList& values() const { return values_; }

  std::string Describe() const override;

 private:
  ArrayList values_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_VARIANTS_OPTIONAL_H_
