#include "devices/cpu/core_count.h"

#include <sched.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <limits>
#include <locale>
#include <optional>
#include <string>
#include <thread>

namespace unified {
namespace {

int AllowedCores() {
#if defined(__linux__)
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0) {
    return CPU_COUNT(&allowed);
  }
#endif
  return static_cast<int>(std::thread::hardware_concurrency());
}

// In the caller's locale, a space may separate thousands rather than numbers.
std::ifstream NumbersIn(const std::string& path) {
  std::ifstream file(path);
  file.imbue(std::locale::classic());
  return file;
}

// An absent limit reads "max" in version 2 and -1 in version 1.
std::optional<int> QuotaOf(const std::string& folder, bool version_2) {
  int64_t quota = 0;
  int64_t period = 0;
  if (version_2) {
    NumbersIn(folder + "/cpu.max") >> quota >> period;
  } else {
    NumbersIn(folder + "/cpu.cfs_quota_us") >> quota;
    NumbersIn(folder + "/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>(std::min<int64_t>(((quota - 1) / period) + 1,
                                            std::numeric_limits<int>::max()));
}

}  // namespace

std::optional<int> ControlGroupCores(const std::string& root) {
  std::optional<int> tightest;
  // Each line is "number:controllers:path"; version 2 lists no controllers.
  std::ifstream groups(root + "/proc/self/cgroup");
  std::string number;
  std::string controllers;
  std::string path;
  while (std::getline(groups, number, ':') &&
         std::getline(groups, controllers, ':') && std::getline(groups, path)) {
    const bool version_2 = controllers.empty();
    if (!version_2 &&
        ("," + controllers + ",").find(",cpu,") == std::string::npos) {
      continue;
    }
    const std::string mount =
        root + (version_2 ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu");
    for (size_t end = path.size(); end != std::string::npos;
         end = path.rfind('/')) {
      path.resize(end);
      const std::optional<int> cores = QuotaOf(mount + path, version_2);
      if (cores && (!tightest || *cores < *tightest)) tightest = cores;
    }
  }
  return tightest;
}

int AvailableCores() {
  static const std::optional<int> quota = ControlGroupCores();
  const int allowed = std::max(AllowedCores(), 1);
  return std::min(allowed, quota.value_or(allowed));
}

}  // namespace unified
