#include "formats/pipes.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <string>
#include <thread>

#include "core/status.h"
#include "formats/file.h"

namespace unified {
namespace {

constexpr std::chrono::milliseconds kWaitForOtherEnd(1000);

absl::Status MakeBlocking(const Descriptor& file) {
  return fcntl(file.number(), F_SETFL, 0) == 0 ? absl::OkStatus()
                                               : SystemError(errno);
}

int OpenOnceRead(const std::string& path) {
  constexpr std::chrono::milliseconds kPause(5);
  for (auto left = kWaitForOtherEnd;; left -= kPause) {
    const int number = TEMP_FAILURE_RETRY(
        open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
    if (number >= 0 || errno != ENXIO || left < kPause) return number;
    std::this_thread::sleep_for(kPause);
  }
}

}  // namespace

absl::StatusOr<std::string> ReadPipe(const std::string& path) {
  const Descriptor file(path);
  if (!file.is_open()) return SystemError(errno);
  // A signal must not start the whole wait anew.
  constexpr std::chrono::milliseconds kPause(50);
  pollfd wanted = {.fd = file.number(), .events = POLLIN, .revents = 0};
  for (auto left = kWaitForOtherEnd; left >= kPause; left -= kPause) {
    if (poll(&wanted, 1, kPause.count()) > 0) break;
  }
  UNIFIED_RETURN_IF_ERROR(MakeBlocking(file));
  // Without a writer, a read gives nothing at once.
  UNIFIED_ASSIGN_OR_RETURN(std::string bytes, file.ReadAll());
  if (bytes.empty() && wanted.revents == 0) {
    return FailedPrecondition("it is a pipe that nothing writes to");
  }
  return bytes;
}

absl::Status WritePipe(const std::string& path, Pieces pieces) {
  const Descriptor file(OpenOnceRead(path));
  if (!file.is_open()) {
    return errno == ENXIO
               ? FailedPrecondition("it is no file, and nothing reads from it")
               : SystemError(errno);
  }
  UNIFIED_RETURN_IF_ERROR(MakeBlocking(file));
  return WriteAll(file.number(), pieces);
}

}  // namespace unified
