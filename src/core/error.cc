#include "unified_api/error.h"

#include <exception>
#include <new>
#include <stdexcept>
#include <utility>

#include "core/exceptions.h"

namespace unified {

Error::Error(absl::Status status)
    : status_(status.ok()
                  ? absl::UnknownError("an Error was made from an OK status")
                  : std::move(status)),
      what_(status_.message()) {}

absl::Status StatusOfCurrentException() noexcept try {
  try {
    throw;
  } catch (const Error& error) {
    return error.status();
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("out of memory");
  } catch (const std::length_error&) {
    return absl::ResourceExhaustedError(
        "out of memory: a string or a list would be too long");
  } catch (const std::exception& exception) {
    return absl::UnknownError(exception.what());
  } catch (...) {
    return absl::UnknownError(
        "an exception that is not a std::exception was thrown");
  }
} catch (const std::bad_alloc&) {
  // A status without a message allocates nothing.
  return {absl::StatusCode::kResourceExhausted, ""};
}

namespace internal {

void Throw(absl::Status status) { throw Error(std::move(status)); }

absl::Status Catch(absl::FunctionRef<void()> body) try {
  body();
  return absl::OkStatus();
} catch (...) {
  return StatusOfCurrentException();
}

}  // namespace internal
}  // namespace unified
