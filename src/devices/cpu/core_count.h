// How many threads this process can keep running at once.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_CORE_COUNT_H_
#define UNIFIED_API_SRC_DEVICES_CPU_CORE_COUNT_H_

#include <optional>
#include <string>

namespace unified {

// The cores that the affinity mask allows, or fewer if a control group's quota
// pays for fewer. At least 1.
int AvailableCores();

// The tightest CPU quota of this process's control group and of its ancestors,
// in cores, rounded up. /proc and /sys are looked for under `root`.
std::optional<int> ControlGroupCores(const std::string& root = "");

}  // namespace unified

#endif  // UNIFIED_API_SRC_DEVICES_CPU_CORE_COUNT_H_
