#include "core/attr_nesting.h"

#include <cstdint>

#include "core/limits.h"
#include "core/status.h"

namespace unified {
namespace {

constexpr int kMostInnerFunctions = 1024;

absl::Status WalkInnerAttrs(const FunctionAttr& function, int64_t depth,
                            int& met) {
  if (function.attrs == nullptr) return absl::OkStatus();
  UNIFIED_RETURN_IF_ERROR(CheckDepth(Limit::kNesting, depth, "attributes"));
  for (const auto& [name, value] : *function.attrs) {
    for (const FunctionAttr& inner : value.functions()) {
      if (++met > kMostInnerFunctions) {
        return ResourceExhausted("the attributes of a function hold more than ",
                                 kMostInnerFunctions, " others");
      }
      UNIFIED_RETURN_IF_ERROR(WalkInnerAttrs(inner, depth + 1, met));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckAttrNesting(const AttrValue& value) {
  for (const FunctionAttr& function : value.functions()) {
    int met = 0;
    UNIFIED_RETURN_IF_ERROR(WalkInnerAttrs(function, 1, met));
  }
  return absl::OkStatus();
}

}  // namespace unified
