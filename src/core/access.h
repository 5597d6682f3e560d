// How the library reaches the private parts of its public types.

#ifndef UNIFIED_API_SRC_CORE_ACCESS_H_
#define UNIFIED_API_SRC_CORE_ACCESS_H_

#include <utility>

namespace unified::internal {

// A friend of each such type.
struct Access {
  template <typename T, typename... Arguments>
  static T Make(Arguments&&... arguments) {
    return T(std::forward<Arguments>(arguments)...);
  }

  template <typename T>
  static const auto& Extras(const T& function) {
    return function.extras_;
  }
};

}  // namespace unified::internal

#endif  // UNIFIED_API_SRC_CORE_ACCESS_H_
