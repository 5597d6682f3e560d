// The errors of C code that the library calls, and of C setters that have no
// status.

#ifndef UNIFIED_API_SRC_C_API_CALLBACKS_H_
#define UNIFIED_API_SRC_C_API_CALLBACKS_H_

#include "absl/status/status.h"
#include "c_api/status.h"

namespace unified::c_api {

// What a callback has put in `status`; OK if that is null.
inline absl::Status ReportedStatus(const TF_Status* status) {
  if (status == nullptr || status->code == TF_OK) return absl::OkStatus();
  return {static_cast<absl::StatusCode>(status->code), status->message};
}

// As Guard, but `first_failure` keeps a failure for later.
template <typename Body>
void GuardInto(absl::Status& first_failure, Body body) noexcept {
  try {
    first_failure.Update(body());
  } catch (...) {
    first_failure.Update(StatusOfCurrentException());
  }
}

}  // namespace unified::c_api

#endif  // UNIFIED_API_SRC_C_API_CALLBACKS_H_
