#include "core/system/machine.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"

namespace unified {
namespace {

// Empty if it cannot be read.
std::string ReadSystemFile(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return "";
  std::array<char, 4096> text;
  const ssize_t size = read(file, text.data(), text.size());
  close(file);
  return {text.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))};
}

// The least that `file` says in `group` and in the groups around it.
int64_t LeastInGroups(const std::string& mount, std::string group,
                      std::string_view file) {
  int64_t least = std::numeric_limits<int64_t>::max();
  if (group == "/") group.clear();
  for (;;) {
    const std::string path = mount + group + "/" + std::string(file);
    int64_t bytes = 0;
    if (absl::SimpleAtoi(ReadSystemFile(path), &bytes) && bytes > 0) {
      least = std::min(least, bytes);
    }
    const size_t slash = group.rfind('/');
    if (slash == std::string::npos) return least;
    group.resize(slash);
  }
}

// The end of a stack that is kept for the work below the last level.
struct StackReserve {
  uintptr_t start = 0;
  uintptr_t size = 0;
};

StackReserve FindStackReserve() {
  constexpr size_t kMostReserved = size_t{512} << 10;
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* start = nullptr;
  size_t size = 0;
  const int error = pthread_attr_getstack(&attributes, &start, &size);
  pthread_attr_destroy(&attributes);
  if (error != 0) return {};
  return {reinterpret_cast<uintptr_t>(start),
          std::min(size / 2, kMostReserved)};
}

}  // namespace

int64_t MachineMemoryBytes(const std::string& root) {
  int64_t bytes = int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  if (bytes <= 0) bytes = std::numeric_limits<int64_t>::max();
  const std::string groups = ReadSystemFile(root + "/proc/self/cgroup");
  for (const auto line : absl::StrSplit(groups, '\n')) {
    const std::vector<std::string> fields =
        absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    if (fields[1].empty()) {
      bytes = std::min(bytes, LeastInGroups(root + "/sys/fs/cgroup", fields[2],
                                            "memory.max"));
    } else if (fields[1] == "memory") {
      bytes =
          std::min(bytes, LeastInGroups(root + "/sys/fs/cgroup/memory",
                                        fields[2], "memory.limit_in_bytes"));
    }
  }
  return bytes;
}

bool HasStackRoom() {
  thread_local const StackReserve reserve = FindStackReserve();
  const auto here = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  return here - reserve.start >= reserve.size;
}

}  // namespace unified
