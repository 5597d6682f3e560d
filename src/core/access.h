// How the library makes those of its public types that users only receive.

#ifndef UNIFIED_API_SRC_CORE_ACCESS_H_
#define UNIFIED_API_SRC_CORE_ACCESS_H_

#include <utility>

namespace unified::internal {

// A friend of each such type, whose constructor is private.
struct Access {
  template <typename T, typename... Arguments>
  static T Make(Arguments&&... arguments) {
    return T(std::forward<Arguments>(arguments)...);
  }
};

}  // namespace unified::internal

#endif  // UNIFIED_API_SRC_CORE_ACCESS_H_
