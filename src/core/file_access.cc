#include "core/file_access.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_split.h"
#include "core/op_record.h"
#include "core/status.h"
#include "unified_api/file_access.h"

namespace unified {
namespace {

using Mode = FileAccessGrant::Mode;

thread_local const std::string* loading_from = nullptr;
[[gnu::tls_model("initial-exec")]] thread_local FedPaths* outermost_fed =
    nullptr;

// The absolute path without links and dots that `path` leads to, or would once
// its missing folders are made; the root is "/". Gives "" if there is no
// telling, which is inside nothing.
std::string Resolve(std::string path) {
  if (path.size() >= PATH_MAX || path.find('\0') != std::string::npos) {
    return "";
  }
  std::string missing;
  std::array<char, PATH_MAX> real;
  while (realpath(path.empty() ? "." : path.c_str(), real.data()) == nullptr) {
    while (path.ends_with('/')) path.pop_back();
    struct stat info;
    const bool is_dangling_link = lstat(path.c_str(), &info) == 0;
    const size_t start = path.rfind('/') + 1;
    const std::string name = path.substr(start);
    if (is_dangling_link || name.empty() || name == "..") return "";
    if (name != ".") missing.insert(0, "/" + name);
    path.resize(start);
  }
  const std::string found = real.data();
  return found == "/" && !missing.empty() ? missing : found + missing;
}

// The same for the start of some files' names, which is no link even if a link
// has that name.
std::string ResolvePrefix(const std::string& prefix) {
  const size_t start = prefix.rfind('/') + 1;
  const std::string folder = Resolve(prefix.substr(0, start));
  if (folder.empty() || prefix.find('\0') != std::string::npos) return "";
  return (folder == "/" ? "/" : folder + "/") + prefix.substr(start);
}

// Both are resolved.
bool IsWithin(std::string_view path, std::string_view root) {
  return !root.empty() && path.starts_with(root) &&
         (path.size() == root.size() || root == "/" ||
          path[root.size()] == '/');
}

// What savers put after the prefix that they are given: a shard's number, a
// pattern for all shards, or "_temp" and more for a folder to work in.
bool IsSaversSuffix(std::string_view suffix) {
  return suffix.empty() || suffix.starts_with("_temp") ||
         (suffix.find("-of-") != std::string_view::npos &&
          suffix.find_first_not_of("0123456789?-of") == std::string_view::npos);
}

bool IsUnder(std::string_view prefix, const std::string& fed) {
  if (fed.empty()) return false;
  const std::string start = ResolvePrefix(fed);
  return (!start.empty() && prefix.starts_with(start) &&
          IsSaversSuffix(prefix.substr(start.size()))) ||
         IsWithin(prefix, Resolve(fed));
}

struct Grant {
  std::string root;
  Mode mode;
};

struct Grants {
  static Grants& Global() {
    static auto* const grants = new Grants;
    return *grants;
  }

  std::mutex mutex;
  std::vector<std::weak_ptr<const Grant>> all;
};

bool IsListedIn(const char* variable, std::string_view path) {
  const char* list = std::getenv(variable);
  if (list == nullptr) return false;
  const std::vector<std::string> roots =
      absl::StrSplit(list, ':', absl::SkipEmpty());
  return std::ranges::any_of(roots, [&](const std::string& root) {
    return IsWithin(path, Resolve(root));
  });
}

bool IsGranted(std::string_view path, Mode mode) {
  if (IsListedIn("UNIFIED_ALLOW_WRITE", path) ||
      (mode == Mode::kRead && IsListedIn("UNIFIED_ALLOW_READ", path))) {
    return true;
  }
  Grants& grants = Grants::Global();
  const std::lock_guard lock(grants.mutex);
  return std::ranges::any_of(grants.all, [&](const auto& entry) {
    const std::shared_ptr<const Grant> grant = entry.lock();
    return grant && grant->mode >= mode && IsWithin(path, grant->root);
  });
}

// The values that FedPaths::Exclude was given, for as long as they have users.
class ExcludedValues {
 public:
  static ExcludedValues& Global() {
    static auto* const values = new ExcludedValues;
    return *values;
  }

  void Add(const Array& value) {
    const std::lock_guard lock(mutex_);
    if (buffers_.size() == buffers_.capacity()) {
      std::erase_if(buffers_, [](const auto& old) { return old->is_unique(); });
      buffers_.reserve(2 * buffers_.size());
    }
    buffers_.push_back(value.buffer());
  }

  bool Has(const Array& value) {
    const std::lock_guard lock(mutex_);
    return std::ranges::find(buffers_, value.buffer()) != buffers_.end();
  }

 private:
  std::mutex mutex_;
  std::vector<Ref<Buffer>> buffers_;
};

bool IsExcluded(const Handle& argument) {
  return argument->dtype() == kString && EagerTensor::classof(argument.get()) &&
         ExcludedValues::Global().Has(
             static_cast<const EagerTensor&>(*argument).array());
}

absl::Status Refusal(Mode mode, std::string_view path, std::string_view why) {
  const bool reads = mode == Mode::kRead;
  return absl::PermissionDeniedError(
      Cat("a loaded graph may not ", reads ? "read " : "write ", Quoted(path),
          why, "; if you trust it, allow that with a FileAccessGrant, ",
          reads ? "UNIFIED_ALLOW_READ" : "UNIFIED_ALLOW_WRITE",
          " or the tool's ", reads ? "--allow-read" : "--allow-write"));
}

}  // namespace

FileAccessGrant::FileAccessGrant(const std::string& path, Mode mode) {
  auto grant = std::make_shared<const Grant>(
      Grant{path.empty() ? "" : Resolve(path), mode});
  Grants& grants = Grants::Global();
  const std::lock_guard lock(grants.mutex);
  std::erase_if(grants.all, [](const auto& entry) { return entry.expired(); });
  grants.all.push_back(grant);
  entry_ = std::move(grant);
}

FileAccess::FileAccess(const AttrMap& attrs)
    : folder_(attrs.FindAs<std::string>(kLoadedFromAttr)) {}

absl::Status FileAccess::CheckRead(const std::string& path) const {
  if (!is_loaded()) return absl::OkStatus();
  const std::string real = Resolve(path);
  if (IsWithin(real, *folder_) || IsGranted(real, Mode::kRead)) {
    return absl::OkStatus();
  }
  return Refusal(Mode::kRead, path,
                 folder_->empty() ? ""
                                  : Cat(", which leads out of its folder ",
                                        Quoted(*folder_)));
}

absl::Status FileAccess::CheckWrite(const std::string& path) const {
  if (!is_loaded() || IsGranted(Resolve(path), Mode::kReadWrite)) {
    return absl::OkStatus();
  }
  return Refusal(Mode::kReadWrite, path, "");
}

absl::Status FileAccess::CheckReadCheckpoint(const std::string& prefix,
                                             const std::string& path) const {
  if (!is_loaded()) return absl::OkStatus();
  const std::string real = ResolvePrefix(prefix);
  if (FedPaths::Cover(real) || CheckRead(path).ok()) return absl::OkStatus();
  return Refusal(Mode::kRead, path,
                 ", which is neither in its folder nor at a path that the "
                 "caller feeds");
}

absl::Status FileAccess::CheckWriteCheckpoint(const std::string& prefix) const {
  if (!is_loaded()) return absl::OkStatus();
  const std::string real = ResolvePrefix(prefix);
  // A grant of the folder `prefix` does not cover the files beside that.
  if (FedPaths::Cover(real) || IsGranted(real + ".index", Mode::kReadWrite)) {
    return absl::OkStatus();
  }
  return Refusal(Mode::kReadWrite, prefix,
                 ", which is not under a path that the caller feeds");
}

void EraseFileNotes(AttrMap& attrs) {
  attrs.Erase(kLoadedFromAttr);
  attrs.Erase(kFeedsPathsAttr);
}

void NoteLoaded(std::string_view op, AttrMap& attrs) {
  EraseFileNotes(attrs);
  const OpRecord* record = OpRegistry::Global().Find(op);
  if (record == nullptr || record->kernel.target<FileKernel>() == nullptr) {
    return;
  }
  attrs.Set(kLoadedFromAttr,
            loading_from == nullptr ? std::string() : *loading_from);
}

LoadingFrom::LoadingFrom(const std::string& folder)
    : folder_(Resolve(folder)), outer_(std::exchange(loading_from, &folder_)) {}

LoadingFrom::~LoadingFrom() { loading_from = outer_; }

FedPaths::FedPaths(absl::Span<const Handle> arguments) : arguments_(arguments) {
  if (outermost_fed == nullptr) outermost_fed = this;
}

FedPaths::~FedPaths() {
  if (outermost_fed == this) outermost_fed = nullptr;
}

void FedPaths::Add(absl::Span<const Array> arrays) {
  if (outermost_fed == nullptr) return;
  for (const Array& array : arrays) {
    const absl::Span<const std::string> paths = array.values<std::string>();
    outermost_fed->added_.insert(paths.begin(), paths.end());
  }
}

bool FedPaths::Include(const Handle& argument) {
  return outermost_fed != nullptr && !IsExcluded(argument) &&
         std::ranges::count(outermost_fed->arguments_, argument) > 0;
}

void FedPaths::Exclude(const Array& value) {
  if (value.dtype() == kString) ExcludedValues::Global().Add(value);
}

bool FedPaths::Cover(std::string_view prefix) {
  if (outermost_fed == nullptr) return false;
  const auto covers = [&](const std::string& fed) {
    return IsUnder(prefix, fed);
  };
  for (const Handle& argument : outermost_fed->arguments_) {
    if (!EagerTensor::classof(argument.get()) || IsExcluded(argument)) continue;
    const Array& array = static_cast<const EagerTensor&>(*argument).array();
    if (std::ranges::any_of(array.values<std::string>(), covers)) return true;
  }
  return std::ranges::any_of(outermost_fed->added_, covers);
}

}  // namespace unified
