// Laying out drawings with Graphviz.

#ifndef UNIFIED_API_SRC_FORMATS_GRAPHVIZ_H_
#define UNIFIED_API_SRC_FORMATS_GRAPHVIZ_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace unified {

// Runs the program `dot` from the PATH on `drawing`, without a shell.
absl::StatusOr<std::string> RenderSvg(std::string_view drawing);

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_GRAPHVIZ_H_
