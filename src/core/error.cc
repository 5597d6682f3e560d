#include "unified_api/error.h"

#include <exception>
#include <new>
#include <utility>

#include "core/status.h"

namespace unified {

Error::Error(absl::Status status)
    : status_(status.ok()
                  ? absl::UnknownError("an Error was made from an OK status")
                  : std::move(status)),
      what_(status_.message()) {}

namespace internal {

void Throw(absl::Status status) { throw Error(std::move(status)); }

absl::Status Catch(absl::FunctionRef<void()> body) {
  try {
    body();
    return absl::OkStatus();
  } catch (const Error& error) {
    return error.status();
  } catch (const std::bad_alloc&) {
    return ResourceExhausted("out of memory");
  } catch (const std::exception& exception) {
    return absl::UnknownError(exception.what());
  } catch (...) {
    return absl::UnknownError(
        "an exception that is not a std::exception was thrown");
  }
}

}  // namespace internal
}  // namespace unified
