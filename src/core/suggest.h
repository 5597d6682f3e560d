// Hints for misspelt names.

#ifndef UNIFIED_API_SRC_CORE_SUGGEST_H_
#define UNIFIED_API_SRC_CORE_SUGGEST_H_

#include <string>
#include <string_view>

#include "absl/types/span.h"

namespace unified {

// "; did you mean 'X'?" for the nearest candidate, or "" if none is near.
std::string DidYouMean(std::string_view name,
                       absl::Span<const std::string_view> candidates);

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_SUGGEST_H_
