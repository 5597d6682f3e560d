// Fewer axes for the loops of kernels to go through.

#ifndef UNIFIED_API_SRC_CORE_PROGRAM_COALESCE_H_
#define UNIFIED_API_SRC_CORE_PROGRAM_COALESCE_H_

#include <vector>

#include "core/program/view.h"

namespace unified {

// Views of equal dims, under as few axes as their strides allow: at least one.
std::vector<View> Coalesce(std::vector<View> views);

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_PROGRAM_COALESCE_H_
