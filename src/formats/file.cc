#include "formats/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <exception>
#include <system_error>
#include <utility>

#include "absl/strings/ascii.h"
#include "core/memory/memory_charge.h"
#include "core/status.h"
#include "core/system/classic_locale.h"
#include "core/system/quiet_writes.h"
#include "formats/pipes.h"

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

absl::StatusOr<std::string> ReadWhole(const std::string& path,
                                      bool takes_pipes) {
  UNIFIED_RETURN_IF_ERROR(CheckPath(path));
  // Merely opening a device may set it going.
  struct stat info;
  if (stat(path.c_str(), &info) != 0) return SystemError(errno);
  if (S_ISDIR(info.st_mode)) return InvalidArgument("it is a folder");
  if (S_ISFIFO(info.st_mode)) {
    return takes_pipes ? ReadPipe(path) : InvalidArgument("it is a pipe");
  }
  if (!S_ISREG(info.st_mode)) return InvalidArgument("it is a device");
  const Descriptor file(path);
  if (!file.is_open()) return SystemError(errno);
  return file.ReadAll();
}

absl::Status Write(const std::string& path, Pieces pieces) {
  UNIFIED_RETURN_IF_ERROR(CheckPath(path));
  struct stat info;
  const bool exists = stat(path.c_str(), &info) == 0;
  if (!exists && errno != ENOENT) return SystemError(errno);
  if (exists && S_ISDIR(info.st_mode)) return InvalidArgument("it is a folder");
  if (exists && !S_ISREG(info.st_mode)) return WritePipe(path, pieces);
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

void SyncFolder(const std::string& folder) {
  const Descriptor file(folder.empty() ? "." : folder);
  if (file.is_open()) TEMP_FAILURE_RETRY(fsync(file.number()));
}

absl::StatusOr<TemporaryFile> TemporaryFile::Beside(const std::string& target,
                                                    Pieces pieces) {
  UNIFIED_RETURN_IF_ERROR(CheckPath(target));
  constexpr auto kKind = HiddenName::Kind::kFile;
  HiddenName::ForEachAbandoned(
      target, kKind, [](const std::string& path) { unlink(path.c_str()); });
  UNIFIED_ASSIGN_OR_RETURN(HiddenName name, HiddenName::Beside(target, kKind));
  const int number = name.descriptor();
  TemporaryFile temporary(std::move(name));
  // Some file systems have no permissions to keep.
  if (struct stat old; stat(target.c_str(), &old) == 0) {
    fchmod(number, old.st_mode & 0777);
  }
  UNIFIED_RETURN_IF_ERROR(WriteAll(number, pieces));
  // This reports whatever closing could.
  if (TEMP_FAILURE_RETRY(fsync(number)) != 0) return SystemError(errno);
  return temporary;
}

TemporaryFile::~TemporaryFile() {
  if (!name_.IsGone()) unlink(path().c_str());
}

absl::Status TemporaryFile::MoveTo(const std::string& target) {
  if (name_.IsGone()) {
    return absl::AbortedError("another process has removed the new file");
  }
  if (rename(path().c_str(), target.c_str()) != 0) return SystemError(errno);
  const HiddenName given_up = std::move(name_);
  SyncFolder(FolderOf(target));
  return absl::OkStatus();
}

absl::Status WriteAll(int descriptor, Pieces pieces) {
  const QuietWrites quietly;
  for (std::string_view bytes : pieces) {
    while (!bytes.empty()) {
      const ssize_t size =
          TEMP_FAILURE_RETRY(write(descriptor, bytes.data(), bytes.size()));
      if (size <= 0) return SystemError(size == 0 ? ENOSPC : errno);
      bytes.remove_prefix(size);
    }
  }
  return absl::OkStatus();
}

absl::Status SystemError(int error) {
  // Else the message would be translated.
  const ClassicLocale classic;
  std::string message = std::generic_category().message(error);
  message[0] = absl::ascii_tolower(message[0]);
  return absl::Status(CodeOf(error), message);
}

bool MeansUnsupported(int error) {
  return error == EPERM || error == ENOSYS || error == EOPNOTSUPP;
}

absl::Status TooLargeForMemory() {
  return ResourceExhausted("it does not fit in memory");
}

Descriptor::Descriptor(const std::string& path)
    : number_(TEMP_FAILURE_RETRY(
          open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY))) {}

Descriptor::~Descriptor() {
  if (is_open()) close(number_);
}

absl::StatusOr<std::string> Descriptor::ReadAll() const {
  struct stat info;
  if (fstat(number_, &info) != 0) return SystemError(errno);
  std::string bytes;
  // A pipe may never end, and a file with holes takes no room on the disk.
  MemoryCharge charge;
  size_t filled = 0;
  while (true) {
    if (filled == bytes.size()) {
      // The spare room lets the read that finds the end do so without growing.
      const size_t more = filled == 0 ? size_t{4096} + info.st_size : filled;
      UNIFIED_RETURN_IF_ERROR(charge.Add(more, 1, "the file's bytes"));
      try {
        bytes.resize(filled + more);
      } catch (const std::exception&) {
        return TooLargeForMemory();
      }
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

absl::StatusOr<std::string> ReadFile(const std::string& path) {
  return WhileReading(path, ReadWhole(path, /*takes_pipes=*/true));
}

absl::StatusOr<std::string> ReadRegularFile(const std::string& path) {
  return WhileReading(path, ReadWhole(path, /*takes_pipes=*/false));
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
