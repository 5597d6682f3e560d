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

absl::Status WriteAll(const Descriptor& file, Pieces pieces) {
  for (const std::string_view piece : pieces) {
    UNIFIED_RETURN_IF_ERROR(file.WriteAll(piece));
  }
  return absl::OkStatus();
}

absl::Status Write(const std::string& path, Pieces pieces) {
  UNIFIED_RETURN_IF_ERROR(CheckPath(path));
  struct stat info;
  const bool exists = stat(path.c_str(), &info) == 0;
  if (exists && S_ISDIR(info.st_mode)) return InvalidArgument("it is a folder");
  if (exists && !S_ISREG(info.st_mode)) {
    const Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    return file.is_open() ? WriteAll(file, pieces) : SystemError(errno);
  }
  // Renaming would get round the protection of a read-only file.
  if (exists && access(path.c_str(), W_OK) != 0) return SystemError(errno);
  UNIFIED_ASSIGN_OR_RETURN(const std::string target, FollowLinks(path));
  UNIFIED_ASSIGN_OR_RETURN(TemporaryFile file,
                           TemporaryFile::Beside(target, pieces));
  return file.MoveTo(target);
}

}  // namespace

absl::Status CheckPath(const std::string& path) {
  if (path.find('\0') == std::string::npos) return absl::OkStatus();
  return InvalidArgument("a path cannot hold a null byte");
}

std::string FolderOf(const std::string& path) {
  return path.substr(0, path.rfind('/') + 1);
}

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

std::string TemporaryNameBeside(const std::string& path) {
  static std::atomic<int> counter = 0;
  return Cat(FolderOf(path), ".unified-", getpid(), "-", counter++);
}

void SyncFolder(const std::string& folder) {
  const Descriptor file(open(folder.empty() ? "." : folder.c_str(),
                             O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (file.is_open()) fsync(file.number());
}

absl::StatusOr<TemporaryFile> TemporaryFile::Beside(const std::string& target,
                                                    Pieces pieces) {
  UNIFIED_RETURN_IF_ERROR(CheckPath(target));
  std::string path;
  int number = -1;
  do {
    path = TemporaryNameBeside(target);
    number = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  } while (number < 0 && errno == EEXIST);
  if (number < 0) {
    return errno == ENOENT ? NotFound("its folder does not exist")
                           : SystemError(errno);
  }
  const Descriptor file(number);
  TemporaryFile temporary(path);
  // Some file systems have no permissions to keep.
  if (struct stat old; stat(target.c_str(), &old) == 0) {
    fchmod(number, old.st_mode & 0777);
  }
  UNIFIED_RETURN_IF_ERROR(WriteAll(file, pieces));
  if (fsync(number) != 0) return SystemError(errno);
  return temporary;
}

TemporaryFile::~TemporaryFile() {
  if (!path_.empty()) unlink(path_.c_str());
}

absl::Status TemporaryFile::MoveTo(const std::string& target) {
  if (rename(path_.c_str(), target.c_str()) != 0) return SystemError(errno);
  path_.clear();
  SyncFolder(FolderOf(target));
  return absl::OkStatus();
}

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
  return WritePieces(path, {bytes});
}

absl::Status WritePieces(const std::string& path, Pieces pieces) {
  return WhileWriting(path, Write(path, pieces));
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
