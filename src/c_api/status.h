// TF_Status, and the guard that stands between C callers and C++ code.

#ifndef UNIFIED_API_SRC_C_API_STATUS_H_
#define UNIFIED_API_SRC_C_API_STATUS_H_

#include <map>
#include <string>
#include <type_traits>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/exceptions.h"
#include "core/status.h"
#include "tensorflow/c/tf_status.h"

// TensorFlow's name for TF_Status, which shows in the names of C++ symbols.
struct TSL_Status {
  TF_Code code = TF_OK;
  std::string message;
  std::map<std::string, std::string> payloads;
};

namespace unified::c_api {

// Does nothing if `out` is null.
void SetStatus(TF_Status* out, const absl::Status& status) noexcept;

// What a callback has put in `status`; OK if that is null.
inline absl::Status ReportedStatus(const TF_Status* status) {
  if (status == nullptr || status->code == TF_OK) return absl::OkStatus();
  return {static_cast<absl::StatusCode>(status->code), status->message};
}

// The body of a C function. `body` returns a Status; that, or what it throws,
// goes to `status`, which is null for a function that has none.
template <typename Body>
  requires std::is_same_v<std::invoke_result_t<Body&>, absl::Status>
void Guard(TF_Status* status, Body body) noexcept {
  try {
    const absl::Status result = body();
    if (!result.ok() || (status != nullptr && status->code != TF_OK)) {
      SetStatus(status, result);
    }
  } catch (...) {
    SetStatus(status, StatusOfCurrentException());
  }
}

// The same for a `body` that returns a StatusOr: gives its value, or `fallback`
// on failure.
template <typename Body,
          typename Value = typename std::invoke_result_t<Body&>::value_type>
Value Guard(TF_Status* status, Body body,
            std::type_identity_t<Value> fallback = {}) noexcept {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_ASSIGN_OR_RETURN(fallback, body());
    return absl::OkStatus();
  });
  return fallback;
}

// For a setter that has no status: `first_failure` keeps a failure for later.
template <typename Body>
void GuardInto(absl::Status& first_failure, Body body) noexcept {
  try {
    first_failure.Update(body());
  } catch (...) {
    first_failure.Update(StatusOfCurrentException());
  }
}

// A new object for the caller to delete, or null if making it fails.
template <typename T, typename... Args>
T* NewOrNull(Args&&... args) noexcept {
  try {
    return new T{std::forward<Args>(args)...};
  } catch (...) {
    return nullptr;
  }
}

// The longest list that is made from a count alone. No argument of an op is a
// longer one.
inline constexpr int kMostEmptySlots = 1 << 22;

// The position of the first null pointer, or -1.
template <typename... Pointers>
int FirstNull(const Pointers&... pointers) {
  int position = 0;
  return ((pointers == nullptr || (++position, false)) || ...) ? position : -1;
}

// `names` is a list with commas.
absl::Status NullArgument(const char* names, int position);
absl::Status BadArrayArgument(const char* name, int64_t count);

}  // namespace unified::c_api

// Returns InvalidArgument, with its name, if one of the arguments is null.
#define UNIFIED_REQUIRE_NON_NULL(...)                                      \
  do {                                                                     \
    if (const int unified_null = ::unified::c_api::FirstNull(__VA_ARGS__); \
        unified_null >= 0) {                                               \
      return ::unified::c_api::NullArgument(#__VA_ARGS__, unified_null);   \
    }                                                                      \
  } while (false)

// Returns InvalidArgument unless `items` can be an array of `count` items. An
// empty array may be null.
#define UNIFIED_REQUIRE_ARRAY(items, count)                               \
  do {                                                                    \
    if (const auto unified_count = static_cast<int64_t>(count);           \
        unified_count < 0 || (unified_count > 0 && (items) == nullptr)) { \
      return ::unified::c_api::BadArrayArgument(#items, unified_count);   \
    }                                                                     \
  } while (false)

#endif  // UNIFIED_API_SRC_C_API_STATUS_H_
