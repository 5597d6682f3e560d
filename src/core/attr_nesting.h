// Attributes in the attributes of functions.

#ifndef UNIFIED_API_SRC_CORE_ATTR_NESTING_H_
#define UNIFIED_API_SRC_CORE_ATTR_NESTING_H_

#include "absl/status/status.h"
#include "unified_api/attr.h"

namespace unified {

// Fails past the limit on nesting. As levels can share their parts, it also
// fails if a walk through `value` would meet thousands of inner functions.
absl::Status CheckAttrNesting(const AttrValue& value);

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_ATTR_NESTING_H_
