// Building messages and statuses, and passing failures up.

#ifndef UNIFIED_API_SRC_CORE_STATUS_H_
#define UNIFIED_API_SRC_CORE_STATUS_H_

#include <initializer_list>
#include <ostream>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace unified {

// A reference to anything that has operator<<. Erasing the type keeps the code
// for the many error messages small.
class Printable {
 public:
  template <typename T>
  Printable(const T& value)  // NOLINT(google-explicit-constructor)
      : value_(&value), print_([](std::ostream& out, const void* erased) {
          out << *static_cast<const T*>(erased);
        }) {}

  void Print(std::ostream& out) const { print_(out, value_); }

 private:
  const void* value_;
  void (*print_)(std::ostream&, const void*);
};

std::string CatPieces(std::initializer_list<Printable> pieces);
absl::Status MakeStatus(absl::StatusCode code,
                        std::initializer_list<Printable> pieces);

// Prints its arguments into a string, in the classic locale. Not for hot paths.
template <typename... Args>
std::string Cat(const Args&... args) {
  return CatPieces({args...});
}

// The items of a range, with `separator` between them.
template <typename Range>
std::string Join(const Range& items, std::string_view separator = ", ") {
  std::string text;
  std::string_view before;
  for (const auto& item : items) {
    text += Cat(before, item);
    before = separator;
  }
  return text;
}

// "1 input", "2 inputs".
std::string Count(size_t count, std::string_view noun);

// `text` in single quotes, with what is not printable escaped.
std::string Quoted(std::string_view text);

template <typename... Args>
absl::Status InvalidArgument(const Args&... args) {
  return MakeStatus(absl::StatusCode::kInvalidArgument, {args...});
}
template <typename... Args>
absl::Status NotFound(const Args&... args) {
  return MakeStatus(absl::StatusCode::kNotFound, {args...});
}
template <typename... Args>
absl::Status FailedPrecondition(const Args&... args) {
  return MakeStatus(absl::StatusCode::kFailedPrecondition, {args...});
}
template <typename... Args>
absl::Status Unimplemented(const Args&... args) {
  return MakeStatus(absl::StatusCode::kUnimplemented, {args...});
}
template <typename... Args>
absl::Status ResourceExhausted(const Args&... args) {
  return MakeStatus(absl::StatusCode::kResourceExhausted, {args...});
}
// A fault of this library, as opposed to its caller's.
template <typename... Args>
absl::Status Internal(const Args&... args) {
  return MakeStatus(absl::StatusCode::kInternal, {"internal error: ", args...});
}

// `status` with "`context`: " in front of its message; OK stays OK.
absl::Status Annotate(const absl::Status& status, std::string_view context);

}  // namespace unified

#define UNIFIED_RETURN_IF_ERROR(...)                                         \
  do {                                                                       \
    if (absl::Status unified_status = (__VA_ARGS__); !unified_status.ok()) { \
      return unified_status;                                                 \
    }                                                                        \
  } while (false)

#define UNIFIED_PASTE_EXPANDED(a, b) a##b
#define UNIFIED_PASTE(a, b) UNIFIED_PASTE_EXPANDED(a, b)
// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define UNIFIED_ASSIGN_OR_RETURN_VIA(result, target, ...) \
  auto result = (__VA_ARGS__);                            \
  if (!result.ok()) return std::move(result).status();    \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

// Assigns or declares `target` from a StatusOr, or returns its failure.
#define UNIFIED_ASSIGN_OR_RETURN(target, ...)                            \
  UNIFIED_ASSIGN_OR_RETURN_VIA(UNIFIED_PASTE(unified_result_, __LINE__), \
                               target, __VA_ARGS__)

#endif  // UNIFIED_API_SRC_CORE_STATUS_H_
