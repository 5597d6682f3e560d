// An entry is the file FOLDER/x/xxxxxxxxxxxxxxxx.kernel, named by the hash of
// its key. It holds a line with the checksum of the rest, a line with the key's
// size, the whole key, and the binary. The 16 subfolders are bounded one by
// one, so that a store reads only one of them.

#include "devices/gpu/kernel_cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"
#include "ops/text/hashes.h"

namespace unified::gpu {
namespace {

constexpr int64_t kNumSubfolders = 16;
constexpr size_t kHashDigits = 16;
constexpr char kSuffix[] = ".kernel";

std::string Hash(std::string_view bytes) {
  return absl::StrCat(absl::Hex(Fingerprint(bytes), absl::kZeroPad16));
}

std::string PathOf(const std::string& folder, std::string_view key) {
  const std::string hash = Hash(key);
  return absl::StrCat(folder, "/", hash.substr(0, 1), "/", hash, kSuffix);
}

std::string Heading(std::string_view key) {
  return absl::StrCat(key.size(), "\n").append(key);
}

// Also marks the file as used. Entries are code, so others' are not taken.
std::optional<std::string> ReadOwnFile(const std::string& path, int64_t limit) {
  const int file = open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (file < 0) return std::nullopt;
  std::optional<std::string> bytes;
  struct stat facts = {};
  if (fstat(file, &facts) == 0 && S_ISREG(facts.st_mode) &&
      facts.st_uid == geteuid() && facts.st_size <= limit) {
    bytes.emplace(facts.st_size, '\0');
    if (read(file, bytes->data(), bytes->size()) != facts.st_size) {
      bytes.reset();
    }
    futimens(file, nullptr);
  }
  close(file);
  return bytes;
}

// Readers see the old file or the new one, never a part.
bool Replace(const std::string& path, std::string_view bytes) {
  for (size_t end = path.find('/', 1); end != std::string::npos;
       end = path.find('/', end + 1)) {
    mkdir(path.substr(0, end).c_str(), S_IRWXU);
  }
  std::string draft = path + ".XXXXXX";
  const int file = mkostemp(draft.data(), O_CLOEXEC);
  if (file < 0) return false;
  const bool is_whole =
      write(file, bytes.data(), bytes.size()) == std::ssize(bytes);
  if (close(file) == 0 && is_whole &&
      std::rename(draft.c_str(), path.c_str()) == 0) {
    return true;
  }
  unlink(draft.c_str());
  return false;
}

// Removes only entries, and the drafts that killed processes have left.
void Shrink(const std::string& subfolder, int64_t limit) {
  DIR* const folder = opendir(subfolder.c_str());
  if (folder == nullptr) return;
  // Seconds, nanoseconds, size and name.
  std::vector<std::tuple<int64_t, int64_t, int64_t, std::string>> entries;
  int64_t total = 0;
  while (const dirent* item = readdir(folder)) {
    struct stat facts = {};
    if (std::string_view(item->d_name).find(kSuffix) == kHashDigits &&
        fstatat(dirfd(folder), item->d_name, &facts, AT_SYMLINK_NOFOLLOW) ==
            0) {
      entries.emplace_back(facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec,
                           facts.st_size, item->d_name);
      total += facts.st_size;
    }
  }
  std::sort(entries.begin(), entries.end());
  for (const auto& [seconds, nanoseconds, size, name] : entries) {
    if (total <= limit) break;
    unlinkat(dirfd(folder), name.c_str(), 0);
    total -= size;
  }
  closedir(folder);
}

std::string Variable(const char* name) {
  const char* const value = secure_getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

KernelCache KernelCache::FromEnvironment() {
  if (const std::string own = Variable("UNIFIED_KERNEL_CACHE"); !own.empty()) {
    return KernelCache(own == "off" ? "" : own);
  }
  std::string caches = Variable("XDG_CACHE_HOME");
  if (!caches.starts_with('/')) {
    const std::string home = Variable("HOME");
    if (home.empty()) return KernelCache("");
    caches = home + "/.cache";
  }
  return KernelCache(caches + "/unified_api/kernels");
}

std::optional<std::string> KernelCache::Find(std::string_view key) const {
  if (folder_.empty()) return std::nullopt;
  const std::optional<std::string> file =
      ReadOwnFile(PathOf(folder_, key), limit_ / kNumSubfolders);
  if (!file || file->size() <= kHashDigits) return std::nullopt;
  const std::string_view rest = std::string_view(*file).substr(kHashDigits + 1);
  const std::string heading = Heading(key);
  if (!file->starts_with(Hash(rest) + "\n") || !rest.starts_with(heading)) {
    return std::nullopt;
  }
  return std::string(rest.substr(heading.size()));
}

void KernelCache::Store(std::string_view key, std::string_view binary) const {
  if (folder_.empty()) return;
  const std::string rest = Heading(key).append(binary);
  const std::string file = absl::StrCat(Hash(rest), "\n", rest);
  const std::string path = PathOf(folder_, key);
  const int64_t share = limit_ / kNumSubfolders;
  if (std::ssize(file) <= share && Replace(path, file)) {
    Shrink(path.substr(0, path.rfind('/')), share);
  }
}

}  // namespace unified::gpu
