// The text format's readable form of an Any, which protobuf's parser takes only
// for its own Any class and the writer's own package.

#ifndef UNIFIED_API_SRC_FORMATS_SAVED_MODEL_EXPANDED_ANY_H_
#define UNIFIED_API_SRC_FORMATS_SAVED_MODEL_EXPANDED_ANY_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace unified {

// Replaces each `[host/Type] { fields }` by `type_url: "..." value: "..."`. The
// value is empty for a type that loading has no use for. Lines keep their
// numbers.
absl::StatusOr<std::string> PackExpandedAnys(std::string_view text);

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_SAVED_MODEL_EXPANDED_ANY_H_
