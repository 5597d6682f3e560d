#include "formats/folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>
#include <utility>

#include "core/status.h"
#include "formats/file.h"

namespace unified {
namespace {

namespace fs = std::filesystem;

using Names = absl::Span<const std::string_view>;

bool Has(Names names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

// Removes a folder and all in it when it ends, also by an exception.
class Scaffold {
 public:
  explicit Scaffold(std::string path) : path_(std::move(path)) {}
  Scaffold(const Scaffold&) = delete;
  Scaffold& operator=(const Scaffold&) = delete;
  ~Scaffold() {
    std::error_code ignored;
    if (!path_.empty()) fs::remove_all(path_, ignored);
  }

  void Keep() { path_.clear(); }

 private:
  std::string path_;
};

absl::StatusOr<std::string> NewFolderBeside(const std::string& path) {
  while (true) {
    std::string folder = TemporaryNameBeside(path);
    if (mkdir(folder.c_str(), 0777) == 0) return folder;
    if (errno != EEXIST) return SystemError(errno);
  }
}

// The name that the folder has, or is to have, in its parent.
absl::StatusOr<std::string> PlaceOf(std::string path) {
  UNIFIED_RETURN_IF_ERROR(CheckPath(path));
  if (path.empty()) return InvalidArgument("the path is empty");
  std::error_code error;
  const fs::path real = fs::canonical(path, error);
  if (!error) return real.string();
  while (path.size() > 1 && path.ends_with('/')) path.pop_back();
  return FollowLinks(std::move(path));
}

absl::Status CheckReplaceable(const std::string& path, Names markers) {
  if (!IsFolder(path)) return FailedPrecondition("it is a file, not a folder");
  if (access(path.c_str(), W_OK) != 0) return SystemError(errno);
  UNIFIED_ASSIGN_OR_RETURN(const auto names, ListFolder(path));
  if (names.empty() || std::ranges::any_of(names, [&](const auto& name) {
        return Has(markers, name);
      })) {
    return absl::OkStatus();
  }
  return FailedPrecondition("it holds other files, such as ",
                            Quoted(names.front()), ", and no ",
                            Join(markers, " or "), ", so it is not replaced");
}

void SyncFolders(const std::string& root) {
  std::error_code error;
  for (fs::recursive_directory_iterator entry(root, error), end;
       !error && entry != end; entry.increment(error)) {
    if (entry->is_directory(error)) SyncFolder(entry->path());
  }
  SyncFolder(root);
}

// Puts `fresh` at `target`, and says where the folder that was there is now.
absl::StatusOr<std::string> Exchange(const std::string& fresh,
                                     const std::string& target) {
#ifdef RENAME_EXCHANGE
  if (renameat2(AT_FDCWD, fresh.c_str(), AT_FDCWD, target.c_str(),
                RENAME_EXCHANGE) == 0) {
    return fresh;
  }
#endif
  UNIFIED_ASSIGN_OR_RETURN(std::string aside, NewFolderBeside(target));
  if (rename(target.c_str(), aside.c_str()) != 0) {
    absl::Status failure = SystemError(errno);
    rmdir(aside.c_str());
    return failure;
  }
  if (rename(fresh.c_str(), target.c_str()) == 0) return aside;
  absl::Status failure = SystemError(errno);
  if (rename(aside.c_str(), target.c_str()) == 0) return failure;
  return Annotate(failure, Cat("the old folder is now ", Quoted(aside)));
}

bool IsFolderItself(const std::string& path) {
  struct stat info;
  return lstat(path.c_str(), &info) == 0 && S_ISDIR(info.st_mode);
}

// It goes only as deep as the folders that were written anew. `within` is the
// path so far, with a slash at its end.
absl::Status MoveTheRest(const std::string& old, const std::string& target,
                         Names markers, Names other_parts,
                         const std::string& within = "") {
  UNIFIED_ASSIGN_OR_RETURN(const auto names, ListFolder(old));
  for (const std::string& name : names) {
    const std::string source = Cat(old, "/", name);
    const std::string place = Cat(target, "/", name);
    const std::string relative = within + name;
    const auto is_part = [&](std::string_view start) {
      return relative.starts_with(start);
    };
    if (Has(markers, relative) || std::ranges::any_of(other_parts, is_part))
      continue;
    if (IsFolderItself(source) && IsFolderItself(place)) {
      UNIFIED_RETURN_IF_ERROR(
          MoveTheRest(source, place, markers, other_parts, relative + "/"));
    } else if (!Exists(place) && rename(source.c_str(), place.c_str()) != 0) {
      return SystemError(errno);
    }
  }
  SyncFolder(target);
  return absl::OkStatus();
}

absl::Status Write(const std::string& path, Names markers,
                   absl::FunctionRef<absl::Status(const std::string&)> fill,
                   Names other_parts) {
  UNIFIED_ASSIGN_OR_RETURN(const std::string target, PlaceOf(path));
  struct stat old_info;
  const bool replaces = stat(target.c_str(), &old_info) == 0;
  UNIFIED_RETURN_IF_ERROR(replaces ? CheckReplaceable(target, markers)
                                   : MakeFolders(FolderOf(target)));
  UNIFIED_ASSIGN_OR_RETURN(const std::string fresh, NewFolderBeside(target));
  Scaffold unfinished(fresh);
  if (replaces) chmod(fresh.c_str(), old_info.st_mode & 07777);
  UNIFIED_RETURN_IF_ERROR(fill(fresh));
  SyncFolders(fresh);
  if (!replaces) {
    if (rename(fresh.c_str(), target.c_str()) != 0) return SystemError(errno);
    SyncFolder(FolderOf(target));
    return absl::OkStatus();
  }
  UNIFIED_ASSIGN_OR_RETURN(const std::string old, Exchange(fresh, target));
  unfinished.Keep();
  SyncFolder(FolderOf(target));
  UNIFIED_RETURN_IF_ERROR(Annotate(
      MoveTheRest(old, target, markers, other_parts),
      Cat("it was replaced, but other files from it remain in ", Quoted(old))));
  const Scaffold spent(old);
  return absl::OkStatus();
}

}  // namespace

bool Exists(const std::string& path) {
  struct stat info;
  return CheckPath(path).ok() && stat(path.c_str(), &info) == 0;
}

bool IsFolder(const std::string& path) {
  struct stat info;
  return CheckPath(path).ok() && stat(path.c_str(), &info) == 0 &&
         S_ISDIR(info.st_mode);
}

absl::StatusOr<std::vector<std::string>> ListFolder(const std::string& path) {
  UNIFIED_RETURN_IF_ERROR(WhileReading(path, CheckPath(path)));
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(path.empty() ? "." : path, error), end;
       !error && entry != end; entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  if (error) return WhileReading(path, SystemError(error.value()));
  std::ranges::sort(names);
  return names;
}

absl::Status MakeFolders(const std::string& path) {
  if (path.empty() || IsFolder(path)) return absl::OkStatus();
  absl::Status status = CheckPath(path);
  std::error_code error;
  if (status.ok()) fs::create_directories(path, error);
  if (error) status = SystemError(error.value());
  return Annotate(status, Cat("cannot make the folder ", Quoted(path)));
}

absl::Status WriteFolder(
    const std::string& path, Names markers,
    absl::FunctionRef<absl::Status(const std::string& folder)> fill,
    Names other_parts) {
  return WhileWriting(path, Write(path, markers, fill, other_parts));
}

}  // namespace unified
