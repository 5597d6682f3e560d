// The version of the library.

#ifndef UNIFIED_API_VERSION_H_
#define UNIFIED_API_VERSION_H_

#include <string_view>

namespace unified {

// The version of the library that is loaded, such as "0.1.0".
std::string_view Version();

}  // namespace unified

#endif  // UNIFIED_API_VERSION_H_
