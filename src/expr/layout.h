// Naming the tensors of a structure.

#ifndef UNIFIED_API_SRC_EXPR_LAYOUT_H_
#define UNIFIED_API_SRC_EXPR_LAYOUT_H_

#include <string>
#include <string_view>
#include <vector>

#include "unified_api/structure.h"

namespace unified::internal {

bool HasMap(const Layout& layout);

// A distinct node name for each tensor, made of the keys that lead to it, or of
// `stem` and its positions. Empty if the structure has no map.
std::vector<std::string> NamesFromKeys(const Layout& layout,
                                       std::string_view stem);

}  // namespace unified::internal

#endif  // UNIFIED_API_SRC_EXPR_LAYOUT_H_
