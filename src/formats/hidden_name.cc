#include "formats/hidden_name.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <string>
#include <utility>

#include "core/status.h"
#include "formats/file.h"

namespace unified {
namespace {

constexpr int kOnlyToLock =
    O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY;

std::string HiddenPath(const std::string& target, int number) {
  // A name has at most 255 bytes.
  constexpr size_t kMostKept = 200;
  const std::string folder = FolderOf(target);
  std::string name = target.substr(folder.size(), kMostKept);
  // Some file systems refuse half a character.
  while (name.size() < target.size() - folder.size() && !name.empty() &&
         static_cast<unsigned char>(name.back()) >= 0x80) {
    name.pop_back();
  }
  return Cat(folder, '.', name, ".unified-", number);
}

// Gives a descriptor, or -1 and an `errno`, which is EEXIST if the name is not
// to be had.
int CreateAndOpen(const char* path, HiddenName::Kind kind) {
  if (kind == HiddenName::Kind::kFile) {
    return TEMP_FAILURE_RETRY(
        open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  }
  if (TEMP_FAILURE_RETRY(mkdir(path, 0777)) != 0) return -1;
  const int descriptor = TEMP_FAILURE_RETRY(open(path, kOnlyToLock));
  if (descriptor >= 0) return descriptor;
  // Until it is locked, another process may take it for abandoned.
  const int error = errno == ENOENT ? EEXIST : errno;
  if (error != EEXIST) rmdir(path);
  errno = error;
  return -1;
}

bool TryToLock(int descriptor) {
  return TEMP_FAILURE_RETRY(flock(descriptor, LOCK_EX | LOCK_NB)) == 0;
}

}  // namespace

absl::StatusOr<HiddenName> HiddenName::Beside(const std::string& target,
                                              Kind kind) {
  for (int number = 0;; ++number) {
    std::string path = HiddenPath(target, number);
    const int descriptor = CreateAndOpen(path.c_str(), kind);
    if (descriptor < 0) {
      if (errno == EEXIST) continue;
      return errno == ENOENT ? NotFound("its folder does not exist")
                             : SystemError(errno);
    }
    HiddenName name(std::move(path), descriptor);
    const bool is_being_cleared =
        !TryToLock(descriptor) && errno == EWOULDBLOCK;
    if (!is_being_cleared && !name.IsGone()) return name;
  }
}

void HiddenName::ForEachAbandoned(
    const std::string& target, Kind kind,
    absl::FunctionRef<void(const std::string& path)> clear) {
  // Saves that ran side by side leave gaps.
  constexpr int kAlwaysTried = 8;
  const mode_t type = kind == Kind::kFile ? S_IFREG : S_IFDIR;
  for (int number = 0;; ++number) {
    std::string path = HiddenPath(target, number);
    struct stat info;
    if (lstat(path.c_str(), &info) != 0) {
      if (number + 1 >= kAlwaysTried) return;
      continue;
    }
    if ((info.st_mode & S_IFMT) != type || info.st_uid != geteuid()) continue;
    const int descriptor = TEMP_FAILURE_RETRY(open(path.c_str(), kOnlyToLock));
    const HiddenName name(std::move(path), descriptor);
    if (descriptor >= 0 && TryToLock(descriptor) && !name.IsGone()) {
      clear(name.path());
    }
  }
}

HiddenName::~HiddenName() {
  if (descriptor_ >= 0) close(descriptor_);
}

bool HiddenName::IsGone() const {
  if (descriptor_ < 0) return true;
  struct stat named;
  if (lstat(path_.c_str(), &named) != 0) return errno == ENOENT;
  struct stat own;
  return fstat(descriptor_, &own) == 0 && own.st_ino != named.st_ino;
}

}  // namespace unified
