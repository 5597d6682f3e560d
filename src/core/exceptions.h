// Keeping exceptions from the callers of functions that return a Status.

#ifndef UNIFIED_API_SRC_CORE_EXCEPTIONS_H_
#define UNIFIED_API_SRC_CORE_EXCEPTIONS_H_

#include "absl/status/status.h"

namespace unified {

// Describes the exception that is being handled. std::bad_alloc and
// std::length_error are ResourceExhausted, with no message if that cannot be
// allocated either. A public function that returns a Status ends with it, which
// costs nothing until something is thrown:
//
//   absl::Status F() try {
//     ...
//   } catch (...) {
//     return StatusOfCurrentException();
//   }
[[gnu::cold]] absl::Status StatusOfCurrentException() noexcept;

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_EXCEPTIONS_H_
