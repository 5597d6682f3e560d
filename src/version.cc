#include "unified_api/version.h"

#include <string_view>

namespace unified {

std::string_view Version() { return UNIFIED_API_VERSION; }

}  // namespace unified
