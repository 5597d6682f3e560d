// The one exception of the expression level, and the ways to and from Status.

#ifndef UNIFIED_API_ERROR_H_
#define UNIFIED_API_ERROR_H_

#include <exception>
#include <string>
#include <type_traits>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace unified {

// Thrown by Tensor, Function, Trace, Runtime and the op builders. Contexts,
// operations and arrays return a Status instead, and never throw.
class Error : public std::exception {
 public:
  // `status` is not OK.
  explicit Error(absl::Status status);

  const absl::Status& status() const { return status_; }
  const char* what() const noexcept override { return what_.c_str(); }

 private:
  absl::Status status_;
  std::string what_;
};

namespace internal {
[[noreturn]] void Throw(absl::Status status);
absl::Status Catch(absl::FunctionRef<void()> body);
}  // namespace internal

// Throws an Error unless `status` is OK.
inline void OrThrow(const absl::Status& status) {
  if (!status.ok()) internal::Throw(status);
}

// Returns the value, or throws an Error if there is none.
template <typename T>
T OrThrow(absl::StatusOr<T> result) {
  if (!result.ok()) internal::Throw(result.status());
  return *std::move(result);
}

// Calls `body`, and turns whatever it throws into a Status. Returns a Status if
// `body` returns nothing, and a StatusOr of its result otherwise.
template <typename Body>
[[nodiscard]] auto Try(Body&& body) {
  using Result = std::remove_cvref_t<std::invoke_result_t<Body&>>;
  if constexpr (std::is_void_v<Result>) {
    return internal::Catch([&] { body(); });
  } else {
    absl::StatusOr<Result> result;
    const absl::Status status = internal::Catch([&] { result = body(); });
    if (!status.ok()) result = status;
    return result;
  }
}

}  // namespace unified

#endif  // UNIFIED_API_ERROR_H_
