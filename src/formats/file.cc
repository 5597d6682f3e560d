#include "formats/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <exception>
#include <system_error>

#include "absl/strings/ascii.h"
#include "core/status.h"

namespace unified {
namespace {

// As many as Linux follows.
constexpr int kMaxLinks = 40;

absl::StatusCode CodeOf(int error) {
  switch (error) {
    case ENOENT:
    case ENOTDIR:
      return absl::StatusCode::kNotFound;
    case EACCES:
    case EPERM:
    case EROFS:
      return absl::StatusCode::kPermissionDenied;
    case EDQUOT:
    case EFBIG:
    case EMFILE:
    case ENFILE:
    case ENOMEM:
    case ENOSPC:
      return absl::StatusCode::kResourceExhausted;
    default:
      return absl::StatusCode::kFailedPrecondition;
  }
}

absl::Status CheckPath(const std::string& path) {
  if (path.find('\0') == std::string::npos) return absl::OkStatus();
  return InvalidArgument("a path cannot hold a null byte");
}

// With its closing slash; "" for a bare name.
std::string FolderOf(const std::string& path) {
  return path.substr(0, path.rfind('/') + 1);
}

// What `path` leads to, which need not exist.
absl::StatusOr<std::string> FollowLinks(std::string path) {
  for (int i = 0; i < kMaxLinks; ++i) {
    std::string target(PATH_MAX, '\0');
    const ssize_t size = readlink(path.c_str(), target.data(), target.size());
    if (size <= 0) return path;
    target.resize(size);
    path = target.front() == '/' ? target : FolderOf(path) + target;
  }
  return SystemError(ELOOP);
}

absl::StatusOr<std::string> Read(const std::string& path) {
  UNIFIED_RETURN_IF_ERROR(CheckPath(path));
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat info;
  if (!file.is_open() || fstat(file.number(), &info) != 0) {
    return SystemError(errno);
  }
  if (S_ISDIR(info.st_mode)) return InvalidArgument("it is a folder");
  if (!S_ISREG(info.st_mode) && !S_ISFIFO(info.st_mode)) {
    return InvalidArgument("it is a device");
  }
  return file.ReadAll();
}

// Writes a new file beside `target`, and renames it. `old` describes the file
// that it replaces, if there is one.
absl::Status Replace(const std::string& target, std::string_view bytes,
                     const struct stat* old) {
  static std::atomic<int> counter = 0;
  std::string temporary;
  int number = -1;
  do {
    temporary = Cat(FolderOf(target), ".unified-", getpid(), "-", counter++);
    number =
        open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  } while (number < 0 && errno == EEXIST);
  if (number < 0) {
    return errno == ENOENT ? NotFound("its folder does not exist")
                           : SystemError(errno);
  }
  const Descriptor file(number);
  // Some file systems have no permissions to keep.
  if (old != nullptr) fchmod(number, old->st_mode & 0777);

  absl::Status status = file.WriteAll(bytes);
  if (status.ok() &&
      (fsync(number) != 0 || rename(temporary.c_str(), target.c_str()) != 0)) {
    status = SystemError(errno);
  }
  if (!status.ok()) unlink(temporary.c_str());
  return status;
}

absl::Status Write(const std::string& path, std::string_view bytes) {
  UNIFIED_RETURN_IF_ERROR(CheckPath(path));
  struct stat info;
  const bool exists = stat(path.c_str(), &info) == 0;
  if (exists && S_ISDIR(info.st_mode)) return InvalidArgument("it is a folder");
  if (exists && !S_ISREG(info.st_mode)) {
    const Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    return file.is_open() ? file.WriteAll(bytes) : SystemError(errno);
  }
  // Renaming would get round the protection of a read-only file.
  if (exists && access(path.c_str(), W_OK) != 0) return SystemError(errno);
  UNIFIED_ASSIGN_OR_RETURN(const std::string target, FollowLinks(path));
  return Replace(target, bytes, exists ? &info : nullptr);
}

}  // namespace

absl::Status SystemError(int error) {
  std::string message = std::generic_category().message(error);
  message[0] = absl::ascii_tolower(message[0]);
  return absl::Status(CodeOf(error), message);
}

absl::Status TooLargeForMemory() {
  return ResourceExhausted("it does not fit in memory");
}

Descriptor::~Descriptor() {
  if (is_open()) close(number_);
}

absl::StatusOr<std::string> Descriptor::ReadAll() const {
  struct stat info;
  if (fstat(number_, &info) != 0) return SystemError(errno);
  std::string bytes;
  size_t filled = 0;
  while (true) {
    try {
      // The spare room lets the read that finds the end do so without growing.
      if (filled == bytes.size()) {
        bytes.resize(filled == 0 ? size_t{4096} + info.st_size : 2 * filled);
      }
    } catch (const std::exception&) {
      return TooLargeForMemory();
    }
    const ssize_t size =
        read(number_, bytes.data() + filled, bytes.size() - filled);
    if (size == 0) break;
    if (size > 0) {
      filled += size;
    } else if (errno != EINTR) {
      return SystemError(errno);
    }
  }
  bytes.resize(filled);
  return bytes;
}

absl::Status Descriptor::WriteAll(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t size = write(number_, bytes.data(), bytes.size());
    if (size >= 0) {
      bytes.remove_prefix(size);
    } else if (errno != EINTR) {
      return SystemError(errno);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> ReadFile(const std::string& path) {
  return WhileReading(path, Read(path));
}

absl::Status WriteFile(const std::string& path, std::string_view bytes) {
  return WhileWriting(path, Write(path, bytes));
}

absl::Status WhileReading(std::string_view path, const absl::Status& status) {
  return Annotate(status, Cat("cannot read ", Quoted(path)));
}

absl::Status WhileWriting(std::string_view path, const absl::Status& status) {
  return Annotate(status, Cat("cannot write ", Quoted(path)));
}

std::string EndingOf(std::string_view path) {
  const size_t at = path.find_last_of("./");
  if (at == std::string_view::npos || path[at] == '/') return "";
  return absl::AsciiStrToLower(std::string(path.substr(at)));
}

}  // namespace unified
