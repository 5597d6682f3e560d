// What the system has to give.

#ifndef UNIFIED_API_SRC_CORE_SYSTEM_MACHINE_H_
#define UNIFIED_API_SRC_CORE_SYSTEM_MACHINE_H_

#include <cstdint>
#include <string>

namespace unified {

// The bytes of the machine, or of the process's control group if those are
// fewer. `root` is put before the paths of /proc and /sys.
int64_t MachineMemoryBytes(const std::string& root = "");

// Whether this thread's stack has room for one more level of a recursion, and
// for a kernel below it. On a stack that is not the thread's own, such as a
// fiber's, the answer is always yes.
bool HasStackRoom();

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_SYSTEM_MACHINE_H_
