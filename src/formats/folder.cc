#include "formats/folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <system_error>
#include <utility>

#include "core/status.h"
#include "formats/file.h"
#include "formats/hidden_name.h"
#include "unified_api/error.h"

namespace unified {
namespace {

namespace fs = std::filesystem;

using Names = absl::Span<const std::string_view>;

bool Has(Names names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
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

// The bits of S_IFMT, without following a link; 0 if nothing has the name.
absl::StatusOr<mode_t> TypeAt(const std::string& path) {
  struct stat info;
  if (lstat(path.c_str(), &info) == 0) return info.st_mode & S_IFMT;
  if (errno == ENOENT) return 0;
  return SystemError(errno);
}

struct TreeEntry {
  std::string path;
  bool is_folder;
};

// `root` and all that can be found in it, each folder before its contents.
// Links are not followed.
std::vector<TreeEntry> TreeAt(const std::string& root) {
  std::vector<TreeEntry> tree = {{root, true}};
  for (size_t i = 0; i < tree.size(); ++i) {
    if (!tree[i].is_folder) continue;
    const std::string folder = tree[i].path;
    for (const std::string& name :
         ListFolder(folder).value_or(std::vector<std::string>())) {
      std::string path = Cat(folder, '/', name);
      const bool is_folder = TypeAt(path).value_or(0) == S_IFDIR;
      tree.push_back({std::move(path), is_folder});
    }
  }
  return tree;
}

absl::Status RenamePath(const std::string& from, const std::string& to) {
  return rename(from.c_str(), to.c_str()) == 0 ? absl::OkStatus()
                                               : SystemError(errno);
}

// A hidden folder beside the target, in which the new folder is made and to
// which the old one goes. The names in it say how far that has come.
class Scaffold {
 public:
  Scaffold(const std::string& path, const std::string& target, Names markers,
           Names other_parts)
      : path_(path),
        target_(target),
        markers_(markers),
        other_parts_(other_parts) {}

  absl::Status Build(absl::FunctionRef<absl::Status(const std::string&)> fill,
                     const struct stat* old) const {
    const std::string unfinished = Within(kUnfinished);
    if (mkdir(unfinished.c_str(), 0777) != 0) return SystemError(errno);
    if (old != nullptr) chmod(unfinished.c_str(), old->st_mode & 07777);
    UNIFIED_RETURN_IF_ERROR(fill(unfinished));
    for (const auto& [path, is_folder] : TreeAt(unfinished)) {
      if (is_folder) SyncFolder(path);
    }
    UNIFIED_RETURN_IF_ERROR(old != nullptr ? Exchange()
                                           : RenamePath(unfinished, target_));
    SyncFolder(FolderOf(target_));
    return absl::OkStatus();
  }

  // Removes it, whenever building has stopped. But first an old folder returns
  // if nothing has taken its place, or else hands on what others put there.
  absl::Status Clear() const {
    UNIFIED_ASSIGN_OR_RETURN(const auto names, ListFolder(path_));
    for (const std::string& name : names) {
      if (name == kUnfinished) continue;
      const std::string folder = Within(name);
      UNIFIED_ASSIGN_OR_RETURN(const std::string own_name, NameByInode(folder));
      if (name == own_name) continue;
      UNIFIED_ASSIGN_OR_RETURN(const mode_t type, TypeAt(target_));
      UNIFIED_RETURN_IF_ERROR(type == 0 && name == kSetAside
                                  ? RenamePath(folder, target_)
                                  : MoveTheRest(folder, target_));
    }
    RemoveFolder(path_);
    return absl::OkStatus();
  }

 private:
  static constexpr std::string_view kUnfinished = "unfinished";
  static constexpr std::string_view kSetAside = "old";

  // The new folder has this name before the exchange. So a folder that has
  // another's is the old one.
  static absl::StatusOr<std::string> NameByInode(const std::string& folder) {
    struct stat info;
    if (lstat(folder.c_str(), &info) != 0) return SystemError(errno);
    if (!S_ISDIR(info.st_mode)) return SystemError(ENOTDIR);
    return Cat(info.st_ino);
  }

  std::string Within(std::string_view name) const {
    return Cat(path_, '/', name);
  }

  absl::Status Exchange() const {
    const std::string unfinished = Within(kUnfinished);
    UNIFIED_ASSIGN_OR_RETURN(const std::string name, NameByInode(unfinished));
    const std::string fresh = Within(name);
    UNIFIED_RETURN_IF_ERROR(RenamePath(unfinished, fresh));
    SyncFolder(path_);
#ifdef RENAME_EXCHANGE
    if (renameat2(AT_FDCWD, fresh.c_str(), AT_FDCWD, target_.c_str(),
                  RENAME_EXCHANGE) == 0) {
      return absl::OkStatus();
    }
    if (errno != EINVAL && !MeansUnsupported(errno)) return SystemError(errno);
#endif
    UNIFIED_RETURN_IF_ERROR(RenamePath(target_, Within(kSetAside)));
    return RenamePath(fresh, target_);
  }

  // It goes only as deep as the folders that were written anew. `within` is the
  // path so far, with a slash at its end.
  absl::Status MoveTheRest(const std::string& old, const std::string& fresh,
                           const std::string& within = "") const {
    UNIFIED_ASSIGN_OR_RETURN(const auto names, ListFolder(old));
    for (const std::string& name : names) {
      const std::string source = Cat(old, "/", name);
      const std::string place = Cat(fresh, "/", name);
      const std::string relative = within + name;
      const auto is_part = [&](std::string_view start) {
        return relative.starts_with(start);
      };
      if (Has(markers_, relative) || std::ranges::any_of(other_parts_, is_part))
        continue;
      UNIFIED_ASSIGN_OR_RETURN(const mode_t old_type, TypeAt(source));
      UNIFIED_ASSIGN_OR_RETURN(const mode_t new_type, TypeAt(place));
      if (new_type == 0) {
        UNIFIED_RETURN_IF_ERROR(RenamePath(source, place));
      } else if (old_type == S_IFDIR && new_type == S_IFDIR) {
        UNIFIED_RETURN_IF_ERROR(MoveTheRest(source, place, relative + "/"));
      }
    }
    SyncFolder(fresh);
    return absl::OkStatus();
  }

  const std::string& path_;
  const std::string& target_;
  Names markers_;
  Names other_parts_;
};

absl::Status Replace(const std::string& path, Names markers,
                     absl::FunctionRef<absl::Status(const std::string&)> fill,
                     Names other_parts) {
  UNIFIED_ASSIGN_OR_RETURN(const std::string target, PlaceOf(path));
  constexpr auto kKind = HiddenName::Kind::kFolder;
  HiddenName::ForEachAbandoned(target, kKind, [&](const std::string& left) {
    Scaffold(left, target, markers, other_parts).Clear().IgnoreError();
  });
  struct stat old;
  const bool replaces = stat(target.c_str(), &old) == 0;
  UNIFIED_RETURN_IF_ERROR(replaces ? CheckReplaceable(target, markers)
                                   : MakeFolders(FolderOf(target)));
  UNIFIED_ASSIGN_OR_RETURN(const HiddenName name,
                           HiddenName::Beside(target, kKind));
  const Scaffold scaffold(name.path(), target, markers, other_parts);
  absl::Status built =
      Try([&] { OrThrow(scaffold.Build(fill, replaces ? &old : nullptr)); });
  const absl::Status cleared = scaffold.Clear();
  if (cleared.ok() || !replaces) return built;
  return built.ok() ? Annotate(cleared, Cat("it was replaced, but other files "
                                            "from it remain in ",
                                            Quoted(name.path())))
                    : Annotate(built, Cat("some files remain in ",
                                          Quoted(name.path())));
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
  // std::filesystem's iterators end the process if memory runs out.
  const auto close_folder = [](DIR* opened) { closedir(opened); };
  const std::unique_ptr<DIR, decltype(close_folder)> folder(
      opendir(path.empty() ? "." : path.c_str()));
  if (folder == nullptr) return WhileReading(path, SystemError(errno));
  std::vector<std::string> names;
  while (true) {
    errno = 0;
    const dirent* entry = readdir(folder.get());
    if (entry == nullptr) break;
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  if (errno != 0) return WhileReading(path, SystemError(errno));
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

void RemoveFolder(const std::string& path) noexcept {
  Try([&] {
    const std::vector<TreeEntry> tree = TreeAt(path);
    for (auto entry = tree.rbegin(); entry != tree.rend(); ++entry) {
      unlinkat(AT_FDCWD, entry->path.c_str(),
               entry->is_folder ? AT_REMOVEDIR : 0);
    }
  }).IgnoreError();
}

absl::Status WriteFolder(
    const std::string& path, Names markers,
    absl::FunctionRef<absl::Status(const std::string& folder)> fill,
    Names other_parts) {
  return WhileWriting(path, Replace(path, markers, fill, other_parts));
}

}  // namespace unified
