// Compiled kernels on disk, which any number of processes may share.

#ifndef UNIFIED_API_SRC_DEVICES_GPU_KERNEL_CACHE_H_
#define UNIFIED_API_SRC_DEVICES_GPU_KERNEL_CACHE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace unified::gpu {

// Thread-safe. Nothing fails: a folder that is damaged, full or not writable
// only makes for misses.
class KernelCache {
 public:
  static constexpr int64_t kDefaultLimit = int64_t{512} << 20;

  // Follows UNIFIED_KERNEL_CACHE, XDG_CACHE_HOME and HOME.
  static KernelCache FromEnvironment();

  // Without a folder it keeps nothing. Beyond `limit` bytes, the entries go
  // that were used least recently.
  explicit KernelCache(std::string folder, int64_t limit = kDefaultLimit)
      : folder_(std::move(folder)), limit_(limit) {}

  const std::string& folder() const { return folder_; }

  // A key is all that a binary depends on: device, compiler, options and text.
  std::optional<std::string> Find(std::string_view key) const;
  void Store(std::string_view key, std::string_view binary) const;

 private:
  std::string folder_;
  int64_t limit_;
};

}  // namespace unified::gpu

#endif  // UNIFIED_API_SRC_DEVICES_GPU_KERNEL_CACHE_H_
